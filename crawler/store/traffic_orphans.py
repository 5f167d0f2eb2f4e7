"""The URLs that only clicks or access logs lead to."""

from collections import defaultdict
from collections.abc import Iterator

from crawler.core.crawlers import Verification
from crawler.core.records import Flag, to_json
from crawler.core.urls import normal_form, target_of
from crawler.store.db import Store, tuples
from crawler.store.hit_counts import FROM_SEARCH
from crawler.store.spellings import id_sql

_MOST_CANDIDATES = 100_000
_NAMED = Flag.IN_SITEMAP | Flag.FROM_SOURCE


def has_traffic(db: Store) -> bool:
    return db.execute("SELECT 1 FROM hits UNION ALL SELECT 1 FROM search_pages LIMIT 1").fetchone() is not None


def is_met(db: Store, crawl_id: int, url: str) -> bool:
    sql = f"SELECT 1 FROM visits WHERE crawl_id = ?1 AND url_id = {id_sql('?2')}"
    return db.execute(sql, (crawl_id, url)).fetchone() is not None


def count_fetched(db: Store, crawl_id: int) -> int:
    """The pages that count against crawl.max_orphans."""
    sql = "SELECT count(*) FROM visits WHERE crawl_id = ? AND role = 'page' AND depth IS NULL AND status IS NOT NULL"
    return int(db.execute(sql, [crawl_id]).fetchone()[0])


def served_to_search(db: Store, crawl_id: int, origin: str, only_verified: bool) -> list[str]:
    """The targets that the crawl did not meet, and whose last answer to a search crawler was a page.

    The likeliest real pages come first: without a query, asked for by a verified crawler, and on many days.
    """
    url = "(:origin || target)"
    sql = f"""SELECT target FROM hits WHERE {FROM_SEARCH} AND (verification = :verified OR NOT :only_verified)
              GROUP BY target
              HAVING max(day) = max(iif(status IN (200, 304), day, '')) AND NOT EXISTS (
                  SELECT 1 FROM visits WHERE crawl_id = :crawl AND url_id = {id_sql(url, url)})
              ORDER BY instr(target, '?') > 0, max(verification = :verified) DESC, count(DISTINCT day) DESC,
                       sum(hits) DESC, target
              LIMIT {_MOST_CANDIDATES}"""
    values = {"crawl": crawl_id, "origin": origin, "verified": Verification.VERIFIED, "only_verified": only_verified}
    return [target for (target,) in tuples(db, sql, values)]


def indexable_with_query(db: Store, crawl_id: int) -> Iterator[str]:
    sql = """SELECT url FROM visits CROSS JOIN urls ON id = url_id
             WHERE crawl_id = ? AND role = 'page' AND reason IS NULL AND depth IS NOT NULL AND instr(url, '?')"""
    return (url for (url,) in tuples(db, sql, [crawl_id]))


def flag_visits(db: Store, crawl_id: int) -> None:
    """Flag each such URL, and all that only it led to. Call it once the sitemaps' and sources' URLs are flagged.

    It goes by the store alone, so it also finds what a crawl fetched before it was killed and resumed.
    """
    if not has_traffic(db):
        return
    sql = f"""SELECT url_id, via_id, url FROM visits CROSS JOIN urls ON id = url_id
              WHERE crawl_id = ? AND depth IS NULL AND NOT flags & {_NAMED}"""
    led_to: dict[int, list[int]] = defaultdict(list)
    flagged: dict[int, list[int]] = defaultdict(list)
    for url_id, via_id, url in tuples(db, sql, [crawl_id]).fetchall():
        if via_id:
            led_to[via_id].append(url_id)
        elif flag := _flag_of(db, target_of(normal_form(url))):
            flagged[flag].append(url_id)
    for flag, url_ids in flagged.items():
        for url_id in url_ids:  # the list grows as it is read
            url_ids += led_to.pop(url_id, [])
        sql = "UPDATE visits SET flags = flags | ? WHERE crawl_id = ? AND url_id IN (SELECT value FROM json_each(?))"
        db.execute(sql, (flag, crawl_id, to_json(url_ids)))


def _flag_of(db: Store, target: str) -> int | None:
    sql = f"""SELECT {Flag.FROM_CLICKS} FROM search_pages WHERE target = ?1 AND clicks
              UNION ALL SELECT {Flag.FROM_LOG} FROM hits WHERE target = ?1 LIMIT 1"""
    row = db.execute(sql, [target]).fetchone()
    return int(row[0]) if row else None


def was_flagged(db: Store, crawl_id: int, url_id: int) -> bool:
    sql = f"SELECT 1 FROM visits WHERE crawl_id = ? AND url_id = ? AND flags & {Flag.FROM_TRAFFIC}"
    return db.execute(sql, (crawl_id, url_id)).fetchone() is not None
