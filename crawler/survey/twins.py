"""`dir/index.html` and `dir/` are often one page, which is listed once."""

from typing import NamedTuple

from crawler.core.records import Reason
from crawler.core.urls import folder_of_index
from crawler.store import index_pages, visits
from crawler.store.db import Store
from crawler.store.index_pages import IndexablePage
from crawler.store.runs import Crawl


class Twins(NamedTuple):
    kept: IndexablePage
    dropped: IndexablePage


def mark_twin_index_pages(db: Store, crawl: Crawl) -> None:
    kept_urls: dict[int, str] = {}
    for named in index_pages.named_like_an_index(db, crawl.id):
        folder_url = folder_of_index(named.url)
        folder = index_pages.at(db, crawl.id, folder_url) if folder_url != named.url else None
        if folder and (twins := as_twins(folder, named)):
            kept_urls[twins.dropped.url_id] = twins.kept.url
    visits.set_reason(db, crawl.id, Reason.DUPLICATE_INDEX, notes=kept_urls)


def as_twins(folder: IndexablePage, named: IndexablePage) -> Twins | None:
    """If the two are one page, the folder's URL is kept, unless a canonical chooses the other."""
    if folder.title != named.title or folder.text_hash != named.text_hash:
        return None
    if named.is_linked and not folder.is_linked:
        return None  # an orphan is not listed, so it cannot stand for a page that is
    if named.is_own_canonical and not folder.is_own_canonical:
        return Twins(kept=named, dropped=folder)
    return Twins(kept=folder, dropped=named)
