"""What can be known only once every page is in: true click depths, twin index pages, and what changed."""

import re
import sqlite3
from array import array
from collections.abc import Iterable, Iterator

from crawler.core.records import Flag, LinkKind, Reason, from_json, to_json
from crawler.crawl.recorder import Seed
from crawler.store.db import transaction, tuples
from crawler.store.runs import Crawl, previous_complete_crawl

_UNREACHED = -1
_INDEX_PAGE = re.compile(r"(.*/)(?:index|default)\.(?:html?|php|aspx?|shtml|jsp)", re.IGNORECASE)

_OUTGOING = """
SELECT v.url_id, v.role = 'page', v.flags, v.redirect_id, f.menu_id, l.targets, l.kinds
FROM json_each(?) j CROSS JOIN visits v ON v.crawl_id = ? AND v.url_id = j.value
LEFT JOIN facts f ON f.id = v.facts_id LEFT JOIN linksets l ON l.id = f.links_id
"""


def settle_depths(db: sqlite3.Connection, crawl: Crawl, starts: Iterable[str], follow_nofollow: bool) -> None:
    """Give each page its fewest clicks from a start URL. Retries and slow pages put a crawl out of that order."""
    size = db.execute("SELECT coalesce(max(id), 0) + 1 FROM urls").fetchone()[0]
    depths, vias = array("i", [_UNREACHED]) * size, array("I", [0]) * size
    sql = "SELECT id FROM urls WHERE url IN (SELECT value FROM json_each(?))"
    level = array("I", (url_id for (url_id,) in db.execute(sql, [to_json(list(starts))])))
    for url_id in level:
        depths[url_id] = 0
    followed = [LinkKind.followed(nofollow, follow_nofollow) for nofollow in (False, True)]
    walked_menus: set[tuple[int, bool]] = set()
    depth, deeper = 0, array("I")
    while level:
        same = array("I")  # reached by a redirect or a script, which is no click
        for start in range(0, len(level), 10_000):
            rows = tuples(db, _OUTGOING, (to_json(level[start : start + 10_000].tolist()), crawl.id))
            for url_id, is_page, flags, redirect_id, menu_id, targets, kinds in rows:
                if depths[url_id] != depth:
                    continue  # a redirect has since shown it to be nearer
                nofollow = bool(flags & Flag.NOFOLLOW)
                targets, kinds = (from_json(targets), kinds) if targets else ([], "")
                if redirect_id:
                    targets, kinds, is_page = [redirect_id], LinkKind.LINK, False
                if menu_id and (menu_id, nofollow) not in walked_menus:
                    walked_menus.add((menu_id, nofollow))
                    menu = db.execute("SELECT targets, kinds FROM linksets WHERE id = ?", [menu_id]).fetchone()
                    targets, kinds = targets + from_json(menu[0]), kinds + menu[1]
                reach, queue = (depth + 1, deeper) if is_page else (depth, same)
                for target, kind in zip(targets, kinds, strict=True):
                    if not 0 <= depths[target] <= reach and kind in followed[nofollow]:
                        depths[target], vias[target] = reach, url_id
                        queue.append(target)
        level = same
        if not level:
            level, deeper, depth = deeper, array("I"), depth + 1
    stored = tuples(db, "SELECT url_id, depth FROM visits WHERE crawl_id = ? AND role = 'page'", [crawl.id])
    wrong = array("I", (url_id for url_id, was in stored if depths[url_id] != (_UNREACHED if was is None else was)))
    with transaction(db):
        db.executemany(
            f"""UPDATE visits SET depth = nullif(?, {_UNREACHED}), via_id = nullif(?, 0)
                WHERE crawl_id = ? AND url_id = ?""",
            ((depths[url_id], vias[url_id], crawl.id, url_id) for url_id in wrong),
        )


def shallow_after_all(db: sqlite3.Connection, crawl: Crawl, max_depth: int) -> list[Seed]:
    """Pages that were passed over as too deep, but have a shorter way to them."""
    sql = """SELECT url, depth, via_id FROM visits JOIN urls ON id = url_id
             WHERE crawl_id = ? AND reason = ? AND depth <= ?"""
    return [Seed(*row) for row in db.execute(sql, (crawl.id, Reason.TOO_DEEP, max_depth))]


def has_reason(db: sqlite3.Connection, crawl: Crawl, reason: Reason) -> bool:
    return bool(db.execute("SELECT 1 FROM visits WHERE crawl_id = ? AND reason = ?", (crawl.id, reason)).fetchone())


def settle_index_pages(db: sqlite3.Connection, crawl: Crawl) -> None:
    """List `dir/index.html` and `dir/` once if they are one page: as `dir/`, unless a canonical chooses."""
    with transaction(db):
        db.executemany(
            "UPDATE visits SET reason = ?, note = ? WHERE crawl_id = ? AND url_id = ?",
            [(Reason.DUPLICATE_INDEX, kept, crawl.id, url_id) for url_id, kept in _twins(db, crawl)],
        )


def _twins(db: sqlite3.Connection, crawl: Crawl) -> Iterator[tuple[int, str]]:
    indexable = """SELECT url_id, url, title, text_hash, depth IS NOT NULL AS is_linked,
                          json_extract(detail, '$.canonicals[0][1]') = url AS is_chosen
                   FROM urls u CROSS JOIN visits v ON crawl_id = ? AND url_id = u.id JOIN facts f ON f.id = facts_id
                   WHERE reason IS NULL"""
    for named in db.execute(f"{indexable} AND (url LIKE '%/index.%' OR url LIKE '%/default.%')", [crawl.id]):
        match = _INDEX_PAGE.fullmatch(named["url"])
        folder = match and db.execute(f"{indexable} AND url = ?", (crawl.id, match[1])).fetchone()
        if (
            folder
            and folder["is_linked"] >= named["is_linked"]
            and (folder["title"], folder["text_hash"]) == (named["title"], named["text_hash"])
        ):
            dropped, kept = (folder, named) if named["is_chosen"] and not folder["is_chosen"] else (named, folder)
            yield dropped["url_id"], kept["url"]


def note_status_changes(db: sqlite3.Connection, crawl: Crawl) -> None:
    """Remember when each page's status or reason last changed, for `explain`."""
    if before := previous_complete_crawl(db, crawl):
        db.execute(
            """INSERT OR REPLACE INTO status_changes
               SELECT v.url_id, coalesce(v.fetched_at, ?), o.status, o.reason
               FROM visits v LEFT JOIN visits o ON o.crawl_id = ? AND o.url_id = v.url_id
               WHERE v.crawl_id = ? AND v.role = 'page' AND (v.status IS NOT o.status OR v.reason IS NOT o.reason)""",
            (crawl.started_at, before.id, crawl.id),
        )
