"""Indexable pages that may be a folder's page under a second name."""

from collections.abc import Iterator
from typing import NamedTuple

from crawler.store.db import Store

_INDEXABLE = """
SELECT url_id, url, title, text_hash, depth IS NOT NULL AS is_linked,
       json_extract(detail, '$.canonicals[0][1]') IS url AS is_own_canonical
FROM urls u CROSS JOIN visits v ON crawl_id = ? AND url_id = u.id JOIN facts f ON f.id = facts_id
WHERE reason IS NULL"""


class IndexablePage(NamedTuple):
    url_id: int
    url: str
    title: str | None
    text_hash: int
    is_linked: bool
    is_own_canonical: bool


def named_like_an_index(db: Store, crawl_id: int) -> Iterator[IndexablePage]:
    for row in db.execute(f"{_INDEXABLE} AND (url LIKE '%/index.%' OR url LIKE '%/default.%')", [crawl_id]):
        yield IndexablePage(**row)


def at(db: Store, crawl_id: int, url: str) -> IndexablePage | None:
    row = db.execute(f"{_INDEXABLE} AND url = ?", (crawl_id, url)).fetchone()
    return IndexablePage(**row) if row else None
