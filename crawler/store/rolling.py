"""What a rolling crawl asks of the crawl that it builds on, and of its own visits so far."""

from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from crawler.core.blocks import unpack_entries
from crawler.core.records import FAILING_SQL, Flag, Reason, from_json, to_json
from crawler.store.db import Store, tuples
from crawler.store.pieces import blocks_sql
from crawler.store.runs import Crawl

_REQUESTED_PAGES = "v.role = 'page' AND v.status IS NOT NULL"
_CARRIED = f"v.flags & {Flag.CARRIED}"
_BESIDE_BASE = "visits v CROSS JOIN visits o ON v.crawl_id = :crawl AND o.crawl_id = :base AND o.url_id = v.url_id"


class KnownPage(NamedTuple):
    url_id: int
    checked_at: float
    depth: int | None
    is_listed: bool
    is_failing: bool
    has_facts: bool  # a failing page keeps them for a while, if it was good
    expires_at: float | None
    flags: int
    lastmod: str | None  # if an edit has ever moved it


class LinkingPage(NamedTuple):
    url_id: int
    url: str
    checked_at: float
    depth: int
    is_later_page: bool
    traits: int
    blocks: bytes | None
    target_ids: list[int]


class ListVersion(NamedTuple):
    """One version of a list."""

    target_ids: list[int]  # of its menu too
    blocks: bytes | None
    entries: list[tuple[int, int]]  # see core.blocks.pack_entries


class Unreached(NamedTuple):
    url_id: int
    url: str
    depth: int
    via_id: int | None
    was_linked: bool  # or else it was being kept already


class Tally(NamedTuple):
    checked: int
    carried: int
    waiting: int
    oldest_at: float | None


def known_pages(db: Store, crawl_id: int) -> Iterator[KnownPage]:
    """Those that have been requested, the longest unchecked first."""
    sql = f"""SELECT v.url_id, fetched_at, depth, left_out IS NULL AND v.facts_id IS NOT NULL,
                     reason IN {FAILING_SQL}, v.facts_id IS NOT NULL, expires_at, flags,
                     iif(moved_by IS NULL, NULL, lastmod)
              FROM visits v LEFT JOIN dates d ON d.url_id = v.url_id
              WHERE crawl_id = ? AND {_REQUESTED_PAGES} ORDER BY fetched_at"""
    return map(KnownPage._make, tuples(db, sql, [crawl_id]))


def linking_pages(db: Store, crawl_id: int) -> Iterator[LinkingPage]:
    sql = f"""SELECT u.id, url, fetched_at, depth, page_kind IS '{Reason.PAGINATION}', traits,
                     {blocks_sql("f")}, targets
              FROM visits v CROSS JOIN facts f ON f.id = facts_id CROSS JOIN linksets l ON l.id = links_id
              CROSS JOIN urls u ON u.id = url_id
              WHERE crawl_id = ? AND role = 'page' AND depth IS NOT NULL AND flags & {Flag.HTML}
              AND NOT flags & {Flag.NOFOLLOW}"""
    for *page, targets in tuples(db, sql, [crawl_id]):
        yield LinkingPage._make([*page, from_json(targets)])


def listed_under(db: Store, crawl_id: int, prefix: str, now: float) -> Iterator[tuple[int, float]]:
    """The id of each listed page and when it was checked, in order of their URLs.

    One whose `unavailable_after` time has come is expected to leave, so it cannot speak for others.
    """
    sql = """SELECT id, fetched_at FROM urls CROSS JOIN visits ON crawl_id = :crawl AND url_id = id
             WHERE url >= :prefix AND url < :prefix || char(127) AND left_out IS NULL AND facts_id IS NOT NULL
             AND (expires_at IS NULL OR expires_at >= :now) ORDER BY url"""
    return tuples(db, sql, {"crawl": crawl_id, "prefix": prefix, "now": now})


def urls_of(db: Store, url_ids: Iterable[int]) -> dict[int, str]:
    sql = "SELECT id, url FROM urls WHERE id IN (SELECT value FROM json_each(?))"
    return dict(tuples(db, sql, [to_json(list(url_ids))]))


def files_to_check(db: Store, crawl_id: int, up_to: int) -> list[int]:
    """The site's files and other status checks: those that were failing, then the longest unchecked."""
    sql = f"""SELECT url_id FROM visits WHERE crawl_id = ? AND role != 'page' AND status IS NOT NULL
              ORDER BY reason IN {FAILING_SQL} DESC, fetched_at LIMIT ?"""
    return [url_id for (url_id,) in tuples(db, sql, (crawl_id, up_to))]


def turned_bad(db: Store, crawl_id: int, base_id: int) -> list[int]:
    """The pages that were listed in the base, and whose answer in this crawl speaks against them."""
    sql = f"""SELECT v.url_id FROM {_BESIDE_BASE} WHERE o.left_out IS NULL AND {_REQUESTED_PAGES} AND NOT {_CARRIED}
              AND v.reason IS NOT NULL"""
    return [url_id for (url_id,) in tuples(db, sql, {"crawl": crawl_id, "base": base_id})]


def changed_lists(
    db: Store, crawl_id: int, base_id: int, list_ids: Set[int]
) -> Iterator[tuple[ListVersion, ListVersion]]:
    """Each as it was and as it is."""
    sql = f"""SELECT v.url_id, o.facts_id, v.facts_id FROM {_BESIDE_BASE}
              WHERE v.status IS NOT NULL AND v.facts_id IS NOT o.facts_id"""
    for url_id, before, now in tuples(db, sql, {"crawl": crawl_id, "base": base_id}).fetchall():
        if url_id in list_ids:
            yield _shown(db, before), _shown(db, now)


def _shown(db: Store, facts_id: int | None) -> ListVersion:
    sql = f"""SELECT (SELECT targets FROM linksets WHERE id = links_id),
                    (SELECT targets FROM linksets WHERE id = menu_id),
                    {blocks_sql("f")}, {blocks_sql("f", "entries")} FROM facts f WHERE id = ?"""
    own, menu, blocks, entries = tuples(db, sql, [facts_id]).fetchone() or (None, None, None, None)
    return ListVersion(from_json(own or "[]") + from_json(menu or "[]"), blocks, unpack_entries(entries))


def unreached(db: Store, crawl_id: int, base_id: int, up_to: int) -> list[Unreached]:
    """The pages that links led to in the base, and that this crawl has not met. The shallowest come first."""
    sql = f"""SELECT url_id, url, depth, via_id, unlinked_at IS NULL FROM visits o CROSS JOIN urls ON id = url_id
              WHERE crawl_id = :base AND role = 'page' AND depth IS NOT NULL AND facts_id IS NOT NULL
              AND (reason IS NULL OR reason IN {FAILING_SQL})
              AND NOT EXISTS (SELECT 1 FROM visits WHERE crawl_id = :crawl AND url_id = o.url_id)
              ORDER BY depth LIMIT :up_to"""
    return list(map(Unreached._make, tuples(db, sql, {"crawl": crawl_id, "base": base_id, "up_to": up_to})))


def carried_linkers(db: Store, crawl_id: int, target_ids: Set[int]) -> Iterator[int]:
    """The pages that were carried over, and whose own links lead to one of these."""
    sql = f"""SELECT url_id, targets FROM visits v CROSS JOIN facts f ON f.id = facts_id
              CROSS JOIN linksets l ON l.id = links_id WHERE crawl_id = ? AND role = 'page' AND {_CARRIED}"""
    rows = tuples(db, sql, [crawl_id])
    return (url_id for url_id, targets in rows if not target_ids.isdisjoint(from_json(targets)))


def carried_among(db: Store, crawl_id: int, url_ids: Iterable[int]) -> list[int]:
    sql = f"""SELECT url_id FROM json_each(?) j CROSS JOIN visits v ON crawl_id = ? AND url_id = j.value
              WHERE role = 'page' AND {_CARRIED}"""
    return [url_id for (url_id,) in tuples(db, sql, (to_json(list(url_ids)), crawl_id))]


def not_indexable_among(db: Store, crawl_id: int, url_ids: Iterable[int]) -> list[int]:
    sql = """SELECT url_id FROM visits
             WHERE crawl_id = ? AND url_id IN (SELECT value FROM json_each(?)) AND reason IS NOT NULL"""
    return [url_id for (url_id,) in tuples(db, sql, (crawl_id, to_json(list(url_ids))))]


def waiting_pages(db: Store, crawl_id: int, up_to: int) -> list[int]:
    """Those that have never been requested, the shallowest first."""
    sql = "SELECT url_id FROM visits WHERE crawl_id = ? AND role = 'page' AND reason = ? ORDER BY depth LIMIT ?"
    return [url_id for (url_id,) in tuples(db, sql, (crawl_id, Reason.OVER_BUDGET, up_to))]


def mark_owed(db: Store, crawl_id: int, url_ids: Iterable[int]) -> None:
    sql = f"""UPDATE visits SET flags = flags | {Flag.OWED}
              WHERE crawl_id = ? AND url_id IN (SELECT value FROM json_each(?)) AND flags & {Flag.CARRIED}"""
    db.execute(sql, (crawl_id, to_json(list(url_ids))))


def mark_unshown(db: Store, crawl_id: int, url_ids: Iterable[int]) -> None:
    sql = f"""UPDATE visits SET flags = flags | {Flag.UNSHOWN}
              WHERE crawl_id = ? AND url_id IN (SELECT value FROM json_each(?))"""
    db.execute(sql, (crawl_id, to_json(list(url_ids))))


def oldest_check(db: Store, crawl_id: int, among: Iterable[int] | None = None) -> float | None:
    """Of the linked pages that were carried over."""
    sql = f"""SELECT min(fetched_at) FROM visits v WHERE crawl_id = ?1 AND role = 'page' AND {_CARRIED}
              AND depth IS NOT NULL AND (?2 IS NULL OR url_id IN (SELECT value FROM json_each(?2)))"""
    oldest: float | None = tuples(db, sql, (crawl_id, None if among is None else to_json(list(among)))).fetchone()[0]
    return oldest


def keep_unlinked(
    db: Store, crawl: Crawl, base_id: int, list_ids: Iterable[int], lists_since: float, all_since: float
) -> None:
    """Give a page that has lost its links its old place, until those that may link it now have all been read.

    Those are the lists, if a list led to it, and otherwise all pages. Each `since` is the oldest check among them.
    """
    sql = f"""UPDATE visits AS v SET (depth, via_id, unlinked_at) = (
                  SELECT depth, via_id, coalesce(unlinked_at, :now) FROM visits
                  WHERE crawl_id = :base AND url_id = v.url_id)
              WHERE crawl_id = :crawl AND role = 'page' AND depth IS NULL
              AND (reason IS NULL OR reason IN {FAILING_SQL}) AND EXISTS (
                  SELECT 1 FROM visits WHERE crawl_id = :base AND url_id = v.url_id AND depth IS NOT NULL
                  AND coalesce(unlinked_at, :now)
                      > iif(via_id IN (SELECT value FROM json_each(:lists)), :lists_since, :all_since))"""
    times = {"now": crawl.started_at, "lists_since": lists_since, "all_since": all_since}
    db.execute(sql, {"crawl": crawl.id, "base": base_id, "lists": to_json(list(list_ids)), **times})


def tally(db: Store, crawl_id: int) -> Tally:
    sql = f"""SELECT count(*) FILTER (WHERE status IS NOT NULL AND NOT {_CARRIED}), count(*) FILTER (WHERE {_CARRIED}),
                     count(*) FILTER (WHERE reason = ?), min(fetched_at) FILTER (WHERE {_CARRIED})
              FROM visits v WHERE crawl_id = ? AND role = 'page'"""
    return Tally._make(tuples(db, sql, (Reason.OVER_BUDGET, crawl_id)).fetchone())


def count_owed(db: Store, crawl_id: int) -> int:
    sql = f"SELECT count(*) FROM visits v WHERE crawl_id = ? AND {_CARRIED} AND flags & {Flag.OWED}"
    return int(tuples(db, sql, [crawl_id]).fetchone()[0])
