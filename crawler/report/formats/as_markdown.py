"""Every finding, as Markdown for a ticket or a pull request."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from crawler.core.dates import readable
from crawler.core.text import plain
from crawler.report.data import Report


def write(report: Report, file: BinaryIO) -> None:
    file.writelines(f"{line}\n".encode() for line in _lines(report))


def _code(text: object) -> str:
    """A code span, in which nothing is markup, a link or a mention."""
    text = " ".join(plain(str(text)).split())
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`" if text else ""


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", plain(text))


def _lines(report: Report) -> Iterator[str]:
    audit = report.audit
    yield f"# {_escaped(report.title)}\n\nCrawled {readable(audit.crawl.started_at)}. {report.outcome}\n"
    yield from (f"- {_code(reason)}\n" for reason in (*report.summary.reasons, *report.summary.problems))
    yield "| Rule | Severity | Findings | New |\n|---|---|--:|--:|"
    for rule in audit.rules_found():
        yield "| `{}` | {} | {:,} | {:,} |".format(rule.id, rule.severity, *audit.by_rule[rule.id])
    for rule in audit.rules_found():
        yield f"\n## {rule.title} (`{rule.id}`, {rule.severity})\n\n{_escaped(rule.why)} {_escaped(rule.fix)}\n"
        for finding in audit.findings(rule):
            yield f"- {'**New** ' * (finding.state == 'new')}{_code(finding.url)} {_code(finding.detail)}".rstrip()
            yield from (f"  - from {_code(url)} {_code(anchor)}".rstrip() for url, anchor in finding.linked_from)
            if finding.linked_from and (more := finding.linked_from_count - len(finding.linked_from)) > 0:
                yield f"  - and {more:,} more"
    for place, finding in enumerate(audit.ended()):
        yield "\n## No longer found\n\n" * (not place) + f"- {finding.state}: `{finding.rule}` {_code(finding.url)}"
    for place, change in enumerate(report.changes()):
        values = " → ".join(_code(value) for value in change[2:] if value is not None)
        yield "\n## Changes to pages\n\n" * (not place) + f"- {change.change}: {_code(change.url)} {values}"
