"""Read what access logs tell. A hit from outside its crawler's list of addresses counts only in `by_crawler`."""

from collections.abc import Iterator
from typing import NamedTuple

from crawler.core.crawlers import GOOGLEBOT, LOGGED_CRAWLERS, Purpose, Verification
from crawler.core.records import Flag
from crawler.store.db import Store, tuples
from crawler.store.hits import OTHER_TARGETS
from crawler.store.spellings import id_sql

_SEARCH_KEYS = tuple(key for key, crawler in LOGGED_CRAWLERS.items() if crawler.purpose is Purpose.SEARCH)
_BELIEVED = f"verification != '{Verification.NOT_IN_LIST}'"
_FROM_GOOGLEBOT = f"{_BELIEVED} AND crawler = '{GOOGLEBOT.key}'"
FROM_SEARCH = f"{_BELIEVED} AND crawler IN {_SEARCH_KEYS} AND target != '{OTHER_TARGETS}'"
_URL = "(:origin || target)"  # in its normal form


class ServedError(NamedTuple):
    """The last thing that one crawler was told of one URL."""

    target: str
    crawler: str
    status: int
    last_day: str
    hits: int  # with that status, since the crawler's last good day
    days: int


class UnaskedPage(NamedTuple):
    url_id: int
    own_date: str | None
    first_published: float | None
    is_in_oldest_crawl: bool  # of the complete ones that are kept


class CrawlerHits(NamedTuple):
    crawler: str
    verified: int
    not_checked: int
    not_in_list: int
    errors: int
    last_day: str | None


class FileRead(NamedTuple):
    crawler: str
    last_day: str
    status: int  # the best of that day


def log_days(db: Store, since: str = "") -> list[str]:
    """In order."""
    return [day for (day,) in tuples(db, "SELECT day FROM log_days WHERE day >= ? ORDER BY day", [since])]


def served_errors(db: Store, since: str) -> Iterator[ServedError]:
    """Those that no good day followed, the most hit first. A day is good unless most of its answers were errors."""
    sql = f"""WITH asked AS (
                  SELECT target, crawler, day, status, hits FROM hits WHERE {FROM_SEARCH} AND day >= ?1
                  AND target IN (SELECT target FROM hits WHERE day >= ?1 AND status >= 400 AND {FROM_SEARCH})),
              days AS (
                  SELECT *, sum(iif(status >= 400, -hits, hits)) OVER one_day >= 0 AS is_good
                  FROM asked WINDOW one_day AS (PARTITION BY target, crawler, day)),
              dated AS (
                  SELECT *, max(iif(is_good, day, '')) OVER (PARTITION BY target, crawler) AS good_day FROM days),
              errors AS (
                  SELECT target, crawler, status, max(day) AS last_day, sum(hits) AS hits, count(DISTINCT day) AS days
                  FROM dated WHERE status >= 400 AND day > good_day GROUP BY target, crawler, status)
              SELECT target, crawler, status, max(last_day), hits, days FROM errors GROUP BY target, crawler
              ORDER BY hits DESC, target, crawler"""
    return map(ServedError._make, tuples(db, sql, [since]))


def last_search_status(db: Store, target: str) -> int | None:
    """The worst answer of the last day on which a search crawler asked."""
    sql = f"SELECT status FROM hits WHERE target = ? AND {FROM_SEARCH} ORDER BY day DESC, status DESC LIMIT 1"
    row = db.execute(sql, [target]).fetchone()
    return int(row[0]) if row else None


def has_googlebot_asked(db: Store, target: str, since: str) -> bool:
    sql = f"SELECT 1 FROM hits WHERE target = ? AND day >= ? AND {_FROM_GOOGLEBOT}"
    return db.execute(sql, (target, since)).fetchone() is not None


def googlebot_days(db: Store, since: str) -> dict[str, bool]:
    """The days on which it came, and for each whether the URL of every request was kept."""
    sql = f"SELECT day, NOT max(target = ?) FROM hits WHERE day >= ? AND {_FROM_GOOGLEBOT} GROUP BY day"
    return dict(tuples(db, sql, (OTHER_TARGETS, since)))


def unasked_pages(db: Store, crawl_id: int, origin: str, since: str) -> Iterator[UnaskedPage]:
    """The listed pages that Googlebot has not asked for since that day, the shallowest first."""
    sql = f"""SELECT v.url_id, f.modified, d.first_seen, EXISTS (
                  SELECT 1 FROM visits o WHERE o.url_id = v.url_id AND o.left_out IS NULL
                  AND o.crawl_id = (SELECT min(id) FROM crawls WHERE is_complete))
              FROM visits v CROSS JOIN urls u ON u.id = v.url_id LEFT JOIN facts f ON f.id = v.facts_id
              LEFT JOIN dates d ON d.url_id = v.url_id
              WHERE v.crawl_id = :crawl AND v.left_out IS NULL AND v.reason IS NULL AND NOT EXISTS (
                  SELECT 1 FROM hits WHERE target = substr(as_normal(u.url), length(:origin) + 1)
                  AND day >= :since AND {_FROM_GOOGLEBOT})
              ORDER BY v.depth IS NULL, v.depth, u.url"""
    return map(UnaskedPage._make, tuples(db, sql, {"crawl": crawl_id, "origin": origin, "since": since}))


def first_publish(db: Store) -> float | None:
    """When the page was first fetched that has been listed longest."""
    moment: float | None = db.execute("SELECT min(first_seen) FROM dates").fetchone()[0]
    return moment


def search_hits_on_pages(db: Store, crawl_id: int, origin: str, since: str) -> Iterator[tuple[str, int, bool]]:
    """Each target, its hits, and whether it is listed. What the crawl knows to be no page is left out."""
    sql = f"""SELECT target, hits, iif(v.url_id IS NULL, {_URL} IN (SELECT loc FROM published), v.left_out IS NULL)
              FROM (SELECT target, sum(hits) AS hits FROM hits WHERE day >= :since AND {FROM_SEARCH} GROUP BY target)
              LEFT JOIN visits v ON v.crawl_id = :crawl AND v.url_id = {id_sql(_URL, _URL)}
              WHERE v.url_id IS NULL OR v.role = 'page' AND (v.status IS NOT 200 OR v.flags & {Flag.HTML}
                                                             OR v.left_out IS NULL)"""
    return tuples(db, sql, {"crawl": crawl_id, "origin": origin, "since": since})


def by_crawler(db: Store, since: str) -> list[CrawlerHits]:
    states = (Verification.VERIFIED, Verification.NOT_CHECKED, Verification.NOT_IN_LIST)
    tallies = ", ".join(f"sum(hits * (verification = '{state}'))" for state in states)
    sql = f"""SELECT crawler, {tallies}, sum(hits * (status >= 400 AND {_BELIEVED})), max(iif({_BELIEVED}, day, NULL))
              FROM hits WHERE day >= ? GROUP BY crawler"""
    return list(map(CrawlerHits._make, tuples(db, sql, [since])))


def by_day_and_status(db: Store, since: str) -> Iterator[tuple[str, int, str, int]]:
    """The day, the status, the crawler and the hits."""
    sql = f"SELECT day, status, crawler, sum(hits) FROM hits WHERE day >= ? AND {_BELIEVED} GROUP BY 1, 2, 3"
    return tuples(db, sql, [since])


def by_target(db: Store, since: str) -> Iterator[tuple[str, str, int]]:
    """The target, the crawler and the hits, in the order of the targets."""
    sql = f"SELECT target, crawler, sum(hits) FROM hits WHERE day >= ? AND {_BELIEVED} GROUP BY 1, 2 ORDER BY 1"
    return tuples(db, sql, [since])


def last_reads(db: Store, target: str) -> list[FileRead]:
    """By each crawler, the latest first."""
    sql = f"""SELECT crawler, max(day), status FROM (
                  SELECT crawler, day, min(status) AS status FROM hits WHERE target = ? AND {_BELIEVED}
                  GROUP BY crawler, day)
              GROUP BY crawler ORDER BY 2 DESC, crawler"""
    return list(map(FileRead._make, tuples(db, sql, [target])))
