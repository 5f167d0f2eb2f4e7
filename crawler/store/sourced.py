"""The entries that a run's sources gave, in packed blocks."""

import random
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

from crawler.core.records import UNFIT_SQL, SourceItem, from_json, to_json
from crawler.core.urls import Patterns
from crawler.store import spellings

BLOCK_ITEMS = 5_000


def forget(db: sqlite3.Connection, crawl_id: int) -> None:
    db.execute("DELETE FROM sourced WHERE crawl_id = ?", [crawl_id])
    spellings.forget_given(db)


def add(db: sqlite3.Connection, crawl_id: int, source: str, section: str, items: Sequence[SourceItem]) -> None:
    for start in range(0, len(items), 2 * BLOCK_ITEMS):
        block = items[start : start + 2 * BLOCK_ITEMS]
        if respelled := spellings.of_given(db, crawl_id, [item[0] for item in block]):
            block = [(respelled.get(item[0], item[0]), *item[1:]) for item in block]
        has_news = any(item[5] is not None for item in block)
        db.execute(
            "INSERT INTO sourced (crawl_id, source, section, has_news, items) VALUES (?, ?, ?, ?, ?)",
            (crawl_id, source, section, has_news, zlib.compress(to_json(block).encode(), 1)),
        )


def has_any(db: sqlite3.Connection, crawl_id: int) -> bool:
    return db.execute("SELECT 1 FROM sourced WHERE crawl_id = ?", [crawl_id]).fetchone() is not None


def blocks(db: sqlite3.Connection, crawl_id: int) -> Iterator[tuple[str, str, list[SourceItem]]]:
    """Source, section and entries. News comes first, so that an article that two sources give is listed as news."""
    for (block_id,) in db.execute(
        "SELECT id FROM sourced WHERE crawl_id = ? ORDER BY has_news DESC, id", [crawl_id]
    ).fetchall():
        source, section, items = db.execute(
            "SELECT source, section, items FROM sourced WHERE id = ?", [block_id]
        ).fetchone()
        yield source, section, from_json(zlib.decompress(items))


def source_of(db: sqlite3.Connection, crawl_id: int, loc: str) -> str | None:
    needle = to_json([loc])[:-1].encode()
    rows = db.execute("SELECT source, items FROM sourced WHERE crawl_id = ? ORDER BY has_news DESC, id", [crawl_id])
    return next((source for source, items in rows if needle in zlib.decompress(items)), None)


def sample_unfetched(db: sqlite3.Connection, crawl_id: int, excluded: Patterns, size: int) -> dict[str, list[str]]:
    """By source, up to that many of the URLs that the crawl has not judged. Each call draws others."""
    sql = f"""SELECT value FROM json_each(?) WHERE NOT EXISTS (
                 SELECT 1 FROM urls u JOIN visits ON crawl_id = ? AND url_id = u.id
                 WHERE url = value AND (status IS NOT NULL OR reason IN {UNFIT_SQL}))
             ORDER BY random() LIMIT ?"""
    drawn: dict[str, list[str]] = defaultdict(list)
    for source, _, items in blocks(db, crawl_id):
        locs = to_json([item[0] for item in items if not excluded or not excluded.match(item[0])])
        drawn[source] += [loc for (loc,) in db.execute(sql, (locs, crawl_id, size))]
    return {source: random.sample(locs, min(size, len(locs))) for source, locs in drawn.items() if locs}
