"""Dates as sites and databases give them, and as sitemaps must state them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache

DAY_SECONDS = 86_400
FIRST_WEB_YEAR = 1991  # an earlier date is a placeholder, such as the 1970 or 1980 of reproducible builds

_YEAR_OR_MONTH = re.compile(r"(\d{4})(?:-(\d\d))?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(.*)")
_HTTP_DATE = re.compile(r"\w{3}, (\d\d) (\w{3}) (\d{4}) (\d\d:\d\d:\d\d) GMT")
_MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTHS = {name: f"{number:02}" for number, name in enumerate(_MONTH_NAMES, 1)}
_W3C_TIME_LENGTH = len("2024-01-31T10:00:00+00:00")
_SPELLED_OUT = ("%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y", "%d-%b-%Y")


def parse_date(text: str) -> date | None:
    """Read a W3C, ISO 8601, HTTP or spelled-out date. `01/02/2024` is ambiguous, so it gives None."""
    text = text.strip()
    try:
        if match := _YEAR_FIRST.fullmatch(text):
            day = date(int(match[1]), int(match[2]), int(match[3]))
            clock = re.sub(r" ?(UTC|GMT)$", "Z", match[4].upper())
            return datetime.fromisoformat(f"{day}{clock}") if clock else day
        if match := _YEAR_OR_MONTH.fullmatch(text):
            return date(int(match[1]), int(match[2] or 1), 1)
        # The parser passes over what it does not know, such as PM or CET, and would give a wrong time.
        moment = parsedate_to_datetime(text)
        if not moment.tzinfo and re.search(r"[A-Za-z]\.?$| [AaPp]\.?[Mm]", text):
            return None
        return moment
    except (ValueError, OverflowError):
        pass
    for form in _SPELLED_OUT:
        try:
            return datetime.strptime(text, form).date()
        except ValueError:
            continue
    return None


def w3c(moment: date | float) -> str:
    """One of the two forms that every reader accepts: a day, or a time with seconds and a zone."""
    if not isinstance(moment, date):
        moment = datetime.fromtimestamp(moment, UTC)
    if not isinstance(moment, datetime):
        return moment.isoformat()
    offset = moment.utcoffset()
    if offset is None:
        moment = moment.replace(tzinfo=UTC)
    elif offset.seconds % 60 or abs(offset.total_seconds()) > 14 * 3600:  # offsets that XML Schema cannot state
        moment = moment.astimezone(UTC)
    return moment.isoformat(timespec="seconds")


def as_datetime(moment: date) -> datetime:
    """A day starts at midnight, and a time with no zone is in UTC."""
    if not isinstance(moment, datetime):
        return datetime(moment.year, moment.month, moment.day, tzinfo=UTC)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@lru_cache(maxsize=1024)
def epoch(text: str | None) -> float | None:
    """Seconds since 1970 for any text that `parse_date` reads."""
    if not text:
        return None
    match = _HTTP_DATE.fullmatch(text)  # every response has one, so it is spared the slow parser
    if match and match[2] in _MONTHS:
        day, month, year, clock = match.groups()
        text = f"{year}-{_MONTHS[month]}-{day}T{clock}+00:00"
    if len(text) == _W3C_TIME_LENGTH and text[10] == "T":
        with suppress(ValueError):
            return as_datetime(datetime.fromisoformat(text)).timestamp()
    moment = parse_date(text)
    return as_datetime(moment).timestamp() if moment else None


def readable(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M UTC")
