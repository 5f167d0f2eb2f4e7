"""Find the pages on which a site shows what it adds and removes."""

from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crawler.core.blocks import is_list, leads_mostly_away, unpack
from crawler.core.dates import DAY_SECONDS
from crawler.core.records import Trait
from crawler.store.rolling import LinkingPage
from crawler.survey.series import is_called_a_page


class _Candidate(NamedTuple):
    url_id: int
    url: str
    checked_at: float
    depth: int
    is_later_page: bool
    says_little_else: bool
    target_ids: Sequence[int]


class Lists(NamedTuple):
    ids: list[int]  # the most useful first
    is_unshown: Sequence[int]  # by URL id: it is listed in the sitemap, and none of them links to it
    other_ids: list[int]  # these showed nothing more, and yet an entry may move to one


def choose_lists(pages: Iterable[LinkingPage], is_listed: Sequence[int]) -> Lists:
    """`is_listed` is by URL id.

    A product with a box of related products looks like a list too. It is told apart by showing nothing that the
    site's plain lists do not show.
    """
    pages = (_with_paging_known(page, is_listed) for page in pages)
    candidates = [_candidate(page) for page in pages if _looks_like_a_list(page)]
    later_ids = {page.url_id for page in candidates if page.is_later_page}

    def is_plain(page: _Candidate) -> bool:
        return page.depth <= 1 or page.is_later_page or not later_ids.isdisjoint(page.target_ids)

    candidates.sort(key=lambda page: (not is_plain(page), -len(page.target_ids), page.depth))
    is_unshown = bytearray(is_listed)
    needed, spare, other_ids = [], [], []
    for page in candidates:
        if any(map(is_unshown.__getitem__, page.target_ids)):
            needed.append(page)
        elif is_plain(page):
            spare.append(page)
        elif page.says_little_else:
            other_ids.append(page.url_id)
        for target_id in page.target_ids:
            is_unshown[target_id] = False
    ids = [page.url_id for group in (needed, spare) for page in sorted(group, key=_turn)]
    return Lists(ids, is_unshown, other_ids)


def _with_paging_known(page: LinkingPage, is_listed: Sequence[int]) -> LinkingPage:
    """The survey judges only indexable pages, and a list's later ones are often noindex or canonicalised."""
    if not is_listed[page.url_id] and is_called_a_page(page.url):
        return page._replace(is_later_page=True)
    return page


def _looks_like_a_list(page: LinkingPage) -> bool:
    if page.is_later_page or page.traits & Trait.TEASERS:
        return True
    return page.blocks is None or leads_mostly_away(page.blocks)  # version 0.1.0 kept no blocks


def _candidate(page: LinkingPage) -> _Candidate:
    targets = array("I", page.target_ids)
    says_little_else = is_list(unpack(page.blocks))
    return _Candidate(page.url_id, page.url, page.checked_at, page.depth, page.is_later_page, says_little_else, targets)


def _turn(page: _Candidate) -> tuple[bool, float, str]:
    """New entries mostly come to a first page. A series is read together, since entries slide from page to page."""
    return page.is_later_page, page.checked_at // DAY_SECONDS, page.url
