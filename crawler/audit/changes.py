"""What changed in the pages themselves between two crawls."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from crawler.store.db import tuples
from crawler.store.runs import Crawl

KINDS = ("added", "removed", "status", "indexability", "canonical", "title")


class PageChange(NamedTuple):
    url: str
    change: str  # one of KINDS
    before: str | int | None = None
    after: str | int | None = None


def changes(db: sqlite3.Connection, earlier: Crawl, crawl: Crawl) -> Iterator[PageChange]:
    """A page is one that was fetched. An incomplete crawl cannot show that one was removed."""
    rows = tuples(
        db,
        """SELECT url, o.status, v.status, o.reason, v.reason, p.canonical, f.canonical, p.title, f.title
           FROM visits v CROSS JOIN urls u ON u.id = v.url_id
           LEFT JOIN visits o ON o.crawl_id = ? AND o.url_id = v.url_id AND o.role = 'page'
           LEFT JOIN facts f ON f.id = v.facts_id LEFT JOIN facts p ON p.id = o.facts_id
           WHERE v.crawl_id = ? AND v.role = 'page' AND (v.status IS NOT NULL OR o.status IS NOT NULL)
           AND (v.status IS NOT o.status OR v.reason IS NOT o.reason OR v.facts_id IS NOT o.facts_id) ORDER BY url""",
        (earlier.id, crawl.id),
    )
    for url, old_status, status, old_reason, reason, old_canonical, canonical, old_title, title in rows:
        if old_status is None and old_reason is None:
            yield PageChange(url, "added", None, status)
        elif old_status != status and None not in (old_status, status):
            yield PageChange(url, "status", old_status, status)
        elif old_reason != reason and (status is not None or crawl.is_complete):
            yield PageChange(url, "indexability", old_reason or "indexable", reason or "indexable")
        if old_status == status == 200 and old_canonical != canonical:
            yield PageChange(url, "canonical", old_canonical or "itself", canonical or "itself")
        if old_status == status == 200 and old_title != title:
            yield PageChange(url, "title", old_title, title)
    if crawl.is_complete:
        sql = """SELECT url, status FROM visits o CROSS JOIN urls u ON u.id = o.url_id
                 WHERE crawl_id = ? AND role = 'page' AND status IS NOT NULL
                 AND NOT EXISTS (SELECT 1 FROM visits WHERE crawl_id = ? AND url_id = o.url_id) ORDER BY url"""
        yield from (PageChange(url, "removed", status) for url, status in tuples(db, sql, (earlier.id, crawl.id)))
