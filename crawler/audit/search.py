"""What Search Console's exports say of one crawl's pages."""

from functools import cached_property

from crawler.core.urls import normal_form
from crawler.store import search_console, traffic
from crawler.store.db import Store
from crawler.store.runs import Crawl
from crawler.store.search_console import CLICKS, INDEXED, GoogleVerdict
from crawler.store.traffic import SearchFigures

# The report has these beside its reasons, for pages that are in the index all the same.
_OF_INDEXED_PAGES = (INDEXED, "Indexed, though", "Page indexed without")


class SearchEvidence:
    """Old figures still tell which pages matter most, but no finding rests on them."""

    def __init__(self, db: Store, crawl: Crawl) -> None:
        self._db, self._crawl = db, crawl
        exports = search_console.exports_in_use(db)
        self._trusted = {subject for subject, export in exports.items() if not export.is_stale(crawl.started_at)}
        self.export = exports.get(CLICKS)

    @cached_property
    def figures(self) -> dict[int, SearchFigures]:
        """By URL id."""
        return traffic.search_figures(self._db, self._crawl.id) if self.export else {}

    @cached_property
    def clicks(self) -> dict[int, int]:
        """Of the URLs that had any."""
        return {url_id: figures.clicks for url_id, figures in self.figures.items() if figures.clicks}

    @property
    def trusted_clicks(self) -> dict[int, int]:
        return self.clicks if CLICKS in self._trusted else {}

    @cached_property
    def verdicts(self) -> dict[str, GoogleVerdict]:
        """By URL in its normal form, why Google has not indexed it."""
        return {
            url: verdict
            for url, verdict in search_console.latest_verdicts(self._db).items()
            if verdict.reason in self._trusted and not verdict.reason.startswith(_OF_INDEXED_PAGES)
        }

    def verdict_of(self, url: str) -> GoogleVerdict | None:
        return self.verdicts.get(normal_form(url))
