"""The value of a `Refresh` header or of a meta refresh, which the HTML standard reads alike."""

import re
from typing import NamedTuple

_REFRESH = re.compile(r"\s*([0-9.]{1,12})(?:\s*[;,\s]\s*(?:url\s*=\s*)?(.*))?", re.IGNORECASE | re.DOTALL)


class Refresh(NamedTuple):
    whole_seconds: int
    href: str  # empty if the page only reloads


def parse_refresh(value: str) -> Refresh | None:
    match = _REFRESH.fullmatch(value)
    if not match:
        return None
    href = (match[2] or "").strip()
    if href.startswith(("'", '"')):
        href = href[1:].partition(href[0])[0]
    return Refresh(int(match[1].partition(".")[0] or 0), href)
