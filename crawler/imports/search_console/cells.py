"""Numbers, days and URLs as Google writes them, and as a spreadsheet in any country saves them again."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from crawler.core.urls import is_web, resolve

_WHOLE = re.compile(r"(\d{1,12})(?:[.,]00?)?")
_GROUPED = re.compile(r"\d{1,3}(?:[.,\s'\u2019]\d{2,3}){0,2}[.,\s'\u2019]\d{3}")  # India groups by twos
_DECIMAL = re.compile(r"\d{1,4}(?:[.,]\d+)?")
_DAY = re.compile(r"(\d{1,4})[-./] ?(\d{1,2})[-./] ?(\d{1,4})")
_PLACES_OF_YEAR_MONTH_DAY = ((0, 1, 2), (2, 1, 0), (2, 0, 1))


def whole_number(cell: str) -> int | None:
    if _GROUPED.fullmatch(cell):
        return int(re.sub(r"\D", "", cell))
    match = _WHOLE.fullmatch(cell)
    return int(match[1]) if match else None


def decimal(cell: str) -> float | None:
    """None too for what a spreadsheet took for a date, as a German one takes 5.62."""
    return float(cell.replace(",", ".")) if _DECIMAL.fullmatch(cell) else None


def is_rate(cell: str) -> bool:
    fraction = decimal(cell)
    return "%" in cell or (fraction is not None and fraction <= 1)


def url_in(cell: str) -> str | None:
    if not is_web(cell[:8].lower()):
        return None
    return resolve(cell, cell)


def days_in(cells: Sequence[str]) -> list[date]:
    """Every day that a column names. Of the orders of day and month that fit, the one that keeps them closest."""
    written = [parts for cell in cells for parts in _DAY.findall(cell)]
    readings = []
    for year, month, day in _PLACES_OF_YEAR_MONTH_DAY:
        with suppress(ValueError):
            readings.append([date(_year(parts[year], year), int(parts[month]), int(parts[day])) for parts in written])
    return min(readings, key=lambda days: max(days) - min(days)) if written and readings else []


def _year(text: str, place: int) -> int:
    if len(text) == 4:
        return int(text)
    if len(text) == 2 and place:
        return 2000 + int(text)
    raise ValueError(text)
