"""Which earlier run `publish` may act on."""

from crawler.config import Settings
from crawler.core.records import RunKind
from crawler.errors import UsageError
from crawler.publish.holds import approve_command
from crawler.store import listing, runs
from crawler.store.db import Store
from crawler.store.runs import Run, StoredRun


def run_to_publish(db: Store, settings: Settings, number: int | None, force: bool) -> StoredRun:
    history = runs.all_runs(db)
    if number is None:
        number = runs.find_run(db, kind=RunKind.RUN).run.id
    asked = next((run for run in history if run.id == number), None)
    if force and asked and asked.outcome == "held" and asked.kind is RunKind.RUN:
        _refuse_if_stale(db, settings, asked, [run for run in history if run.id > asked.id])
    stored = runs.find_run(db, number, RunKind.RUN)
    if stored.crawl.notes.moved_from:
        raise UsageError(
            f"Run {stored.run.id} was crawled at {stored.crawl.notes.moved_from}.", "Run `nightmap run` again."
        )
    if settings.site.public_url != stored.crawl.public_url:
        raise UsageError(f"Run {stored.run.id} was crawled with another site.public_url.", "Run `nightmap run` again.")
    return stored


def _refuse_if_stale(db: Store, settings: Settings, held: Run, later_runs: list[Run]) -> None:
    for later in later_runs:
        if later.is_live and (later.subject or 0) > held.id:
            raise UsageError(
                f"Run {later.subject} has published since run {held.id} was held.", "Nothing needs approving."
            )
    _refuse_if_run_differs(db, settings, held, later_runs)
    _refuse_if_audit_differs(db, held, later_runs)


def _refuse_if_audit_differs(db: Store, held: Run, later_runs: list[Run]) -> None:
    crawls = ((run, runs.get_crawl(db, run.crawl_id)) for run in later_runs if run.has_results)
    latest, crawl = next(((run, crawl) for run, crawl in crawls if crawl and crawl.is_complete), (held, None))
    held_crawl = runs.get_crawl(db, held.crawl_id)
    if crawl and held_crawl and latest.kind is RunKind.AUDIT and not listing.lists_the_same(db, held_crawl, crawl):
        raise UsageError(
            f"Run {held.id} is out of date: the audit in run {latest.id} has since found other URLs.",
            "Run `nightmap run` again.",
        )


def _refuse_if_run_differs(db: Store, settings: Settings, held: Run, later_runs: list[Run]) -> None:
    # An incomplete crawl knows less than a complete one, however much later it is.
    is_complete = held.summary.get("complete")
    crawled = (run for run in later_runs if run.kind is RunKind.RUN and run.has_results)
    latest = next((run for run in crawled if run.summary.get("complete") or not is_complete), None)
    if not latest:
        return
    remedy = (
        f"See `nightmap status` for why it was held. To approve it, run: {approve_command(settings, latest.id)}"
        if latest.summary.get("approve")
        else "Run `nightmap run` again."
    )
    digest = held.summary.get("urls_digest")
    if not digest or digest != latest.summary.get("urls_digest"):
        raise UsageError(f"Run {held.id} is out of date: run {latest.id} has since found other URLs.", remedy)
    if not runs.get_crawl(db, held.crawl_id):
        raise UsageError(f"The pages of run {held.id} are no longer stored. Run {latest.id} found the same.", remedy)
