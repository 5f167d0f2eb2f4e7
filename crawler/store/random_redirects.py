"""The redirects whose target changes from one request to the next, and the pages that only they lead to."""

from collections.abc import Iterable
from typing import NamedTuple

from crawler.core.records import Flag, Reason, to_json
from crawler.store.db import Store, tuples


class Redirect(NamedTuple):
    url_id: int
    url: str
    target: str
    was_unsteady: bool  # in the earlier crawl


def doubtful(db: Store, crawl_id: int, earlier_id: int | None, up_to: int) -> list[Redirect]:
    """Those that may lead to a random page: by their name, by the earlier crawl, or as the first way to a page."""
    is_named = "u.url LIKE '%random%'"
    was_unsteady = f"coalesce(o.flags, 0) & {Flag.UNSTEADY} != 0"
    sql = f"""SELECT v.url_id, u.url, r.url, {was_unsteady} FROM visits v
             CROSS JOIN visits t ON t.crawl_id = v.crawl_id AND t.url_id = v.redirect_id
             CROSS JOIN urls u ON u.id = v.url_id CROSS JOIN urls r ON r.id = v.redirect_id
             LEFT JOIN visits o ON o.crawl_id = ? AND o.url_id = v.url_id
             WHERE v.crawl_id = ? AND v.redirect_id IS NOT NULL AND v.role = 'page' AND v.depth > 0
             AND NOT v.flags & {Flag.CARRIED}
             AND ({was_unsteady} OR (t.reason IS NULL OR t.redirect_id IS NOT NULL)
                  AND ({is_named} OR v.status IN (302, 303, 307)
                       AND (t.via_id = v.url_id OR o.redirect_id != v.redirect_id)))
             ORDER BY {was_unsteady} DESC, {is_named} DESC, v.depth, u.url LIMIT ?"""
    return list(map(Redirect._make, tuples(db, sql, (earlier_id, crawl_id, up_to))))


def mark_unsteady(db: Store, crawl_id: int, url_id: int) -> None:
    sql = f"UPDATE visits SET flags = flags | {Flag.UNSTEADY} WHERE crawl_id = ? AND url_id = ?"
    db.execute(sql, (crawl_id, url_id))


def unsteady_targets(db: Store, crawl_id: int) -> set[int]:
    sql = f"SELECT redirect_id FROM visits WHERE crawl_id = ? AND flags & {Flag.UNSTEADY} AND redirect_id IS NOT NULL"
    return {url_id for (url_id,) in tuples(db, sql, [crawl_id])}


def unlinked_among(db: Store, crawl_id: int, url_ids: Iterable[int]) -> list[int]:
    """The pages that were requested, although no link leads to them."""
    sql = """SELECT url_id FROM json_each(?) j CROSS JOIN visits ON crawl_id = ? AND url_id = j.value
             WHERE role = 'page' AND depth IS NULL AND status IS NOT NULL"""
    return [url_id for (url_id,) in tuples(db, sql, (to_json(list(url_ids)), crawl_id))]


def forget_answers(db: Store, crawl_id: int, url_ids: Iterable[int]) -> None:
    """Each keeps a visit, as every target of a link or a redirect must."""
    sql = """INSERT OR REPLACE INTO visits (crawl_id, url_id, role, reason, flags, robots)
             SELECT ?, value, 'page', ?, 0, 0 FROM json_each(?)"""
    db.execute(sql, (crawl_id, Reason.BY_CHANCE, to_json(list(url_ids))))
