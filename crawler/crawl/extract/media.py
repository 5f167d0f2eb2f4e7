"""What an image, a video or a frame in the content shows, as far as its address tells."""

import re
from html import unescape

from crawler.core.urls import target_of
from crawler.crawl.extract.links import Resolver
from crawler.crawl.extract.text import without_cache_busters, without_tokens

_SOURCES = [re.compile(f' {name}="([^"]+)"') for name in ("data-src", "data-lazy-src", "src")]
_PIXEL = re.compile(r' width="[01]"')
_AVATAR_CLASS = re.compile(r' class="[^"]*avatar')
_AVATAR_URL = re.compile(r"gravatar\.com/|/(?:user_)?avatars?/")


def media_name(attributes: str, resolver: Resolver) -> str | None:
    """Without the host, which a CDN may rotate. None for what is no content: an avatar, or a tracking pixel."""
    if _AVATAR_CLASS.search(attributes) or _PIXEL.search(attributes):
        return None
    for pattern in _SOURCES:
        if written := pattern.search(attributes):
            url = resolver.url(unescape(written[1]))
            return without_tokens(without_cache_busters(target_of(url))) if url and not is_avatar(url) else None
    return None


def is_avatar(url: str) -> bool:
    return "avatar" in url and _AVATAR_URL.search(url) is not None
