"""Which site a settings file is for, when the file itself is refused."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from crawler.config import Settings
from crawler.config.load import salvage
from crawler.config.settings import STATE_FOLDERS
from crawler.errors import NightmapError
from crawler.store import runs
from crawler.store.db import FILE_NAME, opened


def settings_to_tell_with(files: Sequence[Path], overrides: Mapping[str, object]) -> Settings:
    """The site's own file is the last. If that names no site any more, a store may remember which it was."""
    settings = salvage(files, overrides)
    if settings.site.url:
        return settings
    return salvage(files, {**overrides, **_site_last_run_with(files[-1].absolute())})


def _site_last_run_with(file: Path) -> dict[str, object]:
    found: dict[float, dict[str, object]] = {}
    for store in (file.parent / STATE_FOLDERS).glob(f"*/{FILE_NAME}"):
        with suppress(NightmapError, OSError), opened(store.parent) as db:
            for run in runs.all_runs(db):
                if run.given.get("files", [])[-1:] == [str(file)] and run.summary.get("site"):
                    found[run.started_at] = {"site.url": run.summary["site"], "site.state_dir": store.parent}
    return found[max(found)] if found else {}
