"""Which of the known pages deserve a request tonight, by what the last crawl knew of them."""

import math
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import filterfalse

from crawler.core.dates import DAY_SECONDS, w3c
from crawler.core.records import Flag
from crawler.crawl.rolling.lists import choose_lists
from crawler.store import link_graph, rolling, traffic
from crawler.store.db import Store
from crawler.store.rolling import KnownPage

CYCLE_NIGHTS = 30
_NIGHTS_AIMED_AT = CYCLE_NIGHTS - 2  # so that a busy night or two can be made up for
_MOST_CLICKED = 200  # pages
_LATELY_SECONDS = 14 * DAY_SECONDS


@dataclass(frozen=True)
class Agenda:
    """Each list has URL ids, the most pressing first."""

    failing: Sequence[int] = ()  # they were good lately
    broken: Sequence[int] = ()  # they fail, and have long done so or were never good
    expired: Sequence[int] = ()  # they are listed, and the time of their `unavailable_after` has come
    owed: Sequence[int] = ()  # an earlier night saw signs of a change, and had no room
    lists: Sequence[int] = ()
    unshown: Sequence[int] = ()  # no list links to them
    newly_unshown: Sequence[int] = ()  # and they have not been requested since, so they may be gone
    favoured: Sequence[int] = ()  # they changed lately, or matter most
    oldest: Sequence[int] = ()  # every page
    overdue_count: int = 0  # how many of the oldest must be checked tonight, for all to be within a cycle
    list_ids: frozenset[int] = field(default_factory=frozenset)
    other_lists: Sequence[int] = ()  # they are read in their turn, like any page


def read_agenda(db: Store, base_id: int, now: float) -> Agenda:
    is_listed = bytearray(link_graph.highest_url_id(db) + 1)
    was_checked_since = bytearray(len(is_listed))  # since the lists last showed it, if they no longer do
    oldest, ages_nights = array("I"), array("I")
    failing, broken, expired, owed, favoured = [], [], [], [], []
    most_clicked = traffic.most_clicked(db, base_id, _MOST_CLICKED)
    lately = w3c(now - _LATELY_SECONDS)
    for page in rolling.known_pages(db, base_id):
        is_listed[page.url_id] = page.is_listed
        was_checked_since[page.url_id] = bool(page.flags & Flag.UNSHOWN) or not page.flags & Flag.CARRIED
        oldest.append(page.url_id)
        ages_nights.append(max(0, round((now - page.checked_at) / DAY_SECONDS)))
        if page.is_failing and page.has_facts:
            failing.append(page.url_id)
        elif page.is_failing:
            broken.append(page.url_id)
        if page.is_listed and page.expires_at and page.expires_at < now:
            expired.append(page.url_id)
        if page.flags & Flag.OWED:
            owed.append(page.url_id)
        if page.url_id in most_clicked or _is_favoured(page, lately):
            favoured.append(page.url_id)
    lists, is_unshown, other_lists = choose_lists(rolling.linking_pages(db, base_id), is_listed)
    list_ids = frozenset(lists)
    ages = Counter(age for url_id, age in zip(oldest, ages_nights, strict=True) if url_id not in list_ids)
    unshown = array("I", filter(is_unshown.__getitem__, oldest))
    newly_unshown = array("I", filterfalse(was_checked_since.__getitem__, unshown))
    return Agenda(
        failing=failing,
        broken=broken,
        expired=expired,
        owed=owed,
        lists=lists,
        unshown=unshown,
        newly_unshown=newly_unshown,
        favoured=favoured,
        oldest=oldest,
        overdue_count=overdue_count(ages),
        list_ids=list_ids,
        other_lists=other_lists,
    )


def _is_favoured(page: KnownPage, lately: str) -> bool:
    is_near_the_start = page.depth is not None and page.depth <= 1
    return page.is_listed and (is_near_the_start or (page.lastmod or "") >= lately)


def overdue_count(pages_by_age: Counter[int]) -> int:
    """The lowest steady rate at which each page, of an age in nights, is checked in time."""
    rate = 0.0
    for nights_left in range(_NIGHTS_AIMED_AT + 1):
        due = sum(pages for age, pages in pages_by_age.items() if age + nights_left >= _NIGHTS_AIMED_AT)
        rate = max(rate, due / (nights_left + 1))
    return math.ceil(rate)
