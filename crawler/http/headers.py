"""Header lines as a browser takes them when they are repeated."""

import re
from collections.abc import Iterable
from functools import lru_cache

# A proxy may add its own copy of these. As in Chromium, the first counts.
_SINGLE = frozenset({"content-length", "date", "etag", "last-modified", "location", "retry-after"})
_LIST_ITEM = re.compile(r'(?:[^,"\n]|"(?:[^"\\\n]|\\.)*"?)+')
_MEDIA_TYPE = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+/[\w!#$%&'*+.^`|~-]+)")
_CHARSET = re.compile(r""";\s*charset\s*=\s*["']?([^\s;"']+)""")


def by_name(lines: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
    """With names in lower case, and the repeated lines of a list joined by "\\n"."""
    headers: dict[str, str] = {}
    for raw_name, raw_value in lines:
        name = raw_name.decode("latin-1").lower().rstrip()
        value = raw_value.decode("latin-1")
        if name not in headers:
            headers[name] = value
        elif name not in _SINGLE:
            headers[name] += f"\n{value}"
    return headers


def list_items(lines: str) -> list[str]:
    """In lower case. By RFC 9110, 5.3, several lines mean the same as one with commas."""
    return [item.strip() for item in _LIST_ITEM.findall(lines.lower())]


@lru_cache(maxsize=64)
def content_type(lines: str) -> str:
    """By the Fetch Standard, the last valid type counts, and keeps a charset that was given for the same type."""
    media_type = ""
    charset = ""
    for item in list_items(lines):
        valid = _MEDIA_TYPE.match(item)
        if not valid or valid[1] == "*/*":
            continue
        if valid[1] != media_type:
            charset = ""
        media_type = valid[1]
        if named := _CHARSET.search(item):
            charset = named[1]
    return f"{media_type}; charset={charset}" if charset else media_type
