"""Short enough for a comment on a pull request, however large the site."""

from collections.abc import Iterator
from typing import BinaryIO

from crawler.core.text import capped
from crawler.report.comparison.data import Comparison
from crawler.report.comparison.outline import ComparisonOutline, OutlineGroup
from crawler.report.formats.as_markdown import code_span, escaped

MAX_BYTES = 20_000  # GitHub takes 65,536 characters in a comment
_LINES_OF_A_GROUP = (5, 3, 1, 0)  # the first of these that fits
_TEXT_LENGTH = 160
_CAUTION_LENGTH = 600


def write(comparison: Comparison, file: BinaryIO) -> None:
    outline = ComparisonOutline(comparison)
    for most in _LINES_OF_A_GROUP:
        text = "".join(f"{line}\n" for line in _lines(comparison, outline, most)).encode()
        if len(text) <= MAX_BYTES:
            break
    file.write(text)


def _lines(comparison: Comparison, outline: ComparisonOutline, most: int) -> Iterator[str]:
    yield f"## {outline.verdict}\n"
    yield f"OLD is {code_span(comparison.old)}, and NEW is {code_span(comparison.new)}."
    for caution in outline.cautions:
        yield f"\n> {code_span(capped(caution, _CAUTION_LENGTH))}"
    for part in outline.parts:
        yield f"\n### {part.heading}: {part.total:,}\n"
        for group in part.groups:
            yield from _group_lines(outline, group, most)


def _group_lines(outline: ComparisonOutline, group: OutlineGroup, most: int) -> Iterator[str]:
    yield f"- **{escaped(group.heading)}: {len(group.lines):,}**"
    for line in group.lines[:most]:
        url, detail = (code_span(capped(outline.short(text), _TEXT_LENGTH)) for text in line)
        yield f"  - {url} {detail}".rstrip()
    if 0 < most < len(group.lines):
        yield f"  - and {len(group.lines) - most:,} more"
