"""The days of the access logs that an audit goes by."""

from crawler.core.dates import DAY_SECONDS, w3c
from crawler.store import hit_counts
from crawler.store.db import Store
from crawler.store.runs import Crawl

PERIOD_DAYS = 30
FRESH_DAYS = 7  # a log that ends earlier says nothing of today


def day_before(moment: float, days: float) -> str:
    return w3c(moment - days * DAY_SECONDS)[:10]


def logged_days(db: Store, crawl: Crawl) -> list[str]:
    """In order, from the start of the period that leads up to the crawl."""
    return hit_counts.log_days(db, day_before(crawl.started_at, PERIOD_DAYS))


def is_recent(day: str, crawl: Crawl) -> bool:
    return day >= day_before(crawl.started_at, FRESH_DAYS)
