"""What a notification says: which site, what happened, and what to do."""

from enum import StrEnum
from typing import Literal, NamedTuple

from crawler.core.summary import Summary
from crawler.core.text import count
from crawler.jobs.warm import Warming

Tone = Literal["success", "warning", "failure"]  # as Apprise names them


class Occasion(StrEnum):
    RUN = "run"
    DRY_RUN = "dry-run"
    AUDIT = "audit"
    PUBLISH = "publish"


class Message(NamedTuple):
    title: str
    body: str
    tone: Tone


class _Item(NamedTuple):
    """One piece of news."""

    headline: str
    paragraphs: list[str]
    tone: Tone


def new_errors(summary: Summary) -> str:
    tallies = summary.top_rules.items()
    rules = ", ".join(f"{tally.new:,} {rule}" for rule, tally in tallies if tally.severity == "error" and tally.new)
    heading = f"{count(summary.new_findings['error'], 'new error')}: {rules}. The report says how to fix them."
    return "\n".join([heading, *summary.new_errors])


def message(summary: Summary, occasion: Occasion, untold: list[str], has_recovered: bool) -> Message | None:
    items = []
    if summary.outcome == "failed":
        advice = "The published sitemaps are as they were. Mend the cause; the next run tries again."
        items.append(_Item(f"the {occasion} failed", [*summary.reasons, advice], "failure"))
    elif summary.outcome == "held":
        items.append(_hold(summary))
    elif has_recovered:
        what = f"The sitemap is up to date, with {count(summary.urls, 'URL')}" if summary.is_live else "The audit ran"
        items.append(_Item("recovered", [f"{what}. That needs nothing more from you."], "success"))
    if untold:
        tonight = summary.new_findings.get("error", 0)
        headline = count(tonight, "new error") if tonight and len(untold) == 1 else "new errors"
        items.append(_Item(headline, untold, "warning"))
    if summary.problems:
        items.append(_Item(count(len(summary.problems), "problem"), summary.problems, "warning"))
    if not items:
        return None
    title = f"nightmap, {summary.site}: {', '.join(item.headline for item in items)}"
    paragraphs = [paragraph for item in items for paragraph in item.paragraphs]
    tone: Tone = "failure" if summary.is_trouble else items[-1].tone
    return Message(title, "\n\n".join([*paragraphs, _references(summary)]), tone)


def _hold(summary: Summary) -> _Item:
    advice = ["Nothing was published. If the site is at fault, mend it, and the next run will publish."]
    if summary.approve:
        advice.append(f"If the change is right, approve it: {summary.approve}")
    return _Item("the sitemap was held", summary.reasons + advice, "failure")


def _references(summary: Summary) -> str:
    named = {"Site": summary.site, "Run": summary.run, "Report": summary.report}
    return "\n".join(f"{name}: {value}" for name, value in named.items() if value)


def of_warming(target: str, result: Warming) -> Message:
    failed = [f"{failure['url']}: {failure['error']}" for failure in result.failed[:10]]
    advice = "Open these in a browser: mend them, or take them out of the sitemap."
    return Message(f"nightmap, {target}: warming failed", "\n".join([result.message, *failed, "", advice]), "warning")
