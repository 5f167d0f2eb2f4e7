"""How each of many sites last fared."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from crawler.config.load import salvage
from crawler.config.settings import STATE_FOLDERS
from crawler.core.records import RunKind
from crawler.errors import NightmapError
from crawler.jobs.sites import settings_files
from crawler.store import runs
from crawler.store.db import FILE_NAME, check_sqlite, is_locked, opened
from crawler.store.runs import Run

# A store up to two folders down, or in a .nightmap up to three down.
_PLACES = ("", "*/", "*/*/", *(f"{above}{STATE_FOLDERS}/*/" for above in ("*/", "*/*/", "*/*/*/")))

Trouble = Literal["failed", "held", "stale"]

_TROUBLES: dict[str | None, Trouble] = {"failed": "failed", "interrupted": "failed", None: "failed", "held": "held"}


@dataclass(frozen=True)
class Status:
    site: str
    state_dir: str
    outcome: str
    run: int | None = None
    age_seconds: int | None = None
    published_age_seconds: int | None = None
    urls: int | None = None
    new_errors: int | None = None
    report: str | None = None
    trouble: Trouble | None = None


def statuses(folder: Path, max_age_seconds: float) -> list[Status]:
    """For each store under the folder, and each site that a settings file in it names."""
    check_sqlite()
    stores = {path.parent for place in _PLACES for path in folder.glob(place + FILE_NAME)}
    state_dirs = {state_dir.resolve(): state_dir for state_dir in (*_named_state_dirs(folder), *stores)}
    in_use = (state_dir for state_dir in state_dirs.values() if not state_dir.name.startswith("damaged-"))
    return sorted((_status(state_dir, max_age_seconds) for state_dir in in_use), key=lambda status: status.site)


def _named_state_dirs(folder: Path) -> list[Path]:
    named = []
    for file in settings_files(folder):
        settings = salvage([file], {})
        if settings.site.url:  # else it has shared defaults, or is another program's
            named.append(settings.state_dir)
    return named


def _status(state_dir: Path, max_age_seconds: float) -> Status:
    was_busy = is_locked(state_dir)
    try:
        history = _history(state_dir)
    except (NightmapError, OSError):
        return Status(state_dir.name, str(state_dir), "unreadable", trouble="failed")
    if not history:
        return Status(state_dir.name, str(state_dir), "never run", trouble="stale")
    is_under_way = history[0].outcome is None and (was_busy or is_locked(state_dir))

    def latest_with(key: str) -> Run | None:
        return next((run for run in history if run.summary.get(key)), None)

    named, live, audited = latest_with("site"), latest_with("release"), latest_with("report")
    last, now = _telling_run(history), time.time()
    return Status(
        site=named.summary["site"] if named else state_dir.name,
        state_dir=str(state_dir),
        outcome=last.outcome or "not finished",
        run=last.id,
        age_seconds=round(now - last.started_at),
        published_age_seconds=round(now - live.started_at) if live else None,
        urls=live.summary["urls"] if live else None,
        new_errors=audited.summary["new_findings"].get("error") if audited else None,
        report=audited.summary["report"] if audited else None,
        trouble=trouble_of(history, is_under_way, now - max_age_seconds),
    )


def _history(state_dir: Path) -> list[Run]:
    if not (state_dir / FILE_NAME).exists():
        return []
    with opened(state_dir) as db:
        return [run for run in runs.all_runs(db) if not run.summary.get("is_list")]


def trouble_of(history: list[Run], is_under_way: bool, stale_before: float) -> Trouble | None:
    """`history` has the newest run first. A job that is under way neither makes trouble nor mends it."""
    ended = history[1:] if is_under_way else history
    if not ended:
        return "stale" if history[0].started_at < stale_before else None
    if trouble := _TROUBLES.get(_telling_run(ended).outcome):
        return trouble
    good_runs = [run for run in ended if run.release_id] or ended  # a site that is only audited has no release
    return "stale" if good_runs[0].started_at < stale_before else None


def unmended_run(history: list[Run]) -> Run | None:
    """The last nightly run, if it broke off. To publish an earlier crawl, or to roll back, does not mend that."""
    last = next((run for run in history if run.is_nightly), None)
    if not last or any(run.is_live and run.subject == last.id for run in history):
        return None
    is_incomplete = last.outcome == "held" and last.summary.get("complete") is False
    return last if is_incomplete or _TROUBLES.get(last.outcome) == "failed" else None


def _telling_run(history: list[Run]) -> Run:
    """The last run, unless that would hide a hold or a failure."""
    if broken := unmended_run(history):
        return broken
    publishing = next((run for run in history if run.kind is not RunKind.AUDIT and run.outcome != "dry-run"), None)
    return publishing if publishing and publishing.outcome in _TROUBLES else history[0]
