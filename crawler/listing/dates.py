"""Dates that are true: `lastmod` moves when a page's main content does, and at no other time."""

from crawler.core.dates import DAY_SECONDS, epoch, w3c
from crawler.store.dates import Dated

# The youngest that a page with each changefreq can be, oldest first.
MIN_AGE_DAYS = {"yearly": 365, "monthly": 31, "weekly": 7, "daily": 0}


def next_date(
    published: Dated | None, fingerprint: int, own_date: str | None, header_date: float | None, fetched_at: float
) -> Dated:
    if published and published.fingerprint == fingerprint:
        return published
    own = own_date if _seconds(own_date) <= fetched_at else None
    header = w3c(header_date) if header_date and header_date <= fetched_at else None
    if not published:
        return Dated(own or header, fingerprint, fetched_at)
    if published.fingerprint is None:
        # Nothing shows whether the content changed, and Last-Modified moves with every deploy.
        lastmod = own if _seconds(own) > _seconds(published.lastmod) else published.lastmod
    else:
        lastmod = _date_of_edit(published, (own, header), fetched_at)
    return Dated(lastmod, fingerprint, published.first_seen)


def _date_of_edit(published: Dated, stated: tuple[str | None, ...], fetched_at: float) -> str | None:
    known_since = _seconds(published.lastmod) or published.first_seen
    for date in stated:
        if _seconds(date) > known_since:
            return date
    # A clock that was set back, or an older run published late, must not take a date backwards.
    return w3c(fetched_at) if fetched_at >= _seconds(published.lastmod) else published.lastmod


def changefreq(dated: Dated, now: float) -> str:
    days = (now - (_seconds(dated.lastmod) or dated.first_seen)) / DAY_SECONDS
    for name, min_days in MIN_AGE_DAYS.items():
        if days >= min_days:
            return name
    return "daily"


def _seconds(date: str | None) -> float:
    return epoch(date) or 0
