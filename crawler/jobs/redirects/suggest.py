"""Propose a successor on NEW for each page that OLD has lost."""

from dataclasses import replace

from crawler.audit.moved import proposable
from crawler.core.suggestions import Suggestion
from crawler.jobs.compare.pairing import pair_pages
from crawler.jobs.compare.sides import Side, SideRequest
from crawler.store import portraits
from crawler.successors.match import successors


def with_terms(request: SideRequest) -> SideRequest:
    """A side that is crawled so records its pages' words, by which a rewritten page can be found."""
    return replace(request, settings=request.settings.with_terms())


def suggest(old: Side, new: Side) -> list[Suggestion]:
    """One for each lost page, with those that matter most first."""
    lost = [page.url for page in pair_pages(old, new).lost]
    old_pages = portraits.read(old.db, old.crawl.id, (page.id for page in old.indexable_pages()))
    new_pages = proposable(new.snapshot, (page.id for page in new.indexable_pages()))
    return successors(lost, old_pages, new_pages)
