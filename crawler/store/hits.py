"""Write what access logs tell. Hits name a path, so they outlive the pruning of `urls` and a new host name."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from crawler.core.crawlers import Verification
from crawler.core.records import to_json
from crawler.store.db import Store, insert

OTHER_TARGETS = ""  # stands for the URLs past a day's limit
# By verification, and by whether the answer was an error. Anyone can name a crawler, and ask for any number of URLs.
MAX_ROWS_A_DAY = {
    (Verification.VERIFIED, False): 1_000_000,
    (Verification.VERIFIED, True): 100_000,
    (Verification.NOT_CHECKED, False): 100_000,
}
MAX_OTHER_ROWS_A_DAY = 10_000
_BOOKMARK_SECONDS = 40 * 86_400
_ADD_UP = "ON CONFLICT (day, target, crawler, status, verification) DO UPDATE SET hits = hits + excluded.hits"


class HitKey(NamedTuple):
    day: str  # YYYY-MM-DD, in UTC
    target: str  # the path and query of the URL's normal form
    crawler: str  # a key of LOGGED_CRAWLERS
    status: int
    verification: Verification


def add(db: Store, counts: Mapping[HitKey, int]) -> None:
    """A count below zero takes hits back. Once a day has its fill of rows, new URLs count under OTHER_TARGETS."""
    rows_of_day = {day: _rows_of(db, day) for day in {key.day for key in counts}}
    additions = []
    for (day, target, crawler, status, state), count in counts.items():
        rows, kind = rows_of_day[day], (state, status >= 400)
        if count > 0 and rows[kind] < MAX_ROWS_A_DAY.get(kind, MAX_OTHER_ROWS_A_DAY):
            rows[kind] += 1
            additions.append((day, target, crawler, status, str(state), count))
        elif count and not _change(db, HitKey(day, target, crawler, status, state), count):
            additions.append((day, OTHER_TARGETS, crawler, status, str(state), count))
    db.executemany(f"INSERT INTO hits VALUES (?, ?, ?, ?, ?, ?) {_ADD_UP}", sorted(additions))
    db.execute("DELETE FROM hits WHERE target = ? AND hits <= 0", [OTHER_TARGETS])


def _change(db: Store, key: HitKey, count: int) -> bool:
    """Whether there was such a row."""
    where = "WHERE day = ? AND target = ? AND crawler = ? AND status = ? AND verification = ?"
    is_found = db.execute(f"UPDATE hits SET hits = hits + ? {where}", (count, *key)).rowcount > 0
    if count < 0:
        db.execute(f"DELETE FROM hits {where} AND hits <= 0", key)
    return is_found


def _rows_of(db: Store, day: str) -> Counter[tuple[Verification, bool]]:
    rows = db.execute("SELECT verification, status >= 400, count(*) FROM hits WHERE day = ? GROUP BY 1, 2", [day])
    return Counter({(Verification(state), bool(is_error)): count for state, is_error, count in rows})


def marks_of(db: Store, minute: int) -> bytes:
    row = db.execute("SELECT marks FROM counted_hits WHERE minute = ?", [minute]).fetchone()
    return bytes(row[0]) if row else b""


def put_marks(db: Store, marks: Mapping[int, bytes]) -> None:
    insert(db, "INSERT OR REPLACE INTO counted_hits", sorted(marks.items()))


def bookmarks(db: Store, keys: list[int]) -> list[str]:
    sql = "SELECT bookmark FROM log_bookmarks WHERE id IN (SELECT value FROM json_each(?)) ORDER BY used_at DESC"
    return [text for (text,) in db.execute(sql, [to_json(keys)])]


def put_bookmark(db: Store, keys: list[int], bookmark: str) -> None:
    insert(db, "INSERT OR REPLACE INTO log_bookmarks", [(key, time.time(), bookmark) for key in keys])


def first_kept_day(db: Store, keep_days: int) -> str:
    """Counted back from the newest day in any log, so that an old log can still be studied. "" without logs."""
    row = db.execute("SELECT coalesce(date(max(day), ?), '') FROM log_days", [f"-{keep_days - 1} days"]).fetchone()
    return str(row[0])


def prune(db: Store, keep_days: int) -> None:
    first_day = first_kept_day(db, keep_days)
    db.execute("DELETE FROM hits WHERE day < ?", [first_day])
    db.execute("DELETE FROM log_days WHERE day < ?", [first_day])
    db.execute("DELETE FROM counted_hits WHERE minute < strftime('%s', ?) / 60", [first_day])
    db.execute("DELETE FROM log_bookmarks WHERE used_at < ?", [time.time() - _BOOKMARK_SECONDS])


def known_urls(db: Store, urls: Iterable[str]) -> int | None:
    """How many of them a crawl has met. None before any crawl."""
    if not db.execute("SELECT 1 FROM crawls WHERE is_complete").fetchone():
        return None
    sql = "SELECT count(*) FROM urls WHERE url IN (SELECT value FROM json_each(?))"
    return int(db.execute(sql, [to_json(list(urls))]).fetchone()[0])


def add_days(db: Store, days: Iterable[str]) -> None:
    insert(db, "INSERT OR IGNORE INTO log_days", ([day] for day in days))


def move_folder(db: Store, old: str, new: str) -> None:
    """For a site that has moved to another path. Where one folder holds the other, the longer one claims a URL."""
    moved = "instr(target, :old) = 1 AND NOT (length(:new) > length(:old) AND instr(target, :new) = 1)"
    folders = {"old": old, "new": new}
    db.execute(f"CREATE TEMP TABLE moved_hits AS SELECT * FROM hits WHERE {moved}", folders)
    db.execute(f"DELETE FROM hits WHERE {moved}", folders)
    db.execute(
        f"""INSERT INTO hits SELECT day, :new || substr(target, length(:old) + 1), crawler, status, verification, hits
            FROM moved_hits WHERE true {_ADD_UP}""",
        folders,
    )
    db.execute("DROP TABLE moved_hits")
