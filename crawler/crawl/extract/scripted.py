"""Links that only a script can follow."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from crawler.crawl.extract.links import Resolver

SCRIPTING_ATTRIBUTES = frozenset({"onclick", "routerlink"})

_MOST_KEPT = 3
_GOES_TO = re.compile(
    r"""(?:location(?:\.href)? ?=|(?:location\.(?:assign|replace)|window\.open|\b(?:go_?to|navigate)\w{0,10})\()"""
    r""" ?(['"])([^'"#\s][^'"\s]{0,500})\1 ?(?:[,;)]|$)""",
    re.IGNORECASE,
)


def scripted_links(nodes: Iterable[LexborNode], resolver: Resolver) -> list[str]:
    """The first few of the site's own URLs to which these elements lead, though they hold no real link."""
    urls: dict[str, None] = {}
    for node in nodes:
        written = _destination(node.attributes)
        url = resolver.url(written) if written else None
        if url and resolver.site.contains(url) and not any(map(_is_real_link, node.css("a[href]"))):
            urls[url] = None
            if len(urls) == _MOST_KEPT:
                break
    return list(urls)


def _destination(attributes: dict[str, str | None]) -> str | None:
    if route := attributes.get("routerlink"):
        return route
    for name in ("onclick", "href"):
        match = _GOES_TO.search(attributes.get(name) or "")
        if match and ("/" in match[2] or "." in match[2]):  # a bare word may name a tab or a slide
            return match[2]
    return None


def _is_real_link(node: LexborNode) -> bool:
    href = node.attributes.get("href") or "#"
    return not href.startswith(("#", "javascript:"))
