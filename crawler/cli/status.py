"""The command that looks over many sites."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crawler.cli.app import HELD, PROBLEMS_FOUND, Flags, command, worst
from crawler.cli.output import print_json, print_table
from crawler.errors import UsageError

if TYPE_CHECKING:
    from crawler.jobs.status import Status

_HEADS = ("Site", "Outcome", "Last run", "Last good", "URLs", "New errors", "Report")
_EXIT_CODES = {"failed": 1, "held": HELD, "stale": PROBLEMS_FOUND, None: 0}


@command("json", "quiet")
def status(
    flags: Flags,
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where the settings or state folders are.")] = Path(),
    check: Annotated[bool, typer.Option("--check", help="Exit 1 if a site failed, 3 if held, 4 if stale.")] = False,
    max_age_hours: Annotated[
        float, typer.Option("--max-age", min=0, metavar="HOURS", help="With no good run for this long, it is stale.")
    ] = 36,
) -> int:
    """Show one row for each site: outcome, age, new errors and report.

    Example: nightmap status /srv/sites --check
    """
    from crawler.jobs.status import statuses

    sites = statuses(folder, max_age_hours * 3600)
    if not sites:
        raise UsageError(f"There is no store in {folder.absolute()}.", "Name the folder that holds the state folders.")
    shown = [site for site in sites if site.trouble or not flags.quiet]
    if flags.json:
        print_json(list(map(asdict, sites)))
    elif shown:
        print_table(_HEADS, list(map(_row, shown)))
    return worst(_EXIT_CODES[site.trouble] for site in sites) if check else 0


def _row(site: "Status") -> list[object]:
    outcome = site.outcome if site.trouble in (None, site.outcome) else f"{site.outcome} ({site.trouble})"
    ages = _age(site.age_seconds), _age(site.published_age_seconds)
    return [site.site, outcome, *ages, site.urls, site.new_errors, site.report]


def _age(seconds: int | None) -> str | None:
    if seconds is None:
        return None
    minutes = max(seconds, 0) // 60
    hours = minutes // 60
    if hours < 2:
        return f"{minutes} min ago"
    if hours < 48:
        return f"{hours} h ago"
    return f"{hours // 24} days ago"
