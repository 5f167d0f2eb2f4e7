"""Write what access logs tell. Hits name a path, so they outlive the pruning of `urls` and a new host name."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from crawler.core.crawlers import Verification
from crawler.store.db import Store, insert

OTHER_TARGETS = ""  # stands for the URLs past a day's limit
_ADD_UP = "ON CONFLICT (day, target, crawler, status, verification) DO UPDATE SET hits = hits + excluded.hits"


class HitKey(NamedTuple):
    day: str  # YYYY-MM-DD, in UTC
    target: str  # the path and query of the URL's normal form
    crawler: str  # a key of LOGGED_CRAWLERS
    status: int
    verification: Verification


def add(db: Store, counts: Mapping[HitKey, int]) -> None:
    rows = ((*key, count) for key, count in counts.items())
    db.executemany(f"INSERT INTO hits VALUES (?, ?, ?, ?, ?, ?) {_ADD_UP}", rows)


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
