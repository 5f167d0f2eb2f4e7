"""The whole jobs, as plain calls.

Each returns a Summary, also when the site or the disk fails. Bad settings raise UsageError and a run already under way
raises LockedError, both before any work is done.
"""

import logging
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from crawler import notify
from crawler.audit.job import Baseline
from crawler.config import Settings
from crawler.core.dates import readable
from crawler.core.progress import OnProgress, Progress, Stage
from crawler.core.records import CrawlKind
from crawler.core.summary import Summary
from crawler.errors import NightmapError, UsageError
from crawler.jobs import examine as reporting
from crawler.jobs.gather import GatherOptions, gather
from crawler.jobs.supervise import as_new_run, guarded, recorded, refusal_recorded
from crawler.listing.decide import judge_listing
from crawler.publish import aftercare
from crawler.publish.gate import Change
from crawler.publish.job import Publisher
from crawler.publish.web_root import open_web_root
from crawler.sources import Source, configured
from crawler.store import runs
from crawler.store.db import check_sqlite
from crawler.store.runs import Crawl

log = logging.getLogger(__name__)


def run(
    settings: Settings,
    *,
    dry_run: bool = False,
    force: bool = False,
    fresh: bool = False,
    baseline: Baseline | None = None,
    sources: Sequence[Source] = (),
    on_warning: Callable[[str], None] | None = None,
    on_progress: OnProgress = lambda _: None,
) -> Summary:
    """The nightly job: crawl and sources, audit, gate, publish. `sources` are read after those in the settings."""
    check_sqlite()
    settings = settings.with_sections(source.settings.section_name for source in sources)
    settings.as_site()

    def job() -> Summary:
        with refusal_recorded(settings, "run"):
            every_source = [*configured(settings), *sources]
            if not settings.crawl.enabled and not every_source:
                raise UsageError("crawl.enabled is false, and there is no source.", "Add a [[source]], or turn it on.")
            reporting.check_settings(settings)
            folder = open_web_root(settings)

        def work(db: sqlite3.Connection, summary: Summary) -> None:
            with reporting.reported(db, settings, summary) as examine:
                options = GatherOptions(CrawlKind.RUN, every_source, None, fresh, on_progress, on_warning or log.debug)
                crawl = _crawl(db, settings, options, summary)
                on_progress(Progress(Stage.AUDITING))
                examine(crawl, baseline)
                on_progress(Progress(Stage.PUBLISHING))
                _publish(Publisher(db, settings, settings.site_of(crawl), folder), crawl, summary, dry_run, force)
                on_progress(Progress(Stage.REPORTING))

        return as_new_run(settings, "run", work)

    return notify.watched(settings, "dry-run" if dry_run else "run", job)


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

    def job() -> Summary:
        reporting.check_settings(settings)
        return as_new_run(settings, "audit", partial(work, [] if urls else configured(settings)))

    def work(sources: Sequence[Source], db: sqlite3.Connection, summary: Summary) -> None:
        with reporting.reported(db, settings, summary) as examine:
            kind = CrawlKind.LIST if urls else CrawlKind.AUDIT
            crawl = _crawl(db, settings, GatherOptions(kind, sources, urls, fresh, on_progress, log.debug), summary)
            sql = """SELECT count(facts_id), total(left_out IS NULL) FROM visits
                     WHERE crawl_id = ? AND role = 'page'"""
            pages, listable = db.execute(sql, [crawl.id]).fetchone()
            if not pages and not (urls and summary.fetched):
                crawl.is_complete = summary.complete = False
                runs.save_crawl(db, crawl)
                raise NightmapError("The audit saw no page.", crawl.notes.few_pages or " ".join(crawl.notes.incomplete))
            on_progress(Progress(Stage.AUDITING))
            examine(crawl, baseline)
            summary.outcome, summary.urls, summary.reasons = "audited", int(listable), crawl.notes.incomplete
            summary.complete &= crawl.notes.collapsed_at is None
            summary.is_list = bool(urls)
            summary.warnings += filter(None, [crawl.notes.few_pages])

    return job() if urls else notify.watched(settings, "audit", job)


def publish(settings: Settings, *, run: int | None = None, force: bool = False) -> Summary:
    """Gate and publish a run that was crawled earlier: by default, the last."""
    check_sqlite()
    folder = open_web_root(settings)

    def work(db: sqlite3.Connection, summary: Summary) -> None:
        earlier, crawl = runs.find_run(db, run, "run")
        if settings.site.public_url != crawl.public_url:
            raise UsageError(f"Run {earlier.id} was crawled with another site.public_url.", "Run `nightmap run` again.")
        later = (one for one in runs.all_runs(db) if one.kind == "run" and one.id > earlier.id)
        if (
            force
            and earlier.outcome == "held"
            and (newer := next((r for r in later if r.summary.get("release")), None))
        ):
            raise UsageError(
                f"Run {newer.id} has published since run {earlier.id} was held.", "Nothing needs approving."
            )
        summary.run = earlier.id
        summary.fetched, summary.not_modified = earlier.summary["fetched"], earlier.summary["not_modified"]
        summary.findings = earlier.summary["findings"]
        with recorded(db, settings, "publish", summary) as number:
            runs.attach_crawl(db, number, crawl.id)
            _describe(crawl, settings, summary)
            judge_listing(db, crawl, settings.sitemap)
            _publish(Publisher(db, settings, settings.site_of(crawl), folder), crawl, summary, False, force)
            if summary.outcome not in ("held", earlier.outcome) and runs.find_run(db)[0].id == earlier.id:
                with reporting.reported(db, settings, summary) as examine:  # the report tells of the earlier outcome
                    examine(crawl, None)

    return notify.watched(settings, "publish", lambda: guarded(settings, work, create=False))


def rollback(settings: Settings, *, to: int | None = None) -> Summary:
    """Put back the files that the last publish replaced, or those that run `to` left."""
    check_sqlite()
    folder = open_web_root(settings)

    def work(db: sqlite3.Connection, summary: Summary) -> None:
        _, crawl = runs.find_run(db, kind="run")
        publisher = Publisher(db, settings, settings.site_of(crawl), folder)
        cut_short = runs.all_runs(db)[0]
        was_finished = publisher.finish_pending() and cut_short.kind == "rollback" and to is None
        release = publisher.live_release() if was_finished else publisher.earlier_release(to)
        assert release
        with recorded(db, settings, "rollback", summary):
            change, summary.written = publisher.restore(release)
            _count(change, summary)
            summary.outcome, summary.complete, summary.release = "rolled-back", True, release.id
            summary.files, summary.location = [file.name for file in release.files], str(folder)

    return guarded(settings, work, create=False)


def _crawl(db: sqlite3.Connection, settings: Settings, options: GatherOptions, summary: Summary) -> Crawl:
    assert summary.run

    def count(progress: Progress) -> None:
        """A run that fails in mid-crawl still says how far it came."""
        if progress.stage is Stage.CRAWLING:
            summary.fetched, summary.not_modified = progress.fetched, progress.not_modified
        options.on_progress(progress)

    crawl = gather(db, settings, replace(options, on_progress=count)).crawl
    runs.attach_crawl(db, summary.run, crawl.id)
    runs.note_clock(db, crawl, summary.run)
    judge_listing(db, crawl, settings.sitemap)
    _describe(crawl, settings, summary)
    return crawl


def _describe(crawl: Crawl, settings: Settings, summary: Summary) -> None:
    summary.site, summary.complete = settings.site_of(crawl).root, not crawl.notes.incomplete
    summary.warnings += crawl.notes.warnings
    if crawl.notes.clock_floor:
        summary.warn_loudly(
            f"This machine's clock is behind the last run, which began at {readable(crawl.notes.clock_floor)}. "
            "No date was moved backwards. Check the clock."
        )


def _publish(publisher: Publisher, crawl: Crawl, summary: Summary, dry_run: bool, force: bool) -> None:
    assert summary.run
    if not dry_run and publisher.finish_pending():
        summary.warnings.append("An earlier publish was cut short, and has now been finished.")
    plan = publisher.plan(crawl)
    _count(plan.change, summary)
    summary.warnings += plan.warnings
    if plan.was_wiped:
        summary.warn_loudly(
            f"The sitemaps had gone from {publisher.folder}. If a deploy wipes it, check robots.txt too."
        )
    summary.files, summary.location = [file.name for file in plan.files], str(publisher.staged)
    is_held = bool(plan.reasons) and not (force and plan.files)
    if cause := crawl.notes.few_pages:
        (plan.reasons if is_held else summary.warnings).append(cause)
    if is_held:
        summary.outcome, summary.reasons = "held", plan.reasons
        if plan.files:
            summary.approve = f"nightmap publish --force --run {summary.run} {publisher.settings.as_flags()}".strip()
        return
    summary.overridden = plan.reasons
    if dry_run:
        summary.outcome = "dry-run"
        return
    summary.written = publisher.publish(plan, crawl, summary.run)
    summary.outcome = "published" if summary.written else "unchanged"
    summary.location, summary.index_url = str(publisher.folder), publisher.files_url + plan.files[-1].name
    summary.release = live.id if (live := publisher.live_release()) else None
    aftercare.follow_up(publisher, crawl, summary)


def _count(change: Change, summary: Summary) -> None:
    summary.urls, summary.added, summary.removed = change.after, change.added, change.removed
    summary.changed = change.changed
