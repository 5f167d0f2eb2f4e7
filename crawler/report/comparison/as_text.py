"""For the terminal: every group, with its first few pages."""

from collections.abc import Iterator
from typing import BinaryIO

from crawler.core.text import capped, plain
from crawler.report.comparison.data import Comparison
from crawler.report.comparison.outline import ComparisonOutline

_LINES_OF_A_GROUP = 3
_LINE_LENGTH = 200


def write(comparison: Comparison, file: BinaryIO) -> None:
    file.writelines(f"{plain(line)}\n".encode() for line in lines_of(comparison))


def lines_of(comparison: Comparison) -> Iterator[str]:
    outline = ComparisonOutline(comparison)
    yield outline.verdict
    yield f"  OLD  {comparison.old}"
    yield f"  NEW  {comparison.new}"
    for caution in outline.cautions:
        yield f"  - {caution}"
    is_cut = False
    for part in outline.parts:
        yield f"\n{part.heading}: {part.total:,}"
        for group in part.groups:
            yield f"  {group.heading}: {len(group.lines):,}"
            for url, detail in group.lines[:_LINES_OF_A_GROUP]:
                text = f"{outline.short(url)}  {' '.join(outline.short(detail).split())}"
                yield f"    {capped(text.rstrip(), _LINE_LENGTH)}"
            is_cut = is_cut or len(group.lines) > _LINES_OF_A_GROUP
    if is_cut:
        yield f"\nOnly the first {_LINES_OF_A_GROUP} of each group are shown. For the rest, add -o FILE.html or --json."
