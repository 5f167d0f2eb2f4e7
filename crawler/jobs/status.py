"""How each of many sites last fared."""

import time
from dataclasses import dataclass
from pathlib import Path

from crawler.config.settings import STATE_FOLDERS
from crawler.core.records import RunKind
from crawler.errors import NightmapError
from crawler.store import runs
from crawler.store.db import FILE_NAME, check_sqlite, opened
from crawler.store.runs import Run

# A store up to two folders down, or in a .nightmap up to three down.
_PLACES = ("", "*/", "*/*/", *(f"{above}{STATE_FOLDERS}/*/" for above in ("*/", "*/*/", "*/*/*/")))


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


def statuses(folder: Path) -> list[Status]:
    check_sqlite()
    state_dirs = {path.parent for place in _PLACES for path in folder.glob(place + FILE_NAME)}
    found = (_status(state_dir) for state_dir in state_dirs if not state_dir.name.startswith("damaged-"))
    return sorted(found, key=lambda status: status.site)


def _status(state_dir: Path) -> Status:
    try:
        with opened(state_dir) as db:
            history = [run for run in runs.all_runs(db) if not run.summary.get("is_list")]
    except NightmapError:
        return Status(state_dir.name, str(state_dir), "unreadable")
    if not history:
        return Status(state_dir.name, str(state_dir), "never run")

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
    )


def _telling_run(history: list[Run]) -> Run:
    """The last run, unless that is an audit which would hide a hold or a failure."""
    publishing = next((run for run in history if run.kind is not RunKind.AUDIT), None)
    return publishing if publishing and publishing.outcome in ("held", "failed") else history[0]
