"""How each of many sites last fared."""

import time
from dataclasses import dataclass
from pathlib import Path

from crawler.config.settings import STATE_FOLDERS
from crawler.errors import NightmapError
from crawler.store import db as store
from crawler.store import runs


@dataclass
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
    """For each store up to two folders down, and in each .nightmap up to three down."""
    store.check_sqlite()
    places = ("", "*/", "*/*/", *(f"{above}{STATE_FOLDERS}/*/" for above in ("*/", "*/*/", "*/*/*/")))
    paths = {path.parent for place in places for path in folder.glob(place + store.FILE_NAME)}
    return sorted((_status(path) for path in paths if not path.name.startswith("damaged-")), key=lambda row: row.site)


def _status(state_dir: Path) -> Status:
    try:
        with store.opened(state_dir) as db:
            history = [run for run in runs.all_runs(db) if not run.summary.get("is_list")]
    except NightmapError:
        return Status(state_dir.name, str(state_dir), "unreadable")

    def latest(key: str) -> runs.Run | None:
        return next((run for run in history if run.summary.get(key)), None)

    named, live, audited, now = latest("site"), latest("release"), latest("report"), time.time()
    status = Status(named.summary["site"] if named else state_dir.name, str(state_dir), "never run")
    if history:
        last = next((run for run in history if run.kind != "audit"), history[0])  # no audit hides a hold
        last = last if last.outcome in ("held", "failed") else history[0]
        status.outcome, status.run = last.outcome or "not finished", last.id
        status.age_seconds = round(now - last.started_at)
    if live:
        status.published_age_seconds, status.urls = round(now - live.started_at), live.summary["urls"]
    if audited:
        status.new_errors, status.report = audited.summary["new_findings"].get("error"), audited.summary["report"]
    return status
