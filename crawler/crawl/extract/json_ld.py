"""Read a page's structured data."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson

_CDATA_START = re.compile(r"^(//|/\*)?\s*<!\[CDATA\[(\s*\*/)?")
_NOT_THE_PAGE = re.compile("WebSite|Organization|Person|Comment|Review|ImageObject")


class JsonLd(NamedTuple):
    things: list[dict[str, Any]]  # those at the top level
    error: str | None = None
    nodes: Sequence[dict[str, Any]] = ()  # those in Schema.org's vocabulary, with every @graph opened


def read_json_ld(script: str) -> JsonLd:
    try:
        data = _parsed(script)
    except RecursionError:
        return JsonLd([], "it is nested too deeply to be read")
    except ValueError as error:
        return JsonLd([], str(error)[:200])
    # Only top-level things speak for the page; a nested one may be a comment or a related article.
    things = data.get("@graph", [data]) if isinstance(data, dict) else data
    if not isinstance(things, list):
        things = []
    return JsonLd([thing for thing in things if isinstance(thing, dict)], nodes=_schema_org_nodes(data))


def _parsed(script: str) -> Any:
    """The quick parser reads most scripts, and the other forgives what search engines forgive."""
    try:
        return orjson.loads(script)
    except orjson.JSONDecodeError:
        return json.loads(_without_cdata(script), strict=False, parse_constant=int)  # NaN is not JSON


def _schema_org_nodes(data: Any) -> list[dict[str, Any]]:
    nodes = []
    waiting = [data]
    for one in waiting:
        if isinstance(one, list):
            waiting += one
        elif isinstance(one, dict) and ("@context" not in one or _is_schema_org(one["@context"])):
            if "@graph" in one:
                waiting.append(one["@graph"])
            if "@graph" not in one or "@type" in one:
                nodes.append(one)
    return nodes


def _is_schema_org(context: Any) -> bool:
    """Markup that names no vocabulary can only have meant this one."""
    names: list[Any] = []
    for part in context if isinstance(context, list) else [context]:
        names += part.values() if isinstance(part, dict) else [part]
    return not context or any(isinstance(name, str) and "schema.org" in name.lower() for name in names)


def is_about_page(thing: dict[str, Any]) -> bool:
    written = thing.get("@type")
    names = written if isinstance(written, list) else [written]
    return not any(isinstance(name, str) and _NOT_THE_PAGE.search(name) for name in names)


def _without_cdata(script: str) -> str:
    text = _CDATA_START.sub("", script.strip())
    if text.endswith(("]]>", "*/")):
        return text.rpartition("]]>")[0].rstrip("/* \t\r\n")
    return text
