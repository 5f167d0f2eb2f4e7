"""Every URL in the live set of files: the baseline that the gate compares with."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawler.core.dates import DAY_SECONDS
from crawler.store.db import Store, insert, transaction, tuples


class Published(NamedTuple):
    loc: str
    section: str
    part: int  # the number of its file
    lastmod: str | None
    is_news: bool


class FoundEntry(NamedTuple):
    """An entry of a file that was found in place."""

    published: Published
    known_days: int  # how long the page had been known at least
    alternates: str | None  # as in the table adopted_alternates


def entry_of(db: Store, loc: str) -> Published | None:
    row = db.execute("SELECT * FROM published WHERE loc = ?", [loc]).fetchone()
    return Published(**row) if row else None


def lastmods(db: Store) -> list[str | None]:
    return [row["lastmod"] for row in db.execute("SELECT DISTINCT lastmod FROM published")]


def take_over(db: Store, entries: Iterable[FoundEntry], now: float) -> None:
    """Make these the baseline, and their dates those of the crawled pages. If `entries` raises, nothing changes."""
    with transaction(db):
        db.execute("DELETE FROM published")
        db.execute("CREATE TEMP TABLE taken (loc TEXT PRIMARY KEY, section, part, lastmod, is_news, days, alternates)")
        rows = ((*entry.published, entry.known_days, entry.alternates) for entry in entries)
        insert(db, "INSERT OR IGNORE INTO taken", rows)
        db.execute("INSERT INTO published SELECT loc, section, part, lastmod, is_news FROM taken ORDER BY loc")
        db.execute(
            f"""INSERT INTO dates (url_id, lastmod, first_seen)
                SELECT id, lastmod, ? - days * {DAY_SECONDS} FROM urls CROSS JOIN taken ON loc = as_loc(url)
                WHERE EXISTS (SELECT 1 FROM taken)
                ON CONFLICT (url_id) DO UPDATE SET lastmod = excluded.lastmod, fingerprint = NULL, moved_by = NULL
                WHERE lastmod IS NOT excluded.lastmod""",
            [now],
        )
        db.execute(
            """INSERT OR REPLACE INTO adopted_alternates
               SELECT id, alternates FROM urls CROSS JOIN taken ON loc = as_loc(url)
               WHERE alternates IS NOT NULL AND EXISTS (SELECT 1 FROM taken WHERE alternates IS NOT NULL)"""
        )
        db.execute("DROP TABLE taken")


def count_under(db: Store, prefix: str) -> int:
    sql = "SELECT count(*) FROM published WHERE loc >= ?1 AND loc < ?1 || char(1114111) AND NOT is_news"
    return int(db.execute(sql, [prefix]).fetchone()[0])


def locs(db: Store) -> Iterator[str]:
    """Without news."""
    return (loc for (loc,) in tuples(db, "SELECT loc FROM published WHERE NOT is_news"))
