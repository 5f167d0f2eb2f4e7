"""Links packed for the store, and menus that are resolved and packed once for all the pages that share them."""

from typing import NamedTuple
from urllib.parse import quote

from selectolax.lexbor import LexborNode

from crawler.core.records import Link, digest64, to_json
from crawler.crawl.extract.links import LINKING_ELEMENTS, PAGE, Found, Resolver


class Links(NamedTuple):
    urls: list[str]
    kinds: str
    anchors: str  # JSON
    extras: str | None  # JSON
    digest: int


_blocks: dict[tuple[object, ...], Found] = {}
_menus: dict[tuple[Found, ...], tuple[Links | None, str]] = {}  # each with its URLs, a line each


def block_links(box: LexborNode, resolver: Resolver) -> Found:
    """The links of a menu or footer. Most pages repeat it to the byte, so it is resolved once."""
    key = (html := box.html or "", resolver.site.key, resolver.actions, resolver.encoding, resolver.is_own_base)
    places = (resolver.origin, resolver.folder)
    for place in places:
        if found := _blocks.get((place, *key)):
            return found
    resolver.needs = 0
    found = Found(box.css(LINKING_ELEMENTS), resolver)
    if resolver.needs != PAGE and len(html) < 200_000:
        if len(_blocks) > 64:
            _blocks.clear()
        _blocks[(places[resolver.needs], *key)] = found
    return found


def menu_of(blocks: tuple[Found, ...], page_url: str) -> tuple[Links | None, list[Link]]:
    """The part that other pages may share, and the page's own.

    A language switcher or a login link repeats the page's address, and would give every page a menu of its own.
    """
    endings = _endings(page_url)
    if blocks in _menus and not any(ending in _menus[blocks][1] for ending in endings):
        return _menus[blocks][0], []
    links = [link for block in blocks for link in block.links]
    own = [link for link in links if f"{link[0]}\n".endswith(endings)]
    if any(link[0] != page_url for link in own) and 2 * len(own) < len(links):
        return pack([link for link in links if not f"{link[0]}\n".endswith(endings)]), own
    if blocks not in _menus:
        if len(_menus) > 64:
            _menus.clear()
        _menus[blocks] = pack(links), "".join(f"{link[0]}\n" for link in links)
    return _menus[blocks][0], []


def _endings(url: str) -> tuple[str, ...]:
    """How a link that repeats this address ends: with its last segment, as it is or escaped in a query."""
    name = url[url.rfind("/", 0, -1) + 1 :]
    return f"/{name}\n", f"%2F{quote(name, safe='')}\n"


def pack(links: list[Link]) -> Links | None:
    if not links:
        return None
    urls, kinds, anchors, extras = zip(*dict.fromkeys(links), strict=True)
    packed = "".join(kinds), to_json(anchors), to_json(extras) if any(extras) else None
    return Links(list(urls), *packed, digest64("\n".join([*urls, *filter(None, packed)]).encode()))
