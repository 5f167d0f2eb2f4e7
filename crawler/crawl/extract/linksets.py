"""Links packed for the store, and menus that are resolved and packed once for all the pages that share them."""

from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.crawl.extract.links import LINKING_ELEMENTS, PAGE, Found, Resolver
from crawler.store.records import Link, digest64, to_json


class Links(NamedTuple):
    urls: list[str]
    kinds: str
    anchors: str  # JSON
    extras: str | None  # JSON
    digest: int


_blocks: dict[tuple[object, ...], Found] = {}
_menus: dict[tuple[Found, ...], Links | None] = {}


def block_links(box: LexborNode, resolver: Resolver) -> Found:
    """The links of a menu or footer. Most pages repeat it to the byte, so it is resolved once."""
    key = (html := box.html or "", resolver.site.key, resolver.encoding, resolver.is_own_base)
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


def menu_of(blocks: tuple[Found, ...]) -> Links | None:
    if blocks not in _menus:
        if len(_menus) > 64:
            _menus.clear()
        _menus[blocks] = pack([link for block in blocks for link in block.links])
    return _menus[blocks]


def pack(links: list[Link]) -> Links | None:
    if not links:
        return None
    urls, kinds, anchors, extras = zip(*dict.fromkeys(links), strict=True)
    packed = "".join(kinds), to_json(anchors), to_json(extras) if any(extras) else None
    return Links(list(urls), *packed, digest64("\n".join([*urls, *filter(None, packed)]).encode()))
