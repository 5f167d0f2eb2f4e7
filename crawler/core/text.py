"""Keep text from a site or a database from being anything but text, in a terminal or a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import BinaryIO

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """With no terminal escape, and nothing that reverses the text around it."""
    return text if text.isprintable() else _CONTROLS.sub("\ufffd", text)


def capped(text: str, length: int) -> str:
    """At most this long, and fit to be stored: JSON can spell half a character, which UTF-8 cannot."""
    short = text if len(text) <= length else f"{text[: length - 1]}…"
    return short.encode(errors="replace").decode()


def without_passwords(text: str) -> str:
    """For the text of someone else's exception, which may quote a connection string."""
    return re.sub(r"(?i)(?<=//)[^/\s]*@|(?<=password=)\S+|(?<=passwd=)\S+|(?<=pwd=)\S+", "***", text)


def width(text: str) -> int:
    """The room that it takes, in Latin letters: a Chinese character or an emoji takes two, and an accent none."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # the parser processes need none of it

    return cell_len(text)


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def write_csv(file: BinaryIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.TextIOWrapper(file, "utf-8", newline="")
    try:
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(map(_cell, row) for row in rows)
    finally:
        text.detach()


def _cell(value: object) -> object:
    if isinstance(value, str):
        would_be_formula = value.lstrip().startswith(("=", "+", "-", "@"))
        return "'" + plain(value) if would_be_formula else plain(value)
    return str(value).lower() if isinstance(value, bool) else value
