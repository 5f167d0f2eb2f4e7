"""Warm what a publish added or changed."""

import sqlite3

from crawler.config import Settings
from crawler.core.summary import Summary
from crawler.core.urls import Site
from crawler.http.warmer import warm_urls
from crawler.reader.access import client_settings
from crawler.store.db import tuples

_WARM_AT_ONCE = 10_000


def warm_changes(db: sqlite3.Connection, settings: Settings, site: Site, summary: Summary) -> None:
    """Warm the URLs that were added or changed, at their public address."""
    crawl, failed = client_settings(settings, site.root, was_typed=False), []
    sql = f"SELECT loc FROM outbox WHERE to_warm ORDER BY loc LIMIT {_WARM_AT_ONCE}"
    while urls := [loc for (loc,) in tuples(db, sql)]:
        result = warm_urls(urls, crawl, settings.warm, site.root)
        summary.warmed += result.count - len(result.failed)
        failed += result.failed
        db.execute("UPDATE outbox SET to_warm = 0 WHERE to_warm AND loc <= ?", [urls[-1]])
    db.execute("DELETE FROM outbox WHERE NOT to_warm AND NOT to_submit")
    if failed:
        examples = ", ".join(f"{failure['url']} ({failure['error']})" for failure in failed[:3])
        summary.warn_loudly(f"Warming could not load {len(failed):,} of the new and changed URLs: {examples}.")
