"""The results of a job's stages so far, and the one place that turns them into a Summary."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar, assert_never

from crawler.audit.job import Audit
from crawler.config import Settings
from crawler.core.dates import DAY_SECONDS, readable
from crawler.core.progress import Progress, Stage
from crawler.core.records import CrawlKind
from crawler.core.summary import Summary
from crawler.jobs.examine import Examined
from crawler.jobs.gather import Gathered
from crawler.jobs.imports import Imported
from crawler.listing.decide import Listing
from crawler.publish.aftercare import Aftercare
from crawler.publish.job import Publication
from crawler.publish.put_back import PutBack
from crawler.store.db import Store
from crawler.store.faults import Setback
from crawler.store.runs import Crawl


@dataclass(frozen=True)
class Recalled:
    """An earlier run that this job acts on."""

    summary: Summary
    crawl: Crawl


@dataclass(frozen=True)
class Audited:
    """The end of a job that publishes nothing."""

    crawl: Crawl
    listing: Listing


@dataclass(frozen=True)
class InProgress:
    """The end of a night that a first full crawl used up."""

    crawl: Crawl


@dataclass(frozen=True)
class Unmended:
    """The last nightly run broke off, and this job does nothing about the cause."""

    run_number: int


@dataclass(frozen=True)
class Reported:
    path: Path


StageResult = (
    Gathered
    | Imported
    | Recalled
    | Listing
    | Examined
    | Audited
    | InProgress
    | Publication
    | PutBack
    | Aftercare
    | Reported
    | Setback
    | Unmended
)
R = TypeVar("R", bound=StageResult)


class Journal:
    """When a job is cut short, its summary still tells of the stages that ended."""

    def __init__(self, db: Store, settings: Settings, run_number: int, opening: Summary) -> None:
        self.db = db
        self.settings = settings
        self.run_number = run_number
        self.summary = replace(opening, run=run_number)
        self.audit: Audit | None = None

    def note(self, result: R) -> R:
        self.summary = with_result(self.summary, result, self.settings)
        if isinstance(result, Examined):
            self.audit = result.audit
        return result

    def note_progress(self, progress: Progress) -> None:
        if progress.stage is Stage.CRAWLING:
            self.summary = replace(self.summary, fetched=progress.fetched, not_modified=progress.not_modified)


def with_result(summary: Summary, result: StageResult, settings: Settings) -> Summary:
    match result:
        case Gathered():
            summary = replace(summary, fetched=result.fetched, not_modified=result.not_modified)
            return _with_crawl(summary, result.crawl, settings)
        case Imported():
            return summary.with_warnings(result.nightly_warnings)
        case Recalled(earlier):
            summary = replace(summary, run=earlier.run, findings=earlier.findings)
            summary = replace(summary, fetched=earlier.fetched, not_modified=earlier.not_modified)
            return _with_crawl(summary, result.crawl, settings)
        case Listing():
            return replace(summary, left_out=result.pages_left_out)
        case Examined():
            return _with_audit(summary, result)
        case Audited():
            return _as_audited(summary, result)
        case InProgress(crawl):
            return replace(summary, outcome="in-progress", reasons=crawl.notes.incomplete)
        case Publication():
            return _with_publication(summary, result)
        case PutBack():
            return _with_put_back(summary, result)
        case Aftercare():
            summary = replace(summary, is_verified=result.is_verified, warmed=result.warmed, submitted=result.submitted)
            return summary.with_warnings(result.warnings).with_problems(result.problems)
        case Reported():
            return replace(summary, report=str(result.path))
        case Unmended(number):
            warning = f"Run {number}, the latest crawl, did not get through the site. `nightmap history` says why."
            return replace(summary.with_warnings([warning]), unmended_run=number)
        case Setback():
            return summary.with_problems([result.text])
        case _:
            assert_never(result)


def _with_crawl(summary: Summary, crawl: Crawl, settings: Settings) -> Summary:
    notes = crawl.notes
    summary = replace(summary, site=settings.site_of(crawl).root, complete=not notes.incomplete)
    summary = replace(summary, unchecked_links=notes.unchecked_links)
    summary = summary.with_warnings(notes.warnings + summary.unchecked_warnings).with_problems(notes.problems)
    if knowledge := notes.knowledge:
        days = round((crawl.started_at - (knowledge.oldest_at or crawl.started_at)) / DAY_SECONDS)
        summary = replace(summary, carried=knowledge.carried, carried_days=days, waiting=knowledge.waiting)
    if not notes.clock_floor:
        return summary
    problem = (
        f"This machine's clock is behind the last run, which began at {readable(notes.clock_floor)}. "
        "No date was moved backwards. Check the clock."
    )
    return summary.with_problems([problem])


def _with_put_back(summary: Summary, put_back: PutBack) -> Summary:
    summary = summary.with_warnings(put_back.warnings).with_problems(put_back.problems)
    if not summary.is_live or not put_back.names:
        return summary
    written = [name for name in summary.files if name in summary.written or name in put_back.names]
    return replace(summary, outcome="published", written=written)


def _with_audit(summary: Summary, examined: Examined) -> Summary:
    audit = examined.audit
    crashes = [
        f"The audit rule {rule} crashed, and found nothing: {error}. This is a bug in nightmap."
        for rule, error in audit.crashed.items()
    ]
    return replace(
        summary.with_problems(crashes),
        findings=audit.counts(),
        new_findings=audit.counts(new_only=True),
        is_compared=bool(audit.previous or audit.baseline),
        fixed=examined.fixed,
        accepted_findings=audit.accepted_counts(),
        top_causes=examined.top_causes,
        regressions=examined.regressions,
        top_rules=examined.top_rules,
        new_errors=examined.new_errors,
        crashed_rules=list(audit.crashed),
    )


def _as_audited(summary: Summary, audited: Audited) -> Summary:
    notes = audited.crawl.notes
    return replace(
        summary.with_warnings([notes.few_pages] if notes.few_pages else []),
        outcome="audited",
        urls=audited.listing.pages_listed,
        reasons=notes.incomplete,
        complete=summary.complete and notes.collapsed_at is None,
        is_list=audited.crawl.kind is CrawlKind.LIST,
    )


def _with_publication(summary: Summary, publication: Publication) -> Summary:
    is_held, change = publication.outcome == "held", publication.change
    summary = summary.with_warnings(publication.warnings).with_problems(publication.problems)
    return replace(
        summary.with_announcements(publication.announcements),
        outcome=publication.outcome,
        complete=summary.complete or publication.outcome == "rolled-back",
        reasons=publication.reasons if is_held else [],
        overridden=[] if is_held else publication.reasons,
        approve=publication.approve,
        is_dry_run=publication.is_dry_run,
        held_days=publication.held_days,
        urls_digest=publication.urls_digest,
        allowance=publication.allowance,
        urls=change.after,
        added=change.added,
        removed=change.removed,
        changed=change.redated,
        failing=publication.failing,
        files=[file.name for file in publication.files],
        written=publication.written,
        location=publication.location,
        index_url=publication.index_url,
        release=publication.release_id,
    )
