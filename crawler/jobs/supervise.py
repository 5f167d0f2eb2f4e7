"""What surrounds every job: the lock, its row in the history, and failures turned into a summary."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from crawler.config import Settings
from crawler.core.records import RunKind
from crawler.core.summary import Summary
from crawler.errors import NightmapError, UsageError
from crawler.jobs.journal import Journal
from crawler.store import runs
from crawler.store.db import Store, locked, opened, require, set_aside
from crawler.store.faults import DamagedStoreError, StoreError, explained

T = TypeVar("T")

_CRAWLING_KINDS = (RunKind.RUN, RunKind.AUDIT)


class Supervisor:
    """Runs one job. Only a job that crawls can make a store, and so start again if the old one is damaged."""

    def __init__(self, settings: Settings, kind: RunKind) -> None:
        self._settings, self._kind = settings, kind
        self._crawls = kind in _CRAWLING_KINDS
        self._started = time.monotonic()
        self._summary = Summary(site=settings.site.public_url or settings.site.url)  # the last that is known

    def run(self, work: Callable[[Journal], None]) -> Summary:
        return self.run_on(lambda _: None, lambda journal, _: work(journal))

    def run_on(self, choose: Callable[[Store], T], work: Callable[[Journal, T], None]) -> Summary:
        """`choose` finds what to work on. If it refuses, the history gets no row."""
        if not self._crawls:
            require(self._settings.state_dir)
        with locked(self._settings.state_dir):
            error = self._try(choose, work)
            if isinstance(error, DamagedStoreError) and self._crawls and not self._summary.is_live:
                self._summary = Summary(site=self._summary.site).with_problems([self._deal_with(error)])
                error = self._try(choose, work)
            summary = _ended_by(self._summary, self._deal_with(error)) if error else self._summary
        return self._timed(summary)

    def _try(self, choose: Callable[[Store], T], work: Callable[[Journal, T], None]) -> Exception | None:
        """Return what stopped the job, if an operator can act on that."""
        settings = self._settings
        try:
            with opened(settings.state_dir, create=self._crawls, has_lock=True) as db:
                chosen = choose(db)
                with self._recorded(db) as journal:
                    work(journal, chosen)
                if self._crawls:
                    runs.prune(db, settings.site.keep_runs)
        except UsageError:
            raise
        except KeyboardInterrupt as interruption:  # it may also come after the work, while old runs are pruned
            vars(interruption)["summary"] = self._summary
            raise
        except (NightmapError, OSError) as error:
            return explained(error, settings.state_dir)
        return None

    @contextmanager
    def _recorded(self, db: Store) -> Iterator[Journal]:
        """Give the work a row in the history, and record how it ends, however it ends."""
        number = runs.begin_run(db, self._kind, self._settings.given)
        journal = Journal(db, self._settings, number, self._summary)
        try:
            yield journal
        except BaseException as error:
            self._summary = self._timed(self._cut_short(journal.summary, error))
            vars(error)["summary"] = self._summary  # for whoever reports a bug or an interruption
            with suppress(StoreError):
                db.rollback()
                runs.end_run(db, number, self._summary)
            raise
        self._summary = self._timed(journal.summary)
        runs.end_run(db, number, self._summary)

    def _cut_short(self, summary: Summary, error: BaseException) -> Summary:
        if summary.is_live:
            return summary
        if isinstance(error, Exception):
            return _ended_by(summary, str(explained(error, self._settings.state_dir)))
        return replace(summary, outcome="interrupted", reasons=[])

    def _deal_with(self, error: Exception) -> str:
        """Set a damaged store aside, and return what to tell of the error."""
        if not isinstance(error, DamagedStoreError):
            return str(error)
        return (
            f"{error} It was moved to {set_aside(self._settings.state_dir)}. "
            "The history starts afresh, and any URLs that waited for IndexNow are lost."
        )

    def _timed(self, summary: Summary) -> Summary:
        return replace(summary, duration=round(time.monotonic() - self._started, 2))


def _ended_by(summary: Summary, problem: str) -> Summary:
    """What goes wrong after a publish does not undo it."""
    return (
        summary.with_problems([problem]) if summary.is_live else replace(summary, outcome="failed", reasons=[problem])
    )


@contextmanager
def recording_refusal(settings: Settings, kind: RunKind) -> Iterator[None]:
    """A site that has run before and is now refused must not look well in its history."""
    try:
        yield
    except NightmapError as error:
        record_refusal(settings, kind, error)
        raise


def record_refusal(settings: Settings, kind: RunKind, error: NightmapError) -> None:
    with suppress(NightmapError, OSError):
        require(settings.state_dir)
        with locked(settings.state_dir), opened(settings.state_dir, has_lock=True) as db:
            number = runs.begin_run(db, kind, {})
            runs.end_run(db, number, Summary(number, reasons=[str(error)]))
