"""A column's value as a sitemap needs it. Each function raises ValueError, in words, for one that will not do."""

import json
import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from operator import itemgetter
from string import Formatter
from typing import Any
from urllib.parse import quote

from crawler.core.dates import FIRST_WEB_YEAR, parse_date, w3c
from crawler.sitemap.entry import CHANGEFREQS

Getter = Callable[[Sequence[Any]], Any]

_UNRESERVED = re.compile(r"[A-Za-z0-9_~-][A-Za-z0-9_~.-]*")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_SQL_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[ T](?!24)[0-9]{2}:[0-9]{2}:[0-9]{2}")
_NUMBER = re.compile(r"[0-9]{9,}(\.[0-9]*)?")
_COMPACT = re.compile(r"((?:19|20)[0-9]{2})([0-9]{2})([0-9]{2})([0-9]{4}|[0-9]{6})?")  # 20240131, 20240131235900
_UNKNOWN = ("", "0", "0.0", "infinity", "-infinity")  # how databases and programs write that there is no date
_MAX_UNIX_SECONDS = 1e11  # in the year 5138; a larger number is taken for milliseconds
_FIRST_YEAR = str(FIRST_WEB_YEAR)


def text_of(value: Any) -> str:
    if value is None:
        return ""
    return value.decode() if isinstance(value, bytes) else str(value).strip()


def date_of(value: Any) -> str | None:
    """From a date, a time with or without a zone, a text, or Unix time in seconds or milliseconds."""
    if type(value) is str and _SQL_TIME.fullmatch(value) and value >= _FIRST_YEAR:
        datetime.fromisoformat(value)  # raises for a day that does not exist
        return f"{value[:10]}T{value[11:]}+00:00"
    moment: date | None
    if isinstance(value, date):
        moment = value
    else:
        text = text_of(value)
        if text in _UNKNOWN or text.startswith("0000-00-00"):
            return None
        moment = _moment_of(text, is_number=isinstance(value, int | float | Decimal))
        if not moment:
            raise ValueError(f'"{text[:40]}" is no date, or could be two; write it as 2024-01-31')
    return w3c(moment) if moment.year >= FIRST_WEB_YEAR else None


def _moment_of(text: str, is_number: bool) -> date | None:
    if compact := _COMPACT.fullmatch(text):
        year, month, day, clock = compact.groups()
        return parse_date(f"{year}-{month}-{day}T{clock}" if clock else f"{year}-{month}-{day}")
    if _NUMBER.fullmatch(text):
        number = float(text)
        seconds = number / 1000 if number > _MAX_UNIX_SECONDS else number
        return datetime.fromtimestamp(seconds, UTC) if seconds < _MAX_UNIX_SECONDS else None
    return None if is_number else parse_date(text)


def changefreq_of(value: Any) -> str | None:
    text = text_of(value).lower()
    if text and text not in CHANGEFREQS:
        raise ValueError(f'changefreq "{text[:40]}" is not one of {", ".join(CHANGEFREQS)}')
    return text or None


def number_of(value: Any, name: str) -> float | None:
    text = text_of(value)
    if not text:
        return None
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise ValueError(f'{name} "{text[:40]}" is not a number') from None


def priority_of(value: Any) -> float | None:
    priority = number_of(value, "priority")
    if priority is not None and not 0 <= priority <= 1:
        raise ValueError(f"priority {priority:g} is not from 0 to 1")
    return priority


def flag_of(value: Any) -> bool | None:
    text = text_of(value).lower()
    return text in ("1", "\x01", "true", "t", "yes", "y") if text else None


def list_of(value: Any) -> list[str]:
    """From an array, a JSON array, or one value a line."""
    if not isinstance(value, list | tuple):
        text = text_of(value)
        value = json.loads(text) if text.startswith("[") and text.endswith("]") else text.splitlines()
    return [text for text in map(text_of, value) if text]


def template_getter(template: str, columns: dict[str, int], is_url: bool, on_escaped: Callable[[str], None]) -> Getter:
    """Fill `/p/{slug}` from a row, or give None if a value is missing. Raises KeyError for an unknown column.

    In a URL each value is percent-encoded, slashes too, unless it is written `{path:raw}` or is the whole template.
    `on_escaped` hears the name of a column whose value was percent-encoded already.
    """
    pieces = []  # fixed text, then the place of a column, if any follows, and its format
    names = {place: name for name, place in columns.items()}
    for text, name, spec, _ in Formatter().parse(template):
        place = None if name is None else columns[name.lower()]
        pieces.append((text, place, spec))
    match pieces:
        case [("", int(only_place), "" | "raw")]:
            return itemgetter(only_place)
    is_plain = _UNRESERVED.fullmatch

    def fill(row: Sequence[Any]) -> str | None:
        filled = ""
        for text, place, spec in pieces:
            if place is None:
                filled += text
                continue
            value = row[place]
            if spec and spec != "raw" and value is not None:
                if "%" in spec:  # the format of a date
                    value = parse_date(date_of(value) or "")
                    if not value:
                        return None
                value = format(value, spec)
            elif isinstance(value, list):
                raise ValueError("a template cannot take an array; build the URLs in the query")
            elif type(value) is not str:
                value = text_of(value)
            if is_url and not is_plain(value):
                value = value.rstrip(" ")  # CHAR columns come padded
                if value in ("", ".", ".."):
                    return None
                if spec != "raw":
                    if "%" in value and _ESCAPE.search(value):
                        on_escaped(names[place])
                    value = quote(value, safe="/" if spec else "")  # a format such as %Y/%m means its slashes
            filled += text + value
        return filled

    return fill
