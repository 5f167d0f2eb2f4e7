"""Every finding, as Markdown for a ticket or a pull request."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from crawler.audit.changes import PageChange
from crawler.audit.job import Finding, FindingState
from crawler.core.dates import readable
from crawler.core.text import plain
from crawler.report.data import Report

_MARKS: dict[str, str] = {FindingState.NEW: "**New** ", FindingState.ACCEPTED: "*Accepted* "}


def write(report: Report, file: BinaryIO) -> None:
    file.writelines(f"{line}\n".encode() for line in _lines(report))


def code_span(value: object) -> str:
    """A code span, in which nothing is markup, a link or a mention."""
    text = " ".join(plain(str(value)).split())
    if not text:
        return ""
    if "`" not in text:
        return f"`{text}`"
    fence = max(re.findall("`+", text), key=len) + "`"
    return f"{fence} {text} {fence}"


def escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", plain(text))


def _lines(report: Report) -> Iterator[str]:
    audit = report.audit
    yield f"# {escaped(report.title)}\n"
    yield f"Crawled {readable(audit.crawl.started_at)}. {report.outcome}\n"
    for text in report.troubles:
        yield f"- {code_span(text)}\n"
    clicks_head, clicks_rule = (" Search clicks |", "--:|") if audit.site.search.export else ("", "")
    yield f"| Cause | Severity | What to mend | Findings | New | Weight |{clicks_head}"
    yield f"|---|---|---|--:|--:|--:|{clicks_rule}"
    for cause in audit.causes.ranked:
        sentence = code_span(cause.sentence).replace("|", r"\|")
        numbers = f"{cause.findings:,} | {cause.new:,} | {cause.weight:g}%"
        if cause.clicks is not None:
            numbers += f" | {cause.clicks:,}"
        yield f"| `{cause.id}` | {cause.severity} | {sentence} | {numbers} |"
    yield "\n| Rule | Severity | Findings | New |"
    yield "|---|---|--:|--:|"
    for rule in audit.rules_found():
        count = audit.by_rule[rule.id]
        yield f"| `{rule.id}` | {rule.severity} | {count.total:,} | {count.new:,} |"
    for rule in audit.rules_found():
        yield f"\n## {rule.title} (`{rule.id}`, {rule.severity})\n"
        yield f"{escaped(rule.why)} {escaped(rule.fix)}\n"
        for finding in audit.findings(rule):
            yield from _finding_lines(finding)
    yield from _section("No longer found", map(_ended_line, audit.ended()))
    yield from _section("Changes to pages", map(_change_line, report.changes()))


def _section(heading: str, lines: Iterator[str]) -> Iterator[str]:
    """Nothing, if it would be empty."""
    first = next(lines, None)
    if first is not None:
        yield f"\n## {heading}\n"
        yield first
        yield from lines


def _finding_lines(finding: Finding) -> Iterator[str]:
    mark = _MARKS.get(finding.state, "")
    line = f"- {mark}{code_span(finding.url)} {code_span(finding.detail)}".rstrip()
    yield f"{line} (cause `{finding.cause}`)"
    for url, anchor in finding.linked_from:
        yield f"  - from {code_span(url)} {code_span(anchor)}".rstrip()
    unnamed = finding.linked_from_count - len(finding.linked_from)
    if finding.linked_from and unnamed > 0:
        yield f"  - and {unnamed:,} more"


def _ended_line(finding: Finding) -> str:
    return f"- {finding.state}: `{finding.rule}` {code_span(finding.url)}"


def _change_line(change: PageChange) -> str:
    values = " → ".join(code_span(value) for value in (change.before, change.after) if value is not None)
    return f"- {change.change}: {code_span(change.url)} {values}"
