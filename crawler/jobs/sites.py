"""A folder of settings files, one for each site."""

from collections.abc import Mapping
from pathlib import Path

from crawler.config import Settings


def settings_files(folder: Path) -> list[Path]:
    """Hidden files are editors' and file managers'."""
    found = (path for path in folder.glob("*") if path.suffix.lower() == ".toml" and not path.name.startswith("."))
    return sorted(path for path in found if not path.is_dir())


def clashes(sites: Mapping[Path, Settings], publishes: bool) -> dict[Path, str]:
    """For each settings file whose site would write over another's work, what is wrong and what to do."""
    writers: dict[tuple[str, str], list[Path]] = {}
    for file, settings in sites.items():
        for key_and_place in _places(settings, publishes).items():
            writers.setdefault(key_and_place, []).append(file)
    found: dict[Path, str] = {}
    for (key, place), files in writers.items():
        if len(files) > 1:
            takes_name = key in ("notify.metrics_file", "report.path")
            remedy = "Put {site} in the path." if takes_name else "Give each its own."
            names = " and ".join(file.name for file in files)
            for file in files:
                found.setdefault(file, f"{key}: {names} would share {place}. {remedy}")
    return found


def _places(settings: Settings, publishes: bool) -> dict[str, str]:
    paths = {
        "site.state_dir": settings.state_dir,
        "notify.metrics_file": settings.notify.metrics_file,
        "report.path": settings.report.path,
    }
    places = {key: str(path.resolve()) for key, path in paths.items() if path}
    if publishes and "://" not in settings.publish.dir:  # one bucket's name may stand for several, at other endpoints
        places["publish.dir"] = str(Path(settings.publish.dir).resolve() / settings.sitemap.index)
    return places
