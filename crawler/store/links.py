"""A crawl's links, unpacked."""

import sqlite3
from collections.abc import Iterator
from functools import lru_cache

from crawler.core.records import from_json
from crawler.store.db import tuples


def links_of(db: sqlite3.Connection, crawl_id: int) -> Iterator[tuple[str, str, str, str, int | None]]:
    """Each link's source, target, kind and anchor text, and the target's status."""

    @lru_cache(maxsize=16)
    def unpacked(set_id: int) -> list[tuple[str, str, str, int | None]]:
        targets, kinds, anchors = db.execute(
            "SELECT targets, kinds, anchors FROM linksets WHERE id = ?", [set_id]
        ).fetchone()
        sql = """SELECT j.key, url, status FROM json_each(?) j CROSS JOIN urls u ON u.id = j.value
                 LEFT JOIN visits v ON v.crawl_id = ? AND v.url_id = u.id"""
        texts = from_json(anchors)
        return [
            (url, kinds[place], texts[place], status) for place, url, status in tuples(db, sql, (targets, crawl_id))
        ]

    sql = """SELECT url, menu_id, links_id FROM urls u CROSS JOIN visits v ON v.crawl_id = ? AND v.url_id = u.id
             JOIN facts f ON f.id = v.facts_id ORDER BY url"""
    for source, *set_ids in tuples(db, sql, [crawl_id]):
        for set_id in filter(None, set_ids):
            yield from ((source, *link) for link in unpacked(set_id))
