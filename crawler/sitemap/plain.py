"""The `<url>` elements that most large sitemaps consist of, which a pattern reads faster than an XML parser does.

A plain one has a full ASCII URL and no more than the protocol's other three fields, in the schema's order. It is well
formed and needs no repair, so it can mean only one thing. Whatever else a file holds is left to the parser.
"""

import re

from lxml import etree

PlainUrl = tuple[str, str, str, str]  # loc, lastmod, changefreq and priority; empty where there is none

_SPACE = r"[ \t\r\n]*+"
_URL_TEXT = r"[!-%'-;=?-~]*+"  # printable ASCII, less the space and & < >
_PLAIN_URL_OR_THE_REST = re.compile(
    rf"{_SPACE}<url>{_SPACE}"
    rf"<loc>(https?://{_URL_TEXT}(?:&amp;{_URL_TEXT})*+)</loc>{_SPACE}"
    rf"(?:<lastmod>([0-9TZ:.+-]++)</lastmod>{_SPACE}|)"
    rf"(?:<changefreq>([a-z]++)</changefreq>{_SPACE}|)"
    rf"(?:<priority>([01](?:\.[0-9]++|))</priority>{_SPACE}|)"
    r"</url>"
    r"|(.+)",
    re.DOTALL,
)


def opening_of(head: str) -> str | None:
    """The text before the first `<url>`, if it is sound and does no more than open a `<urlset>`."""
    opening, found, _ = head.partition("<url>")
    if not found or "<!DOCTYPE" in opening:
        return None
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True)
    try:
        root = etree.fromstring(f"{opening}</urlset>".encode(), parser)
    except etree.XMLSyntaxError:
        return None
    return None if len(root) else opening


def split_off(text: str) -> tuple[list[PlainUrl], str]:
    """The plain elements with which a text begins, and the rest of it."""
    matches = _PLAIN_URL_OR_THE_REST.findall(text)
    rest = matches[-1][-1] if matches else ""
    if rest:
        matches.pop()
    urls = [
        (loc.replace("&amp;", "&"), lastmod, changefreq, priority) for loc, lastmod, changefreq, priority, _ in matches
    ]
    return urls, rest
