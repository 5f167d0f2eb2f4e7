"""What a crawl made of its URLs, asked between and after its rounds of fetching."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from crawler.core.records import FAILING_SQL, Directive, Flag, Lane, Reason, Trait, to_json
from crawler.store.db import Store, transaction, tuples
from crawler.store.runs import Crawl
from crawler.store.spellings import id_sql


class VisitedUrl(NamedTuple):
    url: str
    status: int | None = None
    reason: Reason | None = None
    note: str | None = None
    redirect: str | None = None
    traits: int = 0
    robots: int = 0  # the directives of its headers and of its meta tags


class PassedOver(NamedTuple):
    url: str
    depth: int
    via_id: int | None


class ReasonCount(NamedTuple):
    reason: Reason
    urls: int
    example: str


class UnindexableUrl(NamedTuple):
    url: str
    reason: Reason
    evidence: str | None  # where it redirects to, or else the visit's note


def visit_of(db: Store, crawl_id: int, url: str) -> VisitedUrl | None:
    row = db.execute(
        f"""SELECT u.url, v.status, v.reason, v.note, r.url AS redirect,
                  coalesce(f.traits, 0) AS traits, v.robots | coalesce(f.robots, 0) AS robots
           FROM urls u JOIN visits v ON v.url_id = u.id AND crawl_id = ?1
           LEFT JOIN facts f ON f.id = facts_id LEFT JOIN urls r ON r.id = redirect_id WHERE u.id = {id_sql("?2")}""",
        (crawl_id, url),
    ).fetchone()
    if not row:
        return None
    reason = Reason(row["reason"]) if row["reason"] else None
    return VisitedUrl(**{**row, "reason": reason})


def is_shell(db: Store, crawl_id: int, url: str) -> bool:
    """Whether a page's HTML has nothing to read, whether or not it was rendered."""
    sql = f"""SELECT 1 FROM urls u JOIN visits ON crawl_id = ?1 AND url_id = u.id JOIN facts f ON f.id = facts_id
              WHERE u.id = {id_sql("?2")}
              AND (traits & {Trait.SHELL} OR json_type(detail, '$.raw.words') IS NOT NULL)"""
    return db.execute(sql, (crawl_id, url)).fetchone() is not None


def count_indexable(db: Store, crawl_id: int, up_to: int) -> int:
    """Of the pages that a link leads to."""
    sql = """SELECT count(*) FROM (
                 SELECT 1 FROM visits WHERE crawl_id = ? AND role = 'page' AND reason IS NULL AND depth IS NOT NULL
                 LIMIT ?)"""
    return int(db.execute(sql, (crawl_id, up_to)).fetchone()[0])


def has_reason(db: Store, crawl_id: int, reason: Reason) -> bool:
    return bool(db.execute("SELECT 1 FROM visits WHERE crawl_id = ? AND reason = ?", (crawl_id, reason)).fetchone())


def count_unchecked_links(db: Store, crawl_id: int) -> int:
    """The outside links that the crawl did not get to, among them those that keep an earlier crawl's verdict."""
    sql = "SELECT count(*) FROM visits WHERE crawl_id = ? AND role = 'external' AND (reason = ? OR attempts = 0)"
    return int(db.execute(sql, (crawl_id, Reason.NOT_CHECKED)).fetchone()[0])


def linked_pages_with(db: Store, crawl_id: int, reason: Reason, up_to: int) -> list[str]:
    sql = """SELECT url FROM visits JOIN urls ON id = url_id
             WHERE crawl_id = ? AND reason = ? AND role = 'page' AND depth IS NOT NULL LIMIT ?"""
    return [url for (url,) in db.execute(sql, (crawl_id, reason, up_to))]


def pages_under_with(db: Store, crawl_id: int, prefix: str, reason: Reason, up_to: int) -> list[str]:
    """An even sample of them."""
    sql = """SELECT url FROM urls u CROSS JOIN visits ON crawl_id = :crawl AND url_id = u.id
             WHERE url > :prefix AND url < :prefix || char(127) AND reason = :reason
             ORDER BY u.id % 997 LIMIT :up_to"""
    values = {"crawl": crawl_id, "prefix": prefix, "reason": reason, "up_to": up_to}
    return [url for (url,) in db.execute(sql, values)]


def titles_under(db: Store, crawl_id: int, prefix: str) -> dict[str, str | None]:
    """Of the indexable pages, by URL."""
    sql = """SELECT url, title FROM urls u CROSS JOIN visits ON crawl_id = :crawl AND url_id = u.id
             CROSS JOIN facts f ON f.id = facts_id
             WHERE url > :prefix AND url < :prefix || char(127) AND role = 'page' AND reason IS NULL"""
    return dict(tuples(db, sql, {"crawl": crawl_id, "prefix": prefix}))


def waiting_pages(db: Store, crawl_id: int, up_to: int) -> list[str]:
    """Those that were queued, and have no visit yet."""
    sql = "SELECT url FROM frontier JOIN urls ON id = url_id WHERE crawl_id = ? AND role = 'page' LIMIT ?"
    return [url for (url,) in db.execute(sql, (crawl_id, up_to))]


def wrongly_too_deep(db: Store, crawl_id: int, max_depth: int) -> list[PassedOver]:
    """Pages that were passed over as too deep, and have turned out to have a shorter way to them."""
    sql = """SELECT url, depth, via_id FROM visits JOIN urls ON id = url_id
             WHERE crawl_id = ? AND reason = ? AND depth <= ?"""
    return [PassedOver(**row) for row in db.execute(sql, (crawl_id, Reason.TOO_DEEP, max_depth))]


def commonest_reason(db: Store, crawl_id: int) -> ReasonCount | None:
    """Among the site's pages or, if they have none, among the URLs outside it."""
    row = db.execute(
        """SELECT reason, count(*) AS urls, min(url) AS example FROM visits JOIN urls ON id = url_id
           WHERE crawl_id = ? AND role != 'resource' AND reason IS NOT NULL
           GROUP BY reason ORDER BY role = 'page' DESC, 2 DESC""",
        [crawl_id],
    ).fetchone()
    return ReasonCount(Reason(row["reason"]), row["urls"], row["example"]) if row else None


def unindexable(db: Store, crawl_id: int) -> list[UnindexableUrl]:
    """In the order in which the store first met them."""
    rows = db.execute(
        """SELECT u.url, reason, coalesce(r.url, note) FROM visits JOIN urls u ON u.id = url_id
           LEFT JOIN urls r ON r.id = redirect_id WHERE crawl_id = ? AND reason IS NOT NULL ORDER BY u.id""",
        [crawl_id],
    )
    return [UnindexableUrl(url, Reason(reason), evidence) for url, reason, evidence in rows]


def set_reason(db: Store, crawl_id: int, reason: Reason, notes: Mapping[int, str]) -> None:
    """Give this reason to each URL id in `notes`, with its note."""
    set_verdicts(db, crawl_id, [(url_id, reason, note) for url_id, note in notes.items()])


def set_verdicts(db: Store, crawl_id: int, verdicts: Iterable[tuple[int, Reason | None, str | None]]) -> None:
    """Each is a URL id, its reason and its note."""
    with transaction(db):
        db.executemany(
            "UPDATE visits SET reason = ?, note = ? WHERE crawl_id = ? AND url_id = ?",
            ((reason, note, crawl_id, url_id) for url_id, reason, note in verdicts),
        )


def tagged_noindex_ids(db: Store, crawl_id: int) -> set[int]:
    """The pages that a meta tag marks noindex, whatever their headers say."""
    sql = """SELECT url_id FROM visits JOIN facts f ON f.id = facts_id
             WHERE crawl_id = ? AND reason = ? AND f.robots & ?"""
    return {url_id for (url_id,) in tuples(db, sql, (crawl_id, Reason.NOINDEX, Directive.NOINDEX))}


def requeue_failures(db: Store, crawl_id: int) -> None:
    """Give a resumed crawl's temporary failures another chance: they may be why it stopped."""
    _requeue(db, f"reason IN {FAILING_SQL}", {"crawl": crawl_id})


def requeue(db: Store, crawl_id: int, url_ids: Iterable[int]) -> None:
    """Their new visits will replace the ones they have."""
    _requeue(db, "url_id IN (SELECT value FROM json_each(:ids))", {"crawl": crawl_id, "ids": to_json(list(url_ids))})


def _requeue(db: Store, condition: str, values: Mapping[str, object]) -> None:
    db.execute(
        f"""INSERT INTO frontier (crawl_id, lane, seq, url_id, role, depth, hops, via_id)
            SELECT crawl_id, {Lane.BODY}, url_id + (SELECT coalesce(max(seq), 0) FROM frontier WHERE crawl_id = :crawl),
                   url_id, role, depth, 0, via_id
            FROM visits WHERE crawl_id = :crawl AND role = 'page' AND {condition}
            AND url_id NOT IN (SELECT url_id FROM frontier WHERE crawl_id = :crawl)""",
        values,
    )


def urls_with(db: Store, crawl_id: int, reason: Reason) -> dict[int, str]:
    sql = "SELECT id, url FROM visits JOIN urls ON id = url_id WHERE crawl_id = ? AND reason = ?"
    return dict(tuples(db, sql, (crawl_id, reason)))


def record_status_changes(db: Store, crawl: Crawl, before: Crawl) -> None:
    db.execute(
        f"""INSERT OR REPLACE INTO status_changes
           SELECT v.url_id, coalesce(v.fetched_at, ?), o.status, o.reason
           FROM visits v LEFT JOIN visits o ON o.crawl_id = ? AND o.url_id = v.url_id
           WHERE v.crawl_id = ? AND v.role = 'page' AND NOT v.flags & {Flag.CARRIED}
           AND (v.status IS NOT o.status OR v.reason IS NOT o.reason)""",
        (crawl.started_at, before.id, crawl.id),
    )
