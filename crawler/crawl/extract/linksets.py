"""Links packed for the store, and menus that are resolved and packed once for all the pages that share them."""

from typing import NamedTuple
from urllib.parse import quote

from selectolax.lexbor import LexborNode

from crawler.core.records import Link, digest64, to_json
from crawler.crawl.extract.links import ORIGIN, PAGE, Found, Resolver


class Links(NamedTuple):
    urls: list[str]
    kinds: str
    anchors: str  # JSON
    extras: str | None  # JSON
    digest: int


class _Menu(NamedTuple):
    packed: Links | None
    url_lines: str  # in one string, which is quick to search for an ending


_MAX_REMEMBERED = 64
_MAX_REMEMBERED_LENGTH = 200_000
_blocks: dict[tuple[object, ...], Found] = {}
_menus: dict[tuple[Found, ...], _Menu] = {}


def block_links(box: LexborNode, linking: str, resolver: Resolver) -> Found:
    """The links of a menu or footer. Most pages repeat it to the byte, so it is resolved once.

    `linking` selects the elements that may hold one.
    """
    html = box.html or ""
    key = (html, resolver.site.key, resolver.actions, resolver.encoding, resolver.is_own_base)
    places = (resolver.origin, resolver.folder)
    for place in places:
        if found := _blocks.get((place, *key)):
            return found
    resolver.needs = ORIGIN
    found = Found(box.css(linking), resolver)
    if resolver.needs != PAGE and len(html) < _MAX_REMEMBERED_LENGTH:
        if len(_blocks) > _MAX_REMEMBERED:
            _blocks.clear()
        _blocks[(places[resolver.needs], *key)] = found
    return found


def menu_of(blocks: tuple[Found, ...], page_url: str) -> tuple[Links | None, list[Link]]:
    """The part that other pages may share, and the page's own.

    A language switcher or a login link repeats the page's address, and would give every page a menu of its own.
    """
    endings = _endings(page_url)
    menu = _menus.get(blocks)
    if menu and not any(ending in menu.url_lines for ending in endings):
        return menu.packed, []
    links = [link for block in blocks for link in block.links]
    own = [link for link in links if f"{link[0]}\n".endswith(endings)]
    repeats_address = any(link[0] != page_url for link in own)
    if repeats_address and 2 * len(own) < len(links):
        return pack([link for link in links if not f"{link[0]}\n".endswith(endings)]), own
    if menu is None:
        if len(_menus) > _MAX_REMEMBERED:
            _menus.clear()
        menu = _Menu(pack(links), "".join(f"{link[0]}\n" for link in links))
        _menus[blocks] = menu
    return menu.packed, []


def _endings(url: str) -> tuple[str, ...]:
    """How a link that repeats this address ends: with its last segment, as it is or escaped in a query."""
    name = url[url.rfind("/", 0, -1) + 1 :]
    return f"/{name}\n", f"%2F{quote(name, safe='')}\n"


def pack(links: list[Link]) -> Links | None:
    if not links:
        return None
    urls, kinds, anchors, extras = zip(*dict.fromkeys(links), strict=True)
    letters = "".join(kinds)
    anchors_json = to_json(anchors)
    extras_json = to_json(extras) if any(extras) else None
    lines = [*urls, letters, anchors_json]
    if extras_json:
        lines.append(extras_json)
    return Links(list(urls), letters, anchors_json, extras_json, digest64("\n".join(lines).encode()))
