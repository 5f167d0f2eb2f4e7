"""Each page of a crawl beside its earlier self: as last published or, if it never was, as last crawled."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawler.core.records import Flag
from crawler.store import runs
from crawler.store.db import Store, transaction, tuples
from crawler.store.pieces import blocks_sql
from crawler.store.runs import Crawl


class Version(NamedTuple):
    text_hash: int
    title: str | None
    words: int
    traits: int
    has_menu: bool
    has_links: bool
    blocks: bytes | None  # None for a file, and for facts that version 0.1.0 read


class Revision(NamedTuple):
    url_id: int
    before: Version
    now: Version


class SeenEdit(NamedTuple):
    version: Version
    at: float


class JudgedChange(NamedTuple):
    """On a page that differs from its earlier self."""

    url_id: int
    edit: str | None  # what was edited; None if it was only the site's noise
    edited_at: float | None = None  # if an earlier crawl saw it first


def _columns(facts: str) -> str:
    return (
        f"{facts}.text_hash, {facts}.title, {facts}.words, {facts}.traits, {facts}.menu_id IS NOT NULL, "
        f"{facts}.links_id IS NOT NULL, {blocks_sql(facts)}"
    )


# Facts that were read under other settings cannot be compared.
_PAGES = """
FROM visits v LEFT JOIN dates d ON d.url_id = v.url_id
LEFT JOIN visits o ON d.url_id IS NULL AND o.crawl_id = :previous AND o.url_id = v.url_id
CROSS JOIN facts n ON n.id = v.facts_id
CROSS JOIN facts b ON b.id = iif(d.fingerprint_digest = :digest AND d.fingerprint IS NOT NULL, d.facts_id, o.facts_id)
WHERE v.crawl_id = :crawl AND v.role = 'page' AND v.reason IS NULL"""
_DIFFER = "v.facts_id IS NOT coalesce(d.facts_id, o.facts_id) AND n.fingerprint != b.fingerprint"
_WAS_REQUESTED = f"NOT v.flags & {Flag.CARRIED}"


class Versions:
    """The indexable pages of one crawl that have an earlier self."""

    def __init__(self, db: Store, crawl: Crawl) -> None:
        self._db = db
        previous = runs.previous_complete_crawl(db, crawl)
        is_comparable = previous and previous.fingerprint_digest == crawl.fingerprint_digest
        published = runs.last_published_crawl(db)
        self._previous_is_unpublished = bool(previous and published and previous.id > published.id)
        self._values = {
            "crawl": crawl.id,
            "previous": previous.id if previous and is_comparable else 0,
            "digest": crawl.fingerprint_digest,
        }

    def shrunk(self, few_words: int) -> Iterator[Revision]:
        """Those that changed, and now have half their words at most, or very few."""
        return self._revisions(f"(2 * n.words <= b.words OR n.words <= {few_words:d}) AND {_WAS_REQUESTED}")

    def count_changed(self) -> int:
        sql = f"SELECT count(*) {_PAGES} AND v.left_out IS NULL AND {_DIFFER}"
        return int(self._db.execute(sql, self._values).fetchone()[0])

    def changed(self, one_in: int = 1) -> Iterator[Revision]:
        """Of the listed ones. `one_in` takes a sample."""
        return self._revisions(f"v.left_out IS NULL AND v.url_id % {one_in:d} = 0")

    def unchanged_blocks(self, one_in: int = 1) -> Iterator[bytes]:
        """Of the rest of the same sample."""
        sql = f"""SELECT {blocks_sql("n")} {_PAGES} AND v.left_out IS NULL AND v.url_id % {one_in:d} = 0
                  AND NOT ({_DIFFER}) AND n.blocks IS NOT NULL AND {_WAS_REQUESTED}"""
        return (blocks for (blocks,) in tuples(self._db, sql, self._values))

    def _revisions(self, condition: str) -> Iterator[Revision]:
        sql = f"SELECT v.url_id, {_columns('b')}, {_columns('n')} {_PAGES} AND {_DIFFER} AND {condition}"
        width = len(Version._fields)
        for url_id, *values in tuples(self._db, sql, self._values):
            yield Revision(url_id, Version._make(values[:width]), Version._make(values[width:]))

    def unpublished_edit(self, url_id: int) -> SeenEdit | None:
        """The page as the previous crawl found it, if that saw an edit and was not published."""
        if not self._previous_is_unpublished:
            return None
        sql = f"""SELECT coalesce(edited_at, fetched_at), {_columns("f")} FROM visits JOIN facts f ON f.id = facts_id
                  WHERE crawl_id = ? AND url_id = ? AND edit IS NOT NULL"""
        row = tuples(self._db, sql, (self._values["previous"], url_id)).fetchone()
        return SeenEdit(Version._make(row[1:]), row[0]) if row else None

    def checked_at(self, crawl_id: int, url_id: int) -> float:
        """When the page's facts in that crawl were last seen to hold."""
        sql = "SELECT max(good_at) FROM visits WHERE crawl_id = ? AND url_id = ?"
        return float(self._db.execute(sql, (crawl_id, url_id)).fetchone()[0] or 0)

    def links_a_new_page(self, url_id: int) -> bool:
        """Whether a page's own links lead to one that is listed tonight, and has no earlier self."""
        values = {**self._values, "page": url_id}
        sql = """SELECT 1 FROM visits v JOIN facts f ON f.id = v.facts_id JOIN linksets l ON l.id = f.links_id,
                 json_each(l.targets) j CROSS JOIN visits t ON t.crawl_id = :crawl AND t.url_id = j.value
                 WHERE v.crawl_id = :crawl AND v.url_id = :page AND t.left_out IS NULL
                 AND NOT EXISTS (SELECT 1 FROM dates WHERE url_id = t.url_id)
                 AND (EXISTS (SELECT 1 FROM dates)
                      OR NOT EXISTS (SELECT 1 FROM visits WHERE crawl_id = :previous AND url_id = t.url_id))"""
        return self._db.execute(sql, values).fetchone() is not None


def slot_name(db: Store, slot: int) -> str | None:
    row = db.execute("SELECT name FROM slots WHERE id = ?", [slot]).fetchone()
    return row["name"] if row else None


def set_edits(db: Store, crawl_id: int, edits: Iterable[JudgedChange]) -> None:
    with transaction(db):
        db.execute("CREATE TEMP TABLE edits (url_id INTEGER PRIMARY KEY, edit TEXT, edited_at REAL)")
        db.executemany("INSERT INTO edits VALUES (?, ?, ?)", edits)
        db.execute(
            f"""UPDATE visits SET edit = NULL, edited_at = NULL, flags = flags & ~{Flag.NOISE}
                WHERE crawl_id = ? AND (edit IS NOT NULL OR flags & {Flag.NOISE})""",
            [crawl_id],
        )
        db.execute(
            f"""UPDATE visits SET (edit, edited_at, flags) = (
                    SELECT edit, edited_at, flags | iif(edit IS NULL, {Flag.NOISE}, 0)
                    FROM edits WHERE url_id = visits.url_id)
                WHERE crawl_id = ? AND url_id IN (SELECT url_id FROM edits)""",
            [crawl_id],
        )
        db.execute("DROP TABLE edits")
