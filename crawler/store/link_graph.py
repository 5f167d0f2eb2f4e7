"""A crawl's links by URL id, for a walk through the whole site, and the depths that the walk finds."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from crawler.core.records import from_json, to_json
from crawler.store.db import Store, transaction, tuples
from crawler.store.spellings import id_sql

UNREACHED = -1  # stands for a NULL depth in an array
_IDS_AT_ONCE = 10_000


class LinkTargets(NamedTuple):
    targets: list[int]
    kinds: str  # one LinkKind letter for each target


class Outgoing(NamedTuple):
    """Where one visited URL leads. `targets` and `kinds` leave out its menu."""

    url_id: int
    is_page: bool
    flags: int
    redirect_id: int | None
    menu_id: int | None
    targets: list[int]
    kinds: str


def highest_url_id(db: Store) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM urls").fetchone()[0])


def ids_of(db: Store, urls: Iterable[str]) -> list[int]:
    """The ids of those of these URLs that are stored."""
    sql = f"SELECT id FROM urls WHERE id IN (SELECT {id_sql('value')} FROM json_each(?))"
    return [url_id for (url_id,) in db.execute(sql, [to_json(list(urls))])]


def outgoing(db: Store, crawl_id: int, url_ids: Sequence[int]) -> Iterator[Outgoing]:
    """For those of these URLs that have a visit, in the same order."""
    sql = """SELECT v.url_id, v.role = 'page', v.flags, v.redirect_id, f.menu_id,
                    coalesce(l.targets, '[]'), coalesce(l.kinds, '')
             FROM json_each(?) j CROSS JOIN visits v ON v.crawl_id = ? AND v.url_id = j.value
             LEFT JOIN facts f ON f.id = v.facts_id LEFT JOIN linksets l ON l.id = f.links_id"""
    for start in range(0, len(url_ids), _IDS_AT_ONCE):
        some_ids = to_json(list(url_ids[start : start + _IDS_AT_ONCE]))
        for url_id, is_page, flags, redirect_id, menu_id, targets, kinds in tuples(db, sql, (some_ids, crawl_id)):
            yield Outgoing(url_id, is_page, flags, redirect_id, menu_id, from_json(targets), kinds)


def link_set(db: Store, set_id: int) -> LinkTargets:
    targets, kinds = db.execute("SELECT targets, kinds FROM linksets WHERE id = ?", [set_id]).fetchone()
    return LinkTargets(from_json(targets), kinds)


def correct_depths(db: Store, crawl_id: int, depths: Sequence[int], via_ids: Sequence[int]) -> None:
    """Both are indexed by URL id. A page whose depth was right keeps the way by which the crawl came to it."""
    sql = f"SELECT url_id, coalesce(depth, {UNREACHED}) FROM visits WHERE crawl_id = ? AND role = 'page'"
    wrong_ids = array("I", (url_id for url_id, stored in tuples(db, sql, [crawl_id]) if depths[url_id] != stored))
    with transaction(db):
        db.executemany(
            f"""UPDATE visits SET depth = nullif(?, {UNREACHED}), via_id = nullif(?, 0)
                WHERE crawl_id = ? AND url_id = ?""",
            ((depths[url_id], via_ids[url_id], crawl_id, url_id) for url_id in wrong_ids),
        )
