"""Everything, as one JSON object."""

from typing import BinaryIO

from crawler.report.comparison.data import ChangedRow, Comparison
from crawler.report.formats.as_json import write_object


def write(comparison: Comparison, file: BinaryIO) -> None:
    head = {
        "old": comparison.old,
        "new": comparison.new,
        "complete": not comparison.incomplete,
        "warnings": [*comparison.incomplete, *comparison.notes],
        "crashed_rules": comparison.crashed_rules,
        "paired": comparison.paired,
    }
    findings = (
        {"rule": rule.id, "severity": rule.severity, **finding._asdict()}
        for rule, found in comparison.findings
        for finding in found
    )
    lists = {
        "lost": (row._asdict() for row in comparison.lost),
        "added": (row._asdict() for row in comparison.added),
        "moved": (row._asdict() for row in comparison.moved),
        "changed": map(_changed, comparison.changed),
        "findings": findings,
    }
    write_object(file, head, lists)


def _changed(row: ChangedRow) -> dict[str, object]:
    return row._asdict() | {"changes": [change._asdict() for change in row.changes]}
