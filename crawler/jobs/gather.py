"""The first stage of a job: crawl the site and read its sources into the store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from crawler.config import Settings
from crawler.core.progress import OnProgress, Progress, Stage
from crawler.core.records import CrawlKind
from crawler.core.urls import Patterns, Site
from crawler.crawl import few_pages
from crawler.crawl.asked_paths import ask_for_paths
from crawler.crawl.few_pages import Obstacle
from crawler.crawl.follow import FollowedLinks, follow_links
from crawler.crawl.job import Crawler, open_crawler
from crawler.crawl.move import find_move, follow_move
from crawler.crawl.orphans import OrphanCheck, check_orphans
from crawler.crawl.other_forms import check_other_forms
from crawler.crawl.plan import CrawlPlan, CrawlRequest, begin_crawl
from crawler.crawl.rolling.account import account_of
from crawler.crawl.spot_checks import SpotChecks, spot_check
from crawler.sources import Source
from crawler.sources.record import SourcesRead, record
from crawler.store.db import Store
from crawler.store.notes import Notes
from crawler.store.runs import Crawl, previous_complete_crawl, save_crawl
from crawler.store.visits import count_unchecked_links
from crawler.survey.job import survey
from crawler.survey.status_changes import note_status_changes


@dataclass(frozen=True)
class GatherOptions:
    kind: CrawlKind
    sources: Sequence[Source] = ()
    only: Sequence[str] | None = None  # fetch just these pages
    fresh: bool = False
    on_progress: OnProgress = lambda _: None
    on_warning: Callable[[str], None] = lambda _: None  # hears every warning of the sources
    also: Sequence[str] = ()  # paths below the site's root, to be asked for even if nothing leads to them


@dataclass(frozen=True)
class Gathered:
    crawl: Crawl
    fetched: int
    not_modified: int


def gather(db: Store, settings: Settings, options: GatherOptions) -> Gathered:
    request = CrawlRequest(options.kind, options.only, options.fresh)
    if options.kind is CrawlKind.RUN and not settings.crawl.enabled:
        return _sources_alone(db, settings, request, options)

    with open_crawler(settings, request, options.on_progress) as crawler:
        followed = follow_links(db, crawler)
        if options.also:
            followed = ask_for_paths(db, crawler, followed, options.also)
        sources = _read_sources(db, followed.plan.crawl, followed.plan.site.as_named, options)
        orphans = check_orphans(db, crawler, followed, sources_are_whole=not sources.failures)
        may_publish = options.kind is CrawlKind.RUN and not followed.incomplete
        checks = spot_check(db, crawler, followed.plan, orphans.unseen) if may_publish else SpotChecks()
        _note_host(db, crawler, followed.plan)
    base_id = followed.plan.budget.base_id if followed.plan.budget else None
    survey(db, followed.plan.crawl, Patterns(settings.sitemap.exclude), base_id)
    crawl = _conclude(db, settings, request, followed, sources, orphans, checks)
    note_status_changes(db, crawl)
    save_crawl(db, crawl)  # last, so that a kill leaves no crawl that only looks complete
    return Gathered(crawl, crawler.progress.fetched, crawler.progress.not_modified)


def _sources_alone(db: Store, settings: Settings, request: CrawlRequest, options: GatherOptions) -> Gathered:
    """Such a crawl is never complete: it says nothing of the pages, for a later one to be compared with."""
    site = settings.as_site()
    crawl = begin_crawl(db, settings, request, site)
    move = find_move(db, site)
    warnings = [follow_move(db, move, crawl)] if move else []
    sources = _read_sources(db, crawl, site, options)
    notes = Notes(incomplete=sources.failures, warnings=warnings + sources.warnings, problems=sources.problems)
    crawl = replace(crawl, is_open=False, notes=notes)
    save_crawl(db, crawl)
    return Gathered(crawl, fetched=0, not_modified=0)


def _note_host(db: Store, crawler: Crawler, plan: CrawlPlan) -> None:
    notes = plan.crawl.notes
    previous = previous_complete_crawl(db, plan.crawl)
    notes.certificate = crawler.http.client.certificate_of(plan.site.url)
    notes.other_forms = check_other_forms(crawler, plan, previous.notes.other_forms if previous else [])


def _read_sources(db: Store, crawl: Crawl, site: Site, options: GatherOptions) -> SourcesRead:
    options.on_progress(Progress(Stage.SOURCES if options.sources else Stage.SITEMAPS))
    return record(db, crawl.id, site, options.sources, options.on_warning)


def _conclude(
    db: Store,
    settings: Settings,
    request: CrawlRequest,
    followed: FollowedLinks,
    sources: SourcesRead,
    orphans: OrphanCheck,
    checks: SpotChecks,
) -> Crawl:
    """The crawl as it is to be stored, with what each stage had to say."""
    plan = followed.plan
    account = account_of(db, plan.crawl, followed.night)
    incomplete = followed.incomplete + sources.failures + account.incomplete
    dead_end = None if request.only else few_pages.read_dead_end(db, plan.crawl.id, plan.site)
    diagnosis = few_pages.diagnose(dead_end, plan.site) if dead_end else None
    if diagnosis and diagnosis.obstacle is Obstacle.LOGIN:
        incomplete.append(diagnosis.text)  # the site is not small, only out of sight
        diagnosis = None
    advice = few_pages.fallback_advice(db, plan.crawl.id, plan.site)
    is_complete = not incomplete and not request.only
    notes = replace(
        plan.crawl.notes,
        incomplete=incomplete,
        warnings=followed.warnings + sources.warnings + orphans.warnings + plan.scope_warnings + account.warnings,
        problems=sources.problems,
        field_keys={field.name: field.own_field.key for field in settings.field},
        unchecked_links=count_unchecked_links(db, plan.crawl.id),
        was_logged_in=followed.was_logged_in,
        not_found=plan.stand_ins.not_found,
        known_errors=followed.known_errors,
        traps=orphans.traps,
        sitemaps=orphans.sitemaps,
        sitemaps_are_whole=orphans.sitemaps_are_whole,
        orphans_are_whole=orphans.orphans_are_whole,
        unseen_checks=checks.unseen_checks,
        source_checks=checks.source_checks,
        few_pages=few_pages.told(diagnosis, advice),
        collapsed_at=few_pages.collapsed_at(db, plan.crawl) if diagnosis and is_complete else None,
        knowledge=account.knowledge,
        samples=followed.night.samples if followed.night else [],
    )
    return replace(plan.crawl, is_open=followed.can_resume, is_complete=is_complete, notes=notes)
