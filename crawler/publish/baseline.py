"""Read a set of published files back: to tell whose they are, and to guard a run that has an empty store."""

import gzip
import io
import re
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress

from crawler.config import Settings
from crawler.config.model import part_number
from crawler.core.dates import DAY_SECONDS, parse_date, w3c
from crawler.core.urls import origin_of
from crawler.http import BlockingClient
from crawler.listing.dates import AGES
from crawler.publish.releases import File, digest
from crawler.sitemap.entry import Entry
from crawler.sitemap.parse import entries
from crawler.sitemap.stream import MAX_READ_BYTES, Kind, SitemapError, Stream
from crawler.sitemap.write import mark
from crawler.store.db import insert, transaction

Read = Callable[[str], bytes | None]


class NoAnswerError(Exception):
    """The public site could not say what it has published."""


def is_ours(data: bytes, site_root: str) -> bool | None:
    """None if it is no sitemap at all."""
    try:
        return mark(site_root) in Stream(io.BytesIO(data)).comments
    except SitemapError:
        return None


def entries_in(data: bytes, kind: Kind) -> Iterator[Entry]:
    """As much as can be read of a file, if it is of this kind."""
    with suppress(SitemapError):
        stream = Stream(io.BytesIO(data))
        if stream.kind is kind:
            yield from entries(stream)


def parts_named(index: bytes | None, site_root: str) -> dict[str, str | None]:
    """The file names and dates in an index, if it is ours."""
    if not index or not is_ours(index, site_root):
        return {}
    named = {entry.loc.rpartition("/")[2]: clean_date(entry.lastmod) for entry in entries_in(index, Kind.INDEX)}
    return {name: lastmod for name, lastmod in named.items() if re.fullmatch(r"\w[\w.-]*", name)}


def clean_date(text: str | None) -> str | None:
    return w3c(moment) if text and (moment := parse_date(text)) else None


def place_of(name: str, settings: Settings) -> tuple[str, int]:
    """The section and number that a file name stands for, or number 0 if today's settings would not write it."""
    for section in settings.sections:
        if number := part_number(settings.sitemap.file_pattern(section), name):
            return section, number
    return "", 0


def over_http(client: BlockingClient, files_url: str) -> Read:
    def read(name: str) -> bytes | None:
        answer = client.get(files_url + name, max_bytes=MAX_READ_BYTES)
        if answer.is_temporary or answer.is_challenge or answer.status in (401, 403):
            raise NoAnswerError(f"{files_url + name} gave no answer ({answer.describe()})")
        return answer.body if answer.ok else None

    return read


def take_over(db: sqlite3.Connection, read: Read, settings: Settings, site_root: str, now: float) -> list[File]:
    """If `read` finds our index, make its URLs, dates and file membership the baseline, and return its parts."""
    files = []
    with transaction(db):
        db.execute("DELETE FROM published")
        db.execute("CREATE TEMP TABLE ages (loc TEXT PRIMARY KEY, days INTEGER) WITHOUT ROWID")
        for name, lastmod in parts_named(read(settings.sitemap.index), site_root).items():
            data = read(name) or b""
            if not (found := list(entries_in(data, Kind.URLSET))):
                raise NoAnswerError(f"{name}, which the published index names, cannot be read")
            place = place_of(name, settings)
            insert(
                db,
                "INSERT OR IGNORE INTO published",
                ((e.loc, *place, clean_date(e.lastmod), bool(e.news)) for e in found),
            )
            # With no lastmod, only its changefreq tells how long a page has been known.
            ages = ((e.loc, AGES[e.changefreq]) for e in found if not e.lastmod and e.changefreq in AGES)
            insert(db, "INSERT OR IGNORE INTO ages", ages)
            files.append(File(name, digest(data), content_digest(data), lastmod))
        if files:
            db.execute(
                f"""INSERT INTO dates (url_id, lastmod, first_seen)
                    SELECT id, lastmod, ? - coalesce(days, 0) * {DAY_SECONDS}
                    FROM urls CROSS JOIN published p ON p.loc = as_loc(url) LEFT JOIN ages a ON a.loc = p.loc WHERE true
                    ON CONFLICT (url_id) DO UPDATE SET lastmod = excluded.lastmod, fingerprint = NULL
                    WHERE lastmod IS NOT excluded.lastmod""",
                [now],
            )
        db.execute("DROP TABLE ages")
    return files


def carry_dates(db: sqlite3.Connection, origin: str) -> None:
    """When a site moves to another origin, as from http to https, each page takes its date along."""
    row = db.execute("SELECT loc FROM published LIMIT 1").fetchone()
    if row and (old := origin_of(row[0])) != origin:
        db.execute(
            """INSERT OR IGNORE INTO dates (url_id, lastmod, first_seen)
               SELECT new.id, lastmod, first_seen FROM dates CROSS JOIN urls old ON old.id = url_id
               JOIN urls new ON new.url = ?1 || substr(old.url, length(?2) + 1) WHERE instr(old.url, ?2 || '/') = 1""",
            (origin, old),
        )


def content_digest(data: bytes) -> str:
    try:
        return digest(gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_READ_BYTES) if data[:2] == b"\x1f\x8b" else data)
    except (OSError, EOFError, zlib.error):
        return ""
