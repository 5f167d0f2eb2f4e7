"""One table, as CSV."""

from typing import BinaryIO

from crawler.core.text import write_csv
from crawler.report.data import Report


def write(report: Report, file: BinaryIO) -> None:
    write_csv(file, *report.rows(report.table))
