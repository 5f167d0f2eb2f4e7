"""The redirects whose target changes from one request to the next, and the pages that only they lead to."""

from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from crawler.core.records import Flag, Reason, from_json, to_json
from crawler.store.db import Store, tuples


class Redirect(NamedTuple):
    url_id: int
    url: str
    target: str
    was_unsteady: bool  # in the earlier crawl
    is_suspect: bool  # by that, by its name, or by leading elsewhere than it did


def doubtful(db: Store, crawl_id: int, earlier_id: int | None, up_to: int) -> list[Redirect]:
    """Those that may lead to a random page, the likeliest first.

    One that leads where it did before is in doubt only if it is the first way to its target.
    """
    was_unsteady = f"coalesce(o.flags, 0) & {Flag.UNSTEADY} != 0"
    is_named = "u.url LIKE '%random%'"
    is_suspect = f"{was_unsteady} OR {is_named} OR coalesce(o.redirect_id != v.redirect_id, 0)"
    is_first_way = "t.via_id IS v.url_id"
    may_be_listed = f"t.reason IS NULL OR t.reason = '{Reason.OVER_BUDGET}' OR t.redirect_id IS NOT NULL"
    sql = f"""SELECT v.url_id, u.url, r.url, {was_unsteady}, {is_suspect} FROM visits v
              CROSS JOIN visits t ON t.crawl_id = v.crawl_id AND t.url_id = v.redirect_id
              CROSS JOIN urls u ON u.id = v.url_id CROSS JOIN urls r ON r.id = v.redirect_id
              LEFT JOIN visits o ON o.crawl_id = ? AND o.url_id = v.url_id
              WHERE v.crawl_id = ? AND v.redirect_id IS NOT NULL AND v.role = 'page' AND v.depth > 0
              AND NOT v.flags & {Flag.CARRIED} AND (v.status IN (302, 303, 307) OR {is_named})
              AND ({was_unsteady} OR ({may_be_listed}) AND ({is_first_way} OR o.redirect_id IS NOT v.redirect_id))
              ORDER BY {was_unsteady} DESC, {is_named} DESC, {is_first_way} DESC, v.depth, u.url LIMIT ?"""
    return list(map(Redirect._make, tuples(db, sql, (earlier_id, crawl_id, up_to))))


def mark_unsteady(db: Store, crawl_id: int, url_id: int) -> None:
    sql = f"UPDATE visits SET flags = flags | {Flag.UNSTEADY} WHERE crawl_id = ? AND url_id = ?"
    db.execute(sql, (crawl_id, url_id))


def unsteady_targets(db: Store, crawl_id: int) -> set[int]:
    sql = f"SELECT redirect_id FROM visits WHERE crawl_id = ? AND flags & {Flag.UNSTEADY} AND redirect_id IS NOT NULL"
    return {url_id for (url_id,) in tuples(db, sql, [crawl_id])}


def unlinked_among(db: Store, crawl_id: int, url_ids: Iterable[int]) -> set[int]:
    """The pages that were requested, or wait to be, although no link leads to them."""
    sql = """SELECT url_id FROM json_each(?) j CROSS JOIN visits ON crawl_id = ? AND url_id = j.value
             WHERE role = 'page' AND depth IS NULL AND (status IS NOT NULL OR reason = ?)"""
    return {url_id for (url_id,) in tuples(db, sql, (to_json(list(url_ids)), crawl_id, Reason.OVER_BUDGET))}


def files_found_by(db: Store, crawl_id: int, url_ids: Iterable[int], via_ids: Set[int]) -> set[int]:
    """Among `url_ids`, the sheets and scripts that were read, and that the crawl first met in one of `via_ids`."""
    sql = """SELECT url_id, via_id FROM json_each(?) j CROSS JOIN visits ON crawl_id = ? AND url_id = j.value
             WHERE role = 'resource' AND facts_id IS NOT NULL"""
    return {url_id for url_id, via_id in tuples(db, sql, (to_json(list(url_ids)), crawl_id)) if via_id in via_ids}


def targets_of_others(db: Store, crawl_id: int, url_ids: Iterable[int]) -> Iterator[list[int]]:
    """Each set of links that a URL other than these has."""
    sql = """WITH others AS (
                 SELECT links_id, menu_id FROM visits CROSS JOIN facts f ON f.id = facts_id
                 WHERE crawl_id = ? AND url_id NOT IN (SELECT value FROM json_each(?)))
             SELECT targets FROM linksets WHERE id IN (SELECT links_id FROM others UNION SELECT menu_id FROM others)"""
    return (from_json(targets) for (targets,) in tuples(db, sql, (crawl_id, to_json(list(url_ids)))))


def forget_answers(db: Store, crawl_id: int, url_ids: Iterable[int]) -> None:
    """Each keeps a visit, as every target of a link or a redirect must."""
    sql = """INSERT OR REPLACE INTO visits (crawl_id, url_id, role, reason, flags, robots)
             SELECT crawl_id, url_id, role, ?, 0, 0 FROM visits
             WHERE crawl_id = ? AND url_id IN (SELECT value FROM json_each(?))"""
    db.execute(sql, (Reason.RANDOM_TARGET, crawl_id, to_json(list(url_ids))))
