"""Say why a crawl is incomplete, or why it found next to nothing, and what to change."""

import json
import sqlite3

from crawler.config.model import CrawlSettings
from crawler.core.dates import DAY_SECONDS
from crawler.core.records import Directive, Reason, Trait
from crawler.core.urls import Site, origin_of, target_of
from crawler.crawl.engine import Stop
from crawler.crawl.scope import DEPTH_LIMIT
from crawler.crawl.traps import commonest_pattern
from crawler.store.runs import Crawl, previous_complete_crawl

LOGIN_REMEDY = "Set crawl.auth or crawl.headers."


def exclude_line(pattern: str) -> str:
    return f"exclude = [{json.dumps(pattern)}]"


def why_incomplete(db: sqlite3.Connection, crawl: Crawl, settings: CrawlSettings, stop: Stop | None) -> list[str]:
    def with_reason(reason: Reason) -> list[str]:
        sql = """SELECT url FROM visits JOIN urls ON id = url_id
                 WHERE crawl_id = ? AND reason = ? AND role = 'page' AND depth IS NOT NULL LIMIT 5000"""
        return [url for (url,) in db.execute(sql, (crawl.id, reason))]

    def advice(urls: list[str]) -> str:
        if pattern := commonest_pattern(urls):
            return f" Most of what was left matches {pattern}; to skip it, set {exclude_line(pattern)} under [crawl]."
        return ""

    causes = []
    if stop is Stop.OUTAGE:
        causes.append("The site stopped answering in mid-crawl. The same command resumes once it is back.")
    if stop is Stop.OUT_OF_TIME:
        sql = "SELECT url FROM frontier JOIN urls ON id = url_id WHERE crawl_id = ? AND role = 'page' LIMIT 5000"
        left = [url for (url,) in db.execute(sql, [crawl.id])]
        causes.append(
            f"The crawl met crawl.max_minutes ({settings.max_minutes:g}); the same command resumes it.{advice(left)}"
        )
    if left := with_reason(Reason.LIMIT):
        causes.append(f"The crawl met crawl.max_pages ({settings.max_pages:,}).{advice(left)}")
    if settings.max_depth is None and (left := with_reason(Reason.TOO_DEEP)):
        causes.append(
            f"The crawl went {DEPTH_LIMIT:,} clicks deep, to {left[0]}, which looks like a trap.{advice(left)}"
        )
    if blocked := with_reason(Reason.CHALLENGE):
        causes.append(
            f"A bot challenge blocked {len(blocked):,} of the site's pages, such as {blocked[0]}. Let nightmap through "
            "the firewall, by its address or by a secret header in crawl.headers, or add those pages to crawl.exclude."
        )
    return causes + [_trap(path, True) for path, lists_copies in crawl.notes.traps.items() if lists_copies]


def trap_warnings(crawl: Crawl) -> list[str]:
    return [_trap(path, False) for path, lists_copies in crawl.notes.traps.items() if not lists_copies]


def _trap(path: str, lists_copies: bool) -> str:
    pattern = target_of(path) + "?"
    what = "would be listed as pages of their own" if lists_copies else "give nothing to list"
    return (
        f"Crawl trap at {pattern}: its endless variants {what}, so no more were queued. "
        f"Set {exclude_line(pattern)} under [crawl], or add the parameter to crawl.drop_params."
    )


def why_so_few(db: sqlite3.Connection, crawl: Crawl, site: Site) -> str | None:
    """For a crawl with at most one indexable page, the likeliest cause."""
    sql = """SELECT count(*) FROM (SELECT 1 FROM visits WHERE crawl_id = ? AND role = 'page' AND reason IS NULL
             AND depth IS NOT NULL LIMIT 2)"""
    if db.execute(sql, [crawl.id]).fetchone()[0] > 1:
        return None
    sql = """SELECT u.url, v.*, coalesce(f.traits, 0) AS traits, f.robots AS meta_robots, r.url AS redirect
             FROM urls u JOIN visits v ON v.url_id = u.id AND crawl_id = ?
             LEFT JOIN facts f ON f.id = facts_id LEFT JOIN urls r ON r.id = redirect_id WHERE u.url = ?"""
    page = db.execute(sql, (crawl.id, site.start)).fetchone()
    for _ in range(10):
        if page and page["redirect"] and site.contains(page["redirect"]):
            page = db.execute(sql, (crawl.id, page["redirect"])).fetchone()
    if not page:
        return None
    url, reason, note, traits = page["url"], page["reason"], page["note"], page["traits"]
    if reason == Reason.ROBOTS:
        return f"robots.txt forbids {url} ({note}). Allow nightmap there or, on a staging site, set crawl.robots_file."
    if page["redirect"] and not site.contains(page["redirect"]):
        return f"{url} redirects to {page['redirect']}, outside the crawl. If the site is there, make that site.url."
    if page["redirect"] == url and site.public_url:
        return f"{site.url} redirects to the public site, so there is no copy to crawl."
    if reason == Reason.CHALLENGE:
        return None  # already named as the reason why the crawl is incomplete
    if page["status"] in (401, 403) or (traits & Trait.LOGIN and url != site.start):
        return f"{url} wants a login (HTTP {page['status']}). {LOGIN_REMEDY}"
    if reason == Reason.CANONICALISED and not site.on_origin(note):
        return (
            f"The pages name canonicals on another origin ({note}). If this is a copy of that site, "
            f"set site.public_url (--public-url) to {origin_of(note)}/."
        )
    if reason:
        return f"The start page {url} {Reason(reason).text}{f' ({note})' if note else ''}."
    if traits & Trait.SHELL and not traits & Trait.RENDERED:
        return f'{url} needs JavaScript to show its content and links. Set crawl.render = "auto" to run it.'
    if (page["robots"] | page["meta_robots"]) & Directive.NOFOLLOW:
        return f"{url} is marked nofollow, so its links were not followed. crawl.follow_nofollow overrides that."
    sql = """SELECT reason, count(*), min(url) FROM visits JOIN urls ON id = url_id
             WHERE crawl_id = ? AND role != 'resource' AND reason IS NOT NULL
             GROUP BY reason ORDER BY role = 'page' DESC, 2 DESC"""
    if others := db.execute(sql, [crawl.id]).fetchone():
        return f"Only one page was found. Of the {others[1]:,} it links to, {others[2]} {Reason(others[0]).text}."
    return f"Only one page was found: {url} links to no other."


def collapsed_at(db: sqlite3.Connection, crawl: Crawl) -> float | None:
    """A maintenance page is not the site. For a week it is not taken as proof that the other pages are gone."""
    before = previous_complete_crawl(db, crawl) if crawl.notes.few_pages else None
    if not before:
        return None
    if since := before.notes.collapsed_at:
        return since if crawl.started_at - since < 7 * DAY_SECONDS else None
    sql = "SELECT count(*) FROM visits WHERE crawl_id = ? AND role = 'page' AND reason IS NULL AND depth IS NOT NULL"
    return crawl.started_at if db.execute(sql, [before.id]).fetchone()[0] >= 10 else None
