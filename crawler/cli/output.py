"""Printing. Text from a site never reaches the terminal as anything but text."""

import json
import sys
from collections.abc import Sequence

from crawler.core.text import plain


def say(text: str = "") -> None:
    """A result, on standard output."""
    print(plain(text))


def tell(text: str) -> None:
    """A warning or an error, on standard error."""
    print(plain(text), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(heads: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [heads, *([f"{c:,}" if isinstance(c, int) else "-" if c is None else str(c) for c in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    is_number = [any(isinstance(row[place], int | float) for row in rows) for place in range(len(heads))]
    for line in cells:
        padded = (c.rjust(w) if n else c.ljust(w) for c, w, n in zip(line, widths, is_number, strict=True))
        say("  ".join(padded).rstrip())
