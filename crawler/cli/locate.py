"""Work out which settings a command means."""

from pathlib import Path

from crawler.cli.app import Flags
from crawler.config import Settings, load
from crawler.config.load import DEFAULT_FILE, assignment
from crawler.config.model import STATE_FOLDERS
from crawler.errors import UsageError
from crawler.store import db as store
from crawler.store import runs
from crawler.urls import folder_of, same_site, target_of, typed_url, without_credentials


def _files(flags: Flags) -> list[Path]:
    return flags.config or ([DEFAULT_FILE] if DEFAULT_FILE.is_file() else [])


def _overrides(flags: Flags, url: str | None) -> dict[str, object]:
    named = {
        "site.url": url,
        "site.public_url": flags.public_url,
        "site.state_dir": flags.state,
        "publish.dir": flags.out,
        "crawl.check_external": False if flags.no_external else None,
    }
    return dict(map(assignment, flags.set or ())) | {key: value for key, value in named.items() if value is not None}


def settings_for(flags: Flags, url: str | None = None) -> Settings:
    return load(_files(flags), _overrides(flags, url))


def stored_settings(
    flags: Flags, url: str | None = None, page: str | None = None, run: int | None = None, kind: str | None = "run"
) -> Settings:
    """Settings for a command that reads a store. What it does not give is taken from the run that it is about.

    The site comes from the settings, from `url`, from the URL of a `page`, or from the only store there is.
    """
    settings = settings_for(flags, url)
    state_dir = settings.state_dir if settings.site.url or settings.site.state_dir else None
    if not state_dir or (not settings.site.state_dir and not (state_dir / store.FILE_NAME).exists()):
        state_dir = _find_store(settings.home / STATE_FOLDERS, page or url) or state_dir
    if not state_dir:
        raise UsageError("There is no store here.", "Run `nightmap run URL` first, or name one with -c or --state.")
    with store.opened(state_dir) as db:
        everything = [one for one in runs.all_runs(db) if one.kind != "rollback"]
        best = (one for one in everything if (one.id == run if run else kind in (None, one.kind) and one.has_results))
        given = next((one.given for one in (*best, *everything)), {})
    if _files(flags):
        # The file is the authority. Of the run's flags, only those that it leaves unsaid are filled in.
        return load(_files(flags), _overrides(flags, url) | {"site.state_dir": state_dir}, given.get("overrides"))
    files = [file for file in given.get("files", ()) if Path(file).is_file()]
    return load(files, given.get("overrides", {}) | _overrides(flags, url) | {"site.state_dir": state_dir})


def _find_store(folder: Path, url: str | None) -> Path | None:
    stores = sorted(path.parent for path in folder.glob(f"*/{store.FILE_NAME}"))
    if url and not url.startswith("/"):
        try:
            url = without_credentials(typed_url(url))
        except ValueError:
            url = ""
        holding = sorted((length, state_dir) for state_dir in stores if (length := _length_of_match(state_dir, url)))
        if holding:
            return holding[-1][1]
    if len(stores) > 1:
        names = ", ".join(state_dir.name for state_dir in stores)
        raise UsageError(f"{folder} holds several sites ({names}).", "Name one by its URL, or with -c or --state.")
    return stores[0] if stores else None


def _length_of_match(state_dir: Path, url: str) -> int:
    with store.opened(state_dir) as db:
        row = db.execute("SELECT url, public_url FROM crawls ORDER BY id DESC").fetchone()
    roots = [folder_of(root) for root in row or () if root]
    under = (root for root in roots if same_site(root, url) and f"{target_of(url)}/".startswith(target_of(root)))
    return max(map(len, under), default=0)
