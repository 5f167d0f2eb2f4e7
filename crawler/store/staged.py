"""The entries of a set of files that is not yet live.

They are a scratch database beside its files, so that a held night leaves nothing in the store.
"""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from crawler.core.records import UNFIT_SQL, Flag, to_json
from crawler.store.dates import Dated
from crawler.store.db import Store, insert, transaction, tuples
from crawler.store.outbox import Followers, Submit

ENTRIES_FILE = ".entries.db"

_DATES_HELD = 4_096
_SORT_KILOBYTES = 2_000
_SCHEMA = """
PRAGMA staged.journal_mode = OFF; PRAGMA staged.synchronous = OFF; PRAGMA staged.cache_size = -12000;
CREATE TABLE staged.entries (seq INTEGER PRIMARY KEY, loc TEXT NOT NULL, section, lastmod, rest, is_news);
-- Entries whose URL came earlier too. It is no fault if only the first is news, as with a fresh article.
CREATE TABLE staged.repeats (seq INTEGER PRIMARY KEY, is_fault INTEGER);
-- Entries that were published before, with the file they were in, or 0 if they have changed section.
CREATE TABLE staged.stays (seq INTEGER PRIMARY KEY, section TEXT, part INTEGER, has_changed INTEGER);
CREATE TABLE staged.placed (seq INTEGER PRIMARY KEY, part INTEGER);
CREATE TABLE staged.dates (url_id, lastmod, fingerprint, first_seen, facts_id, moved_by, fingerprint_digest);
CREATE TABLE staged.lost (loc TEXT, section TEXT, is_news INTEGER, lastmod TEXT);
-- Crawled pages that wait to be merged with the sources. A row with no section is one that is left out.
CREATE TABLE staged.crawled (loc TEXT UNIQUE, section, lastmod, changefreq, priority, alternates, images);
"""

# Plain tuples, since there may be millions: loc, section, lastmod, the XML that follows lastmod, and 1 if it is news
EntryRow = tuple[str, str, str | None, str, int]  # sqlite3 binds a bool several times more slowly than an int
# seq (its place in the order of writing), loc, lastmod, and the XML that follows lastmod
WritingRow = tuple[int, str, str | None, str]


class PageEntry(NamedTuple):
    """What the sitemap says of a crawled page."""

    loc: str
    section: str
    lastmod: str | None
    changefreq: str | None
    priority: float
    alternates_xml: str
    images_xml: str


class SectionTally(NamedTuple):
    had: int
    had_news: int
    lost: int
    aged_news: int  # of those lost
    has_broken_news: bool


class DateTally(NamedTuple):
    """Of the entries that stay, and had a date."""

    kept: int
    replaced: int
    lost: int


class SetTally(NamedTuple):
    """The staged entries against the published ones."""

    sections: dict[str, SectionTally]  # of the published set
    entries: int
    staying: int
    redated: int
    new_news: int


@contextmanager
def reopened(db: Store, folder: Path) -> Iterator["StagedEntries"]:
    db.execute("ATTACH ? AS staged", [str(folder / ENTRIES_FILE)])
    try:
        yield StagedEntries(db)
    finally:
        with suppress(sqlite3.OperationalError):  # an error on its way out may still hold a cursor
            db.execute("DETACH staged")


@contextmanager
def begun(db: Store, folder: Path) -> Iterator["StagedEntries"]:
    (folder / ENTRIES_FILE).unlink(missing_ok=True)
    with reopened(db, folder) as entries:
        db.executescript(_SCHEMA)
        yield entries


@contextmanager
def _sorting(db: Store) -> Iterator[None]:
    """SQLite sorts runs as large as the store's cache. Small ones take less memory, and a second core can sort them."""
    (cache_size,) = db.execute("PRAGMA main.cache_size").fetchone()
    db.execute(f"PRAGMA main.cache_size = -{_SORT_KILOBYTES}")
    db.execute("PRAGMA threads = 2")
    try:
        yield
    finally:
        db.execute("PRAGMA threads = 0")
        db.execute(f"PRAGMA main.cache_size = {cache_size}")


class StagedEntries:
    """Add the entries, `drop_repeats`, `compare` them, `place` them in files, and at last `adopt` them."""

    def __init__(self, db: Store) -> None:
        self._db = db
        self._dates: list[tuple[object, ...]] = []

    def __len__(self) -> int:
        return self._number("SELECT count(*) FROM staged.entries")

    def __contains__(self, loc: str) -> bool:
        return bool(self._number("SELECT count(*) FROM staged.entries WHERE loc = ?", loc))

    def add(self, rows: Iterable[EntryRow]) -> range:
        """Return their seqs."""
        first_seq = self._next_seq()
        with transaction(self._db):
            insert(self._db, "INSERT INTO staged.entries (loc, section, lastmod, rest, is_news)", rows)
            self._flush_dates()
        return range(first_seq, self._next_seq())

    def add_placed(self, rows: Iterable[EntryRow], part: int) -> None:
        """Entries read from a file, which already have their place."""
        self.place(list(self.add(rows)), part)

    def drop_repeats(self) -> None:
        """A URL keeps its first entry. One sort at the end takes a fifth of the time of an index that is kept up."""
        with _sorting(self._db):
            self._db.execute("CREATE INDEX staged.entries_by_loc ON entries (loc)")
        self._db.executescript(
            """INSERT INTO staged.repeats SELECT later.seq, later.is_news >= kept.is_news
               FROM (SELECT min(seq) AS seq FROM staged.entries GROUP BY loc HAVING count(*) > 1)
               CROSS JOIN staged.entries kept USING (seq)
               CROSS JOIN staged.entries later ON later.loc = kept.loc AND later.seq > kept.seq;
               DELETE FROM staged.entries WHERE seq IN (SELECT seq FROM staged.repeats);"""
        )

    def count_repeats(self, seqs: range) -> int:
        """How many of these were dropped, where that is a fault."""
        sql = "SELECT count(*) FROM staged.repeats WHERE seq >= ? AND seq < ? AND is_fault"
        return self._number(sql, seqs.start, seqs.stop)

    def add_date(self, url_id: int, dated: Dated, fingerprint_digest: str) -> None:
        """A page's new date, to be stored if the set is published."""
        self._dates.append((url_id, *dated, fingerprint_digest))
        if len(self._dates) >= _DATES_HELD:
            self._flush_dates()

    def hold_pages(self, pages: Iterable[PageEntry], left_out_locs: Iterable[str]) -> bool:
        """Keep what the crawl has to say until the sources' entries are in. Return whether there is anything."""
        with transaction(self._db):
            insert(self._db, "INSERT OR IGNORE INTO staged.crawled", pages)
            insert(self._db, "INSERT OR IGNORE INTO staged.crawled (loc)", ((loc,) for loc in left_out_locs))
        return bool(self._number("SELECT count(*) FROM staged.crawled"))

    def held_among(self, locs: list[str]) -> dict[str, PageEntry | None]:
        """None stands for a page that is left out."""
        sql = "SELECT * FROM staged.crawled WHERE loc IN (SELECT value FROM json_each(?))"
        pages = map(PageEntry._make, tuples(self._db, sql, [to_json(locs)]))
        return {page.loc: None if page.section is None else page for page in pages}

    def held_pages(self) -> Iterator[PageEntry]:
        sql = "SELECT * FROM staged.crawled WHERE section IS NOT NULL ORDER BY rowid"
        return map(PageEntry._make, tuples(self._db, sql))

    def compare(self) -> None:
        """Set the entries beside the published ones."""
        self._db.execute(
            """INSERT INTO staged.stays
               SELECT seq, e.section, iif(p.section = e.section AND p.is_news = e.is_news, p.part, 0),
                      p.lastmod IS NOT e.lastmod
               FROM staged.entries e CROSS JOIN published p ON p.loc = e.loc WHERE EXISTS (SELECT 1 FROM published)"""
        )
        with _sorting(self._db):
            self._db.execute("CREATE INDEX staged.stays_by_part ON stays (section, part)")
        if self._number("SELECT count(*) FROM staged.stays") != self._number("SELECT count(*) FROM published"):
            self._db.execute(
                """INSERT INTO staged.lost SELECT loc, section, is_news, lastmod FROM published p
                   WHERE NOT EXISTS (SELECT 1 FROM staged.entries WHERE loc = p.loc)"""
            )

    def count_broken_news_as_lost(self, crawl_id: int) -> None:
        """An article that is still news, and leaves because its page is unfit, is not the day's turnover."""
        self._db.execute(
            f"""UPDATE staged.lost SET is_news = 0 WHERE is_news AND loc IN (
                    SELECT as_loc(url) FROM visits JOIN urls ON id = url_id
                    WHERE crawl_id = ? AND flags & {Flag.FROM_SOURCE} AND left_out IN {UNFIT_SQL})""",
            [crawl_id],
        )

    def tally(self) -> SetTally:
        sql = """SELECT section, had, had_news, coalesce(lost, 0), coalesce(aged_news, 0), coalesce(has_broken_news, 0)
                 FROM (SELECT section, count(*) AS had, sum(is_news) AS had_news FROM published GROUP BY section)
                 LEFT JOIN (SELECT l.section, count(*) AS lost, sum(l.is_news) AS aged_news,
                                   max(p.is_news > l.is_news) AS has_broken_news
                            FROM staged.lost l CROSS JOIN published p USING (loc) GROUP BY l.section) USING (section)"""
        with _sorting(self._db):
            rows = tuples(self._db, sql).fetchall()
        return SetTally(
            sections={section: SectionTally(*counts) for section, *counts in rows},
            entries=len(self),
            staying=self._number("SELECT count(*) FROM staged.stays"),
            redated=self._number("SELECT count(*) FROM staged.stays WHERE has_changed"),
            new_news=self._number(
                "SELECT count(*) FROM staged.entries WHERE is_news AND seq NOT IN (SELECT seq FROM staged.stays)"
            ),
        )

    def lost(self) -> Iterator[tuple[str, str]]:
        """Each loc and its section, without news that has aged."""
        return tuples(self._db, "SELECT loc, section FROM staged.lost WHERE NOT is_news")

    def date_tally(self) -> DateTally:
        sql = """SELECT total(e.lastmod = p.lastmod), total(e.lastmod != p.lastmod), total(e.lastmod IS NULL)
                 FROM published p CROSS JOIN staged.entries e USING (loc) WHERE p.lastmod IS NOT NULL"""
        return DateTally(*map(int, self._db.execute(sql).fetchone()))

    def locs_digest(self) -> str:
        digest = hashlib.sha256()
        for (loc,) in tuples(self._db, "SELECT loc FROM staged.entries WHERE NOT is_news ORDER BY loc"):
            digest.update(f"{loc}\n".encode())
        return digest.hexdigest()[:16]

    def new_locs(self) -> Iterator[str]:
        """Without news."""
        sql = "SELECT loc FROM staged.entries WHERE NOT is_news AND seq NOT IN (SELECT seq FROM staged.stays)"
        return (loc for (loc,) in tuples(self._db, sql))

    def sections(self) -> dict[str, bool]:
        """Each section in order, and whether it has news."""
        # With ORDER BY, SQLite would sort all the entries first.
        return dict(sorted(tuples(self._db, "SELECT DISTINCT section, is_news FROM staged.entries")))

    def last_part(self, section: str) -> int:
        """The highest number of a file in which an entry of this section stays."""
        return self._number("SELECT coalesce(max(part), 0) FROM staged.stays WHERE section = ?", section)

    def staying(self, section: str, part: int) -> Iterator[WritingRow]:
        sql = """SELECT seq, loc, lastmod, rest FROM staged.stays s CROSS JOIN staged.entries USING (seq)
                 WHERE s.section = ? AND part = ? ORDER BY seq"""
        return tuples(self._db, sql, (section, part))

    def arriving(self, section: str) -> Iterator[WritingRow]:
        """The entries that have no file in this section yet."""
        sql = """SELECT seq, loc, lastmod, rest FROM staged.entries e WHERE section = ?
                 AND NOT EXISTS (SELECT 1 FROM staged.stays WHERE seq = e.seq AND part > 0) ORDER BY seq"""
        return tuples(self._db, sql, [section])

    def in_order(self) -> Iterator[WritingRow]:
        return tuples(self._db, "SELECT seq, loc, lastmod, rest FROM staged.entries ORDER BY seq")

    def place(self, seqs: list[int], part: int) -> None:
        self._db.execute("INSERT INTO staged.placed SELECT value, ? FROM json_each(?)", (part, to_json(seqs)))

    def adopt(self, followers: Followers) -> None:
        """Make the entries the baseline, and note for its followers what changed. Call it inside a transaction."""
        db = self._db
        db.execute("DELETE FROM published WHERE loc IN (SELECT loc FROM staged.lost)")
        with _sorting(db):
            db.execute(
                """INSERT OR REPLACE INTO published SELECT loc, e.section, p.part, lastmod, is_news
                   FROM staged.placed p CROSS JOIN staged.entries e USING (seq)
                   WHERE NOT EXISTS (SELECT 1 FROM staged.stays WHERE seq = p.seq AND part = p.part AND NOT has_changed)
                   ORDER BY loc"""
            )
        db.execute(
            """UPDATE dates
               SET earlier_lastmod = lastmod, earlier_fingerprint = fingerprint, earlier_facts_id = facts_id
               WHERE url_id IN (SELECT url_id FROM staged.dates s CROSS JOIN main.dates d USING (url_id)
                                WHERE s.lastmod IS NOT d.lastmod)"""
        )
        db.execute(
            """INSERT INTO dates (url_id, lastmod, fingerprint, first_seen, facts_id, moved_by, fingerprint_digest)
               SELECT * FROM staged.dates WHERE true
               ON CONFLICT (url_id) DO UPDATE SET lastmod = excluded.lastmod, fingerprint = excluded.fingerprint,
                   facts_id = excluded.facts_id, moved_by = excluded.moved_by,
                   fingerprint_digest = excluded.fingerprint_digest"""
        )
        self._fill_outbox(followers)

    def _fill_outbox(self, followers: Followers) -> None:
        if any(followers):
            # A URL that is back as it was, before anyone heard that it had left, is no news.
            self._db.execute(
                f"""INSERT INTO outbox SELECT loc, :cache, :indexnow, lastmod FROM staged.entries e
                    WHERE NOT EXISTS (SELECT 1 FROM staged.stays WHERE seq = e.seq AND NOT has_changed)
                    ON CONFLICT (loc) DO UPDATE SET to_warm = to_warm OR :cache, to_submit = iif(
                        to_submit = {Submit.IF_GONE} AND lastmod IS excluded.lastmod, 0, to_submit OR :indexnow)""",
                followers._asdict(),
            )
        if followers.indexnow:
            self._db.execute(
                f"""INSERT INTO outbox SELECT loc, 0, {Submit.IF_GONE}, lastmod FROM staged.lost WHERE NOT is_news
                    ON CONFLICT (loc) DO UPDATE SET to_warm = 0, to_submit = {Submit.IF_GONE},
                        lastmod = iif(to_submit = {Submit.YES}, 'not yet submitted', excluded.lastmod)"""
            )

    def _next_seq(self) -> int:
        return self._number("SELECT coalesce(max(seq), 0) + 1 FROM staged.entries")

    def _flush_dates(self) -> None:
        insert(self._db, "INSERT INTO staged.dates", self._dates)
        self._dates.clear()

    def _number(self, sql: str, *values: object) -> int:
        return int(self._db.execute(sql, values).fetchone()[0])
