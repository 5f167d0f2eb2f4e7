"""The findings that the store keeps from one night to the next.

One that goes out of sight without being fixed stays open, with the crawl that last saw it in `last_crawl`.
"""

from collections.abc import Callable
from typing import NamedTuple

from crawler.store.db import Store, insert, transaction, tuples
from crawler.store.found import SAME_FINDING
from crawler.store.runs import Crawl

IsOver = Callable[[int, str, str, int], bool]  # of a url_id, rule and part, and the crawl that last saw the finding


class StoredFinding(NamedTuple):
    rule: str
    url: str
    detail: str
    first_seen: float
    is_new: bool  # that crawl was the first to have it


def of_url(db: Store, crawl: Crawl, url_id: int, with_unseen: bool) -> list[StoredFinding]:
    """Those that one crawl found and, `with_unseen`, those that were open and out of its sight."""
    sql = """SELECT rule, coalesce(url, '') || part, detail, first_seen,
                    since_crawl = :crawl AND first_seen >= :started
             FROM findings LEFT JOIN urls ON id = url_id
             WHERE url_id = :url AND since_crawl <= :crawl AND (until_crawl IS NULL OR until_crawl > :crawl)
             AND (:with_unseen OR last_crawl IS NULL OR last_crawl >= :crawl)"""
    values = {"url": url_id, "crawl": crawl.id, "started": int(crawl.started_at), "with_unseen": with_unseen}
    return list(map(StoredFinding._make, tuples(db, sql, values)))


def open_since(db: Store, crawl_id: int, rule: str, since: float) -> dict[int, str]:
    """By URL, the evidence of a rule's findings that were open after that crawl, and no older than `since`."""
    sql = """SELECT url_id, detail FROM findings WHERE rule = :rule AND first_seen >= :since
             AND since_crawl <= :crawl AND (until_crawl IS NULL OR until_crawl > :crawl)"""
    return dict(tuples(db, sql, {"rule": rule, "since": since, "crawl": crawl_id}))


def keep_found(db: Store, crawl: Crawl, previous_id: int, is_over: IsOver) -> None:
    """Store what the audit on this connection found. An open one that it did not find is closed only if `is_over`."""
    with transaction(db):
        _note_missing(db, crawl.id, previous_id, is_over)
        # One that is back in sight gets a new row, so that a report of the nights between stays true.
        db.execute(
            f"""UPDATE findings AS b SET until_crawl = ? WHERE until_crawl IS NULL AND last_crawl IS NOT NULL
                AND EXISTS (SELECT 1 FROM temp.found f WHERE {SAME_FINDING})""",
            [crawl.id],
        )
        db.execute(
            f"""UPDATE findings AS b SET detail = f.detail FROM temp.found f
                WHERE {SAME_FINDING} AND until_crawl IS NULL AND b.detail != f.detail"""
        )
        db.execute(
            f"""INSERT INTO findings (url_id, rule, part, detail, since_crawl, first_seen)
                SELECT url_id, rule, part, detail, ?,
                       coalesce((SELECT CAST(first_seen AS INTEGER) FROM temp.before b WHERE {SAME_FINDING}), ?)
                FROM temp.found f
                WHERE NOT EXISTS (SELECT 1 FROM findings b WHERE {SAME_FINDING} AND until_crawl IS NULL)""",
            (crawl.id, int(crawl.started_at)),
        )


def _note_missing(db: Store, crawl_id: int, previous_id: int, is_over: IsOver) -> None:
    # The keys wait in a table of their own, since `findings` may not change while it is being read.
    db.execute("CREATE TEMP TABLE missing (url_id, rule, part, last_crawl, is_over)")
    missing = tuples(
        db,
        f"""SELECT url_id, rule, part, coalesce(last_crawl, ?) FROM findings b WHERE until_crawl IS NULL
            AND NOT EXISTS (SELECT 1 FROM temp.found f WHERE {SAME_FINDING})""",
        [previous_id],
    )
    insert(db, "INSERT INTO temp.missing", ((*row, is_over(*row)) for row in missing))
    db.execute(
        f"""UPDATE findings AS b SET last_crawl = f.last_crawl, until_crawl = iif(f.is_over, ?, NULL)
            FROM temp.missing f WHERE {SAME_FINDING} AND until_crawl IS NULL""",
        [crawl_id],
    )
    db.execute("DROP TABLE temp.missing")
