"""One audit, in each output format."""

from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from crawler.report.data import Report

FORMATS = {"html": "html", "json": "json", "csv": "csv", "xlsx": "xlsx", "markdown": "md", "junit": "xml"}  # suffixes
TABLES = ("findings", "pages", "links")


def write(report: "Report", form: str, file: BinaryIO) -> None:
    import_module(f"{__name__}.formats.as_{form}").write(report, file)
