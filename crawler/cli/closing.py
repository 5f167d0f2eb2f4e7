"""The closing summary: what changed, and what to do next."""

from textwrap import indent

from crawler.cli.app import HELD, PROBLEMS_FOUND, Flags
from crawler.cli.output import print_json, say, tell
from crawler.core.summary import Summary, TopCause
from crawler.core.text import count

_CAUSES_SHOWN = 8
_FILES_SHOWN = 4


def close(
    summary: Summary,
    flags: Flags,
    advise: bool = True,
    fail_on: str | None = None,
    new_only: bool = False,
) -> int:
    """Print the summary, and return the exit code."""
    code = {"held": HELD, "failed": 1}.get(summary.outcome, 0)
    if not code and fail_on and summary.fails(fail_on, new_only):
        code = PROBLEMS_FOUND
    if flags.json:
        print_json(summary.as_dict())
    if summary.outcome == "failed":
        tell(f"nightmap: {' '.join(summary.reasons)}")
    elif code or not (flags.quiet or flags.json):
        lines = _lines(summary)
        if advise:
            lines += _next_step(summary)
        show = tell if flags.json else say  # the JSON has standard output to itself
        show("\n".join(lines))
    else:
        for announcement in summary.announcements:
            tell(f"nightmap: {indent(announcement, '  ').lstrip()}")
    for warning in summary.problems:
        tell(f"nightmap: {warning}")
    return code


def _lines(summary: Summary) -> list[str]:
    parts = max(len(summary.files) - 1, 1)  # the index is not counted
    what = f"{count(summary.urls, 'URL')} in {count(parts, 'file')}"
    extent = "" if summary.complete else ", but not the whole site"
    headline = {
        "published": f"Published {what}",
        "unchanged": f"Unchanged: {what}",
        "held": "Held by the gate: nothing was published",
        "dry-run": f"Dry run: {what} would pass the gate",
        "audited": f"Audited {count(summary.fetched, 'page')}{extent}",
        "in-progress": f"Crawled {count(summary.fetched, 'page')} of a first crawl that goes on",
        "rolled-back": f"Rolled back to {what}",
    }[summary.outcome]
    lines = [f"{headline} (run {summary.run}, {summary.site}, {summary.duration:.1f} s)."]
    lines += [f"  - {indent(reason, '      ').lstrip()}" for reason in summary.reasons]
    rows = []
    has_sitemap = summary.outcome not in ("audited", "in-progress")
    if has_sitemap and summary.fetched:
        rows.append(("Fetched", f"{count(summary.fetched, 'page')}, {summary.not_modified:,} of them not modified"))
    if summary.carried:
        rows.append(("Carried", summary.carried_text))
    if has_sitemap:
        change = f"{summary.added:,} added, {summary.removed:,} removed, {summary.changed:,} with a new date"
        rows.append(("Change", change))
    is_first = has_sitemap and summary.added == summary.urls
    if summary.left_out and is_first:
        rows.append(("Left out", ", ".join(f"{pages:,} {reason}" for reason, pages in summary.left_out.items())))
    if summary.written:
        names = ", ".join(summary.written[-_FILES_SHOWN:])
        if len(summary.written) > _FILES_SHOWN:
            names += f" and {len(summary.written) - _FILES_SHOWN:,} more"
        rows.append(("Wrote", f"{names} in {summary.location}"))
    elif summary.files and summary.outcome in ("held", "dry-run"):
        rows.append(("Staged", f"in {summary.location}"))
    if summary.index_url:
        rows.append(("Index", f"{summary.index_url}, verified" if summary.is_verified else summary.index_url))
    if summary.warmed:
        rows.append(("Warmed", count(summary.warmed, "URL")))
    if summary.submitted:
        rows.append(("IndexNow", f"{count(summary.submitted, 'URL')} submitted"))
    rows += _audit_rows(summary)
    rows += [("Approved", reason.partition("\n")[0]) for reason in summary.overridden]
    if summary.overridden and summary.failing:
        rows.append(("Failing", f"{count(summary.failing, 'page')}, listed only until sitemap.grace_days is over"))
    rows += [("Note", warning) for warning in summary.warnings if warning not in summary.problems]
    lines += [f"  {name:<9}{text}".replace("\n", "\n" + " " * 11) for name, text in rows]
    return lines


def _audit_rows(summary: Summary) -> list[tuple[str, str]]:
    if not summary.report:
        return []
    if not summary.fetched and not any(summary.findings.values()):
        return [("Report", summary.report)]
    rows = [("Findings", ", ".join(count(number, name) for name, number in summary.findings.items()))]
    if summary.is_compared:
        new = ", ".join(count(number, name) for name, number in summary.new_findings.items() if number)
        rows.append(("New", f"{new or 'none'}; {summary.fixed:,} fixed"))
    if accepted := ", ".join(count(number, name) for name, number in summary.accepted_findings.items() if number):
        rows.append(("Accepted", accepted))
    causes = [cause for cause in summary.top_causes if cause["new"] or not summary.is_compared]
    lines = [_cause_line(cause, summary.is_compared) for cause in causes[:_CAUSES_SHOWN]]
    if len(causes) > _CAUSES_SHOWN:
        lines.append("The report has the rest.")
    if lines:
        rows.append(("Causes", "\n".join(lines)))
    return [*rows, ("Report", summary.report)]


def _cause_line(cause: TopCause, is_compared: bool) -> str:
    new = f", {cause['new']:,} new" if is_compared else ""
    return f"{cause['severity']:<9}{cause['sentence']} [{cause['rule']}{new}]"


def _next_step(summary: Summary) -> list[str]:
    if summary.approve:
        return [
            "If the site is at fault, mend it and run again. If this change is right, approve it:",
            f"  {summary.approve}",
        ]
    if summary.outcome == "held":
        return ["An empty sitemap is never published. Mend the cause and run again."]
    if summary.outcome == "in-progress":
        return ["The next run goes on from here. With --fresh, one run crawls everything."]
    if summary.outcome == "dry-run":
        return ["Next: run again without --dry-run to publish."]
    if summary.outcome == "published" and summary.added == summary.urls:
        return ["Next: check that the index opens in a browser, and run this nightly with -q."]
    return []
