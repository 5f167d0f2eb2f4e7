"""What surrounds every job: the lock, its row in the history, and failures turned into a summary."""

import sqlite3
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from crawler.config import Settings
from crawler.core.summary import Summary
from crawler.errors import NightmapError, UsageError
from crawler.store import db as store
from crawler.store import runs

Work = Callable[[sqlite3.Connection, Summary], None]


def as_new_run(settings: Settings, kind: str, work: Work) -> Summary:
    def with_history(db: sqlite3.Connection, summary: Summary) -> None:
        with recorded(db, settings, kind, summary):
            work(db, summary)
        runs.prune(db, settings.site.keep_runs)

    return guarded(settings, with_history, create=True)


@contextmanager
def recorded(db: sqlite3.Connection, settings: Settings, kind: str, summary: Summary) -> Iterator[int]:
    """Give the work a row in the history, and record how it ends, however it ends."""
    started, number = time.monotonic(), runs.begin_run(db, kind, settings.given)
    summary.run = summary.run or number
    try:
        yield number
    except BaseException as error:
        if not summary.is_live:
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


def guarded(settings: Settings, work: Work, create: bool) -> Summary:
    """Do the work under the lock. A damaged store is set aside and, if the work can make a new one, it starts again."""
    state_dir, started = settings.state_dir, time.monotonic()
    summary = Summary(site=settings.site.public_url or settings.site.url)
    if not create:
        store.require(state_dir)
    with store.locked(state_dir):
        for is_last_try in (not create, True):
            try:
                with store.opened(state_dir, create, has_lock=True) as db:
                    work(db, summary)
                break
            except UsageError:
                raise
            except (NightmapError, OSError) as error:
                problem = str(_explained(error, settings))
                if is_damaged := isinstance(error, store.DamagedStoreError):
                    problem += f" It was moved to {store.set_aside(state_dir)}."
                    problem += " The history starts afresh, and any URLs that waited for IndexNow are lost."
                if summary.is_live:
                    summary.warn_loudly(problem)
                elif is_damaged and not is_last_try:
                    summary = Summary(site=summary.site)
                    summary.warn_loudly(problem)
                    continue
                else:
                    summary.outcome, summary.reasons = "failed", [problem]
                break
    summary.duration = round(time.monotonic() - started, 2)
    return summary


@contextmanager
def refusal_recorded(settings: Settings, kind: str) -> Iterator[None]:
    """A site that has run before and is now refused must not look well in its history."""
    try:
        yield
    except NightmapError as error:
        with suppress(NightmapError, OSError):
            store.require(settings.state_dir)
            with store.locked(settings.state_dir), store.opened(settings.state_dir, has_lock=True) as db:
                number = runs.begin_run(db, kind, {})
                runs.end_run(db, number, Summary(number, reasons=[str(error)]).as_dict())
        raise


@contextmanager
def loudly(summary: Summary, what: str) -> Iterator[None]:
    """For a step whose failure must be heard of, and must not stop the job."""
    try:
        yield
    except (OSError, NightmapError, sqlite3.Error) as error:
        if store.is_damage(error):
            raise
        summary.warn_loudly(f"{what}: {str(error).rstrip('.')}.")
    except Exception as error:
        summary.warn_loudly(f"{what}, through a bug in nightmap:\n{''.join(traceback.format_exception(error))}")


def _explained(error: Exception, settings: Settings) -> Exception:
    if isinstance(error, sqlite3.Error):
        return store.explained(error, settings.state_dir)
    if isinstance(error, OSError):
        where = error.filename or f"a file in {settings.state_dir}"
        return NightmapError(f"Cannot use {where}: {error.strerror or error}.", "Check the free space and the owner.")
    return error
