"""The commands that carry a migration through: suggest redirects, and check them."""

import io
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, astuple, fields
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from crawler.cli.app import PROBLEMS_FOUND, Flags, app, command
from crawler.cli.compare import SIDE_FLAGS, NewConfig, OldConfig
from crawler.cli.output import print_json, say, tell
from crawler.core.records import Reason
from crawler.core.suggestions import Band, Suggestion
from crawler.core.text import capped, count, write_csv
from crawler.core.urls import is_web, origin_of, target_of
from crawler.errors import NightmapError, UsageError

if TYPE_CHECKING:
    from crawler.jobs.redirects.export import RedirectFile
    from crawler.jobs.redirects.verdict import CheckedRow
    from crawler.reader.url_pairs import UrlPair

redirects = typer.Typer(
    help="Suggest redirects for lost pages, and check them.",
    epilog="Example: nightmap redirects check old-urls.csv --site https://staging.example.com/",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.add_typer(redirects, name="redirects")

_SHOWN_URL_LENGTH = 200


@command("config", "set", "public_url", "no_external", "json", "quiet", "verbose", group=redirects)
def check(
    flags: Flags,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Old URLs, perhaps with their targets: a list, a table or a sitemap.")
    ],
    site: Annotated[
        str | None, typer.Option("--site", metavar="URL", help="Where to try them, unless the settings name it.")
    ] = None,
    form: Annotated[
        Literal["text", "json", "csv"], typer.Option("--format", case_sensitive=False, help="How to print the rows.")
    ] = "text",
) -> int:
    """Try old URLs, and exit 4 unless each leads where it should.

    Example: nightmap redirects check old-urls.csv --site https://staging.example.com/
    """
    from crawler.cli.locate import settings_for
    from crawler.cli.progress import progress_display
    from crawler.jobs.redirects.check import check_redirects
    from crawler.jobs.redirects.names import commonest_origin
    from crawler.jobs.redirects.verdict import CheckedRow, RedirectVerdict
    from crawler.reader.url_pairs import read_url_pairs

    settings = settings_for(flags, site)
    pairs = read_url_pairs(file, settings, _note)
    if not settings.site.url:
        origin = commonest_origin(pair.old for pair in pairs)
        if not origin:
            raise UsageError(f"{file} holds paths, and no site is named.", "Give its URL with --site.")
        settings = settings_for(flags, f"{origin}/")
    # The clicks are in the live site's store, though --site may name a copy.
    state_dirs = [named.state_dir for named in (settings, settings_for(flags)) if named.site.url]
    with progress_display(flags) as on_progress:
        rows = check_redirects(pairs, settings, (lambda _: None) if flags.quiet else _note, on_progress, state_dirs)

    failed = [row for row in rows if row.verdict is not RedirectVerdict.OK]
    if flags.json or form == "json":
        print_json([asdict(row) for row in rows])
    elif form == "csv":
        columns = [field.name for field in fields(CheckedRow)]
        if all(row.clicks is None for row in rows):
            columns.remove("clicks")
        write_csv(sys.stdout.buffer, columns, (_csv_cells(row)[: len(columns)] for row in rows))
    elif failed or not flags.quiet:
        for row in failed if flags.quiet else rows:
            say(_line(row))
        verdicts = Counter(row.verdict for row in rows)
        say(f"{count(len(rows), 'URL')}: " + ", ".join(f"{urls:,} {name}" for name, urls in verdicts.most_common()))
    for hint in _hints(rows):
        _note(hint)
    return PROBLEMS_FOUND if failed else 0


def _note(text: str) -> None:
    tell(f"nightmap: {text}")


def _csv_cells(row: "CheckedRow") -> list[object]:
    return [
        " ".join("-" if item is None else str(item) for item in cell) if isinstance(cell, list) else cell
        for cell in astuple(row)
    ]


def _line(row: "CheckedRow") -> str:
    from crawler.jobs.redirects.verdict import RedirectVerdict

    def shown(url: str) -> str:
        is_on_first_host = is_web(url) and origin_of(url) == origin_of(row.urls[0])
        return capped(target_of(url) if is_on_first_host else url, _SHOWN_URL_LENGTH)

    steps = [f"{shown(url)} {status or ''}".strip() for url, status in zip(row.urls, row.statuses, strict=True)]
    remarks = []
    if row.verdict is RedirectVerdict.LOOP:
        steps.append(shown(row.final))
    elif row.reason:
        remarks.append(f"it {row.reason.text}: {row.note}" if row.note else f"it {row.reason.text}")
    if row.statuses[-1] is None:
        remarks.append("not requested")
    if row.verdict is RedirectVerdict.WRONG_TARGET and not row.hops:
        remarks.append("no redirect")
    if row.expected and row.verdict in (RedirectVerdict.WRONG_TARGET, RedirectVerdict.TO_HOME):
        remarks.append(f"expected {shown(row.expected)}")
    if row.clicks:
        remarks.append(count(row.clicks, "click"))
    line = f"{row.verdict:<14} {' → '.join(steps)}"
    return f"{line}  ({'; '.join(remarks)})" if remarks else line


def _hints(rows: Sequence["CheckedRow"]) -> list[str]:
    """For a copy of a site, which fails in ways that the live one will not."""
    hints = []
    if all(row.reason is Reason.ROBOTS for row in rows):
        hints.append("robots.txt blocks every URL; for a closed copy, name its future rules in crawl.robots_file")
    if all(row.statuses[-1] == HTTPStatus.UNAUTHORIZED for row in rows):
        hints.append("every URL wants a login; set crawl.auth or crawl.headers in a file, and name it with -c")
    for row in rows:
        if row.reason is Reason.CANONICALISED and row.note and target_of(row.note) == target_of(row.final):
            hints.append(f"if this is a copy of the site in its canonicals, add --public-url {origin_of(row.note)}/")
            break
    return hints


@command(*(name for name in SIDE_FLAGS if name != "json"), group=redirects)
def suggest(
    flags: Flags,
    old: Annotated[
        str, typer.Argument(metavar="OLD", help="The site as it is: a URL, a folder or run:N. Or a corrected table.")
    ],
    new: Annotated[
        str | None, typer.Argument(metavar="[NEW]", help="The site as it will be. A table needs none.")
    ] = None,
    form: Annotated[
        Literal["csv", "nginx", "apache", "netlify", "cloudflare"],
        typer.Option("--format", case_sensitive=False, help="Every row as a table, or the sure ones as rules."),
    ] = "csv",
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="PATH", help="Write to this file.")] = None,
    with_review: Annotated[bool, typer.Option("--with-review", help="Make rules of the review rows too.")] = False,
    full_urls: Annotated[bool, typer.Option("--full-urls", help="Name NEW's host in the rules' targets.")] = False,
    old_config: OldConfig = None,
    new_config: NewConfig = None,
) -> None:
    """Propose a successor for each lost page, as a table or as a server's rules.

    Example: nightmap redirects suggest https://www.example.com/ https://staging.example.com/ -o redirects.csv
    """
    from crawler.cli.locate import settings_for
    from crawler.core.files import check_writable
    from crawler.jobs.redirects.export import ExportOptions, as_pairs, export
    from crawler.reader.url_pairs import read_url_pairs

    live: list[str] = []
    if new is None:
        _check_table_arguments(Path(old), form, output)
        pairs = read_url_pairs(Path(old), settings_for(flags), _note)
        if not any(pair.new for pair in pairs):
            raise UsageError(f"{old} names no target.", "Write each old URL's new one in a second column.")
    else:
        if output and not output.exists():
            check_writable(output.parent, "--output", create=False)
        suggestions, live = _suggest(flags, old, new, old_config, new_config)
        pairs = as_pairs(suggestions)
    if form == "csv":
        write_csv(table := io.BytesIO(), Suggestion._fields, suggestions)
        _write(table.getvalue(), output)
        return
    rules = export(pairs, ExportOptions(form, with_review, full_urls), live)
    _write(rules.text.encode(), output)
    _tell_of(rules, flags.quiet)


def _check_table_arguments(table: Path, form: str, output: Path | None) -> None:
    if table.is_dir() or not table.exists():
        raise UsageError(f"{table} is not a file.", "Give two sites, OLD and NEW, or one table of redirects.")
    if form == "csv":
        raise UsageError("A table is turned into a server's rules.", "Add --format nginx|apache|netlify|cloudflare.")
    if output and output.resolve() == table.resolve():
        raise UsageError(f"The rules would overwrite {table}.", "Give -o another name.")


def _suggest(
    flags: Flags, old: str, new: str, old_config: list[Path] | None, new_config: list[Path] | None
) -> tuple[list[Suggestion], list[str]]:
    """The suggestions, and the URLs that answer on the new site."""
    from crawler.cli.progress import progress_display
    from crawler.cli.sides import side_requests
    from crawler.jobs.compare.sides import open_sides
    from crawler.jobs.redirects.suggest import suggest as suggest_successors
    from crawler.jobs.redirects.suggest import with_terms

    old_request, new_request = map(with_terms, side_requests(flags, old, new, old_config, new_config))
    with (
        progress_display(flags) as on_progress,
        open_sides(old_request, new_request, on_progress) as (old_side, new_side),
    ):
        if new_side.incomplete:
            raise NightmapError(" ".join(new_side.incomplete), "Pages that are still there would be redirected.")
        suggestions = suggest_successors(old_side, new_side)
        live = [page.url for page in new_side.snapshot.pages() if page.status == 200]
        gaps = old_side.incomplete
    for cause in gaps:
        _note(f"lost pages may be missing. {cause}")
    if not flags.quiet:
        bands = Counter(suggestion.band for suggestion in suggestions)
        tell(f"{count(len(suggestions), 'lost page')}: " + ", ".join(f"{bands[band]:,} {band}" for band in Band))
    lost = {target_of(suggestion.old) for suggestion in suggestions}
    return suggestions, [url for url in live if target_of(url) not in lost]


def _write(data: bytes, output: Path | None) -> None:
    from crawler.core.files import replacing

    if not output:
        sys.stdout.buffer.write(data)
        return
    try:
        with replacing(output) as file:
            file.write(data)
    except OSError as error:
        raise UsageError(f"Cannot write {output}: {error.strerror}.") from None


def _tell_of(rules: "RedirectFile", is_quiet: bool) -> None:
    by_cause = defaultdict(list)
    for pair, why in rules.unwritten:
        by_cause[why].append(pair)
    for why, pairs in by_cause.items():
        _tell_rows(f"no rule for {count(len(pairs), 'row')}: {why}", pairs)
    if rules.filled_in:
        rows = count(len(rules.filled_in), "row")
        _tell_rows(f"took {rows} with a target and the band none; to drop one, empty its target", rules.filled_in)
    if rules.shortened and not is_quiet:
        _note(f"the targets on {rules.shortened} are written as paths; if the site moves to there, add --full-urls")


def _tell_rows(heading: str, pairs: Sequence["UrlPair"]) -> None:
    _note(heading)
    for pair in pairs:
        line = f"line {pair.line}: " if pair.line else ""
        tell(f"  {line}{capped(pair.old, _SHOWN_URL_LENGTH)} → {capped(pair.new or '', _SHOWN_URL_LENGTH)}")
