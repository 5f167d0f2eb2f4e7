"""A workbook. Every text is written as text, so none can become a formula or a link."""

from collections.abc import Iterable, Sequence
from itertools import chain, count, islice
from typing import Any, BinaryIO

from crawler.core.dates import readable
from crawler.core.text import plain
from crawler.errors import import_extra
from crawler.report.data import Report

MAX_SHEET_ROWS = 1_048_575  # Excel's limit, less the heading; a longer table goes on in another sheet

_WIDE = {
    "url",
    "detail",
    "title",
    "h1",
    "description",
    "linked_from",
    "canonical",
    "redirect",
    "before",
    "after",
    "fix",
}


def write(report: Report, file: BinaryIO) -> None:
    audit = report.audit
    with import_extra("xlsxwriter", "xlsx").Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        bold = book.add_format({"bold": True, "bottom": 1})
        summary = book.add_worksheet("Summary")
        for first, last, width in ((0, 0, 30), (1, 3, 10), (4, 5, 70)):
            summary.set_column(first, last, width)
        lines: list[Sequence[object]] = [
            [report.title],
            [f"Crawled {readable(audit.crawl.started_at)}"],
            [report.outcome],
        ]
        lines += [[reason] for reason in (*report.summary.reasons, *report.summary.problems)]
        lines += [[], heading := ["rule", "severity", "findings", "new", "title", "fix"]]
        lines += [[r.id, r.severity, *audit.by_rule[r.id], r.title, r.fix] for r in audit.rules_found()]
        for number, line in enumerate(lines):
            _write_row(summary, number, line, bold if line is heading or not number else None)
        for table in ("findings", "pages", "fixed", "changes"):
            _write_table(book, table.capitalize(), *report.rows(table), bold)


def _write_table(book: Any, name: str, columns: Sequence[str], rows: Iterable[Sequence[object]], bold: Any) -> None:
    left = iter(rows)
    for number in count(1):
        sheet = book.add_worksheet(name if number == 1 else f"{name} {number}")
        for place, column in enumerate(columns):
            sheet.set_column(place, place, 60 if column in _WIDE else 28 if column == "rule" else 14)
        last = 0
        for last, row in enumerate(chain([columns], islice(left, MAX_SHEET_ROWS))):
            _write_row(sheet, last, row, None if last else bold)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, last, len(columns) - 1)
        if (following := next(left, None)) is None:
            return
        left = chain([following], left)


def _write_row(sheet: Any, number: int, row: Sequence[object], style: Any) -> None:
    for place, value in enumerate(row):
        if isinstance(value, str):
            # xlsxwriter takes a string in <r> tags for its own markup, and writes it unescaped.
            sheet.write_string(number, place, plain(value) + " " * value.endswith("</r>"), style)
        elif value is not None:
            sheet.write(number, place, value, style)
