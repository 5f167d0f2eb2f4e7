"""What an image, a video or a frame in the content shows, as far as its address tells."""

import re
from html import unescape

from crawler.core.urls import target_of
from crawler.crawl.extract.images import is_ornament, is_pixel, source_of
from crawler.crawl.extract.links import Resolver
from crawler.crawl.extract.text import without_cache_busters, without_tokens

_ATTRIBUTE = re.compile(r' ([^ =]+)="([^"]*)"')  # as the parser writes it out


def media_name(start_tag: str, resolver: Resolver) -> str | None:
    """Without the host, which a CDN may rotate. None for what is no content: an avatar, or a tracking pixel."""
    attributes = dict(_ATTRIBUTE.findall(start_tag))
    url = resolver.url(unescape(source_of(attributes) or ""))
    if not url or is_pixel(attributes) or is_ornament(attributes, url):
        return None
    return without_tokens(without_cache_busters(target_of(url)))
