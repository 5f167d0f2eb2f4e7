"""The report of a run: written as the run ends, or made again later from the store."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from crawler import report as formats
from crawler.audit.baseline import Baseline
from crawler.audit.job import Audit, audit_crawl
from crawler.audit.rules import active_rules
from crawler.config import Settings
from crawler.core.files import check_writable, replacing
from crawler.core.owners import usual_owner
from crawler.core.summary import Summary
from crawler.errors import NightmapError, UsageError
from crawler.jobs.examine import summed_up
from crawler.jobs.journal import Journal, Reported, with_result
from crawler.report.data import Report
from crawler.store import runs
from crawler.store.db import Store, opened, snapshot
from crawler.store.faults import StoreError, attempt


def check_report_settings(settings: Settings) -> None:
    """Refuse, before a crawl, what would stop its audit or its report."""
    active_rules(settings)
    if not settings.report.path:
        return
    path = _report_path(settings)
    if "://" not in settings.publish.dir and path.resolve().is_relative_to(Path(settings.publish.dir).resolve()):
        raise UsageError(f"report.path: {path} is inside publish.dir, where anyone could read it.", "Choose another.")
    check_writable(path.parent, "report.path", create=True, owner=usual_owner(settings.state_dir))


def write_report(journal: Journal) -> None:
    """A fault in it is told loudly, and undoes nothing."""
    if audit := journal.audit:
        journal.note(
            attempt("The report could not be written", lambda: _write(audit, journal.summary, journal.settings))
        )


@contextmanager
def reporting_failure(journal: Journal) -> Iterator[None]:
    """Last night's report must not stand as if all were well, so a failure is reported with the last findings."""
    try:
        yield
    except NightmapError as error:
        failure = replace(journal.summary, outcome="failed", reasons=[str(error)])
        with suppress(NightmapError, OSError, StoreError):  # there may be no earlier crawl to show, or no room
            audit = journal.audit or audit_crawl(journal.db, runs.find_run(journal.db).crawl, journal.settings)
            journal.note(_write(audit, failure, journal.settings))
        raise


@contextmanager
def stored_report(settings: Settings, run: int | None = None, baseline: Baseline | None = None) -> Iterator[Report]:
    """A past run, judged by today's settings. It needs no lock, and may be read while a crawl goes on."""
    with opened(settings.state_dir) as db, snapshot(db):
        yield _report_of(db, settings, run, baseline)


def _report_of(db: Store, settings: Settings, number: int | None, baseline: Baseline | None) -> Report:
    run, crawl = runs.find_run(db, number)
    history = runs.all_runs(db)
    publisher = next((later for later in history if later.subject == run.id and later.release_id), run)
    audit = audit_crawl(db, crawl, settings, baseline)
    summary = with_result(replace(Summary.from_dict(publisher.summary), problems=[]), summed_up(audit), settings)
    last = history[0]
    if number is None and last.outcome == "failed" and last.kind is run.kind:
        problem = f"This is run {run.id}. Run {last.id} has failed since: {' '.join(last.summary['reasons'])}"
        summary = replace(summary, complete=False).with_problems([problem])
    return Report(audit, summary, settings)


def _write(audit: Audit, summary: Summary, settings: Settings) -> Reported:
    path = _report_path(settings)
    with replacing(path, owner=usual_owner(settings.state_dir)) as file:
        formats.write(Report(audit, summary, settings), "html", file)
    return Reported(path)


def _report_path(settings: Settings) -> Path:
    path = settings.report.path or settings.state_dir
    return path / "report.html" if path == settings.state_dir or path.is_dir() else path
