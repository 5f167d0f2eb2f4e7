"""URLs that a publish added, changed or removed, until they have been warmed and submitted to IndexNow."""

from enum import IntEnum
from typing import NamedTuple

from crawler.core.moves import Move
from crawler.core.records import FAILING_SQL
from crawler.core.urls import origin_of, rfc3986
from crawler.store.db import Store, tuples


class Submit(IntEnum):
    NO = 0
    YES = 1
    IF_GONE = 2  # it left the sitemap, and may only be failing for now


class Followers(NamedTuple):
    """Who is to hear of a publish."""

    cache: bool = False
    indexnow: bool = False


def add_moved(db: Store, move: Move, followers: Followers) -> None:
    """Every published URL is new to the followers, and has left its old address."""
    old, new = map(rfc3986, move.prefixes)
    if any(followers):
        db.execute("INSERT OR REPLACE INTO outbox SELECT loc, ?, ?, lastmod FROM published", followers)
    if followers.indexnow:
        db.execute(
            f"""INSERT OR REPLACE INTO outbox SELECT :old || substr(loc, length(:new) + 1), 0, {Submit.YES}, lastmod
                FROM published WHERE instr(loc, :new) = 1""",
            {"old": old, "new": new},
        )


def to_warm(db: Store, most: int) -> list[str]:
    return [loc for (loc,) in tuples(db, "SELECT loc FROM outbox WHERE to_warm ORDER BY loc LIMIT ?", [most])]


def mark_warmed(db: Store, last_loc: str) -> None:
    db.execute("UPDATE outbox SET to_warm = 0 WHERE to_warm AND loc <= ?", [last_loc])


def to_submit(db: Store, after: str, most: int) -> list[str]:
    """The next URLs in order, all on one origin."""
    sql = f"SELECT loc FROM outbox WHERE to_submit = {Submit.YES} AND loc > ? ORDER BY loc LIMIT ?"
    locs = [loc for (loc,) in tuples(db, sql, (after, most))]
    return [loc for loc in locs if origin_of(loc) == origin_of(locs[0])]


def count_to_submit(db: Store) -> int:
    return int(db.execute(f"SELECT count(*) FROM outbox WHERE to_submit = {Submit.YES}").fetchone()[0])


def mark_submitted(db: Store, locs: list[str]) -> None:
    """For a batch that `to_submit` gave."""
    sql = f"UPDATE outbox SET to_submit = {Submit.NO} WHERE to_submit = {Submit.YES} AND loc BETWEEN ? AND ?"
    db.execute(sql, (locs[0], locs[-1]))


def confirm_removals(db: Store, crawl_id: int) -> None:
    """Submit the URLs that left the sitemap, unless this crawl has them failing for now."""
    db.execute(
        f"""UPDATE outbox SET to_submit = {Submit.YES} WHERE to_submit = {Submit.IF_GONE} AND loc NOT IN (
                SELECT as_loc(url) FROM visits JOIN urls ON id = url_id
                WHERE crawl_id = ? AND reason IN {FAILING_SQL})""",
        [crawl_id],
    )


def drop_done(db: Store) -> None:
    db.execute("DELETE FROM outbox WHERE NOT to_warm AND NOT to_submit")
