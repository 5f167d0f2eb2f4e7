"""The date of `unavailable_after`, which Google takes in any widely used form."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from crawler.core.dates import as_datetime, parse_date

# Hours east of UTC. A name that several zones share stands for the most used one.
_ZONE_NAMES = {
    -10: "hst",
    -9: "akst",
    -8: "pst akdt pt",
    -7: "mst pdt mt",
    -6: "cst mdt ct",
    -5: "est cdt et",
    -4: "ast edt",
    -3.5: "nst",
    -3: "adt brt art",
    -2.5: "ndt",
    0: "z ut utc gmt wet",
    1: "cet met mez bst west wat",
    2: "cest mest mesz eet sast cat",
    3: "eest msk eat trt idt",
    4: "gst",
    5: "pkt",
    5.5: "ist",
    7: "ict wib",
    8: "hkt sgt awst pht myt",
    9: "jst kst",
    9.5: "acst",
    10: "aest",
    10.5: "acdt",
    11: "aedt",
    12: "nzst",
    13: "nzdt",
}
_HOURS = {name: hours for hours, names in _ZONE_NAMES.items() for name in names.split()}
_LAST_ZONE_HOURS = -12  # a time in an unknown zone has surely passed once it has passed there

_CLOCK = re.compile(
    r"""(?:t|\s+at\s+|[\s,]+)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?
        (?:\s*(?P<half>[ap])\.?m\b\.?)?
        \s*(?P<name>[a-z][a-z_/]*)?
        \s*(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?
        (?:\s*\([a-z ]*\))?""",
    re.VERBOSE,
)
_MAX_LENGTH = 100


def expiry_seconds(text: str) -> float | None:
    """Seconds since 1970 for a date in lower case, or None if it is none."""
    text = text.strip()[:_MAX_LENGTH]
    with suppress(ValueError):
        return as_datetime(datetime.fromisoformat(text.upper())).timestamp()
    clock = _CLOCK.search(text)
    day = _day(f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text)
    if not day:
        return None
    midnight = datetime(day.year, day.month, day.day, tzinfo=_zone(clock) if clock else UTC)
    return midnight.timestamp() + (_seconds_of_day(clock) if clock else 0)


def _day(text: str) -> date | None:
    text = text.strip()
    # The parser of HTTP dates knows the most ways to write a day, but needs a time.
    return parse_date(text) or parse_date(f"{text} 00:00:00 GMT")


def _seconds_of_day(clock: re.Match[str]) -> int:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    return hour * 3_600 + int(clock["minute"]) * 60 + int(clock["second"] or 0)


def _zone(clock: re.Match[str]) -> tzinfo:
    name = clock["name"] or "utc"
    if clock["sign"]:
        hours = min(14.0, int(clock["hours"]) + int(clock["minutes"] or 0) / 60)
        return timezone(timedelta(hours=hours if clock["sign"] == "+" else -hours))
    if "/" in name and name in _places():
        return ZoneInfo(_places()[name])
    return timezone(timedelta(hours=_HOURS.get(name, _LAST_ZONE_HOURS)))


@cache
def _places() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
