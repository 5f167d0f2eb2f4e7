"""Stage a crawl, gate it, and put it in place."""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from crawler.core.dates import DAY_SECONDS
from crawler.core.summary import Outcome
from crawler.core.text import count
from crawler.publish import addresses, adoption_words
from crawler.publish.baseline import LiveSet, find_live_set
from crawler.publish.change import SetChange, whole_change
from crawler.publish.destination import Destination
from crawler.publish.gate import Verdict, judge, remember_publish
from crawler.publish.holds import approve_command, first_of_hold, was_held_for_turnover
from crawler.publish.install import back_up, finish_pending, install
from crawler.publish.shifts import Shifts
from crawler.publish.staging import stage
from crawler.store import dates, gate, runs
from crawler.store.releases import File, Release
from crawler.store.runs import Crawl


@dataclass(frozen=True)
class Approval:
    """What the operator allows."""

    dry_run: bool = False
    force: bool = False  # publish whatever the gate says
    keep_dates: bool = False  # take the content as it is, and move no date


@dataclass(frozen=True)
class Publication:
    """What became of a set of files."""

    outcome: Outcome
    change: SetChange
    files: list[File]
    location: str
    reasons: list[str] = field(default_factory=list)  # to hold it; if it is not held, they were overridden
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    announcements: list[str] = field(default_factory=list)  # as in Summary
    failing: int = 0  # likewise
    approve: str | None = None  # the command that publishes it, if it is held
    is_dry_run: bool = False
    held_days: int = 0
    urls_digest: str | None = None  # unless it is live
    allowance: str | None = None  # as in Verdict
    written: list[str] = field(default_factory=list)
    release_id: int | None = None
    index_url: str | None = None
    # Parts that were retired before this run. Those that it retires stay a night, for readers of the old index.
    deletable: set[str] = field(default_factory=set)

    @property
    def is_live(self) -> bool:
        return self.outcome in ("published", "unchanged")


def publish_crawl(destination: Destination, crawl: Crawl, run_number: int, approval: Approval) -> Publication:
    was_cut_short = not approval.dry_run and finish_pending(destination)
    deletable = set() if was_cut_short else destination.releases.retired()
    now = max(time.time(), crawl.notes.clock_floor or 0)
    live = find_live_set(destination, crawl, now)
    with stage(destination, crawl, live, now, approval.keep_dates) as staged:
        shifts = Shifts(destination, crawl, staged)
        verdict = judge(destination, crawl, live, staged, shifts)
        account = adoption_words.account(destination, crawl, live.adoption, staged.entries)
        is_held = bool(verdict.reasons) and not (approval.force and staged.files)
        urls_digest = staged.entries.locs_digest() if is_held or approval.dry_run else None
        if is_held and not approval.dry_run and _is_latest_word(destination, crawl):
            gate.remember_unpublished(destination.db, (url for url, _ in shifts.dated()))
    proposal = Publication(
        outcome="dry-run",
        change=whole_change(staged.tally),
        files=staged.files,
        location=str(destination.staged_folder),
        reasons=verdict.reasons,
        is_dry_run=approval.dry_run,
        urls_digest=urls_digest,
        warnings=_warnings(destination, live, was_cut_short) + staged.warnings + verdict.warnings,
        problems=_problems(destination, live),
        deletable=deletable,
    )
    remarks = account.texts + ([crawl.notes.few_pages] if crawl.notes.few_pages else [])
    if is_held:
        return _held(destination, run_number, replace(proposal, reasons=verdict.reasons + remarks), verdict)
    proposal = replace(proposal, warnings=proposal.warnings + remarks, failing=len(verdict.failing))
    if account.has_losses:
        proposal = replace(proposal, announcements=account.texts)
    if approval.dry_run:
        return proposal
    if move := addresses.move_of_sitemap(destination, live):
        proposal = replace(proposal, announcements=[*proposal.announcements, addresses.announcement(move)])

    def record() -> None:
        dates.forget_gone(destination.db, crawl.id)
        remember_publish(destination, crawl, verdict, is_approved=approval.force)

    return _put_in_place(destination, run_number, proposal, record)


def _is_latest_word(destination: Destination, crawl: Crawl) -> bool:
    """Whether a crawl tells how the site is now."""
    return not crawl.notes.incomplete and not runs.has_later_crawl(destination.db, crawl)


def _held(destination: Destination, run_number: int, proposal: Publication, verdict: Verdict) -> Publication:
    history, now = runs.all_runs(destination.db), time.time()
    reasons = list(proposal.reasons)
    if verdict.allowance and was_held_for_turnover(history, now):
        reasons.append(
            "Turnover has held this site before. If it is normal here, add this to the end of the settings file:\n"
            + verdict.allowance
        )
    first = first_of_hold(history)
    days = max(0, round((now - first.started_at) / DAY_SECONDS)) if first else 0
    if first and days:
        reasons.append(f"The sitemap has now been held for {count(days, 'day')}, since run {first.id}.")
    approve = approve_command(destination.settings, run_number) if proposal.files else None
    return replace(
        proposal, outcome="held", reasons=reasons, approve=approve, held_days=days, allowance=verdict.allowance
    )


def _warnings(destination: Destination, live: LiveSet, was_cut_short: bool) -> list[str]:
    warnings = []
    if was_cut_short:
        warnings.append("An earlier publish was cut short, and has now been finished.")
    release = live.release
    if release and release.run_id and release.index.name != destination.settings.sitemap.index:
        warnings.append(
            f"The old index {release.index.name} is no longer kept up. Delete it, and its line in robots.txt."
        )
    return warnings


def _problems(destination: Destination, live: LiveSet) -> list[str]:
    release, web_root = live.release, destination.web_root
    is_build = bool(destination.settings.site.folder)  # each build starts without sitemaps
    if release and release.location == str(web_root) and not is_build and not web_root.read(release.index.name):
        return [f"The sitemaps had gone from {web_root}. If a deploy wipes it, check robots.txt too."]
    return []


def _put_in_place(
    destination: Destination, run_number: int, proposal: Publication, record: Callable[[], None]
) -> Publication:
    live = destination.releases.live()
    # Where each build writes its own sitemap, that is not what a rollback should bring back.
    replaces = live if live and destination.settings.publish.replace_foreign else back_up(destination, proposal.files)
    release = _keep_as_release(destination, proposal.files, run_number, replaces)
    written = install(destination, release, replaces, destination.followers, record)
    return replace(
        proposal,
        outcome="published" if written else "unchanged",
        written=written,
        location=str(destination.web_root),
        release_id=release.id,
        index_url=destination.files_url + release.index.name,
    )


def _keep_as_release(destination: Destination, files: list[File], run_number: int, replaces: Release | None) -> Release:
    """Move the staged folder among the backups. A night that changes nothing adds no release."""
    staged_folder, releases = destination.staged_folder, destination.releases
    if replaces and replaces.is_live and replaces.run_id and replaces.files == files:
        for path in staged_folder.iterdir():
            path.replace(replaces.folder / path.name)
        shutil.rmtree(staged_folder, ignore_errors=True)
        return replaces
    return releases.add(staged_folder.replace(releases.new_folder()), files, run_number, replaces)
