"""The indexable pages of a crawl that a later one may ask for a 304."""

from collections.abc import Sequence
from typing import NamedTuple

from crawler.store.db import Store, tuples
from crawler.store.spellings import id_sql

_PLACES = 40
_VISITS_AT_A_PLACE = 100


class Validated(NamedTuple):
    """A page, and what its headers said."""

    url: str
    depth: int | None
    robots: int
    link_header: str | None
    content_type: str | None


def sample_validated(db: Store, crawl_id: int, starts: Sequence[str]) -> list[Validated]:
    """From the start pages on, and from places all over the crawl. It takes no longer on a large site."""
    [last_id] = db.execute("SELECT coalesce(max(url_id), 0) FROM visits WHERE crawl_id = ?", [crawl_id]).fetchone()
    places = {db.execute(f"SELECT coalesce({id_sql('?1')}, 0)", [url]).fetchone()[0] for url in starts}
    places |= {last_id * step // _PLACES for step in range(_PLACES)}
    sql = """SELECT url, depth, robots, link_header, content_type
             FROM (SELECT * FROM visits WHERE crawl_id = ? AND url_id >= ? ORDER BY url_id LIMIT ?)
             CROSS JOIN urls ON urls.id = url_id
             WHERE role = 'page' AND reason IS NULL AND coalesce(etag, header_date) IS NOT NULL"""
    rows = (row for place in sorted(places) for row in tuples(db, sql, (crawl_id, place, _VISITS_AT_A_PLACE)))
    return list(map(Validated._make, dict.fromkeys(rows)))
