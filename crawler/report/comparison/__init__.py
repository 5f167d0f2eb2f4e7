"""A comparison of two sites, in each output format."""

from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from crawler.report.comparison.data import Comparison

FORMAT_OF_SUFFIX = {".txt": "text", ".html": "html", ".htm": "html", ".md": "markdown", ".json": "json"}


def write(comparison: "Comparison", form: str, file: BinaryIO) -> None:
    import_module(f"{__name__}.as_{form}").write(comparison, file)
