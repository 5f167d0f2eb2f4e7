"""The command that imports access logs and exports of Search Console."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crawler.cli.app import STORE_FLAGS, Flags, command
from crawler.cli.output import print_json, print_table, say, tell
from crawler.core.crawlers import LOGGED_CRAWLERS, Verification
from crawler.core.text import count
from crawler.errors import UsageError

if TYPE_CHECKING:
    from crawler.config import Settings
    from crawler.imports.logs.tally import LogTally
    from crawler.jobs.imports import Imported

_HEADS = ("Crawler", "Verified", "Not in the list", "Not checked")


@command(*STORE_FLAGS)
def import_(
    flags: Flags,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="[default: what is new in import.files]")
    ] = None,
    site: Annotated[str | None, typer.Option("--site", metavar="URL", help="The site that they are of.")] = None,
) -> int:
    """Read access logs and exports of Search Console, to learn which pages matter.

    Example: nightmap import /var/log/nginx/access.log* example.com-Performance-on-Search.zip
    """
    from crawler.jobs.imports import import_files

    imported = import_files(_settings(flags, site), files or [])
    if flags.json:
        print_json(_as_json(imported))
    elif not flags.quiet:
        _print(imported)
    for warning in imported.warnings:
        tell(f"Warning: {warning}")
    for refusal in imported.refusals:
        tell(f"nightmap: {refusal}")
    return UsageError.exit_code if imported.refusals else 0


def _settings(flags: Flags, url: str | None) -> "Settings":
    """Those of the last run, as for any command that reads a store. Before the first run there is none."""
    from crawler.cli.locate import settings_for, stored_settings
    from crawler.config.settings import STATE_FOLDERS
    from crawler.core.files import STORE_FILE

    settings = settings_for(flags, url)
    is_located = settings.site.url or settings.site.state_dir
    if is_located and not (settings.state_dir / STORE_FILE).exists():
        return settings
    if not is_located and not any(settings.home.glob(f"{STATE_FOLDERS}/*/{STORE_FILE}")):
        raise UsageError("No site is named.", "Give --site URL, or write a settings file with `nightmap init URL`.")
    return stored_settings(flags, url)


def _print(imported: "Imported") -> None:
    for path, tally in imported.logs.items():
        say(f"{path}: {_described(tally)}")
    for path, export in imported.exports.items():
        say(f"{path}: {export.text}")
    if states := _states_by_crawler(imported):
        say()
        print_table(_HEADS, [[LOGGED_CRAWLERS[key].name, *hits.values()] for key, hits in states.items()])


def _described(tally: "LogTally") -> str:
    if not tally.lines:
        return "no new lines"
    parts = [count(tally.lines, "line")]
    if tally.days:
        first, last = min(tally.days), max(tally.days)
        parts[0] += f" on {first}" if first == last else f" from {first} to {last}"
    if tally.skipped:
        parts.append(f"{tally.skipped:,} skipped")
    if tally.other_hosts:
        parts.append(f"{tally.other_hosts:,} for other hosts")
    parts.append(f"{count(tally.new_hits.total(), 'new hit')} of crawlers")
    if tally.repeated_hits:
        parts.append(f"{tally.repeated_hits.total():,} counted before")
    return ", ".join(parts)


def _states_by_crawler(imported: "Imported") -> dict[str, dict[Verification, int]]:
    """Of all the hits that were read, new or not. The busiest crawler is first."""
    hits: Counter[tuple[str, Verification]] = Counter()
    for tally in imported.logs.values():
        hits += tally.new_hits + tally.repeated_hits
    states = {key: {state: hits[key, state] for state in Verification} for key, _ in hits}
    return dict(sorted(states.items(), key=lambda item: -sum(item[1].values())))


def _as_json(imported: "Imported") -> dict[str, object]:
    logs, exports = imported.logs.values(), imported.exports.values()
    crawlers: Counter[str] = Counter()
    for tally in logs:
        for (key, state), hits in tally.new_hits.items():
            if state is not Verification.NOT_IN_LIST:
                crawlers[key] += hits
    return {
        "lines": sum(tally.lines for tally in logs) + sum(export.rows for export in exports),
        "skipped": sum(tally.skipped for tally in logs) + sum(export.skipped for export in exports),
        "crawlers": dict(crawlers.most_common()),
        "verification": _states_by_crawler(imported),
        "repeated": sum(tally.repeated_hits.total() for tally in logs),
        "other_hosts": sum(tally.other_hosts for tally in logs),
        "warnings": imported.warnings,
        "refused": imported.refusals,
    }
