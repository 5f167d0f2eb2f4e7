"""Printing. Text from a site never reaches the terminal as anything but text."""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress

from crawler.core.text import plain


def say(text: str = "") -> None:
    """A result, on standard output."""
    print(plain(text))


def tell(text: str) -> None:
    """A warning or an error, on standard error."""
    with suppress(OSError):  # after a hang-up there is no terminal to tell
        print(plain(text), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(heads: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [list(heads)]
    lines += [list(map(_cell, row)) for row in rows]
    for place in range(len(heads)):
        width = max(len(line[place]) for line in lines)
        has_numbers = any(isinstance(row[place], int | float) for row in rows)
        for line in lines:
            line[place] = line[place].rjust(width) if has_numbers else line[place].ljust(width)
    for line in lines:
        say("  ".join(line).rstrip())


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:,}" if isinstance(value, int) else str(value)
