"""The findings that the store keeps from one night to the next."""

from collections.abc import Callable
from typing import NamedTuple

from crawler.store.db import Store, insert, transaction, tuples
from crawler.store.found import SAME_FINDING
from crawler.store.runs import Crawl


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


def keep_found(db: Store, crawl: Crawl, is_over: Callable[[int, str, str], bool]) -> None:
    """Store what the audit on this connection found.

    An open finding that it did not find is closed only if `is_over` says so of its url_id, rule and part.
    """
    with transaction(db):
        _close_missing(db, crawl.id, is_over)
        db.execute(
            f"""UPDATE findings AS b SET detail = f.detail FROM temp.found f
                WHERE {SAME_FINDING} AND until_crawl IS NULL AND b.detail != f.detail"""
        )
        db.execute(
            f"""INSERT INTO findings (url_id, rule, part, detail, since_crawl, first_seen)
                SELECT url_id, rule, part, detail, ?, ? FROM temp.found f
                WHERE NOT EXISTS (SELECT 1 FROM findings b WHERE {SAME_FINDING} AND until_crawl IS NULL)""",
            (crawl.id, int(crawl.started_at)),
        )


def _close_missing(db: Store, crawl_id: int, is_over: Callable[[int, str, str], bool]) -> None:
    # The keys wait in a table of their own, since `findings` may not change while it is being read.
    db.execute("CREATE TEMP TABLE closed (url_id, rule, part)")
    missing = tuples(
        db,
        f"""SELECT url_id, rule, part FROM findings b WHERE until_crawl IS NULL
            AND NOT EXISTS (SELECT 1 FROM temp.found f WHERE {SAME_FINDING})""",
    )
    insert(db, "INSERT INTO temp.closed", (key for key in missing if is_over(*key)))
    db.execute(
        """UPDATE findings SET until_crawl = ?
           WHERE until_crawl IS NULL AND (url_id, rule, part) IN (SELECT * FROM temp.closed)""",
        [crawl_id],
    )
    db.execute("DROP TABLE temp.closed")
