"""The whole jobs, as plain calls.

Each returns a Summary, also when the site or the disk fails. Bad settings raise UsageError and a run already under way
raises LockedError, both before any work is done.
"""

import logging
import sqlite3
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from crawler import aftercare, reporting
from crawler.audit.job import Audit, Baseline
from crawler.config import Settings
from crawler.crawl.engine import OnProgress, Progress
from crawler.crawl.job import Crawler
from crawler.errors import NightmapError, UsageError
from crawler.publish.folder import open_folder
from crawler.publish.gate import Change
from crawler.publish.job import Publisher
from crawler.publish.listing import judge_listing
from crawler.sources import Source, configured
from crawler.sources.record import record
from crawler.store import db as store
from crawler.store import runs
from crawler.store.runs import Crawl
from crawler.summary import Summary

log = logging.getLogger(__name__)

Work = Callable[[sqlite3.Connection, Summary], None]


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
    settings = settings.with_sections(source.settings.section_name for source in sources)
    sources = [*configured(settings), *sources]
    if not settings.crawl.enabled and not sources:
        raise UsageError("crawl.enabled is false, and there is no source.", "Add a [[source]], or turn the crawl on.")
    settings.as_site()
    reporting.check_settings(settings)
    folder = open_folder(settings)

    def work(db: sqlite3.Connection, summary: Summary) -> None:
        with _reported(db, settings, summary) as examine:
            crawl = _crawl(Crawler(settings, db, "run", fresh, on_progress), summary, sources, on_warning)
            on_progress(Progress("auditing"))
            examine(crawl, baseline)
            on_progress(Progress("publishing"))
            _publish(Publisher(db, settings, settings.site_of(crawl), folder), crawl, summary, dry_run, force)

    return _as_new_run(settings, "run", work)


def audit(
    settings: Settings,
    *,
    urls: Sequence[str] | None = None,
    fresh: bool = False,
    baseline: Baseline | None = None,
    on_progress: OnProgress = lambda _: None,
) -> Summary:
    """Crawl the site, or just these `urls` of it, and report. Nothing is published."""
    sources = [] if urls else configured(settings)
    settings.as_site()
    reporting.check_settings(settings)

    def work(db: sqlite3.Connection, summary: Summary) -> None:
        with _reported(db, settings, summary) as examine:
            crawl = _crawl(
                Crawler(settings, db, "list" if urls else "audit", fresh, on_progress, urls), summary, sources
            )
            sql = """SELECT count(facts_id), total(coalesce(reason, unlisted) IS NULL) FROM visits
                     WHERE crawl_id = ? AND role = 'page'"""
            pages, listable = db.execute(sql, [crawl.id]).fetchone()
            if not pages and not (urls and summary.fetched):
                crawl.is_complete = summary.complete = False
                runs.save_crawl(db, crawl)
                raise NightmapError("The audit saw no page.", crawl.notes.few_pages or " ".join(crawl.notes.incomplete))
            on_progress(Progress("auditing"))
            examine(crawl, baseline)
            summary.outcome, summary.urls, summary.reasons = "audited", int(listable), crawl.notes.incomplete
            summary.complete &= crawl.notes.collapsed_at is None
            summary.is_list = bool(urls)
            summary.warnings += filter(None, [crawl.notes.few_pages])

    return _as_new_run(settings, "audit", work)


def publish(settings: Settings, *, run: int | None = None, force: bool = False) -> Summary:
    """Gate and publish a run that was crawled earlier: by default, the last."""
    folder = open_folder(settings)

    def work(db: sqlite3.Connection, summary: Summary) -> None:
        earlier, crawl = runs.find_run(db, run, "run")
        if settings.site.public_url != crawl.public_url:
            raise UsageError(f"Run {earlier.id} was crawled with another site.public_url.", "Run `nightmap run` again.")
        summary.run = earlier.id
        summary.fetched, summary.not_modified = earlier.summary["fetched"], earlier.summary["not_modified"]
        summary.findings = earlier.summary["findings"]
        with _recorded(db, settings, "publish", summary) as number:
            runs.attach_crawl(db, number, crawl.id)
            _describe(crawl, settings, summary)
            judge_listing(db, crawl, settings.sitemap)
            _publish(Publisher(db, settings, settings.site_of(crawl), folder), crawl, summary, False, force)
            if summary.outcome not in ("held", earlier.outcome) and runs.find_run(db)[0].id == earlier.id:
                with _reported(db, settings, summary) as examine:  # the report tells of the earlier outcome
                    examine(crawl, None)

    return _guarded(settings, work, create=False)


def rollback(settings: Settings, *, to: int | None = None) -> Summary:
    """Put back the files that the last publish replaced, or those that run `to` left."""
    folder = open_folder(settings)

    def work(db: sqlite3.Connection, summary: Summary) -> None:
        _, crawl = runs.find_run(db, kind="run")
        publisher = Publisher(db, settings, settings.site_of(crawl), folder)
        cut_short = runs.all_runs(db)[0]
        was_finished = publisher.finish_pending() and cut_short.kind == "rollback" and to is None
        release = publisher.live_release() if was_finished else publisher.earlier_release(to)
        assert release
        with _recorded(db, settings, "rollback", summary):
            change, summary.written = publisher.restore(release)
            _count(change, summary)
            summary.outcome, summary.complete, summary.release = "rolled-back", True, release.id
            summary.files, summary.location = [file.name for file in release.files], str(folder)

    return _guarded(settings, work, create=False)


@contextmanager
def _reported(
    db: sqlite3.Connection, settings: Settings, summary: Summary
) -> Iterator[Callable[[Crawl, Baseline | None], None]]:
    """Yield the way to audit a crawl, and write the report at the end, even of a run that fails.

    A fault in either is told loudly, and keeps no sound sitemap from being published.
    """
    audits: list[Audit] = []

    def examine(crawl: Crawl, baseline: Baseline | None) -> None:
        with _loudly(summary, "The audit failed"):
            audits.append(Audit(db, crawl, settings, baseline))
            reporting.describe(audits[0], summary)
            if not crawl.notes.rules:
                audits[0].remember()

    try:
        yield examine
    except NightmapError as error:
        summary.outcome, summary.reasons = "failed", [str(error)]
        with suppress(NightmapError, OSError, sqlite3.Error):  # there may be no earlier crawl to show, or no room
            reporting.write_html(audits[0] if audits else Audit(db, runs.find_run(db)[1], settings), summary, settings)
        raise
    if audits:
        with _loudly(summary, "The report could not be written"):
            reporting.write_html(audits[0], summary, settings)


@contextmanager
def _loudly(summary: Summary, what: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if isinstance(store.explained(error, Path()), store.DamagedStoreError):
            raise
        summary.warn_loudly(f"{what}: {error}.")
    except (OSError, NightmapError) as error:
        summary.warn_loudly(f"{what}: {str(error).rstrip('.')}.")
    except Exception as error:
        summary.warn_loudly(f"{what}, through a bug in nightmap:\n{''.join(traceback.format_exception(error))}")


def _crawl(
    crawler: Crawler, summary: Summary, sources: Sequence[Source], on_warning: Callable[[str], None] | None = None
) -> Crawl:
    assert summary.run
    db, settings = crawler.db, crawler.settings

    def read_sources(crawl: Crawl) -> None:
        crawler.on_progress(Progress("reading the sources" if sources else "reading the sitemaps"))
        record(db, crawl, settings.site_of(crawl), sources, on_warning or log.debug)

    crawler.read_sources = read_sources
    try:
        crawl = crawler.crawl()
    finally:
        summary.fetched, summary.not_modified = crawler.progress.fetched, crawler.progress.not_modified
    runs.attach_crawl(db, summary.run, crawl.id)
    judge_listing(db, crawl, settings.sitemap)
    _describe(crawl, settings, summary)
    return crawl


def _describe(crawl: Crawl, settings: Settings, summary: Summary) -> None:
    summary.site, summary.complete = settings.site_of(crawl).root, not crawl.notes.incomplete
    summary.warnings += crawl.notes.warnings


def _publish(publisher: Publisher, crawl: Crawl, summary: Summary, dry_run: bool, force: bool) -> None:
    assert summary.run
    if not dry_run and publisher.finish_pending():
        summary.warnings.append("An earlier publish was cut short, and has now been finished.")
    plan = publisher.plan(crawl)
    _count(plan.change, summary)
    summary.warnings += plan.warnings
    summary.files, summary.location = [file.name for file in plan.files], str(publisher.staged)
    is_held = bool(plan.reasons) and not (force and plan.files)
    if cause := crawl.notes.few_pages:
        (plan.reasons if is_held else summary.warnings).append(cause)
    if is_held:
        summary.outcome, summary.reasons = "held", plan.reasons
        return
    summary.overridden = plan.reasons
    if dry_run:
        summary.outcome = "dry-run"
        return
    summary.written = publisher.publish(plan, crawl, summary.run)
    summary.outcome = "published" if summary.written else "unchanged"
    summary.location, summary.index_url = str(publisher.folder), publisher.files_url + plan.files[-1].name
    summary.release = live.id if (live := publisher.live_release()) else None
    # The set is live, and nothing that follows may make it look otherwise.
    with _loudly(summary, "robots.txt could not be updated"):
        summary.warnings += filter(None, [publisher.announce()])
    with _loudly(summary, "Old files could not be deleted"):
        publisher.tidy()
    if publisher.settings.warm.after_publish:
        with _loudly(summary, "Warming failed"):
            aftercare.warm_changes(publisher.db, publisher.settings, publisher.site, summary)


def _count(change: Change, summary: Summary) -> None:
    summary.urls, summary.added, summary.removed = change.after, change.added, change.removed
    summary.changed = change.changed


def _as_new_run(settings: Settings, kind: str, work: Work) -> Summary:
    def recorded(db: sqlite3.Connection, summary: Summary) -> None:
        with _recorded(db, settings, kind, summary):
            work(db, summary)
        runs.prune(db, settings.site.keep_runs)

    return _guarded(settings, recorded, create=True)


@contextmanager
def _recorded(db: sqlite3.Connection, settings: Settings, kind: str, summary: Summary) -> Iterator[int]:
    """Give the work a row in the history, and record how it ends, however it ends."""
    started, number = time.monotonic(), runs.begin_run(db, kind, settings.given)
    summary.run = summary.run or number
    try:
        yield number
    except BaseException as error:
        summary.outcome = "failed" if isinstance(error, Exception) else "interrupted"
        summary.reasons = [str(_explained(error, settings))] if isinstance(error, Exception) else []
        summary.duration = round(time.monotonic() - started, 2)
        vars(error)["summary"] = summary  # for whoever reports a bug or an interruption
        with suppress(sqlite3.Error):
            db.rollback()
            runs.end_run(db, number, summary.as_dict())
        raise
    summary.duration = round(time.monotonic() - started, 2)
    runs.end_run(db, number, summary.as_dict())


def _guarded(settings: Settings, work: Work, create: bool) -> Summary:
    """Do the work under the lock. A damaged store is set aside and, if the work can make a new one, it starts again."""
    state_dir, started = settings.state_dir, time.monotonic()
    summary = Summary(site=settings.site.public_url or settings.site.url)
    if not create:
        store.require(state_dir)
    with store.locked(state_dir):
        for is_last_try in (not create, True):
            try:
                with store.opened(state_dir, create) as db:
                    work(db, summary)
                break
            except UsageError:
                raise
            except (NightmapError, OSError) as error:
                problem = str(_explained(error, settings))
                if isinstance(error, store.DamagedStoreError):
                    problem += f" It was moved to {store.set_aside(state_dir)}; the published files are the baseline."
                if summary.outcome in ("published", "unchanged"):
                    summary.warn_loudly(problem)
                elif isinstance(error, store.DamagedStoreError) and not is_last_try:
                    summary = Summary(site=summary.site)
                    summary.warn_loudly(problem)
                    continue
                else:
                    summary.outcome, summary.reasons = "failed", [problem]
                break
    summary.duration = round(time.monotonic() - started, 2)
    return summary


def _explained(error: Exception, settings: Settings) -> Exception:
    if isinstance(error, sqlite3.Error):
        return store.explained(error, settings.state_dir)
    if isinstance(error, OSError):
        where = error.filename or f"a file in {settings.state_dir}"
        return NightmapError(f"Cannot use {where}: {error.strerror or error}.", "Check the free space and the owner.")
    return error
