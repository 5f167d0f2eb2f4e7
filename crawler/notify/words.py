"""What a notification says: which site, what happened, and what to do."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from crawler.core.summary import Summary
from crawler.core.text import count
from crawler.jobs.warm import Warming
from crawler.notify.message import Message, Tone


class Occasion(StrEnum):
    RUN = "run"
    DRY_RUN = "dry-run"
    AUDIT = "audit"
    PUBLISH = "publish"
    ROLLBACK = "rollback"

    @property
    def is_typed(self) -> bool:
        """Whether a person gives the command, and not a timer."""
        return self in (Occasion.PUBLISH, Occasion.ROLLBACK)


class _Item(NamedTuple):
    """One piece of news."""

    headline: str
    details: list[str]
    tone: Tone
    advice: str | None = None


def news_of_audit(summary: Summary) -> list[str]:
    news = [_new_errors(summary)] if summary.new_findings.get("error") else []
    if summary.regressions:
        heading = f"{count(len(summary.regressions), 'change')} that may not be meant:"
        news.append("\n".join([heading, *summary.regressions]))
    return news


def _headline_of_audit(summary: Summary, untold: list[str]) -> str:
    if untold != news_of_audit(summary):  # some of it is an earlier run's
        return "new errors"
    errors = summary.new_findings.get("error")
    return count(errors, "new error") if errors else count(len(summary.regressions), "change")


def _new_errors(summary: Summary) -> str:
    tallies = summary.top_rules.items()
    rules = ", ".join(f"{tally.new:,} {rule}" for rule, tally in tallies if tally.severity == "error" and tally.new)
    heading = f"{count(summary.new_findings['error'], 'new error')}: {rules}. The report says how to fix them."
    return "\n".join([heading, *summary.new_errors])


def message(
    summary: Summary, occasion: Occasion, untold: list[str], has_recovered: bool, unsent: Sequence[str] = ()
) -> Message | None:
    items = []
    if summary.outcome == "failed":
        advice = "The published sitemaps are as they were. Mend the cause; the next run tries again."
        items.append(_Item(f"the {occasion} failed", summary.reasons, "failure", advice))
    elif summary.outcome == "interrupted":
        advice = "The same command resumes."
        if not occasion.is_typed:
            advice += " If a time limit stopped it, raise that limit."
        items.append(_Item(f"the {occasion} was interrupted", summary.reasons, "failure", advice))
    elif summary.outcome == "held":
        items.append(_hold(summary))
    elif has_recovered:
        items.append(_recovery(summary))
    if untold:
        items.append(_Item(_headline_of_audit(summary, untold), untold, "warning"))
    if summary.problems:
        items.append(_Item(count(len(summary.problems), "problem"), summary.problems, "warning"))
    if summary.announcements:
        items.append(_Item(f"{count(len(summary.announcements), 'change')} to check", summary.announcements, "warning"))
    if unsent:
        items.append(_Item("news of an earlier run", [f"From an earlier run: {text}" for text in unsent], "warning"))
    if not items:
        return None
    title = f"nightmap, {summary.site}: {', '.join(item.headline for item in items)}"
    details = [detail for item in items for detail in item.details]
    closing = [item.advice for item in items if item.advice]
    tone: Tone = "failure" if summary.is_trouble else items[-1].tone
    return Message(title, details, [*closing, _references(summary)], tone)


def _recovery(summary: Summary) -> _Item:
    what = f"The sitemap is up to date, with {count(summary.urls, 'URL')}" if summary.is_live else "The audit ran"
    if summary.failing:
        advice = "Mend the failing pages, or they leave the sitemap when sitemap.grace_days is over."
        return _Item(f"published, with {count(summary.failing, 'page')} still failing", [f"{what}."], "warning", advice)
    if errors := summary.findings.get("error"):
        return _Item("recovered", [f"{what}. The report still has {count(errors, 'error')}."], "success")
    return _Item("recovered", [f"{what}. That needs nothing more from you."], "success")


def _hold(summary: Summary) -> _Item:
    days = summary.held_days
    headline = f"the sitemap was held, and has been for {count(days, 'day')}" if days else "the sitemap was held"
    """A block to paste goes with the advice, which is never shortened, because half of one is of no use."""
    with_block = [reason for reason in summary.reasons if summary.allowance and summary.allowance in reason]
    details = [reason for reason in summary.reasons if reason not in with_block]
    advice = [*with_block, "Nothing was published. If the site is at fault, mend it, and the next run will publish."]
    if summary.approve:
        advice.append(f"If the change is right, approve it: {summary.approve}")
    return _Item(headline, details, "failure", "\n\n".join(advice))


def _references(summary: Summary) -> str:
    named = {"Site": summary.site, "Run": summary.run, "Report": summary.report}
    return "\n".join(f"{name}: {value}" for name, value in named.items() if value)


def of_warming(target: str, result: Warming) -> Message:
    failed = [f"{failure['url']}: {failure['error']}" for failure in result.failed[:10]]
    advice = ["Open these in a browser: mend them, or take them out of the sitemap."] if failed else []
    return Message(f"nightmap, {target}: warming failed", ["\n".join([result.message, *failed])], advice, "warning")
