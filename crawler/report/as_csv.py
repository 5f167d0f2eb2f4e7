"""One table, as CSV."""

from typing import BinaryIO

from crawler.report.data import Report
from crawler.text import write_csv


def write(report: Report, file: BinaryIO) -> None:
    write_csv(file, *report.rows(report.table))
