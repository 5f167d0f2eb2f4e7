"""Which crawled pages are listed, and what the sitemap says of each."""

import re
import sqlite3
from collections.abc import Iterator
from functools import lru_cache

from crawler.config.model import SitemapSettings
from crawler.core.dates import DAY_SECONDS
from crawler.core.records import FAILING_SQL, Directive, Flag, Reason, Trait, from_json
from crawler.core.urls import MAX_URL_LENGTH, Patterns, rfc3986
from crawler.listing.dates import Dated, changefreq, next_date
from crawler.listing.hints import Hints
from crawler.publish.staging import Staging
from crawler.sitemap.entry import Alternate, Entry, Image
from crawler.sitemap.write import rest_xml
from crawler.store.db import transaction, tuples
from crawler.store.runs import Crawl

_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}|[xX]-[dD]efault")


Listed = tuple[str, str, str | None, str | None, float, str]  # loc, section, lastmod, changefreq, priority, extensions


def judge_listing(db: sqlite3.Connection, crawl: Crawl, settings: SitemapSettings) -> None:
    """Store why an indexable page is left out. These reasons come from settings, so they need no new crawl."""
    excluded = Patterns(settings.exclude)
    db.create_function("is_excluded", 1, lambda url: excluded.match(url) is not None, deterministic=True)
    with transaction(db):
        db.execute("UPDATE visits SET left_out = NULL WHERE crawl_id = ? AND left_out IS NOT NULL", [crawl.id])
        if not settings.include_orphans:
            sql = """UPDATE visits SET left_out = ?
                     WHERE crawl_id = ? AND depth IS NULL AND role = 'page' AND NOT flags & ?"""
            db.execute(sql, (Reason.ORPHAN, crawl.id, Flag.FROM_SOURCE))
        if excluded:
            db.execute(
                """UPDATE visits SET left_out = ? WHERE crawl_id = ? AND role = 'page'
                   AND is_excluded((SELECT url FROM urls WHERE id = url_id))""",
                (Reason.SITEMAP_EXCLUDED, crawl.id),
            )
        db.execute("UPDATE visits SET left_out = reason WHERE crawl_id = ? AND reason IS NOT NULL", [crawl.id])


def crawled(
    db: sqlite3.Connection, crawl: Crawl, settings: SitemapSettings, staging: Staging, now: float
) -> Iterator[Listed]:
    """The listed pages in URL order. Dates that are new go to `staging`, to be stored if the set is published."""
    rules = Hints(settings)
    extensions = _Extensions(db, crawl, settings)
    rows = tuples(
        db,
        f"""SELECT u.id, u.url, v.reason, v.fetched_at, v.header_date, v.robots | f.robots, f.fingerprint, f.modified,
                   CASE WHEN f.traits & {Trait.SITEMAP_EXTRAS} THEN f.detail END,
                   d.lastmod, CASE WHEN d.fingerprint_digest = :method THEN d.fingerprint END, d.first_seen
            FROM urls u CROSS JOIN visits v ON v.crawl_id = :crawl AND v.url_id = u.id
            JOIN facts f ON f.id = v.facts_id LEFT JOIN dates d ON d.url_id = u.id
            WHERE (v.left_out IS NULL OR v.left_out = v.reason) AND (v.reason IS NULL OR v.reason IN {FAILING_SQL}
                                          AND v.fetched_at - v.good_at < :grace AND d.url_id IS NOT NULL)
            ORDER BY u.url""",
        {"crawl": crawl.id, "method": crawl.fingerprint_digest, "grace": settings.grace_days * DAY_SECONDS},
    )
    for url_id, url, failing, fetched_at, header_date, robots, fingerprint, modified, detail, *stored in rows:
        loc = rfc3986(url)
        dated = published = Dated(*stored) if stored[2] is not None else None
        if dated is None or not failing:
            dated = next_date(
                published, fingerprint, modified, header_date, max(fetched_at, crawl.notes.clock_floor or 0)
            )
        elif not db.execute("SELECT 1 FROM published WHERE loc = ?", [loc]).fetchone():
            continue  # grace keeps a URL listed; it does not bring one back
        if dated != published:
            staging.add_date((url_id, dated.lastmod, dated.fingerprint, crawl.fingerprint_digest, dated.first_seen))
        section, frequency, priority = rules.of(url)
        frequency = frequency or (changefreq(dated, now) if settings.changefreq else None)
        priority = settings.default_priority if priority is None else priority
        yield loc, section, dated.lastmod, frequency, priority, extensions.xml(detail, robots) if detail else ""


class _Extensions:
    def __init__(self, db: sqlite3.Connection, crawl: Crawl, settings: SitemapSettings) -> None:
        self._settings = settings
        # A version that cannot be indexed is no alternate. One that fails for now still is, or files would flap.
        sql = f"""SELECT 1 FROM urls JOIN visits ON crawl_id = ? AND url_id = id
                  WHERE url = ? AND role = 'page' AND reason NOT IN {FAILING_SQL}"""
        self._is_unfit = lru_cache(maxsize=20_000)(lambda url: bool(db.execute(sql, (crawl.id, url)).fetchone()))

    def xml(self, detail_json: str, robots: int) -> str:
        detail, entry = from_json(detail_json), Entry("")
        if self._settings.images and not robots & Directive.NOIMAGEINDEX:
            locs = map(rfc3986, detail.get("images", ()))
            entry.images = tuple(Image(loc) for loc in locs if len(loc) <= MAX_URL_LENGTH)
        if self._settings.hreflang:
            declared = dict.fromkeys(map(tuple, detail.get("hreflang", ())))
            entry.alternates = tuple(
                Alternate(code, rfc3986(url))
                for code, url in declared
                if _LANGUAGE_TAG.fullmatch(code) and len(url) <= MAX_URL_LENGTH and not self._is_unfit(url)
            )
        return rest_xml(entry)
