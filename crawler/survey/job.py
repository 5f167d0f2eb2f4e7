"""The survey that follows a crawl's last fetch."""

from crawler.core.urls import Patterns
from crawler.store.db import Store
from crawler.store.runs import Crawl
from crawler.survey import kinds, twins


def survey(db: Store, crawl: Crawl, excluded: Patterns) -> None:
    """Revise the reasons of the crawl's pages, in the light of the whole site."""
    twins.mark_twins(db, crawl, excluded)
    kinds.mark_kinds(db, crawl)
