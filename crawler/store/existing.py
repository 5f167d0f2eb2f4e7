"""Another tool's sitemap, set beside a crawl. It may have millions of entries, so they wait in a temporary table."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from crawler.core.records import Reason, Trait
from crawler.store.db import Store, insert, transaction, tuples
from crawler.store.spellings import id_sql

_INSERT_DATES = """INSERT INTO dates (url_id, lastmod, first_seen)
    SELECT url_id, lastmod, ? FROM existing WHERE url_id IS NOT NULL AND lastmod IS NOT NULL ORDER BY seconds
    ON CONFLICT (url_id) DO UPDATE SET lastmod = excluded.lastmod"""


class CrawledUrl(NamedTuple):
    """What a crawl made of a URL."""

    url_id: int
    url: str
    left_out: Reason | None
    status: int | None
    target: str | None  # where it redirects to, or else the visit's note, such as its canonical
    has_hreflang: bool
    has_images: bool
    is_start: bool


class GoodEntry(NamedTuple):
    """One that the sitemap was right to list, for all that the crawl knows."""

    loc: str
    url_id: int | None
    lastmod: str | None
    seconds: float | None  # of that date
    is_news: bool
    alternates: str | None  # JSON, as Detail.hreflang; None if it has none, or the page states its own


def crawled_url(db: Store, crawl_id: int, url: str) -> CrawledUrl | None:
    sql = f"""SELECT u.id, u.url, left_out, status, coalesce(r.url, note),
                     f.traits & {Trait.SITEMAP_EXTRAS} AND json_type(detail, '$.hreflang') IS NOT NULL,
                     f.traits & {Trait.SITEMAP_EXTRAS} AND json_type(detail, '$.images') IS NOT NULL, depth = 0
              FROM urls u CROSS JOIN visits v ON crawl_id = ?1 AND url_id = u.id
              LEFT JOIN urls r ON r.id = redirect_id LEFT JOIN facts f ON f.id = facts_id
              WHERE u.id = {id_sql("?2")}"""
    row = tuples(db, sql, (crawl_id, url)).fetchone()
    if not row:
        return None
    url_id, url, left_out, status, target, *answers = row
    return CrawledUrl(url_id, url, left_out and Reason(left_out), status, target, *map(bool, answers))


@contextmanager
def noted(db: Store, entries: Iterable[GoodEntry]) -> Iterator["ExistingEntries"]:
    """One transaction. A URL that is there twice, as in a sitemap of pages and one of news, has the later date."""
    with transaction(db):
        db.execute("CREATE TEMP TABLE existing (loc TEXT, url_id, lastmod, seconds, is_news, alternates)")
        insert(db, "INSERT INTO existing", entries)
        yield ExistingEntries(db)
        db.execute("DROP TABLE existing")


class ExistingEntries:
    def __init__(self, db: Store) -> None:
        self._db = db

    def drop_dates(self, earliest: float, latest: float) -> int:
        sql = "UPDATE existing SET lastmod = NULL, seconds = NULL WHERE seconds BETWEEN ? AND ?"
        return self._db.execute(sql, (earliest, latest)).rowcount

    def make_baseline(self, now: float) -> None:
        """Its dates become those of the pages, except where nightmap has itself published one."""
        db = self._db
        db.execute("DELETE FROM published")
        db.execute(
            """INSERT INTO published SELECT loc, '', 0, lastmod, is_news FROM (
                   SELECT loc, lastmod, max(seconds), total(is_news) = count(*) AS is_news
                   FROM existing GROUP BY loc)"""
        )
        db.execute(f"{_INSERT_DATES} WHERE fingerprint IS NULL", [now])

    def date_the_undated(self, now: float) -> None:
        self._db.execute(f"{_INSERT_DATES} WHERE lastmod IS NULL", [now])

    def keep_alternates(self) -> int:
        """In place of any that an earlier sitemap gave. Return how many pages have them."""
        self._db.execute("DELETE FROM adopted_alternates")
        return self._db.execute(
            """INSERT OR IGNORE INTO adopted_alternates
               SELECT url_id, alternates FROM existing WHERE url_id IS NOT NULL AND alternates IS NOT NULL"""
        ).rowcount
