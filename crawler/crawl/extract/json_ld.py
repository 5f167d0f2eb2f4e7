"""Read a page's structured data."""

import json
import re
from typing import Any, NamedTuple

_CDATA_START = re.compile(r"^(//|/\*)?\s*<!\[CDATA\[(\s*\*/)?")
_NOT_THE_PAGE = re.compile("WebSite|Organization|Person|Comment|Review|ImageObject")


class JsonLd(NamedTuple):
    things: list[dict[str, Any]]  # those at the top level
    error: str | None = None


def read_json_ld(script: str) -> JsonLd:
    try:
        data = json.loads(_without_cdata(script), strict=False, parse_constant=int)  # NaN is not JSON
    except (ValueError, RecursionError) as error:
        return JsonLd([], str(error)[:200])
    # Only top-level things speak for the page; a nested one may be a comment or a related article.
    things = data.get("@graph", [data]) if isinstance(data, dict) else data
    if not isinstance(things, list):
        return JsonLd([])
    return JsonLd([thing for thing in things if isinstance(thing, dict)])


def is_about_page(thing: dict[str, Any]) -> bool:
    return not _NOT_THE_PAGE.search(str(thing.get("@type")))


def _without_cdata(script: str) -> str:
    text = _CDATA_START.sub("", script.strip())
    if text.endswith(("]]>", "*/")):
        return text.rpartition("]]>")[0].rstrip("/* \t\r\n")
    return text
