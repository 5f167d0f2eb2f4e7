"""The files that a browser loads for a piece of CSS.

A page may carry 100 KB of its own CSS, and a full parser takes many times longer over that than over the page. So this
knows only the tokens that can name a file or hide one (CSS Syntax, section 4).
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from crawler.core.records import Link, LinkKind
from crawler.crawl.extract.links import Resolver

_MAX_REMEMBERED_LENGTH = 200_000

_COMMENT = r"/\*.*?(?:\*/|\Z)"
_STRING = r"""(?:"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?)"""
_URL = rf"""url\(\s*+(?:{_STRING}|(?:[^\s"'()\\]++|\\[0-9a-f]{{1,6}}\s?|\\.)*+)\s*+\)"""
_FLAGS = re.IGNORECASE | re.DOTALL | re.VERBOSE
_TOKEN = re.compile(
    rf"""(?=[/"'\\@uib]) (?:
        {_COMMENT} | {_STRING} | \\.
        | @(?:namespace|supports|document|-moz-document) [^{{;]*+  # their URLs are names or conditions
        | behavior \s*+ : \s*+ {_URL}  # for Internet Explorer
        | @import \s*+ (?P<sheet> {_URL} | {_STRING} )
        | @font-face \s*+ \{{ (?P<font> (?:{_COMMENT} | {_STRING} | [^}}])*+ )
        | image-set\( (?P<choices> (?:{_URL} | {_STRING} | type\([^()]*+\) | [^()])*+ )
        | (?P<image> {_URL} )
    )""",
    _FLAGS,
)
_CHOICE = re.compile(rf"{_COMMENT} | type\([^()]*+\) | ({_URL} | {_STRING})", _FLAGS)
_FONT_TOKEN = re.compile(rf"{_COMMENT} | {_STRING} | (?P<start> src \s*+ :) | (?P<file> {_URL})", _FLAGS)
_OBSOLETE_FONT = re.compile(r"\.(?:eot|svgz?)(?:[?#]|$)", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|\n|(.))", re.DOTALL)

_Reference = tuple[str, str]  # as written, and its LinkKind


def links_in_css(css: str, resolver: Resolver) -> list[Link]:
    # Most pages repeat their style elements to the byte.
    read = _remembered_references if len(css) < _MAX_REMEMBERED_LENGTH else _references
    return [link for href, kind in read(css) for link in resolver.link(href, kind)]


def _may_name_a_file(css: str) -> bool:
    lowered = css.lower()
    return "url(" in lowered or "@import" in lowered or "image-set(" in lowered


def _references(css: str) -> list[_Reference]:
    if not _may_name_a_file(css):
        return []
    # A lone fragment names an element of the page, such as an SVG filter.
    return [(href, kind) for href, kind in dict.fromkeys(_scan(css)) if not href.startswith(("#", "data:"))]


_remembered_references = lru_cache(maxsize=128)(_references)


def _scan(css: str) -> Iterator[_Reference]:
    for token in _TOKEN.finditer(css):
        match token.lastgroup:
            case "sheet":
                yield _address(token["sheet"]), LinkKind.STYLE
            case "image":
                yield _address(token["image"]), LinkKind.IMAGE
            case "choices":
                yield from ((_address(url), LinkKind.IMAGE) for url in _CHOICE.findall(token["choices"]) if url)
            case "font":
                yield _font_file(token["font"]), LinkKind.MEDIA


def _font_file(declarations: str) -> str:
    """A browser takes the last `src`, and from it the first file in a format that it knows."""
    chosen = ""
    for token in _FONT_TOKEN.finditer(declarations):
        if token["start"]:
            chosen = ""
        elif token["file"] and not chosen:
            address = _address(token["file"])
            chosen = "" if _OBSOLETE_FONT.search(address) else address
    return chosen


def _address(token: str) -> str:
    """What a `url()` or a string says."""
    text = token if token[0] in "\"'" else token[len("url(") : -1].strip()
    if text.startswith(('"', "'")):
        text = text[1:].removesuffix(text[0])
    return _ESCAPE.sub(_unescaped, text).strip()


def _unescaped(escape: re.Match[str]) -> str:
    if not escape[1]:
        return escape[2] or ""
    code = int(escape[1], 16)
    is_character = 0 < code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF
    return chr(code) if is_character else "\ufffd"
