"""What Search Console's exports said: clicks by page, and Google's reasons for not indexing."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from crawler.core.dates import DAY_SECONDS, epoch
from crawler.store.db import FILE_NAME, Store, insert, transaction, tuples

TRUSTED_DAYS = 90
# An export's subject is one of these, or else a reason in Google's own words.
CLICKS = ":clicks"
INDEXED = ":indexed"


class SearchExport(NamedTuple):
    """schema.sql describes the fields."""

    digest: int
    subject: str
    as_of: str
    is_dated: bool
    first_day: str | None = None
    filter: str | None = None
    total_clicks: int = 0

    def is_stale(self, now: float) -> bool:
        return now - (epoch(self.as_of) or 0) >= (TRUSTED_DAYS + 1) * DAY_SECONDS

    @property
    def period(self) -> str:
        """To follow a noun."""
        if self.first_day and self.first_day != self.as_of:
            return f"from {self.first_day} to {self.as_of}"
        return f"up to {self.as_of}" if self.is_dated else f"saved on {self.as_of}"


class SearchPage(NamedTuple):
    target: str
    other_target: str
    clicks: int
    impressions: int | None
    position: float | None


class GoogleVerdict(NamedTuple):
    reason: str
    as_of: str
    last_crawled: str | None


_EXPORT_COLUMNS = ", ".join(SearchExport._fields)
_EXPORTS = f"SELECT {_EXPORT_COLUMNS} FROM search_exports"


def exports_in_use(db: Store) -> dict[str, SearchExport]:
    """By subject."""
    exports = map(SearchExport._make, tuples(db, f"{_EXPORTS} WHERE is_in_use ORDER BY id"))
    return {export.subject: export for export in exports}


def known_export(db: Store, digest: int) -> SearchExport | None:
    row = tuples(db, f"{_EXPORTS} WHERE digest = ?", [digest]).fetchone()
    return SearchExport._make(row) if row else None


def remember(db: Store, export: SearchExport) -> None:
    """Without putting it in use."""
    db.execute(
        f"""INSERT INTO search_exports ({_EXPORT_COLUMNS}, is_in_use) VALUES (?, ?, ?, ?, ?, ?, ?, 0)
            ON CONFLICT (digest) DO UPDATE SET as_of = excluded.as_of, is_dated = excluded.is_dated,
            first_day = excluded.first_day, filter = excluded.filter, total_clicks = excluded.total_clicks""",
        export,
    )


def use_pages(db: Store, export: SearchExport, pages: Iterable[SearchPage]) -> None:
    """In place of the earlier ones. Call it inside a transaction, after `remember`."""
    _put_in_use(db, export)
    db.execute("DELETE FROM search_pages")
    insert(db, "INSERT INTO search_pages", pages)


def use_verdicts(db: Store, export: SearchExport, last_crawled: dict[str, str | None]) -> None:
    """Likewise, in place of those of the same subject. `last_crawled` is by URL."""
    sql = "DELETE FROM search_verdicts WHERE export_id IN (SELECT id FROM search_exports WHERE subject = ?)"
    db.execute(sql, [export.subject])
    _put_in_use(db, export)
    (export_id,) = db.execute("SELECT id FROM search_exports WHERE digest = ?", [export.digest]).fetchone()
    insert(db, "INSERT INTO search_verdicts", ((url, export_id, day) for url, day in last_crawled.items()))


def _put_in_use(db: Store, export: SearchExport) -> None:
    db.execute("UPDATE search_exports SET is_in_use = digest = ? WHERE subject = ?", (export.digest, export.subject))


def pages_with_clicks(db: Store) -> list[SearchPage]:
    """The most clicked first, however old the figures are. A page's URL is the site's origin and its `target`."""
    sql = "SELECT * FROM search_pages WHERE clicks ORDER BY clicks DESC, target"
    return list(map(SearchPage._make, tuples(db, sql)))


def latest_verdicts(db: Store) -> dict[str, GoogleVerdict]:
    """By URL in its normal form, what the newest export that names it says."""
    sql = """SELECT url, subject, as_of, last_crawled FROM search_verdicts JOIN search_exports ON id = export_id
             ORDER BY as_of, id"""
    return {url: GoogleVerdict(*verdict) for url, *verdict in tuples(db, sql)}


def move_folder(db: Store, old: str, new: str) -> None:
    """For a site that has moved to another path. Where one folder holds the other, the longer one claims a URL."""

    def moved(target: str) -> str:
        is_claimed = len(new) > len(old) and target.startswith(new)
        return new + target.removeprefix(old) if target.startswith(old) and not is_claimed else target

    pages = [(moved(target), moved(other), *figures) for target, other, *figures in _all_pages(db)]
    db.execute("DELETE FROM search_pages")
    insert(db, "INSERT OR IGNORE INTO search_pages", pages)


def _all_pages(db: Store) -> list[SearchPage]:
    return list(map(SearchPage._make, tuples(db, "SELECT * FROM search_pages")))


class KeptClicks(NamedTuple):
    export: SearchExport
    pages: list[SearchPage]


def clicks_kept_in(state_dir: Path) -> KeptClicks | None:
    """For a command that works beside a site's store. They only rank its results, so a store may be unfit or absent."""
    existing_file = f"{(state_dir / FILE_NAME).absolute().as_uri()}?mode=rw"
    with suppress(sqlite3.Error), closing(sqlite3.connect(existing_file, uri=True)) as db:
        db.execute("PRAGMA query_only = ON")
        if export := exports_in_use(db).get(CLICKS):
            return KeptClicks(export, _all_pages(db))
    return None


def take_over(db: Store, kept: KeptClicks) -> None:
    with transaction(db):
        remember(db, kept.export)
        use_pages(db, kept.export, kept.pages)
