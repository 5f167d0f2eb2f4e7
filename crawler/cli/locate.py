"""Work out which settings a command means."""

import os
from collections.abc import Callable
from pathlib import Path

from crawler.cli.app import Flags
from crawler.config import Settings, load
from crawler.config.load import DEFAULT_FILE, assignment
from crawler.config.settings import STATE_FOLDERS
from crawler.core.urls import folder_of, same_site, target_of, typed_url, without_credentials
from crawler.errors import UsageError
from crawler.jobs.refusal import settings_to_tell_with
from crawler.store import db as store
from crawler.store import runs


def files_for(flags: Flags) -> list[Path]:
    if flags.config:
        return flags.config
    return [DEFAULT_FILE] if DEFAULT_FILE.is_file() else []


def overrides_for(flags: Flags, url: str | None) -> dict[str, object]:
    is_folder = url and os.path.isdir(url)  # noqa: PTH112  (never raises)
    site_key = "site.folder" if is_folder else "site.url"
    named = {
        site_key: url,
        "site.public_url": flags.public_url,
        "site.state_dir": flags.state,
        "publish.dir": flags.out,
        "crawl.check_external": False if flags.no_external else None,
    }
    assigned = dict(map(assignment, flags.set or ()))
    return assigned | {key: value for key, value in named.items() if value is not None}


def settings_for(flags: Flags, url: str | None = None, more: dict[str, object] | None = None) -> Settings:
    return load(files_for(flags), overrides_for(flags, url) | (more or {}))


def refused_settings(flags: Flags) -> Settings:
    """Enough to tell of it, where `settings_for` has raised."""
    return settings_to_tell_with(files_for(flags), overrides_for(flags, None))


def stored_settings(
    flags: Flags, url: str | None = None, page: str | None = None, about: Callable[[runs.Run], bool] = lambda _: True
) -> Settings:
    """Settings for a command that reads a store. What it does not give is taken from the last run that it is `about`.

    The site comes from the settings, from `url`, from the URL of a `page`, or from the only store there is.
    """
    # With --state alone, a nightmap.toml that happens to be here may be another site's.
    is_state_enough = flags.state and not flags.config and _remembers_files(flags.state)
    files = [] if is_state_enough else files_for(flags)
    overrides = overrides_for(flags, url)
    settings = load(files, overrides, need_secrets=False)
    if settings.site.url or settings.site.state_dir:
        state_dir = settings.state_dir
        if url and not settings.site.state_dir and not (state_dir / store.FILE_NAME).exists():
            state_dir = _store_holding(settings.home, settings.as_site().root, whole=True) or state_dir
    else:
        state_dir = _store_holding(settings.home, page) or only_store(settings.home)
    with store.opened(state_dir) as db:
        crawls = [run for run in runs.all_runs(db) if run.kind != "rollback" and run.given]
    candidates = [run for run in crawls if about(run)] or crawls
    given = candidates[0].given if candidates else {}
    overrides["site.state_dir"] = state_dir
    if files:  # they are the authority: of the run's flags, only those that they leave unsaid are filled in
        return load(files, overrides, given.get("overrides"), need_secrets=False)
    files = [file for file in given.get("files", ()) if Path(file).is_file()]
    return load(files, given.get("overrides", {}) | overrides, need_secrets=False)


def _remembers_files(state_dir: Path) -> bool:
    with store.opened(state_dir) as db:
        return any(run.given for run in runs.all_runs(db))


def numbered(number: int | None, kind: str | None = None) -> Callable[[runs.Run], bool]:
    """Picks the run with this number or, without one, any that has results."""
    if number:
        return lambda run: run.id == number
    return lambda run: run.has_results and kind in (None, run.kind)


def _stores(home: Path) -> list[Path]:
    return sorted(path.parent for path in (home / STATE_FOLDERS).glob(f"*/{store.FILE_NAME}"))


def only_store(home: Path) -> Path:
    stores = _stores(home)
    if not stores:
        raise UsageError("There is no store here.", "Run `nightmap run URL` first, or name one with -c or --state.")
    if len(stores) > 1:
        names = ", ".join(state_dir.name for state_dir in stores)
        raise UsageError(f"There are several sites here ({names}).", "Name one by its URL, or with -c or --state.")
    return stores[0]


def _store_holding(home: Path, text: str | None, whole: bool = False) -> Path | None:
    """The store whose site a URL is on or, with `whole`, is."""
    try:
        url = without_credentials(typed_url(text or "/"))
    except ValueError:
        return None
    holding = []
    for state_dir in _stores(home):
        with store.opened(state_dir) as db:
            crawl = runs.last_crawl(db)
        addresses = [crawl.url, crawl.public_url or crawl.url] if crawl else []
        for root in map(folder_of, addresses):
            is_under = target_of(url) == target_of(root) if whole else f"{target_of(url)}/".startswith(target_of(root))
            if is_under and same_site(root, url):
                holding.append((len(root), state_dir))
    return max(holding)[1] if holding else None
