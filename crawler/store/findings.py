"""The findings that the store keeps from one night to the next."""

from typing import NamedTuple

from crawler.store.db import Store, tuples


class StoredFinding(NamedTuple):
    rule: str
    url: str
    detail: str
    first_seen: float
    is_new: bool  # that crawl was the first to have it


def of_url(db: Store, crawl_id: int, url_id: int) -> list[StoredFinding]:
    """Those that were open after one crawl."""
    sql = """SELECT rule, url || part, detail, first_seen, since_crawl = :crawl
             FROM findings JOIN urls ON id = url_id
             WHERE url_id = :url AND since_crawl <= :crawl AND (until_crawl IS NULL OR until_crawl > :crawl)"""
    return list(map(StoredFinding._make, tuples(db, sql, {"url": url_id, "crawl": crawl_id})))
