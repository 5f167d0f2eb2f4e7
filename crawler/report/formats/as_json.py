"""Everything, as one JSON object. It is written row by row, so its size costs no memory."""

import json
from collections.abc import Iterable, Mapping
from typing import BinaryIO

from crawler.audit.fate import Fate
from crawler.audit.job import Finding
from crawler.core.dates import w3c
from crawler.report.data import Report, day


def finding_as_dict(finding: Finding) -> dict[str, object]:
    linked_from = [{"url": url, "anchor": anchor} for url, anchor in finding.linked_from]
    return {**finding._asdict(), "first_seen": day(finding.first_seen), "linked_from": linked_from}


def write(report: Report, file: BinaryIO) -> None:
    audit = report.audit
    head = {
        "site": audit.site.urls.root,
        "run": report.summary.run,
        "outcome": report.summary.outcome,
        "crawled": w3c(audit.crawl.started_at),
        "complete": bool(audit.crawl.is_complete),
        "unchecked_links": audit.crawl.notes.unchecked_links,
        "counts": audit.counts(),
        "crashed_rules": audit.crashed,
    }

    def with_section(row: dict[str, object]) -> dict[str, object]:
        return row | {"section": report.sections.of(str(row["url"]))}

    def finding_rows(findings: Iterable[Finding]) -> Iterable[object]:
        return (with_section(finding_as_dict(finding)) for finding in findings)

    lists: dict[str, Iterable[object]] = {
        "causes": (cause._asdict() for cause in audit.causes.ranked),
        "access": (row._asdict() for row in audit.access),
        "findings": finding_rows(report.findings()),
        "fixed": finding_rows(finding for finding in audit.ended() if finding.state is Fate.FIXED),
        "gone": finding_rows(finding for finding in audit.ended() if finding.state is not Fate.FIXED),
        "changes": (with_section(change._asdict()) for change in report.changes()),
        "pages": (page.as_dict() for page in report.pages()),
    }
    write_object(file, head, lists)


def write_object(file: BinaryIO, head: Mapping[str, object], lists: Mapping[str, Iterable[object]]) -> None:
    file.write(json.dumps(head).removesuffix("}").encode())
    for name, rows in lists.items():
        file.write(f',\n"{name}": ['.encode())
        separator = "\n"
        for row in rows:
            file.write(f"{separator}{json.dumps(row)}".encode())
            separator = ",\n"
        file.write(b"\n]")
    file.write(b"}\n")
