"""Audit a stored crawl and write its report."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from itertools import islice
from pathlib import Path

from crawler import report as formats
from crawler.audit.job import Audit, Baseline, audit_crawl
from crawler.audit.rules import active_rules
from crawler.config import Settings
from crawler.core.files import replacing
from crawler.core.summary import Summary
from crawler.errors import NightmapError, UsageError
from crawler.jobs.supervise import loudly
from crawler.report.data import Report
from crawler.store import db as store
from crawler.store import runs
from crawler.store.runs import Crawl


def report_path(settings: Settings) -> Path:
    path = settings.report.path or settings.state_dir
    return path / "report.html" if path == settings.state_dir or path.is_dir() else path


def check_settings(settings: Settings) -> None:
    """Refuse, before a crawl, what would stop its audit or its report."""
    active_rules(settings.audit)
    if settings.report.path:
        path = report_path(settings)
        if "://" not in settings.publish.dir and path.resolve().is_relative_to(Path(settings.publish.dir).resolve()):
            raise UsageError(
                f"report.path: {path} is inside publish.dir, where anyone could read it.", "Choose another."
            )
        store.check_writable(path.parent, "report.path", create=True)


def describe(audit: Audit, summary: Summary) -> None:
    summary.findings, summary.new_findings = audit.counts(), audit.counts(new_only=True)
    summary.fixed = sum(finding.state == "fixed" for finding in audit.ended())
    summary.is_compared = bool(audit.previous or audit.baseline)
    summary.top_rules = {rule.id: (rule.severity, *audit.by_rule[rule.id]) for rule in audit.rules_found()}
    gravest = (rule for rule in audit.rules_found() if rule.severity == "error" and audit.by_rule[rule.id][1])
    new = (finding for rule in gravest for finding in audit.findings(rule, 3) if finding.state == "new")
    summary.new_errors = [f"{finding.rule}: {finding.url[:200]}" for finding in islice(new, 10)]
    for name, error in audit.crashed.items():
        summary.warn_loudly(f"The audit rule {name} crashed, and found nothing: {error}. This is a bug in nightmap.")


@contextmanager
def reported(
    db: sqlite3.Connection, settings: Settings, summary: Summary
) -> Iterator[Callable[[Crawl, Baseline | None], None]]:
    """Yield the way to audit a crawl, and write the report at the end, even of a run that fails.

    A fault in either is told loudly, and keeps no sound sitemap from being published.
    """
    audits: list[Audit] = []

    def examine(crawl: Crawl, baseline: Baseline | None) -> None:
        with loudly(summary, "The audit failed"):
            audits.append(audit_crawl(db, crawl, settings, baseline))
            describe(audits[0], summary)
            if not crawl.notes.rules:
                audits[0].remember()

    try:
        yield examine
    except NightmapError as error:
        summary.outcome, summary.reasons = "failed", [str(error)]
        with suppress(NightmapError, OSError, sqlite3.Error):  # there may be no earlier crawl to show, or no room
            write_html(audits[0] if audits else audit_crawl(db, runs.find_run(db)[1], settings), summary, settings)
        raise
    if audits:
        with loudly(summary, "The report could not be written"):
            write_html(audits[0], summary, settings)


def write_html(audit: Audit, summary: Summary, settings: Settings) -> None:
    with replacing(report_path(settings)) as file:
        formats.write(Report(audit, summary, settings), "html", file)
    summary.report = str(report_path(settings))


@contextmanager
def stored_report(settings: Settings, run: int | None = None, baseline: Baseline | None = None) -> Iterator[Report]:
    """A past run, judged by today's settings. It needs no lock, and may be read while a crawl goes on."""
    with store.opened(settings.state_dir) as db:
        db.execute("BEGIN")  # one view of the store throughout
        yield _report(db, settings, run, baseline)


def _report(db: sqlite3.Connection, settings: Settings, number: int | None, baseline: Baseline | None) -> Report:
    run, crawl = runs.find_run(db, number)
    approvals = (one for one in runs.all_runs(db) if one.summary.get("run") == run.id and one.summary.get("release"))
    stored = next(approvals, run).summary
    summary = Summary(**{field.name: stored[field.name] for field in fields(Summary) if field.name in stored})
    audit = audit_crawl(db, crawl, settings, baseline)
    summary.problems = []
    describe(audit, summary)
    if number is None and (last := runs.all_runs(db)[0]).outcome == "failed" and last.kind == run.kind:
        summary.complete = False
        summary.warn_loudly(
            f"This is run {run.id}. Run {last.id} has failed since: {' '.join(last.summary['reasons'])}"
        )
    return Report(audit, summary, settings)
