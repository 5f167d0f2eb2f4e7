"""A crawl's indexable pages, for the survey to tell what kind each is."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from crawler.core.records import Flag, Reason, Trait
from crawler.store.db import Store, transaction, tuples
from crawler.store.pieces import blocks_sql
from crawler.store.spellings import id_sql


class NamedPage(NamedTuple):
    url_id: int
    url: str
    title: str | None
    h1: str | None
    words: int
    traits: int
    facts_id: int
    text_hash: int
    is_indexable: bool
    via_id: int | None


class EarlierKind(NamedTuple):
    url_id: int
    url: str
    kind: str
    is_carried: bool


_PAGES = f"""SELECT url_id, url, title, h1, words, traits, facts_id, text_hash, reason IS NULL, via_id
             FROM visits v JOIN urls u ON u.id = url_id JOIN facts f ON f.id = facts_id
             WHERE crawl_id = ? AND role = 'page' AND flags & {Flag.HTML}"""


def indexable_pages(db: Store, crawl_id: int) -> Iterator[NamedPage]:
    """Without the start URLs, which the owner has named."""
    return map(NamedPage._make, tuples(db, f"{_PAGES} AND reason IS NULL AND depth IS NOT 0", [crawl_id]))


def page_at(db: Store, crawl_id: int, url: str) -> NamedPage | None:
    """Whether it is indexable or not."""
    row = tuples(db, f"{_PAGES} AND url_id = {id_sql('?2')}", (crawl_id, url)).fetchone()
    return NamedPage._make(row) if row else None


def names_of_articles(db: Store, crawl_id: int, fewest_words: int, up_to: int) -> list[tuple[str | None, str | None]]:
    """The title and h1 of some indexable pages that are no lists."""
    sql = f"""SELECT title, h1 FROM ({_PAGES} AND reason IS NULL)
              WHERE words >= ? AND NOT traits & {Trait.TEASERS} LIMIT ?"""
    return list(tuples(db, sql, (crawl_id, fewest_words, up_to)))


def blocks_of(db: Store, page: NamedPage) -> bytes | None:
    sql = f"SELECT {blocks_sql('f')} FROM facts f WHERE id = ?"
    blocks: bytes | None = db.execute(sql, [page.facts_id]).fetchone()[0]
    return blocks


def earlier_kinds(db: Store, crawl_id: int, base_id: int) -> list[EarlierKind]:
    """Of the pages that had a kind in the base, and are still indexable."""
    sql = f"""SELECT v.url_id, url, o.page_kind, v.flags & {Flag.CARRIED}
              FROM visits o CROSS JOIN visits v ON v.crawl_id = ? AND v.url_id = o.url_id
              CROSS JOIN urls u ON u.id = v.url_id
              WHERE o.crawl_id = ? AND o.page_kind IS NOT NULL AND v.reason IS NULL AND v.depth IS NOT 0"""
    return list(map(EarlierKind._make, tuples(db, sql, (crawl_id, base_id))))


def is_carried(db: Store, crawl_id: int, url: str) -> bool:
    sql = f"SELECT 1 FROM visits WHERE crawl_id = ? AND url_id = {id_sql('?2')} AND flags & {Flag.CARRIED}"
    return db.execute(sql, (crawl_id, url)).fetchone() is not None


def set_kinds(db: Store, crawl_id: int, kinds: Mapping[int, Reason]) -> None:
    with transaction(db):
        db.execute("UPDATE visits SET page_kind = NULL WHERE crawl_id = ? AND page_kind IS NOT NULL", [crawl_id])
        db.executemany(
            "UPDATE visits SET page_kind = ? WHERE crawl_id = ? AND url_id = ?",
            ((kind, crawl_id, url_id) for url_id, kind in kinds.items()),
        )
