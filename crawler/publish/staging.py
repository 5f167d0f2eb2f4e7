"""Tonight's entries and files, made in the state folder before anything public is touched."""

import io
import os
import shutil
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from crawler.config.model import SitemapSettings, part_name
from crawler.core.dates import epoch, w3c
from crawler.core.records import to_json
from crawler.errors import NightmapError
from crawler.publish.releases import File, digest
from crawler.sitemap import write
from crawler.sitemap.entry import MAX_BYTES, MAX_ENTRIES, MAX_NEWS_ENTRIES
from crawler.sitemap.roller import Item, roll
from crawler.sitemap.stream import SitemapError, Stream
from crawler.store.db import insert, transaction, tuples

Row = tuple[
    str, str, str | None, str, bool
]  # loc, section, lastmod, the XML that follows lastmod, and whether it is news

ENTRIES_FILE = ".entries.db"
SUBMIT, IF_GONE = 1, 2  # outbox.to_submit

_SCHEMA = """
PRAGMA staged.journal_mode = OFF; PRAGMA staged.synchronous = OFF; PRAGMA staged.cache_size = -12000;
CREATE TABLE staged.entries (seq INTEGER PRIMARY KEY, loc TEXT NOT NULL UNIQUE, section, lastmod, rest, is_news);
-- Entries that were published before, with the file they were in, or 0 if they have changed section.
CREATE TABLE staged.stays (seq INTEGER PRIMARY KEY, section TEXT, part INTEGER, has_changed INTEGER);
CREATE TABLE staged.placed (seq INTEGER PRIMARY KEY, part INTEGER);
CREATE TABLE staged.dates (url_id, lastmod, fingerprint, method, first_seen);
CREATE TABLE staged.lost (loc TEXT, section TEXT, is_news INTEGER, lastmod TEXT);
"""


@contextmanager
def attached(db: sqlite3.Connection, folder: Path) -> Iterator[None]:
    """A set's entries are a scratch database beside its files, so that a held night leaves nothing in the store."""
    db.execute("ATTACH ? AS staged", [str(folder / ENTRIES_FILE)])
    try:
        yield
    finally:
        with suppress(sqlite3.OperationalError):  # an error on its way out may still hold a cursor
            db.execute("DETACH staged")


@contextmanager
def staged_in(db: sqlite3.Connection, folder: Path) -> Iterator["Staging"]:
    (folder / ENTRIES_FILE).unlink(missing_ok=True)
    with attached(db, folder):
        db.executescript(_SCHEMA)
        yield Staging(db, folder)


def write_durably(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


class Staging:
    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self._db = db
        self.folder = folder
        self.size: int = 0
        self._dates: list[tuple[object, ...]] = []

    def add(self, rows: Iterable[Row]) -> int:
        """Return how many were new. A URL that is already there keeps its first entry."""
        before = self.size
        with transaction(self._db):
            insert(self._db, "INSERT OR IGNORE INTO staged.entries (loc, section, lastmod, rest, is_news)", rows)
            self._flush_dates()
        self.size = int(self._db.execute("SELECT coalesce(max(seq), 0) FROM staged.entries").fetchone()[0])
        return self.size - before

    def add_placed(self, rows: Iterable[Row], number: int) -> None:
        """Entries read from a file, which already have their place."""
        before = self.size
        self.add(rows)
        self._db.execute("INSERT INTO staged.placed SELECT seq, ? FROM staged.entries WHERE seq > ?", (number, before))

    def add_date(self, row: tuple[object, ...]) -> None:
        self._dates.append(row)
        if len(self._dates) >= 4_096:
            self._flush_dates()

    def _flush_dates(self) -> None:
        insert(self._db, "INSERT INTO staged.dates", self._dates)
        self._dates.clear()

    def count(self, table: str, where: str = "1") -> int:
        return int(self._db.execute(f"SELECT count(*) FROM staged.{table} WHERE {where}").fetchone()[0])

    def compare(self) -> None:
        """Set the entries beside the published ones."""
        self._db.executescript(
            """INSERT INTO staged.stays
               SELECT seq, e.section, p.part * (p.section = e.section AND p.is_news = e.is_news),
                      p.lastmod IS NOT e.lastmod
               FROM published p CROSS JOIN staged.entries e ON e.loc = p.loc ORDER BY seq;
               CREATE INDEX staged.stays_by_part ON stays (section, part);"""
        )
        if self.count("stays") != self._db.execute("SELECT count(*) FROM published").fetchone()[0]:
            self._db.execute(
                """INSERT INTO staged.lost SELECT loc, section, is_news, lastmod FROM published p
                   WHERE NOT EXISTS (SELECT 1 FROM staged.entries WHERE loc = p.loc)"""
            )

    def write_files(
        self,
        settings: SitemapSettings,
        site_root: str,
        files_url: str,
        before: Mapping[str, File],
        backup: Path | None,
        now: float,
    ) -> list[File]:
        """Write the parts and then the index. `before` are the live files, of which `backup` may hold copies."""

        def write_file(name: str, xml: bytes, entries: int) -> File:
            content, old = digest(xml), before.get(name)
            if old and old.content == content and backup and _reuse(backup / name, self.folder / name, old.digest):
                return old
            write_durably(self.folder / name, write.packed(name, xml))
            lastmod: str | None = w3c(now)
            if old and old.content == content:
                lastmod = old.lastmod
            elif old and 0 <= (same_second := epoch(old.lastmod) or 0) - int(now) < 60:
                lastmod = w3c(same_second + 1)  # the index must show that the part changed
            return File(name, _read_back(self.folder / name, entries), content, lastmod)

        parts: list[File] = []
        writing: deque[Future[File]] = deque()
        # Packing and parsing release the interpreter lock, so a file is written while the next is rendered.
        with ThreadPoolExecutor(1) as writer:
            for section, number, items in self._dealt(settings, MAX_BYTES - write.frame_bytes(site_root)):
                name = part_name(settings.file_pattern(section), number)
                parts += [writing.popleft().result()] if writing else []
                writing.append(
                    writer.submit(write_file, name, write.urlset([xml for _, xml in items], site_root), len(items))
                )
                del items  # or else it is held while the next are gathered
            parts += [future.result() for future in writing]
        names = {part.name for part in parts} | {settings.index}
        if len(names) <= len(parts) or len(parts) > MAX_ENTRIES:
            raise NightmapError(
                f"The sitemap needs {len(parts):,} files, which cannot all be named in one index.",
                "Raise sitemap.max_entries, and see that each section has a file pattern of its own.",
            )
        index = write.index([(files_url + part.name, part.lastmod) for part in parts], site_root)
        return [*parts, write_file(settings.index, index, len(parts))] if parts else []

    def _dealt(self, settings: SitemapSettings, max_bytes: int) -> Iterator[tuple[str, int, list[Item]]]:
        db = self._db
        sql = "SELECT DISTINCT section, is_news FROM staged.entries ORDER BY 1, 2"
        for section, has_news in dict(db.execute(sql).fetchall()).items():
            limit = min(settings.entry_limit(section), MAX_NEWS_ENTRIES if has_news else MAX_ENTRIES)
            last = db.execute("SELECT max(part) FROM staged.stays WHERE section = ?", [section]).fetchone()[0] or 0
            sql = """SELECT seq, loc, lastmod, rest FROM staged.entries e WHERE section = ?
                     AND NOT EXISTS (SELECT 1 FROM staged.stays WHERE seq = e.seq AND part > 0) ORDER BY seq"""
            arriving = self._items(sql, section)
            sql = """SELECT seq, loc, lastmod, rest FROM staged.stays s CROSS JOIN staged.entries USING (seq)
                     WHERE s.section = ? AND part = ? ORDER BY seq"""
            staying = partial(self._items, sql, section)
            for number, items in roll(staying, last, arriving, limit, max_bytes):
                seqs = to_json([seq for seq, _ in items])
                db.execute("INSERT INTO staged.placed SELECT value, ? FROM json_each(?)", (number, seqs))
                yield section, number, items
                del items

    def _items(self, sql: str, *values: object) -> Iterator[Item]:
        url_xml = write.url_xml
        return ((seq, url_xml(loc, lastmod, rest)) for seq, loc, lastmod, rest in tuples(self._db, sql, values))


def _reuse(copy: Path, path: Path, expected_digest: str) -> bool:
    if not copy.is_file() or digest(copy.read_bytes()) != expected_digest:
        return False
    try:
        path.hardlink_to(copy)
    except OSError:
        shutil.copyfile(copy, path)
    return True


def _read_back(path: Path, entries: int) -> str:
    """Check a staged file as a search engine would read it, and give its digest."""

    def refuse(line: int, _: str, problem: str) -> None:
        raise SitemapError(problem, line)

    data = path.read_bytes()
    try:
        stream = Stream(io.BytesIO(data), refuse)
        if sum(1 for _ in stream.items()) != entries or stream.size > MAX_BYTES:
            raise SitemapError("it does not hold what was written")
    except SitemapError as error:
        raise NightmapError(f"{path} failed its check ({error}), so nothing was published.") from error
    return digest(data)


def adopt(db: sqlite3.Connection) -> None:
    """Make the attached entries the baseline. Call it inside a transaction."""
    db.execute("DELETE FROM published WHERE loc IN (SELECT loc FROM staged.lost)")
    db.execute(
        """INSERT OR REPLACE INTO published
           SELECT loc, e.section, p.part, lastmod, is_news FROM staged.placed p CROSS JOIN staged.entries e USING (seq)
           WHERE NOT EXISTS (SELECT 1 FROM staged.stays WHERE seq = p.seq AND part = p.part AND NOT has_changed)
           ORDER BY loc"""
    )
    db.execute(
        """INSERT INTO dates (url_id, lastmod, fingerprint, fingerprint_digest, first_seen)
           SELECT * FROM staged.dates WHERE true
           ON CONFLICT (url_id) DO UPDATE SET earlier_lastmod = lastmod, earlier_fingerprint = fingerprint,
               lastmod = excluded.lastmod, fingerprint = excluded.fingerprint,
               fingerprint_digest = excluded.fingerprint_digest"""
    )


def fill_outbox(db: sqlite3.Connection, to_warm: bool, to_submit: bool) -> None:
    """Note what the attached entries add, change or remove. Call it in the transaction that adopts them."""
    if to_warm or to_submit:
        db.execute(
            f"""INSERT INTO outbox SELECT loc, ?1, ?2, lastmod FROM staged.entries e
                WHERE NOT EXISTS (SELECT 1 FROM staged.stays WHERE seq = e.seq AND NOT has_changed)
                ON CONFLICT (loc) DO UPDATE SET to_warm = to_warm OR ?1,  -- what is back as it was is no news
                    to_submit = iif(to_submit = {IF_GONE} AND lastmod IS excluded.lastmod, 0, to_submit OR ?2)""",
            (to_warm, to_submit),
        )
    if to_submit:
        db.execute(
            f"""INSERT INTO outbox SELECT loc, 0, {IF_GONE}, lastmod FROM staged.lost WHERE NOT is_news
                ON CONFLICT (loc) DO UPDATE SET to_warm = 0, to_submit = {IF_GONE},
                    lastmod = iif(to_submit = {SUBMIT}, 'not yet submitted', excluded.lastmod)"""
        )
