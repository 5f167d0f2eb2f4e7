"""Find where the pages went that were listed and now answer 404."""

from collections.abc import Iterable, Iterator

import numpy as np

from crawler.audit.facts import Snapshot
from crawler.core.suggestions import Band
from crawler.core.urls import folder_of_index
from crawler.store import audited, portraits
from crawler.store.portraits import Portrait
from crawler.successors.match import successors

MAX_CHANGED = 20_000  # pages that came or went in one night; more is a migration, and a job for `redirects suggest`
_CONTEXT_PAGES = 2_000
_FEWEST_NEIGHBOURS = 2


def missing_ids(site: Snapshot) -> set[int]:
    """The pages that answered 404. One that nothing leads to any more may have had only a spot check."""
    checked = [audited.id_of(site.db, check.loc) for check in site.crawl.notes.unseen_checks if check.status == 404]
    return portraits.not_found_ids(site.db, site.crawl.id).union(filter(None, checked))


def likely_successors(site: Snapshot, missing: set[int]) -> Iterator[tuple[int, str]]:
    """For each of these pages that the last crawl listed, its successor, if one is sure."""
    if not site.previous:
        return
    lost = portraits.listed_among(site.db, site.previous.id, missing)
    if not lost:
        return
    before = set(portraits.indexable_ids(site.db, site.previous.id))
    now = set(portraits.indexable_ids(site.db, site.crawl.id))
    changed = before ^ now
    if len(changed) > MAX_CHANGED:
        return
    pages = [url_id for url_id in portraits.ids_by_url(site.db) if url_id in before or url_id in now]
    compared = with_neighbours(pages, changed)
    old_pages = portraits.read(site.db, site.previous.id, filter(before.__contains__, compared))
    new_pages = proposable(site, filter(now.__contains__, compared))
    for suggestion in successors(list(lost), old_pages, new_pages):
        if suggestion.band is Band.SURE and suggestion.new:
            yield lost[suggestion.old], suggestion.new


def with_neighbours(ids_by_url: list[int], changed: set[int]) -> list[int]:
    """The changed pages and those nearest to them, where their siblings are. A small site is taken whole."""
    if len(ids_by_url) <= _CONTEXT_PAGES:
        return ids_by_url
    places = np.flatnonzero([url_id in changed for url_id in ids_by_url])
    reach = max(_FEWEST_NEIGHBOURS, _CONTEXT_PAGES // len(places))
    near = (places[:, np.newaxis] + np.arange(-reach, reach + 1)).clip(0, len(ids_by_url) - 1)
    return [ids_by_url[place] for place in np.unique(near)]


def proposable(site: Snapshot, url_ids: Iterable[int]) -> Iterator[Portrait]:
    """These pages, less the home page under any of its names: a redirect to it counts as a soft 404."""
    homes = {site.urls.root}
    for url in (site.urls.root, site.urls.start):
        if page := site.page(url):
            homes.add(folder_of_index(page.after_redirects().url))
    return (page for page in portraits.read(site.db, site.crawl.id, url_ids) if folder_of_index(page.url) not in homes)
