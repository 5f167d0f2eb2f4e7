"""The pages that an earlier crawl read and this one did not, or no longer judges. `audited.set_content` comes first."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from crawler.core.records import FAILING_SQL, Flag, Reason, from_json
from crawler.store.audited import Likeness
from crawler.store.db import Store, tuples


class PageLoss(IntEnum):
    """From the least doubt to the most."""

    NONE = 0
    GONE = 1
    UNREAD = 2  # it fails for now, or was met and not fetched


class LostLinks(NamedTuple):
    target_ids: list[int]
    loss: PageLoss


_PAIRED = """visits o LEFT JOIN visits v ON v.crawl_id = :crawl AND v.url_id = o.url_id
             CROSS JOIN facts f ON f.id = o.facts_id WHERE o.crawl_id = :earlier"""
_IS_UNREAD = f"v.reason IN {FAILING_SQL} OR v.url_id AND v.status IS NULL"
_HAS_LEFT_CONTENT = "o.url_id NOT IN (SELECT url_id FROM temp.content)"
_WAS_CONTENT = f"o.reason IS NULL AND o.flags & {Flag.HTML}"
# To redirect a copy or to give it a canonical is how a duplicate is mended.
_IS_MERGED = f"v.reason IN ('{Reason.REDIRECT}', '{Reason.CANONICALISED}', '{Reason.META_REFRESH}')"
_LOST_CONTENT = f"""{_PAIRED} AND {_WAS_CONTENT} AND {_HAS_LEFT_CONTENT} AND :loss = CASE
    WHEN {_IS_UNREAD} THEN {PageLoss.UNREAD} WHEN {_IS_MERGED} THEN {PageLoss.NONE} ELSE {PageLoss.GONE} END"""


def tally(db: Store, earlier_id: int) -> tuple[int, int]:
    """How many HTML pages the earlier crawl listed, and how many of them are not content now."""
    sql = f"""SELECT count(*), count(*) FILTER (WHERE {_HAS_LEFT_CONTENT})
              FROM visits o WHERE crawl_id = ? AND {_WAS_CONTENT} AND left_out IS NULL"""
    listed, lost = db.execute(sql, [earlier_id]).fetchone()
    return listed, lost


def links(db: Store, earlier_id: int, crawl_id: int, content_only: bool) -> Iterator[LostLinks]:
    """What they linked to, the gone pages first. A menu is lost only with every page that had it.

    With `content_only`, a page that is no longer meant to rank counts as gone.
    """
    is_gone = _HAS_LEFT_CONTENT if content_only else "v.status IS NOT 200"
    pages = f"""SELECT f.links_id, f.menu_id,
                       CASE WHEN {_IS_UNREAD} THEN {PageLoss.UNREAD} WHEN {is_gone} THEN {PageLoss.GONE}
                            ELSE {PageLoss.NONE} END AS loss
                FROM {_PAIRED} AND {_WAS_CONTENT if content_only else "1"}"""
    sql = f"""SELECT targets, loss FROM (
                  SELECT links_id AS id, loss FROM ({pages}) WHERE loss
                  UNION ALL SELECT menu_id, max(loss) FROM ({pages}) GROUP BY menu_id HAVING min(loss))
              JOIN linksets USING (id) ORDER BY loss"""
    for targets_json, loss in tuples(db, sql, {"crawl": crawl_id, "earlier": earlier_id}):
        yield LostLinks(from_json(targets_json), PageLoss(loss))


def content_alike(db: Store, earlier_id: int, crawl_id: int, loss: PageLoss, likeness: Likeness) -> set[int]:
    """The content pages that have this in common with what such a page last said."""
    sql = f"""SELECT url_id FROM temp.content c CROSS JOIN facts ON id = c.facts_id
              WHERE {likeness.column} IN (SELECT f.{likeness.column} FROM {_LOST_CONTENT})"""
    return {url_id for (url_id,) in tuples(db, sql, {"crawl": crawl_id, "earlier": earlier_id, "loss": loss})}


def sketches(db: Store, earlier_id: int, crawl_id: int, loss: PageLoss) -> Iterator[bytes]:
    sql = f"SELECT f.sketch FROM {_LOST_CONTENT} AND f.sketch IS NOT NULL"
    return (sketch for (sketch,) in tuples(db, sql, {"crawl": crawl_id, "earlier": earlier_id, "loss": loss}))
