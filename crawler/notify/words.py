"""What a notification says: which site, what happened, and what to do."""

from typing import NamedTuple

from crawler.core.summary import Summary
from crawler.core.text import count
from crawler.jobs.warm import Warming


class Message(NamedTuple):
    title: str
    body: str
    tone: str  # as Apprise names them


def new_errors(summary: Summary) -> str:
    rules = (f"{new:,} {rule}" for rule, (severity, _, new) in summary.top_rules.items() if severity == "error" and new)
    heading = (
        f"{count(summary.new_findings['error'], 'new error')}: {', '.join(rules)}. The report says how to fix them."
    )
    return "\n".join([heading, *summary.new_errors])


def message(summary: Summary, command: str, untold: list[str], has_recovered: bool) -> Message | None:
    headlines, lines = [], [*summary.reasons] if summary.outcome in ("failed", "held") else []
    if summary.outcome == "failed":
        headlines.append(f"the {command} failed")
        lines.append("The published sitemaps are as they were. Mend the cause; the next run tries again.")
    elif summary.outcome == "held":
        headlines.append("the sitemap was held")
        lines.append("Nothing was published. If the site is at fault, mend it, and the next run will publish.")
        lines += [f"If the change is right, approve it: {summary.approve}"] if summary.approve else []
    elif has_recovered:
        headlines.append("recovered")
        what = f"The sitemap is up to date, with {count(summary.urls, 'URL')}" if summary.is_live else "The audit ran"
        lines.append(f"{what}. That needs nothing more from you.")
    if untold:
        headlines.append(untold[0].partition(":")[0] if len(untold) == 1 else "new errors")
        lines += untold
    if summary.problems:
        headlines.append(count(len(summary.problems), "problem"))
        lines += summary.problems
    if not headlines:
        return None
    lines.append(
        f"Site: {summary.site}"
        + f"\nRun: {summary.run}" * bool(summary.run)
        + f"\nReport: {summary.report}" * bool(summary.report)
    )
    tone = (
        "failure" if summary.outcome in ("failed", "held") else "success" if headlines == ["recovered"] else "warning"
    )
    return Message(f"nightmap, {summary.site}: {', '.join(headlines)}", "\n\n".join(lines), tone)


def of_warming(target: str, result: Warming) -> Message:
    failed = [f"{failure['url']}: {failure['error']}" for failure in result.failed[:10]]
    body = "\n".join(
        [result.message, *failed, "", "Open these in a browser: mend them, or take them out of the sitemap."]
    )
    return Message(f"nightmap, {target}: warming failed", body, "warning")
