"""What a crawl recorded of its pages that can show one of them to be another's successor."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawler.core.records import to_json
from crawler.store.db import Store, tuples
from crawler.store.pieces import blocks_sql


class Portrait(NamedTuple):
    """schema.sql describes the fields, and records.Detail the last two."""

    url: str
    fingerprint: int
    title: str | None = None
    h1: str | None = None
    description: str | None = None
    sketch: bytes | None = None
    blocks: bytes | None = None
    lang: str | None = None
    terms: str | None = None


def read(db: Store, crawl_id: int, url_ids: Iterable[int]) -> Iterator[Portrait]:
    """In the order of the ids, less those of which the crawl has no facts."""
    sql = f"""SELECT u.url, f.fingerprint, f.title, f.h1, f.description, f.sketch, {blocks_sql("f")},
                    json_extract(f.detail, '$.lang'), json_extract(f.detail, '$.terms')
             FROM json_each(?) j CROSS JOIN visits v ON v.crawl_id = ? AND v.url_id = j.value
             CROSS JOIN urls u ON u.id = v.url_id CROSS JOIN facts f ON f.id = v.facts_id"""
    return map(Portrait._make, tuples(db, sql, (to_json(list(url_ids)), crawl_id)))


def indexable_ids(db: Store, crawl_id: int) -> list[int]:
    """Less the later pages of a list, the pages of comments and the like, unless they are listed."""
    sql = """SELECT url_id FROM visits
             WHERE crawl_id = ? AND role = 'page' AND reason IS NULL AND (page_kind IS NULL OR left_out IS NULL)"""
    return [url_id for (url_id,) in tuples(db, sql, [crawl_id])]


def ids_by_url(db: Store) -> list[int]:
    """Those of all URLs, in the order of the URLs."""
    return [url_id for (url_id,) in tuples(db, "SELECT id FROM urls ORDER BY url")]


def not_found_ids(db: Store, crawl_id: int) -> set[int]:
    sql = "SELECT url_id FROM visits WHERE crawl_id = ? AND role = 'page' AND status = 404"
    return {url_id for (url_id,) in tuples(db, sql, [crawl_id])}


def listed_among(db: Store, crawl_id: int, url_ids: Iterable[int]) -> dict[str, int]:
    """The id of each of these pages that the crawl listed, by its URL."""
    sql = """SELECT u.url, u.id FROM json_each(?) j CROSS JOIN visits v ON v.crawl_id = ? AND v.url_id = j.value
             CROSS JOIN urls u ON u.id = v.url_id WHERE v.role = 'page' AND v.reason IS NULL AND v.left_out IS NULL"""
    return dict(tuples(db, sql, (to_json(list(url_ids)), crawl_id)))
