"""The whole jobs, as plain calls.

    site ────── crawl ──┐                           ┌─ audit ── report
    database ── sources ┼─ store ── survey ── listing
    logs, GSC ─ imports ┘                           └─ stage ── gate ── publish ── warm, IndexNow, notify

Each returns a Summary, also when the site or the disk fails. Bad settings raise UsageError and a run already under way
raises LockedError, both before any work is done.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from crawler.audit.baseline import Baseline
from crawler.config import Settings
from crawler.config.model import UNNAMED_SITE
from crawler.core.progress import OnProgress, Progress, Stage
from crawler.core.records import CrawlKind, RunKind
from crawler.core.summary import Summary
from crawler.core.urls import is_web
from crawler.crawl.plan import check_list
from crawler.errors import NightmapError, UsageError
from crawler.jobs.approve import run_to_publish
from crawler.jobs.examine import examine
from crawler.jobs.gather import Gathered, GatherOptions, gather
from crawler.jobs.imports import import_for_night
from crawler.jobs.journal import Audited, InProgress, Journal, Recalled, Unmended
from crawler.jobs.put_back import keeping_files_in_place
from crawler.jobs.report import check_report_settings, reporting_failure, write_report
from crawler.jobs.state_folder import rename_after_move
from crawler.jobs.status import unmended_run
from crawler.jobs.supervise import Supervisor, recording_refusal
from crawler.listing.decide import accept_errors, decide
from crawler.notify import Occasion, watched
from crawler.publish.aftercare import follow_up
from crawler.publish.aftercare.indexnow import check_key_location
from crawler.publish.destination import Destination
from crawler.publish.job import Approval, publish_crawl
from crawler.publish.rollback import release_to_restore, restore
from crawler.publish.web_root import WebRoot, open_web_root
from crawler.sources import Source, configured
from crawler.store import runs
from crawler.store.db import Store, check_sqlite
from crawler.store.releases import Release
from crawler.store.runs import Crawl, StoredRun

log = logging.getLogger(__name__)


def run(
    settings: Settings,
    *,
    dry_run: bool = False,
    force: bool = False,
    fresh: bool = False,
    keep_dates: bool = False,
    baseline: Baseline | None = None,
    sources: Sequence[Source] = (),
    on_warning: Callable[[str], None] | None = None,
    on_progress: OnProgress = lambda _: None,
) -> Summary:
    """The nightly job: crawl and sources, audit, gate, publish. `sources` are read after those in the settings."""
    check_sqlite()
    settings = settings.with_sections(source.settings.section_name for source in sources)
    settings.as_site()
    options = GatherOptions(CrawlKind.RUN, sources, None, fresh, on_progress, on_warning or log.debug)
    job = partial(_checked_night, settings, options, baseline, Approval(dry_run, force, keep_dates))
    return watched(settings, Occasion.DRY_RUN if dry_run else Occasion.RUN, job)


@dataclass(frozen=True)
class _Night:
    gathering: GatherOptions
    baseline: Baseline | None
    web_root: WebRoot
    approval: Approval


def _night(night: _Night, journal: Journal) -> None:
    db, settings, on_progress = journal.db, journal.settings, night.gathering.on_progress
    with reporting_failure(journal), keeping_files_in_place(journal, night.web_root, night.approval.dry_run):
        journal.note(import_for_night(db, settings))
        crawl = _gather(journal, night.gathering).crawl
        _decide(journal, crawl, night.approval)
        if crawl.is_building_up:
            journal.note(InProgress(crawl))
            return

        on_progress(Progress(Stage.AUDITING))
        journal.note(examine(db, crawl, settings, night.baseline))

        on_progress(Progress(Stage.PUBLISHING))
        destination = Destination(db, settings, settings.site_of(crawl), night.web_root)
        publication = journal.note(publish_crawl(destination, crawl, journal.run_number, night.approval))
        if publication.is_live:
            journal.note(follow_up(destination, crawl, publication))

    on_progress(Progress(Stage.REPORTING))
    write_report(journal)


def _decide(journal: Journal, crawl: Crawl, approval: Approval) -> None:
    if approval.force and not approval.dry_run:
        accept_errors(journal.db, crawl)
    journal.note(decide(journal.db, crawl, journal.settings.sitemap))


def _checked_night(
    settings: Settings, options: GatherOptions, baseline: Baseline | None, approval: Approval
) -> Summary:
    with recording_refusal(settings, RunKind.RUN):
        options = replace(options, sources=[*configured(settings), *options.sources])
        if not settings.crawl.enabled and not options.sources:
            raise UsageError("crawl.enabled is false, and there is no source.", "Add a [[source]], or turn it on.")
        check_report_settings(settings)
        check_key_location(settings, settings.as_site())
        night = _Night(options, baseline, open_web_root(settings), approval)
        if not approval.dry_run:
            rename_after_move(settings)
    return Supervisor(settings, RunKind.RUN).run(partial(_night, night))


def audit(
    settings: Settings,
    *,
    urls: Sequence[str] | None = None,
    fresh: bool = False,
    baseline: Baseline | None = None,
    on_progress: OnProgress = lambda _: None,
) -> Summary:
    """Crawl the site, or just these `urls` of it, and report. Nothing is published."""
    check_sqlite()
    settings.as_site()
    if baseline and is_web(baseline.site) and settings.site.public_url in (None, UNNAMED_SITE):
        # A preview's links and canonicals often name the live site.
        settings = settings.with_other_roots([baseline.site])

    def job() -> Summary:
        check_report_settings(settings)
        if urls:
            check_list(settings.as_site(), urls)
        kind, sources = (CrawlKind.LIST, []) if urls else (CrawlKind.AUDIT, configured(settings))
        expected = baseline.indexable_paths if baseline and not urls else []
        options = GatherOptions(kind, sources, urls, fresh, on_progress, log.debug, also=expected)
        return Supervisor(settings, RunKind.AUDIT).run(partial(_audit, options, baseline))

    return job() if urls else watched(settings, Occasion.AUDIT, job)


def _audit(options: GatherOptions, baseline: Baseline | None, journal: Journal) -> None:
    db, settings = journal.db, journal.settings
    with reporting_failure(journal):
        gathered = _gather(journal, options)
        crawl = gathered.crawl
        listing = journal.note(decide(db, crawl, settings.sitemap))
        if crawl.is_building_up:
            journal.note(InProgress(crawl))
            return
        if not listing.pages_read and not (options.only and gathered.fetched):
            runs.mark_incomplete(db, crawl)
            raise NightmapError("The audit saw no page.", crawl.notes.few_pages or " ".join(crawl.notes.incomplete))

        options.on_progress(Progress(Stage.AUDITING))
        journal.note(examine(db, crawl, settings, baseline))
        journal.note(Audited(crawl, listing))
    write_report(journal)


def publish(settings: Settings, *, run: int | None = None, force: bool = False, keep_dates: bool = False) -> Summary:
    """Gate and publish a run that was crawled earlier: by default, the last."""
    check_sqlite()
    check_key_location(settings, settings.as_site())
    work = partial(_publish, open_web_root(settings), Approval(force=force, keep_dates=keep_dates))
    choose = partial(run_to_publish, settings=settings, number=run, force=force)
    return watched(settings, Occasion.PUBLISH, lambda: Supervisor(settings, RunKind.PUBLISH).run_on(choose, work))


def _publish(web_root: WebRoot, approval: Approval, journal: Journal, earlier: StoredRun) -> None:
    db, settings, crawl = journal.db, journal.settings, earlier.crawl
    runs.attach_crawl(db, journal.run_number, crawl.id)
    journal.note(Recalled(Summary.from_dict(earlier.run.summary), crawl))
    _note_unmended(journal, published_run=earlier.run.id)
    _decide(journal, crawl, approval)

    destination = Destination(db, settings, settings.site_of(crawl), web_root)
    with keeping_files_in_place(journal, web_root, approval.dry_run):
        publication = journal.note(publish_crawl(destination, crawl, earlier.run.id, approval))
    if publication.is_live:
        journal.note(follow_up(destination, crawl, publication))

    is_reported = runs.find_run(db).run.id == earlier.run.id
    if is_reported and publication.is_live and publication.outcome != earlier.run.outcome:  # the report tells of that
        journal.note(examine(db, crawl, settings))
        write_report(journal)


def rollback(settings: Settings, *, to: int | None = None) -> Summary:
    """Put back the files that the last publish replaced, or those that run `to` left."""
    check_sqlite()
    web_root = open_web_root(settings)

    def choose(db: Store) -> tuple[Destination, Release]:
        destination = Destination(db, settings, settings.site_of(runs.find_run(db, kind=RunKind.RUN).crawl), web_root)
        return destination, release_to_restore(destination, to)

    def work(journal: Journal, chosen: tuple[Destination, Release]) -> None:
        journal.note(restore(*chosen))
        _note_unmended(journal)

    return watched(settings, Occasion.ROLLBACK, lambda: Supervisor(settings, RunKind.ROLLBACK).run_on(choose, work))


def _note_unmended(journal: Journal, published_run: int | None = None) -> None:
    broken = unmended_run(runs.all_runs(journal.db))
    if broken and broken.id != published_run:
        journal.note(Unmended(broken.id))


def _gather(journal: Journal, options: GatherOptions) -> Gathered:
    def on_progress(progress: Progress) -> None:
        journal.note_progress(progress)
        options.on_progress(progress)

    gathered = gather(journal.db, journal.settings, replace(options, on_progress=on_progress))
    runs.attach_crawl(journal.db, journal.run_number, gathered.crawl.id)
    runs.note_clock(journal.db, gathered.crawl, journal.run_number)
    return journal.note(gathered)
