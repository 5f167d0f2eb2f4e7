"""The command that compares two sites, and the arguments of any command that takes two."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from crawler.cli.app import PROBLEMS_FOUND, Flags, command
from crawler.cli.jobs import FailOn
from crawler.cli.output import say, tell
from crawler.errors import UsageError

if TYPE_CHECKING:
    from crawler.report.comparison.data import Comparison

# For a command with two sides. `cli.sides.side_requests` takes these four and the flags.
OldSide = Annotated[str, typer.Argument(metavar="OLD", help="The site as it is: its URL, a build folder, or run:N.")]
NewSide = Annotated[str, typer.Argument(metavar="NEW", help="The site as it will be, named in the same way.")]
OldConfig = Annotated[
    list[Path] | None, typer.Option("--old-config", metavar="FILE", help="Settings and credentials for OLD alone.")
]
NewConfig = Annotated[
    list[Path] | None, typer.Option("--new-config", metavar="FILE", help="Settings and credentials for NEW alone.")
]
SIDE_FLAGS = ("config", "set", "state", "public_url", "no_external", "json", "quiet", "verbose")


@command(*SIDE_FLAGS)
def compare(
    flags: Flags,
    old: OldSide,
    new: NewSide,
    old_config: OldConfig = None,
    new_config: NewConfig = None,
    map_file: Annotated[
        Path | None, typer.Option("--map", metavar="FILE", help="Old and new URLs, for pages that no redirect pairs.")
    ] = None,
    form: Annotated[
        Literal["text", "html", "markdown", "json"] | None,
        typer.Option("--format", case_sensitive=False, help="By default, what the name after -o ends in, or text."),
    ] = None,
    outputs: Annotated[
        list[Path] | None, typer.Option("-o", "--output", metavar="PATH", help="Write it there; repeat for several.")
    ] = None,
    fail_on: FailOn = None,
) -> int:
    """Tell which pages a new site has lost, added and changed.

    Exit 4 if an indexable page is lost. With --fail-on, new findings count too.

    Example: nightmap compare https://www.example.com/ https://staging.example.com/ -o comparison.html
    """
    from crawler.cli.progress import progress_display
    from crawler.cli.sides import side_requests
    from crawler.jobs.compare import job
    from crawler.jobs.compare.owners_map import read_map

    files = {path: _format_of(path, form) for path in outputs or ()}
    printed = _printed_format(flags, None if files else form)
    old_side, new_side = side_requests(flags, old, new, old_config, new_config)
    mapped = read_map(map_file, old_side.settings, lambda note: tell(f"nightmap: {note}")) if map_file else {}
    with progress_display(flags) as on_progress:
        comparison = job.compare(old_side, new_side, mapped, on_progress)

    fails = comparison.fails(fail_on)
    for path, chosen in files.items():
        _save(comparison, chosen, path)
    if printed != "text" or fails or not flags.quiet:
        _print(comparison, printed)
    if files and not flags.quiet:
        tell(f"Wrote {', '.join(map(str, files))}")
    return PROBLEMS_FOUND if fails else 0


def _format_of(path: Path, form: str | None) -> str:
    """It also refuses a file that cannot be written, before two sites are crawled for nothing."""
    from crawler.core.files import check_writable
    from crawler.report.comparison import FORMAT_OF_SUFFIX

    if path.is_dir() or not path.parent.is_dir():
        raise UsageError(f"Cannot write {path}.", "Name a file in a folder that exists.")
    if not path.exists():
        check_writable(path.parent, "-o", create=False)
    chosen = form or FORMAT_OF_SUFFIX.get(path.suffix.lower())
    if not chosen:
        raise UsageError(f"The name {path} tells no format.", "End it in .html, .md, .json or .txt, or give --format.")
    return chosen


def _printed_format(flags: Flags, form: str | None) -> str:
    if flags.json and form not in (None, "json"):
        raise UsageError(f"--json and --format {form} cannot both be printed.", "Give -o FILE for the second.")
    if form == "html" and sys.stdout.isatty():
        raise UsageError("A report in html is no use on a terminal.", "Give -o FILE, or --format markdown.")
    return "json" if flags.json else form or "text"


def _save(comparison: "Comparison", form: str, path: Path) -> None:
    from crawler.core.files import replacing
    from crawler.report.comparison import write

    try:
        with replacing(path) as file:
            write(comparison, form, file)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def _print(comparison: "Comparison", form: str) -> None:
    from crawler.report.comparison import as_text, write

    if form == "text":  # in the terminal's own encoding
        say("\n".join(as_text.lines_of(comparison)))
    else:
        write(comparison, form, sys.stdout.buffer)
