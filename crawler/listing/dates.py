"""Dates that are true: `lastmod` moves when a page's main content does, and at no other time."""

from typing import NamedTuple

from crawler.core.dates import DAY_SECONDS, epoch, w3c

# The youngest that a page with each changefreq can be, in days.
AGES = {"yearly": 365, "monthly": 31, "weekly": 7, "daily": 0}


class Dated(NamedTuple):
    lastmod: str | None
    fingerprint: int | None  # None if it cannot be compared with today's
    first_seen: float


def next_date(
    published: Dated | None, fingerprint: int, own_date: str | None, header_date: float | None, fetched_at: float
) -> Dated:
    if published and published.fingerprint == fingerprint:
        return published
    own = own_date if (epoch(own_date) or 0) <= fetched_at else None
    header = w3c(header_date) if header_date and header_date <= fetched_at else None
    if not published:
        return Dated(own or header, fingerprint, fetched_at)
    stored = epoch(published.lastmod)
    if published.fingerprint is None:
        # Nothing shows whether the content changed, and Last-Modified moves with every deploy.
        lastmod = own if (epoch(own) or 0) > (stored or 0) else published.lastmod
    else:
        floor = published.first_seen if stored is None else stored
        lastmod = next((date for date in (own, header) if (epoch(date) or 0) > floor), None)
        # A clock that was set back, or an older run published late, must not take a date backwards.
        lastmod = lastmod or (w3c(fetched_at) if fetched_at >= (stored or 0) else published.lastmod)
    return Dated(lastmod, fingerprint, published.first_seen)


def changefreq(dated: Dated, now: float) -> str:
    days = (now - (epoch(dated.lastmod) or dated.first_seen)) / DAY_SECONDS
    return "daily" if days < 7 else "weekly" if days < 31 else "monthly" if days < 365 else "yearly"
