"""Why a URL is or is not listed, from what the store remembers."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from crawler.audit.job import Finding, findings_of_url
from crawler.audit.search import SearchEvidence
from crawler.audit.traffic import Traffic
from crawler.config import Settings
from crawler.config.model import part_name
from crawler.core.dates import DAY_SECONDS, readable, w3c
from crawler.core.records import KIND_NAMES, TEMPORARY, CrawlKind, LinkKind, Reason, Role
from crawler.core.text import count
from crawler.core.urls import (
    Patterns,
    Site,
    normal_form,
    resolve,
    rfc3986,
    same_site,
    target_of,
    typed_url,
    without_credentials,
)
from crawler.errors import UsageError
from crawler.jobs.readings import FieldReading, field_readings
from crawler.listing.decide import why_left_out_of_source
from crawler.store import details, published, runs, sourced, traffic
from crawler.store import explain as stored
from crawler.store.db import Store, opened
from crawler.store.explain import Inlink, UrlRecord
from crawler.store.releases import Releases
from crawler.store.runs import Crawl, StoredRun
from crawler.store.spellings import as_stored

MAX_LINKS_SHOWN = 10


@dataclass(frozen=True)
class Explanation:
    """Its fields are the keys of `explain --json`."""

    url: str
    run: int
    listed: bool  # whether that run would list it
    reason: str | None
    why: str
    published_in: str | None = None  # the live file that holds it
    lastmod: str | None = None
    moved_by: str | None = None  # the edit that last moved that date
    status: int | None = None
    content_type: str | None = None
    fetched_at: float | None = None
    carried: bool = False  # that run did not request it
    redirects_to: str | None = None
    title: str | None = None
    depth: int | None = None
    changed_at: float | None = None  # when its status or reason last changed
    was: str | None = None
    path: list[str] = field(default_factory=list)  # a shortest way to click to it
    linked_from: list[dict[str, str]] = field(default_factory=list)
    linked_from_count: int = 0
    findings: list[dict[str, str]] = field(default_factory=list)
    fields: list[FieldReading] = field(default_factory=list)
    clicks: int | None = None  # these five are as in PageTraffic
    impressions: int | None = None
    position: float | None = None
    googlebot_hits: int | None = None
    googlebot_last: str | None = None
    clicks_period: str | None = None  # in words


class _Why(NamedTuple):
    reason: str | None  # None if it is listed
    text: str


def explain(settings: Settings, text: str, run_number: int | None = None) -> Explanation:
    """`text` is a URL, or a path on the site."""
    with opened(settings.state_dir) as db:
        run, crawl = runs.find_run(db, run_number) if run_number else _last_run_about(db, settings, text)
        site = settings.site_of(crawl)
        url = _identity(db, site, text)
        record = stored.record_of(db, crawl.id, url)
        source = sourced.source_of(db, crawl.id, rfc3986(url))
        if record:
            why = _why_of_visit(record, source, crawl)
        elif source:
            why = _why_of_source(url, source, crawl, settings)
        else:
            why = _why_unseen(db, site, crawl, url)
        explanation = Explanation(url, run.id, why.reason is None, why.reason, why.text)
        explanation = _with_traffic(explanation, record, db, crawl, site)
        if live := published.entry_of(db, rfc3986(url)):
            file_name = _file_of(db, settings, live)
            explanation = replace(explanation, published_in=file_name, lastmod=live.lastmod)
        if record:
            return _with_record(explanation, record, db, crawl, settings)
        return _with_findings_in_logs(explanation, db, crawl, settings) if traffic.has_logs(db) else explanation


def _file_of(db: Store, settings: Settings, entry: published.Published) -> str:
    release = Releases(db, settings.state_dir).live()
    if not entry.part or (release and not release.parts):  # another tool's sitemap, or a single file
        return settings.sitemap.index
    return part_name(settings.sitemap.file_pattern(entry.section), entry.part)


def _last_run_about(db: Store, settings: Settings, text: str) -> StoredRun:
    """An audit of a list can speak only for the pages that it fetched."""
    last = runs.find_run(db)
    if last.crawl.kind is not CrawlKind.LIST:
        return last
    record = stored.record_of(db, last.crawl.id, _identity(db, settings.site_of(last.crawl), text))
    if record and record.status is not None:
        return last
    return runs.last_site_run(db) or last


def _identity(db: Store, site: Site, text: str) -> str:
    try:
        url = resolve(site.root, text) if text.startswith("/") else without_credentials(typed_url(text))
    except ValueError as error:
        raise UsageError(f"Cannot explain {without_credentials(text)}: {error}.") from None
    url = site.identity(url or site.root)
    meanings = [url]
    if "://" not in text and same_site(url, site.root):
        meanings.insert(0, site.identity(site.origin + target_of(url)))
    meanings = [as_stored(db, meaning) for meaning in meanings]
    return next((meaning for meaning in meanings if stored.is_known(db, meaning)), meanings[0])


def _why_of_visit(record: UrlRecord, source: str | None, crawl: Crawl) -> _Why:
    sentences = [f"The source {source} gives it."] if source else []
    if record.left_out:
        sentences.append(_sentence(record.left_out, record))
    elif not record.reason:
        sentences.append("It answers 200, may be indexed, and matches no exclusion.")
    else:
        sentences.append(_sentence(record.reason, record))
        sentences.append("That is no proof against it." if source else "It stays listed for sitemap.grace_days.")
    if record.reason in TEMPORARY and record.has_facts and record.good_at:
        sentences.append(f"Its title and any findings on its content are those of {readable(record.good_at)}.")
    if record.is_carried and record.fetched_at:
        age = count(round((crawl.started_at - record.fetched_at) / DAY_SECONDS), "day")
        sentences.append(f"This run carried it over, so that is what it answered {age} earlier.")
    if record.unlinked_at:
        sentences.append(
            f"No known link has led to it since {readable(record.unlinked_at)}, but a page not read since then may."
        )
    return _Why(record.left_out, " ".join(sentences))


def _sentence(reason: str, record: UrlRecord) -> str:
    evidence = (record.redirect or record.note) if reason == record.reason else None
    return f"It {Reason(reason).text} ({evidence})." if evidence else f"It {Reason(reason).text}."


def _why_of_source(url: str, source: str, crawl: Crawl, settings: Settings) -> _Why:
    patterns = settings.sitemap.exclude if crawl.notes.excluded is None else crawl.notes.excluded
    reason = why_left_out_of_source(rfc3986(url), Patterns(patterns))
    return _Why(reason, f"The source {source} gives it." + (f" It {reason.text}." if reason else ""))


def _why_unseen(db: Store, site: Site, crawl: Crawl, url: str) -> _Why:
    if not stored.has_visits(db, crawl.id):
        return _Why("no-source", "No source gives it, and the site was not crawled.")
    if not site.contains(url):
        return _Why(Reason.EXTERNAL, f"It is outside the crawl, which covers {site.root}.")
    if crawl.kind is CrawlKind.LIST:
        return _Why("not-reached", "That run audited only a list of URLs, and it was not among them.")
    if not crawl.is_complete:
        return _Why("not-reached", "The crawl was cut short, and had not come to it.")
    last = stored.last_run_with(db, url, crawl.id)
    return _Why("not-linked", "No crawled page links to it." + (f" It was last found by run {last}." if last else ""))


def _with_traffic(
    explanation: Explanation, record: UrlRecord | None, db: Store, crawl: Crawl, site: Site
) -> Explanation:
    """A URL that the crawl did not meet has the figures of its own row."""
    search = SearchEvidence(db, crawl)
    known = Traffic(db, site, search).of(record.url_id if record else 0, explanation.url)._asdict()
    if not record and site.on_origin(explanation.url):
        known |= traffic.own_figures(db, explanation.url)._asdict()
    period = search.export.period if search.export and known["clicks"] is not None else None
    return replace(explanation, clicks_period=period, **known)


def _with_record(
    explanation: Explanation, record: UrlRecord, db: Store, crawl: Crawl, settings: Settings
) -> Explanation:
    inlinks, inlink_count = stored.inlinks(db, crawl.id, record.url_id, MAX_LINKS_SHOWN)
    has_path = record.role == Role.PAGE and record.depth is not None
    return replace(
        explanation,
        moved_by=record.moved_by if explanation.lastmod else None,
        status=record.status,
        content_type=record.content_type,
        fetched_at=record.fetched_at,
        carried=bool(record.is_carried),
        redirects_to=record.redirect,
        title=record.title,
        depth=record.depth,
        changed_at=record.changed_at,
        was=_was(record) if record.changed_at else None,
        path=stored.click_path(db, crawl.id, record.url_id) if has_path else [],
        linked_from=[{"url": link.url, "anchor": _anchor(link)} for link in inlinks],
        linked_from_count=inlink_count,
        fields=field_readings(settings.field, details.of_page(db, crawl.id, record.url_id, "fields")),
        findings=[_told(finding) for finding in findings_of_url(db, crawl, settings, record.url_id)],
    )


def _with_findings_in_logs(explanation: Explanation, db: Store, crawl: Crawl, settings: Settings) -> Explanation:
    """A log can show a fault of a URL that the crawl did not meet."""
    url = normal_form(explanation.url)
    unmet = findings_of_url(db, crawl, settings, url_id=0)
    return replace(explanation, findings=[_told(finding) for finding in unmet if finding.url == url])


def _told(finding: Finding) -> dict[str, str]:
    first_seen = w3c(finding.first_seen)[:10]
    return {"rule": finding.rule, "severity": finding.severity, "detail": finding.detail, "first_seen": first_seen}


def _was(record: UrlRecord) -> str:
    if record.was_status:
        return f"HTTP {record.was_status}, {record.was_reason or 'indexable'}"
    return record.was_reason or "not linked"


def _anchor(link: Inlink) -> str:
    if link.kind is None:
        return "(redirect)"
    return link.anchor if link.kind == LinkKind.LINK else f"{link.anchor} ({KIND_NAMES[link.kind]})".strip()
