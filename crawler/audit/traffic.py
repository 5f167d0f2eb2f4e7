"""The columns that imports add to a page."""

from typing import NamedTuple

from crawler.audit.search import SearchEvidence
from crawler.core.urls import Site
from crawler.store import traffic
from crawler.store.db import Store
from crawler.store.traffic import GooglebotVisits, SearchFigures


class PageTraffic(NamedTuple):
    """None is what no import tells."""

    clicks: int | None
    impressions: int | None
    position: float | None
    googlebot_hits: int | None
    googlebot_last: str | None


_UNKNOWN = PageTraffic(None, None, None, None, None)


class Traffic:
    def __init__(self, db: Store, site: Site, search: SearchEvidence) -> None:
        self._db, self._site, self._search = db, site, search
        self._has_logs = traffic.has_logs(db)
        self.columns: tuple[str, ...] = ()  # those that an import has filled
        if search.export:
            self.columns += SearchFigures._fields
        if self._has_logs:
            self.columns += GooglebotVisits._fields

    def of(self, url_id: int, url: str) -> PageTraffic:
        if not self.columns or not self._site.on_origin(url):
            return _UNKNOWN
        visits = traffic.googlebot_visits(self._db, url) if self._has_logs else GooglebotVisits()
        return PageTraffic(*self._search.figures.get(url_id, SearchFigures()), *visits)
