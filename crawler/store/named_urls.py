"""The URLs that a crawl knows of without a link: from its sources, and from the site's existing sitemaps.

There may be millions, so they wait in two temporary tables, which only this module reads.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from crawler.core.records import Flag, Reason, to_json
from crawler.store import sourced
from crawler.store.db import Store, insert, transaction
from crawler.store.spellings import id_sql

# The sitemaps' URLs that no source gave, and that have no visit, or only one with a reason among `:reasons`.
_UNVISITED = """
FROM mapped m WHERE NOT EXISTS (
    SELECT 1 FROM urls u JOIN visits ON crawl_id = :crawl AND url_id = u.id
    WHERE u.url = m.url AND coalesce(reason, '') NOT IN (SELECT value FROM json_each(:reasons)))
AND as_loc(m.url) NOT IN given"""


@contextmanager
def open_named_urls(db: Store, crawl_id: int) -> Iterator["NamedUrls"]:
    """At first it holds the URLs of the crawl's sources."""
    with transaction(db):
        _drop_tables(db)  # an error leaves them, rather than be hidden by a second one
        db.execute("CREATE TEMP TABLE given (loc TEXT PRIMARY KEY) WITHOUT ROWID")
        db.execute("CREATE TEMP TABLE mapped (url TEXT)")
        for _, _, items in sourced.blocks(db, crawl_id):
            locs = [item[0] for item in items]
            db.execute("INSERT OR IGNORE INTO given SELECT value FROM json_each(?)", [to_json(locs)])
    yield NamedUrls(db, crawl_id)
    _drop_tables(db)


def _drop_tables(db: Store) -> None:
    db.execute("DROP TABLE IF EXISTS temp.given")
    db.execute("DROP TABLE IF EXISTS temp.mapped")


class NamedUrls:
    def __init__(self, db: Store, crawl_id: int) -> None:
        self._db = db
        self._crawl_id = crawl_id

    def from_sources(self) -> Iterator[str]:
        return (loc for (loc,) in self._db.execute("SELECT loc FROM given"))

    def is_from_source(self, url: str) -> bool:
        return self._db.execute("SELECT 1 FROM given WHERE loc = as_loc(?)", [url]).fetchone() is not None

    def add_from_sitemaps(self, urls: Iterable[str]) -> None:
        with transaction(self._db):
            insert(self._db, "INSERT INTO mapped", ((url,) for url in urls))
            self._respell_as_stored()

    def unlinked(self, up_to: int) -> list[str]:
        """The first of the sitemaps' URLs that the crawl did not come to, and that no source gave."""
        values = {"crawl": self._crawl_id, "reasons": to_json([Reason.NOFOLLOW, Reason.RANDOM_TARGET]), "up_to": up_to}
        rows = self._db.execute(f"SELECT DISTINCT m.url {_UNVISITED} ORDER BY 1 LIMIT :up_to", values)
        return [url for (url,) in rows]

    def sampled_out(self) -> list[int]:
        """The ids of those that the crawl came to, and did not request."""
        sql = """SELECT url_id FROM visits CROSS JOIN urls u ON u.id = url_id WHERE crawl_id = ? AND reason = ?
                 AND (u.url IN (SELECT url FROM mapped) OR as_loc(u.url) IN given)"""
        return [url_id for (url_id,) in self._db.execute(sql, (self._crawl_id, Reason.SAMPLED_OUT))]

    def unseen_published(self, up_to: int) -> list[str]:
        """A random sample of the live set's pages that the crawl did not come to, and that no source gave."""
        sql = f"""SELECT loc FROM published WHERE NOT is_news AND loc NOT IN given AND NOT EXISTS (
                     SELECT 1 FROM urls JOIN visits ON crawl_id = ?1 AND url_id = id WHERE url = loc) AND NOT EXISTS (
                     SELECT 1 FROM urls JOIN visits ON crawl_id = ?1 AND url_id = id
                     WHERE id = {id_sql("loc")} AND as_loc(url) = loc)
                 ORDER BY random() LIMIT ?2"""
        return [loc for (loc,) in self._db.execute(sql, (self._crawl_id, up_to))]

    def are_all_judged(self) -> bool:
        values = {"crawl": self._crawl_id, "reasons": to_json([Reason.LIMIT, Reason.RANDOM_TARGET])}
        return not self._db.execute(f"SELECT 1 {_UNVISITED} LIMIT 1", values).fetchone()

    def flag_visits(self) -> None:
        """Note on each visit whether a sitemap lists its URL, and whether a source gave it."""
        self._db.execute(
            """UPDATE visits SET flags = flags | ? WHERE crawl_id = ?
               AND url_id IN (SELECT id FROM mapped CROSS JOIN urls USING (url))""",
            (Flag.IN_SITEMAP, self._crawl_id),
        )
        if self._db.execute("SELECT 1 FROM given LIMIT 1").fetchone():
            self._db.execute(
                """UPDATE visits SET flags = flags | ? WHERE crawl_id = ? AND role = 'page'
                   AND as_loc((SELECT url FROM urls WHERE id = url_id)) IN given""",
                (Flag.FROM_SOURCE, self._crawl_id),
            )

    def _respell_as_stored(self) -> None:
        """A sitemap may spell a URL in another way than the links do. It is the same page."""
        self._db.execute(
            f"""UPDATE mapped SET url = coalesce((SELECT u.url FROM urls u WHERE u.id = {id_sql("mapped.url")}), url)
                WHERE instr(url, '%') OR url IN (SELECT normal FROM spellings)"""
        )
