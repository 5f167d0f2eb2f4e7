"""One self-contained page, in the style of the audit's report. It needs no script."""

from importlib import resources
from typing import BinaryIO

from crawler import __version__
from crawler.core.urls import is_web
from crawler.report.comparison.data import Comparison
from crawler.report.comparison.outline import ComparisonOutline
from crawler.report.formats.as_html import html_environment
from crawler.report.script import asset

MAX_LINES = 2_000  # of each group
_LINES_OF_AN_OPEN_GROUP = 10


def write(comparison: Comparison, file: BinaryIO) -> None:
    source = (resources.files(__package__) / "comparison.html").read_text("utf-8")
    template = html_environment().from_string(source)
    pieces = template.generate(
        comparison=comparison,
        outline=ComparisonOutline(comparison),
        is_web=is_web,
        most=MAX_LINES,
        most_if_open=_LINES_OF_AN_OPEN_GROUP,
        style=asset("report.css"),
        version=__version__,
    )
    file.writelines(piece.encode() for piece in pieces)
