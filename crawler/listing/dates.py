"""Dates that are true: `lastmod` moves when a page's main content does, and at no other time."""

from typing import NamedTuple

from crawler.core.dates import DAY_SECONDS, epoch, w3c
from crawler.store.dates import Dated
from crawler.store.listing import Stamps

# The youngest that a page with each changefreq can be, oldest first.
MIN_AGE_DAYS = {"yearly": 365, "monthly": 31, "weekly": 7, "daily": 0}
STAMP_LENGTH_COMPARED = len("2026-12-01T11")  # a build takes a while
_FEWEST_BUILT_PAGES = 3
_SHARE_BUILT_TOGETHER = 0.9


class PageNow(NamedTuple):
    """A page as tonight's crawl found it."""

    fingerprint: int
    own_date: str | None
    header_date: float | None
    fetched_at: float
    facts_id: int | None = None
    is_noise: bool = False  # it differs from its earlier self, but by no edit of its own
    edit: str | None = None
    is_stamped: bool = False  # `own_date` is from a line of plain text, which moves whenever a file is touched
    edited_at: float | None = None  # when a crawl that was not published first saw the edit


def next_date(published: Dated | None, page: PageNow, keep_dates: bool = False) -> Dated:
    """Whether or not the date moves, the page as it is now is what the next night compares with."""
    own = page.own_date if page.own_date and _seconds(page.own_date) <= page.fetched_at else None
    if not published:
        return Dated(own or _header_date(page), page.fingerprint, page.fetched_at, page.facts_id)
    lastmod, moved_by = published.lastmod, published.moved_by
    if keep_dates:
        return published._replace(fingerprint=page.fingerprint, facts_id=page.facts_id)
    if published.fingerprint is None:
        # Nothing shows whether the content changed, and Last-Modified moves with every deploy.
        if not page.is_stamped and _seconds(own) > _seconds(lastmod):
            lastmod, moved_by = own, "the page gave a later date"
    elif published.fingerprint == page.fingerprint or page.is_noise:
        lastmod = lastmod or own
    else:
        lastmod = _date_of_edit(published, (own, _header_date(page)), page.edited_at or page.fetched_at)
        moved_by = page.edit or "its content changed"
    return Dated(lastmod, page.fingerprint, published.first_seen, page.facts_id, moved_by)


def time_of_build(stamps: Stamps | None) -> str | None:
    """A date that nearly every page shows is no page's own."""
    if not stamps or stamps.pages_with_it < max(_FEWEST_BUILT_PAGES, _SHARE_BUILT_TOGETHER * stamps.pages):
        return None
    return stamps.commonest


def day_of_stamp(stamp: str, built_at: str | None) -> str | None:
    """Its time of day is in a zone that it does not state."""
    return None if built_at and stamp.startswith(built_at) else stamp.partition("T")[0]


def _header_date(page: PageNow) -> str | None:
    return w3c(page.header_date) if page.header_date and page.header_date <= page.fetched_at else None


def _date_of_edit(published: Dated, stated: tuple[str | None, ...], seen_at: float) -> str | None:
    known_since = _seconds(published.lastmod) or published.first_seen
    for date in stated:
        if _seconds(date) > known_since:
            return date
    # A clock that was set back, or an older run published late, must not take a date backwards.
    return w3c(seen_at) if seen_at >= _seconds(published.lastmod) else published.lastmod


def changefreq(dated: Dated, now: float) -> str:
    days = (now - (_seconds(dated.lastmod) or dated.first_seen)) / DAY_SECONDS
    for name, min_days in MIN_AGE_DAYS.items():
        if days >= min_days:
            return name
    return "daily"


def _seconds(date: str | None) -> float:
    return epoch(date) or 0
