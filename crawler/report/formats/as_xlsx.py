"""A workbook. Every text is written as text, so none can become a formula or a link."""

from collections.abc import Iterable, Sequence
from itertools import chain, count, islice
from typing import Any, BinaryIO

from crawler.core.dates import readable
from crawler.core.text import plain
from crawler.errors import import_extra
from crawler.report.data import Report

MAX_SHEET_ROWS = 1_048_575  # Excel's limit, less the heading; a longer table goes on in another sheet

_WIDE = ("url", "detail", "title", "h1", "description", "linked_from", "canonical", "redirect", "before", "after")
_WIDTHS = dict.fromkeys(_WIDE, 60) | {"rule": 28, "sentence": 90}  # in characters
_USUAL_WIDTH = 14


def write(report: Report, file: BinaryIO) -> None:
    xlsxwriter = import_extra("xlsxwriter", "xlsx")
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        bold = book.add_format({"bold": True, "bottom": 1})
        _write_summary(book.add_worksheet("Summary"), report, bold)
        for table in ("findings", "pages", "fixed", "changes", "causes"):
            columns, rows = report.rows(table)
            _write_table(book, table.capitalize(), columns, rows, bold)


def _write_summary(sheet: Any, report: Report, bold: Any) -> None:
    audit = report.audit
    sheet.set_column("A:A", 30)
    sheet.set_column("B:D", 10)
    sheet.set_column("E:F", 70)
    _write_row(sheet, 0, [report.title], bold)
    lines = [f"Crawled {readable(audit.crawl.started_at)}", report.outcome, *report.troubles]
    for number, line in enumerate(lines, start=1):
        _write_row(sheet, number, [line])
    heading_number = len(lines) + 2  # after the title, those lines and an empty one
    _write_row(sheet, heading_number, ["rule", "severity", "findings", "new", "title", "fix"], bold)
    for number, rule in enumerate(audit.rules_found(), start=heading_number + 1):
        found = audit.by_rule[rule.id]
        _write_row(sheet, number, [rule.id, rule.severity, found.total, found.new, rule.title, rule.fix])


def _write_table(book: Any, name: str, columns: Sequence[str], rows: Iterable[Sequence[object]], bold: Any) -> None:
    remaining = iter(rows)
    for sheet_number in count(1):
        sheet = book.add_worksheet(name if sheet_number == 1 else f"{name} {sheet_number}")
        for place, column in enumerate(columns):
            sheet.set_column(place, place, _WIDTHS.get(column, _USUAL_WIDTH))
        _write_row(sheet, 0, columns, bold)
        written = 0
        for row in islice(remaining, MAX_SHEET_ROWS):
            written += 1
            _write_row(sheet, written, row)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, written, len(columns) - 1)
        following = next(remaining, None)
        if following is None:
            return
        remaining = chain([following], remaining)


def _write_row(sheet: Any, number: int, row: Sequence[object], style: Any = None) -> None:
    for place, value in enumerate(row):
        if isinstance(value, str):
            text = plain(value)
            if text.endswith("</r>"):  # xlsxwriter takes a string in <r> tags for its own markup, and writes it raw
                text += " "
            sheet.write_string(number, place, text, style)
        elif value is not None:
            sheet.write(number, place, value, style)
