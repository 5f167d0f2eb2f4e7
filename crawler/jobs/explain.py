"""Why a URL is or is not listed, from what the store remembers."""

import json
import sqlite3
from dataclasses import dataclass, field

from crawler.audit.job import audit_crawl, signatures
from crawler.audit.rule import SEVERITIES
from crawler.audit.rules import active_rules
from crawler.config import Settings
from crawler.config.model import part_name
from crawler.core.dates import readable, w3c
from crawler.core.records import KIND_NAMES, NOT_INDEXABLE, TEMPORARY, LinkKind, Reason, Role
from crawler.core.urls import (
    Patterns,
    Site,
    as_linked,
    resolve,
    rfc3986,
    same_site,
    target_of,
    typed_url,
    without_credentials,
)
from crawler.errors import UsageError
from crawler.store import db as store
from crawler.store import runs, sourced

MAX_LINKS_SHOWN = 10


@dataclass
class Explanation:
    url: str
    run: int
    listed: bool = False  # whether that run would list it
    reason: str | None = None
    why: str = ""
    published_in: str | None = None  # the live file that holds it
    lastmod: str | None = None
    status: int | None = None
    content_type: str | None = None
    fetched_at: float | None = None
    redirects_to: str | None = None
    title: str | None = None
    depth: int | None = None
    changed_at: float | None = None  # when its status or reason last changed
    was: str | None = None
    path: list[str] = field(default_factory=list)  # a shortest way to click to it
    linked_from: list[dict[str, str]] = field(default_factory=list)
    linked_from_count: int = 0
    findings: list[dict[str, str]] = field(default_factory=list)


def explain(settings: Settings, text: str, run_number: int | None = None) -> Explanation:
    """`text` is a URL, or a path on the site."""
    with store.opened(settings.state_dir) as db:
        run, crawl = runs.find_run(db, run_number)
        site = settings.site_of(crawl)
        url = _identity(db, site, text)
        told = Explanation(url, run.id)
        if live := db.execute("SELECT * FROM published WHERE loc = ?", [rfc3986(url)]).fetchone():
            told.published_in = part_name(settings.sitemap.file_pattern(live["section"]), live["part"])
            told.lastmod = live["lastmod"]
        visit = db.execute(
            """SELECT v.*, f.title, r.url AS redirect, t.at, t.was_status, t.was_reason
               FROM urls u JOIN visits v ON v.crawl_id = ? AND v.url_id = u.id LEFT JOIN facts f ON f.id = v.facts_id
               LEFT JOIN urls r ON r.id = v.redirect_id
               LEFT JOIN status_changes t ON t.url_id = u.id WHERE u.url = ?""",
            (crawl.id, url),
        ).fetchone()
        if visit:
            _tell_visit(told, visit)
            told.path = (
                _path(db, crawl.id, visit["url_id"])
                if visit["depth"] is not None and visit["role"] == Role.PAGE
                else []
            )
            _tell_links(db, told, crawl.id, visit["url_id"])
            _tell_findings(db, told, crawl, settings, visit["url_id"])
        else:
            told.reason, told.why = _why_unseen(db, site, crawl, url)
        is_unfit = told.reason in (*NOT_INDEXABLE, Reason.DUPLICATE_INDEX)
        if source := sourced.source_of(db, crawl.id, rfc3986(url)):
            if Patterns(settings.sitemap.exclude).match(url):
                told.reason, told.why = Reason.SITEMAP_EXCLUDED, f"It {Reason.SITEMAP_EXCLUDED.text}."
            elif not is_unfit:
                told.listed, told.reason, told.why = True, None, ""
            told.why = f"The source {source} gives it. {told.why}".strip()
        elif not visit and not db.execute("SELECT 1 FROM visits WHERE crawl_id = ?", [crawl.id]).fetchone():
            told.reason, told.why = "no-source", "No source gives it, and the site was not crawled."
        return told


def _identity(db: sqlite3.Connection, site: Site, text: str) -> str:
    try:
        url = resolve(site.root, text) if text.startswith("/") else without_credentials(typed_url(text))
    except ValueError as error:
        raise UsageError(f"Cannot explain {without_credentials(text)}: {error}.") from None
    url = site.identity(url or site.root)
    spellings = [url, as_linked(url)]
    if "://" not in text and same_site(url, site.root):
        spellings.insert(0, site.identity(site.origin + target_of(url)))
    known = (one for one in spellings if db.execute("SELECT 1 FROM urls WHERE url = ?", [one]).fetchone())
    return next(known, spellings[0])


def _tell_visit(told: Explanation, visit: sqlite3.Row) -> None:
    told.reason = visit["reason"] or visit["left_out"]
    told.listed = visit["role"] == Role.PAGE and not told.reason
    evidence = visit["redirect"] or visit["note"]
    if told.reason:
        told.why = f"It {Reason(told.reason).text}{f' ({evidence})' if evidence else ''}."
    else:
        told.why = "It answers 200, may be indexed, and matches no exclusion."
    told.status, told.content_type, told.fetched_at = visit["status"], visit["content_type"], visit["fetched_at"]
    told.redirects_to, told.title, told.depth = visit["redirect"], visit["title"], visit["depth"]
    if visit["reason"] in TEMPORARY and visit["facts_id"]:
        told.why += f" Its title and any findings on its content are those of {readable(visit['good_at'])}."
    if visit["at"]:
        told.changed_at = visit["at"]
        was = [f"HTTP {visit['was_status']}"] if visit["was_status"] else []
        told.was = ", ".join([*was, visit["was_reason"] or ("indexable" if was else "not linked")])


def _tell_findings(
    db: sqlite3.Connection, told: Explanation, crawl: runs.Crawl, settings: Settings, url_id: int
) -> None:
    """From the stored findings if today's settings would find the same, since a whole audit takes a while."""
    rules = active_rules(settings.audit)
    if crawl.notes.rules == signatures(rules, settings):
        sql = """SELECT rule, detail, first_seen FROM findings WHERE url_id = :url AND since_crawl <= :crawl
                 AND (until_crawl IS NULL OR until_crawl > :crawl)"""
        rows = [tuple(row) for row in db.execute(sql, {"url": url_id, "crawl": crawl.id})]
    else:
        audit = audit_crawl(db, crawl, settings)
        rows = [(r.id, f.detail, f.first_seen) for r in audit.rules_found() for f in audit.findings(r, url_id=url_id)]
    told.findings = [
        {"rule": name, "severity": rules[name].severity, "detail": detail, "first_seen": w3c(first_seen)[:10]}
        for name, detail, first_seen in sorted(rows, key=lambda row: SEVERITIES.index(rules[row[0]].severity))
    ]


def _why_unseen(db: sqlite3.Connection, site: Site, crawl: runs.Crawl, url: str) -> tuple[str, str]:
    if not site.contains(url):
        return Reason.EXTERNAL, f"It is outside the crawl, which covers {site.root}."
    if not crawl.is_complete:
        return "not-reached", "The crawl was cut short, and had not come to it."
    sql = """SELECT max(runs.id) FROM runs JOIN visits USING (crawl_id)
             WHERE url_id = (SELECT id FROM urls WHERE url = ?) AND crawl_id < ?"""
    last = db.execute(sql, (url, crawl.id)).fetchone()[0]
    return "not-linked", "No crawled page links to it." + (f" It was last found by run {last}." if last else "")


def _path(db: sqlite3.Connection, crawl_id: int, url_id: int | None) -> list[str]:
    path: dict[str, None] = {}
    sql = "SELECT url, via_id FROM visits JOIN urls ON id = url_id WHERE crawl_id = ? AND url_id = ?"
    while (row := db.execute(sql, (crawl_id, url_id)).fetchone()) and row["url"] not in path:
        path[row["url"]], url_id = None, row["via_id"]
    return list(reversed(path))


def _tell_links(db: sqlite3.Connection, told: Explanation, crawl_id: int, url_id: int) -> None:
    """Links are stored by source, so this reads them all; the text search spares parsing most."""
    anchors = {}
    for set_id, targets, kinds, texts in db.execute(
        "SELECT id, targets, kinds, anchors FROM linksets WHERE instr(targets, ?)", [url_id]
    ):
        if url_id in (ids := json.loads(targets)):
            text, kind = json.loads(texts)[ids.index(url_id)], kinds[ids.index(url_id)]
            anchors[set_id] = text if kind == LinkKind.LINK else f"{text} ({KIND_NAMES[kind]})".strip()
    sources = db.execute(
        """WITH sets AS (SELECT value FROM json_each(:sets))
           SELECT url, links_id, menu_id, redirect_id FROM visits v JOIN urls u ON u.id = url_id
           LEFT JOIN facts f ON f.id = facts_id WHERE crawl_id = :crawl AND url_id != :target
           AND (links_id IN sets OR menu_id IN sets OR redirect_id = :target)""",
        {"sets": json.dumps(list(anchors)), "crawl": crawl_id, "target": url_id},
    )
    for url, links_id, menu_id, redirect_id in sources:
        told.linked_from_count += 1
        if len(told.linked_from) < MAX_LINKS_SHOWN:
            anchor = "(redirect)" if redirect_id else anchors.get(links_id, anchors.get(menu_id, ""))
            told.linked_from.append({"url": url, "anchor": anchor})
