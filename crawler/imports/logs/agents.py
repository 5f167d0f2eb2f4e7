"""Which crawler a user agent claims to be."""

import re
from functools import lru_cache

from crawler.core.crawlers import LOGGED_CRAWLERS, KnownCrawler

# Not in a URL, where another robot may cite it, and not in "like Googlebot" or "(not Googlebot)".
_NAME = re.compile(rf"(?<![a-z/.])(?<!like[ +])(?<!not[ +])(?:{'|'.join(map(re.escape, LOGGED_CRAWLERS))})(?![a-z])")
_SIGNS = re.compile("bot|google|spider|-user|meta-|mistral")  # each name has one, and it is far quicker to find


@lru_cache(maxsize=16_384)
def claimed_crawler(agent: str) -> KnownCrawler | None:
    """Googlebot-Image and its like count as Googlebot."""
    lowered = agent.lower()
    name = _SIGNS.search(lowered) and _NAME.search(lowered)
    return LOGGED_CRAWLERS[name[0]] if name else None
