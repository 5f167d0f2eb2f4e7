"""A column's value as a sitemap needs it. Each function raises ValueError, in words, for one that will not do."""

import json
import re
from collections.abc import Callable, Sequence
from datetime import date, datetime
from decimal import Decimal
from operator import itemgetter
from string import Formatter
from typing import Any
from urllib.parse import quote

from crawler.dates import parse_date, w3c
from crawler.sitemap.entry import CHANGEFREQS

Getter = Callable[[Sequence[Any]], Any]

_UNRESERVED = re.compile(r"[A-Za-z0-9_~-][A-Za-z0-9_~.-]*")
_SQL_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[ T](?!24)[0-9]{2}:[0-9]{2}:[0-9]{2}")
_NUMBER = re.compile(r"[0-9]{8,}(\.[0-9]*)?")


def text_of(value: Any) -> str:
    return "" if value is None else value.decode() if isinstance(value, bytes) else str(value).strip()


def date_of(value: Any) -> str | None:
    """From a date, a time with or without a zone, a text, or Unix time in seconds or milliseconds."""
    if isinstance(value, date):
        return w3c(value)
    if isinstance(value, str) and _SQL_TIME.fullmatch(value) and value[0] != "0":
        datetime.fromisoformat(value)
        return f"{value[:10]}T{value[11:]}+00:00"
    text = text_of(value)
    if not text or text.startswith("0000-00-00") or value == 0:  # how databases and programs write "unknown"
        return None
    if not _NUMBER.fullmatch(text) or isinstance(value, bool):
        moment = parse_date(text) if not isinstance(value, int | float | Decimal) else None
    elif len(text) == 8:
        moment = parse_date(f"{text[:4]}-{text[4:6]}-{text[6:]}")
    else:
        seconds = float(text) / 1000 if float(text) > 1e11 else float(text)
        return w3c(seconds) if seconds < 1e11 else _no_date(text)
    return w3c(moment) if moment else _no_date(text)


def _no_date(text: str) -> str:
    raise ValueError(f'"{text[:40]}" is no date, or could be two; write it as 2024-01-31')


def changefreq_of(value: Any) -> str | None:
    if (text := text_of(value).lower()) and text not in CHANGEFREQS:
        raise ValueError(f'changefreq "{text[:40]}" is not one of {", ".join(CHANGEFREQS)}')
    return text or None


def number_of(value: Any, name: str) -> float | None:
    try:
        return float(text.replace(",", ".")) if (text := text_of(value)) else None
    except ValueError:
        raise ValueError(f'{name} "{text_of(value)[:40]}" is not a number') from None


def priority_of(value: Any) -> float | None:
    if (priority := number_of(value, "priority")) is not None and not 0 <= priority <= 1:
        raise ValueError(f"priority {priority:g} is not from 0 to 1")
    return priority


def flag_of(value: Any) -> bool | None:
    text = text_of(value).lower()
    return text in ("1", "\x01", "true", "t", "yes", "y") if text else None


def list_of(value: Any) -> list[str]:
    """From an array, a JSON array, or one value a line."""
    if not isinstance(value, list | tuple):
        text = text_of(value)
        value = json.loads(text) if text.startswith('["') or text == "[]" else text.splitlines()
    return list(filter(None, map(text_of, value)))


def template_getter(template: str, columns: dict[str, int], is_url: bool) -> Getter:
    """Fill `/p/{slug}` from a row, or give None if a value is missing. Raises KeyError for an unknown column.

    In a URL each value is percent-encoded, slashes too, unless it is written `{path:raw}` or is the whole template.
    """
    pieces = [
        (text, None if name is None else columns[name.lower()], spec)
        for text, name, spec, _ in Formatter().parse(template)
    ]
    if len(pieces) == 1 and not pieces[0][0] and pieces[0][1] is not None and pieces[0][2] in ("", "raw"):
        return itemgetter(pieces[0][1])
    is_plain = _UNRESERVED.fullmatch

    def fill(row: Sequence[Any]) -> str | None:
        filled = ""
        for text, place, spec in pieces:
            if place is None:
                filled += text
                continue
            value = row[place]
            if spec and spec != "raw" and value is not None:
                value = format(parse_date(date_of(value) or "") if "%" in spec else value, spec)
            elif type(value) is not str:
                value = text_of(value)
            if is_url and not is_plain(value):
                if value.strip() in ("", ".", ".."):
                    return None
                value = value if spec == "raw" else quote(value, safe="/" if spec else "")
            filled += text + value
        return filled

    return fill
