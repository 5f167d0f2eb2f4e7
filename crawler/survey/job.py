"""The survey that follows a crawl's last fetch."""

from crawler.core.urls import Patterns
from crawler.store.db import Store
from crawler.store.runs import Crawl
from crawler.survey import kinds, twins


def survey(db: Store, crawl: Crawl, excluded: Patterns, base_id: int | None = None) -> None:
    """Revise the reasons of the crawl's pages, in the light of the whole site.

    `base_id` is the crawl that pages were carried over from.
    """
    twins.mark_twins(db, crawl, excluded)
    kinds.mark_kinds(db, crawl, base_id)
