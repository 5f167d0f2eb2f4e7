"""Each crawled page's date as last published. It outlives a temporary failure."""

from typing import NamedTuple

from crawler.core.records import Reason
from crawler.store.db import Store


class Dated(NamedTuple):
    lastmod: str | None
    fingerprint: int | None  # None if it cannot be compared with today's
    first_seen: float
    facts_id: int | None = None  # the page as it then was
    moved_by: str | None = None  # the edit that last moved it


def forget_gone(db: Store, crawl_id: int) -> None:
    """A page that is gone for good starts afresh if it comes back."""
    db.execute(
        "DELETE FROM dates WHERE url_id IN (SELECT url_id FROM visits WHERE crawl_id = ? AND reason IN (?, ?))",
        (crawl_id, Reason.CLIENT_ERROR, Reason.REDIRECT),
    )


def follow_rollback(db: Store) -> None:
    """Where the restored files have a page's earlier date, its earlier fingerprint comes back with it."""
    db.execute(
        """UPDATE dates SET lastmod = earlier_lastmod, fingerprint = earlier_fingerprint, facts_id = earlier_facts_id,
               moved_by = NULL, earlier_fingerprint = NULL, earlier_facts_id = NULL
           WHERE earlier_fingerprint IS NOT NULL AND EXISTS (
               SELECT 1 FROM urls u JOIN published p ON p.loc = as_loc(u.url)
               WHERE u.id = url_id AND p.lastmod IS earlier_lastmod AND p.lastmod IS NOT dates.lastmod)"""
    )
