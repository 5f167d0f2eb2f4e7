"""From bytes to a tree."""

import re
from typing import NamedTuple

import numpy as np
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_to_unicode

MAX_NESTING = 2_000

_SELF_CLOSED = re.compile(r"<(script|title|style|textarea|iframe|a)(\s[^<>]*)?/>", re.IGNORECASE)
_NESTING_NAMES = b"div|ul|ol|dl|table|section|article|blockquote|center|fieldset|pre"
_NESTING_TAG = re.compile(rb"<(/?)(?:%b)[\s>]" % _NESTING_NAMES, re.IGNORECASE)
_LOWER_CASE_BIT = 0x20
_STARTS_A_NESTING_NAME = np.zeros((256, 256), bool)  # by its first two letters
for _name in _NESTING_NAMES.split(b"|"):
    _STARTS_A_NESTING_NAME[_name[0], _name[1]] = True


class HtmlDocument(NamedTuple):
    tree: LexborHTMLParser
    html: str
    encoding: str


def parse_html(data: bytes, content_type: str) -> HtmlDocument:
    if data[-5:].lower() == b"<meta":  # w3lib 2.6 panics on that ending
        data += b" "
    encoding, html = html_to_unicode(content_type, data)
    if "xhtml" in content_type:  # to an HTML parser, <script/> never ends
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    return HtmlDocument(LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS), html, encoding)


def count_tags(data: bytes) -> int:
    """At most this many. numpy counts several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("<")))


def _count_nesting_tags(data: bytes) -> int:
    """At most this many start tags, without the cost of a pattern."""
    codes = np.frombuffer(data, np.uint8)
    starts = np.flatnonzero(codes[:-2] == ord("<"))
    return int(_STARTS_A_NESTING_NAME[codes[starts + 1] | _LOWER_CASE_BIT, codes[starts + 2] | _LOWER_CASE_BIT].sum())


def nests_too_deeply(data: bytes) -> bool:
    """The parser takes quadratic time on deep nesting. What this count misses, the worker's deadline catches."""
    if len(data) < len("<div>") * MAX_NESTING or count_tags(data) <= MAX_NESTING:
        return False
    if _count_nesting_tags(data) <= MAX_NESTING:
        return False
    # Counting tags only raises a suspicion: they may stand in a script or a comment, or be closed by another end tag.
    depth = 0
    suspect_depth = MAX_NESTING
    for tag in _NESTING_TAG.finditer(data):
        depth = max(0, depth - 1) if tag[1] else depth + 1
        if depth > suspect_depth:
            if _depth_at_end(data[: tag.end()]) > MAX_NESTING:
                return True
            suspect_depth *= 2
    return False


def _depth_at_end(data: bytes) -> int:
    node = LexborHTMLParser(data, options=LexborDocumentOptions.WO_EVENTS).root
    depth = 0
    while node:
        depth += 1
        node = node.last_child
    return depth
