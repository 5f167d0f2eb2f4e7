"""What the listing decides from, its stored decision, and the pages that it lists."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crawler.core.records import FAILING_SQL, Directive, Flag, Reason, Trait, to_json
from crawler.store.dates import Dated
from crawler.store.db import Store, tuples
from crawler.store.runs import Crawl
from crawler.store.spellings import id_sql

_BATCH_IDS = 50_000


class Candidate(NamedTuple):
    url_id: int
    url: str
    role: str
    reason: str | None  # the crawl's verdict
    left_out: str | None  # the decision that is stored now
    has_facts: bool
    is_linked: bool
    is_from_source: bool
    failing_seconds: float | None  # since it began to fail, if it fails for now and is in the live set
    kind: str | None
    is_from_log: bool


class ListedPage(NamedTuple):
    url_id: int
    url: str
    is_failing: bool
    is_read_otherwise: bool  # so its fingerprint is not of this crawl's making
    fetched_at: float
    header_date: float | None
    robots: int
    fingerprint: int
    own_date: str | None
    extras: str | None  # its detail as JSON, if that has images or hreflang
    facts_id: int
    traits: int
    is_noise: bool  # it differs from its earlier self, but by no edit of its own
    edit: str | None
    edited_at: float | None
    adopted_alternates: str | None  # JSON, as the detail's hreflang
    published: Dated | None


class Stamps(NamedTuple):
    commonest: str
    pages_with_it: int
    pages: int


class Absence(NamedTuple):
    """Why a URL that the crawl met is not listed, or is listed only in grace."""

    left_out: Reason
    status: int | None
    needed_status: int | None
    depth: int | None = None
    target: str | None = None  # of a redirect


def candidates(db: Store, crawl_id: int) -> Iterator[Candidate]:
    rows = tuples(
        db,
        f"""SELECT url_id, url, role, reason, left_out, facts_id IS NOT NULL, depth IS NOT NULL,
                   flags & {Flag.FROM_SOURCE} != 0,
                   CASE WHEN reason IN {FAILING_SQL} AND facts_id IS NOT NULL
                        AND EXISTS (SELECT 1 FROM dates WHERE url_id = v.url_id)
                        AND EXISTS (SELECT 1 FROM published WHERE loc = as_loc(url))
                        THEN fetched_at - failing_since END,
                   page_kind, flags & {Flag.FROM_LOG} != 0
            FROM visits v CROSS JOIN urls u ON u.id = v.url_id WHERE crawl_id = ?""",
        [crawl_id],
    )
    return map(Candidate._make, rows)


def set_left_out(db: Store, crawl_id: int, url_ids: Sequence[int], left_out: Reason | None) -> None:
    sql = "UPDATE visits SET left_out = ? WHERE crawl_id = ? AND url_id IN (SELECT value FROM json_each(?))"
    for start in range(0, len(url_ids), _BATCH_IDS):
        db.execute(sql, (left_out, crawl_id, to_json(list(url_ids[start : start + _BATCH_IDS]))))


def listed_pages(db: Store, crawl: Crawl) -> Iterator[ListedPage]:
    """The listed pages that have facts, in URL order. A fingerprint that was made another way is left out."""
    rows = tuples(
        db,
        f"""SELECT u.id, u.url, v.reason IS NOT NULL, v.flags & {Flag.READ_OTHERWISE},
                   v.fetched_at, v.header_date, v.robots | f.robots, f.fingerprint,
                   f.modified, CASE WHEN f.traits & {Trait.SITEMAP_EXTRAS} THEN f.detail END,
                   f.id, f.traits, v.flags & {Flag.NOISE}, v.edit, v.edited_at, a.alternates,
                   d.lastmod, CASE WHEN d.fingerprint_digest = :digest THEN d.fingerprint END, d.first_seen,
                   d.facts_id, d.moved_by
            FROM urls u CROSS JOIN visits v ON v.crawl_id = :crawl AND v.url_id = u.id
            JOIN facts f ON f.id = v.facts_id LEFT JOIN dates d ON d.url_id = u.id
            LEFT JOIN adopted_alternates a ON a.url_id = u.id
            WHERE v.left_out IS NULL ORDER BY u.url""",
        {"crawl": crawl.id, "digest": crawl.fingerprint_digest},
    )
    for *page, lastmod, fingerprint, first_seen, facts_id, moved_by in rows:
        page.append(None if first_seen is None else Dated(lastmod, fingerprint, first_seen, facts_id, moved_by))
        yield ListedPage._make(page)


def commonest_stamp(db: Store, crawl_id: int, length: int) -> Stamps | None:
    """Among the listed pages that state their date in plain text, by its first `length` characters."""
    sql = f"""SELECT substr(modified, 1, ?), count(*), sum(count(*)) OVER () FROM visits JOIN facts f ON f.id = facts_id
              WHERE crawl_id = ? AND left_out IS NULL AND traits & {Trait.STAMPED} GROUP BY 1 ORDER BY 2 DESC LIMIT 1"""
    row = tuples(db, sql, (length, crawl_id)).fetchone()
    return Stamps._make(row) if row else None


def left_out_of_sources(db: Store, crawl_id: int) -> Iterator[str]:
    """The URLs, as a sitemap states them, that a source gives and that were decided against."""
    sql = f"""SELECT as_loc(url) FROM visits JOIN urls ON id = url_id
              WHERE crawl_id = ? AND flags & {Flag.FROM_SOURCE} AND left_out IS NOT NULL"""
    return (loc for (loc,) in tuples(db, sql, [crawl_id]))


def is_not_indexable(db: Store, crawl_id: int, url: str) -> bool:
    """Whether the crawl found against a page. A failure that may pass proves nothing."""
    sql = f"""SELECT 1 FROM visits
              WHERE crawl_id = ?1 AND url_id = {id_sql("?2")} AND role = 'page' AND reason NOT IN {FAILING_SQL}"""
    return db.execute(sql, (crawl_id, url)).fetchone() is not None


def is_listed_or_failing(db: Store, crawl_id: int, url: str) -> bool:
    sql = f"""SELECT 1 FROM visits WHERE crawl_id = ?1 AND url_id = {id_sql("?2")}
              AND (left_out IS NULL OR left_out IN {FAILING_SQL})"""
    return db.execute(sql, (crawl_id, url)).fetchone() is not None


def unfit_files(db: Store, crawl_id: int) -> set[str]:
    """The URLs that are gone or marked noindex, or redirect to such. An outside host's refusal proves nothing."""
    sql = f"""WITH RECURSIVE redirects AS (
                  SELECT url_id, redirect_id FROM visits WHERE crawl_id = :crawl AND redirect_id IS NOT NULL),
              unfit (id) AS (
                  SELECT url_id FROM visits WHERE crawl_id = :crawl AND (
                      robots & {Directive.NOINDEX} AND NOT flags & {Flag.HTML}
                      OR reason = :gone AND (role != 'external' OR NOT flags & {Flag.INCONCLUSIVE}))
                  UNION SELECT url_id FROM unfit JOIN redirects ON redirect_id = id)
              SELECT url FROM unfit JOIN urls USING (id)"""
    return {url for (url,) in tuples(db, sql, {"crawl": crawl_id, "gone": Reason.CLIENT_ERROR})}


def absence_of(db: Store, crawl_id: int, loc: str) -> Absence | None:
    sql = f"""SELECT left_out, status, needed_status, depth, (SELECT url FROM urls WHERE id = redirect_id)
             FROM visits WHERE crawl_id = ?1 AND url_id = {id_sql("?2")} AND left_out IS NOT NULL"""
    row = tuples(db, sql, (crawl_id, loc)).fetchone()
    return Absence(Reason(row[0]), *row[1:]) if row else None


def checked_at(db: Store, crawl_id: int, loc: str) -> float | None:
    sql = f"SELECT fetched_at FROM visits WHERE crawl_id = ?1 AND url_id = {id_sql('?2')}"
    row = tuples(db, sql, (crawl_id, loc)).fetchone()
    return row[0] if row else None


def failing_but_listed(db: Store, crawl_id: int) -> Iterator[tuple[str, str, Absence]]:
    """The loc and section of each page of the live set that stays although it fails, and how it fails."""
    sql = f"""SELECT loc, section, reason, status, needed_status FROM visits CROSS JOIN urls ON id = url_id
              CROSS JOIN published ON loc = as_loc(url)
              WHERE crawl_id = ? AND left_out IS NULL AND reason IN {FAILING_SQL} AND NOT is_news ORDER BY loc"""
    for loc, section, reason, status, needed_status in tuples(db, sql, [crawl_id]):
        yield loc, section, Absence(Reason(reason), status, needed_status)


def is_home(db: Store, crawl_id: int, url: str, start_url: str) -> bool:
    """Whether it is the start URL, or where that redirects to."""
    sql = f"""WITH RECURSIVE home (id) AS (
                 SELECT {id_sql(":start")}
                 UNION SELECT redirect_id FROM home JOIN visits ON crawl_id = :crawl AND url_id = id)
             SELECT 1 FROM home WHERE id = {id_sql(":url")}"""
    return db.execute(sql, {"crawl": crawl_id, "url": url, "start": start_url}).fetchone() is not None


def lists_the_same(db: Store, one: Crawl, other: Crawl) -> bool:
    """Of the pages that they came to."""
    listed = "SELECT url_id FROM visits WHERE left_out IS NULL AND crawl_id = ?"
    sql = f"{listed} EXCEPT {listed} LIMIT 1"
    return not any(db.execute(sql, ids).fetchone() for ids in ((one.id, other.id), (other.id, one.id)))
