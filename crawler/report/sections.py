"""The section of the sitemap that a URL belongs to, whether or not it is listed."""

from functools import lru_cache

from crawler.config import Settings
from crawler.core.urls import Site, rfc3986
from crawler.listing.hints import Hints
from crawler.store import published
from crawler.store.db import Store


class Sections:
    """The section that a URL is published in, or else the one that a rule gives it. Most sites have only ""."""

    def __init__(self, db: Store, site: Site, settings: Settings) -> None:
        self._db = db
        self._site = site
        self._hints = Hints(settings.sitemap)
        self.names = sorted(filter(None, settings.sections))
        self.of = lru_cache(maxsize=1)(self._look_up)  # a page's links come one after another

    def _look_up(self, url: str) -> str:
        if not self.names:
            return ""
        page_url = url.partition("#")[0]
        entry = published.entry_of(self._db, rfc3986(page_url))
        return self.given(page_url, entry.section if entry else None)

    def given(self, url: str, published_section: str | None) -> str:
        """For a caller that has already looked in the live sitemap."""
        if not self.names or not self._site.contains(url):
            return ""
        return published_section or self._hints.of(url)[0]
