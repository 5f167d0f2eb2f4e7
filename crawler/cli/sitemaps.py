"""The commands for anyone's sitemaps."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from crawler.cli.app import PROBLEMS_FOUND, Flags, command
from crawler.cli.output import print_json, say, tell
from crawler.core.text import count, plain, write_csv
from crawler.errors import NightmapError, UsageError

if TYPE_CHECKING:
    from crawler.reader import Entry, Filter, Reader

_FLAGS = ("config", "set", "json", "quiet", "verbose")
_COLUMNS = ("loc", "lastmod", "changefreq", "priority", "sitemap")

Target = Annotated[str, typer.Argument(metavar="TARGET", help="Any URL of a site, a sitemap's URL, or a local file.")]
NoRecurse = Annotated[bool, typer.Option("--no-recurse", help="Do not open the sitemaps that an index names.")]
MinPriority = Annotated[
    float | None, typer.Option("--min-priority", min=0, max=1, metavar="P", help="A missing priority counts as 0.5.")
]
ModifiedAfter = Annotated[
    str | None, typer.Option("--modified-after", metavar="DATE", help="From this time on. Undated entries are dropped.")
]
Match = Annotated[
    list[str] | None,
    typer.Option("--match", metavar="PATTERN", help="As in robots.txt (/blog/, *.pdf$), or any part of the URL."),
]


def _filter(min_priority: float | None, modified_after: str | None, match: list[str] | None) -> "Filter":
    from crawler.core.dates import parse_date
    from crawler.reader import Filter

    since = parse_date(modified_after) if modified_after else None
    if modified_after and not since:
        raise UsageError(
            f'--modified-after: "{modified_after}" is no date, or could be two.', "Write it as 2024-01-31."
        )
    return Filter(min_priority, since, match or ())


@command(*_FLAGS)
def read(
    flags: Flags,
    target: Target,
    form: Annotated[
        Literal["text", "jsonl", "csv"], typer.Option("--format", case_sensitive=False, help="Text is a URL a line.")
    ] = "text",
    locations: Annotated[bool, typer.Option("--locations", help="Print the sitemaps, with type and count.")] = False,
    no_recurse: NoRecurse = False,
    min_priority: MinPriority = None,
    modified_after: ModifiedAfter = None,
    match: Match = None,
) -> int:
    """Print the URLs in a site's sitemaps.

    Example: nightmap read www.example.com --modified-after 2024-01-31 --match /blog/
    """
    from crawler.cli.locate import settings_for
    from crawler.reader import Problem, Reader

    def on_problem(problem: Problem) -> None:
        tell(f"nightmap: {problem}")

    only = _filter(min_priority, modified_after, match)
    if flags.json:
        form = "jsonl"
    with Reader(target, settings_for(flags), recurse=not no_recurse, on_problem=on_problem) as reader:
        reader.on_warning = on_problem
        if locations:
            _print_locations(reader, only, form)
        elif form == "csv":
            write_csv(sys.stdout.buffer, _COLUMNS, map(attrgetter(*_COLUMNS), reader.entries(only)))
        elif form == "jsonl":
            _print_lines(map(_as_json, reader.entries(only)))
        else:
            _print_lines(entry.loc for entry in reader.entries(only))
    return PROBLEMS_FOUND if reader.problems else 0


def _as_json(entry: "Entry") -> str:
    row = {name: getattr(entry, name) for name in _COLUMNS}
    if entry.images or entry.videos or entry.news or entry.alternates or entry.mobile:
        row |= {name: value for name, value in asdict(entry).items() if value}
    return json.dumps(row)


def _print_lines(lines: Iterator[str]) -> None:
    while batch := list(islice(lines, 500)):
        sys.stdout.write("\n".join(map(plain, batch)) + "\n")


def _print_locations(reader: "Reader", only: "Filter", form: str) -> None:
    def counted(entries: Iterable["Entry"], kind: str) -> int:
        wanted = entries if kind == "index" else only(entries)
        return sum(1 for _ in wanted)

    columns = ("sitemap", "type", "count")
    rows = ((one.location, str(one.kind), counted(one.entries(), one.kind)) for one in reader.sitemaps())
    if form == "csv":
        write_csv(sys.stdout.buffer, columns, rows)
        return
    for row in rows:
        if form == "jsonl":
            print(json.dumps(dict(zip(columns, row, strict=True))))
        else:
            print("\t".join(plain(str(cell)) for cell in row))


@command(*_FLAGS, "public_url")
def validate(
    flags: Flags,
    target: Target,
    check_urls: Annotated[
        bool, typer.Option("--check-urls", help="Also fetch the URLs, and report unfit ones.")
    ] = False,
    no_recurse: NoRecurse = False,
) -> int:
    """Check sitemaps strictly, with the file and line of each fault.

    Example: nightmap validate https://www.example.com/sitemap.xml --check-urls
    """
    from crawler.cli.locate import settings_for
    from crawler.jobs.validate import MAX_ALIKE, validate

    result = validate(target, settings_for(flags), recurse=not no_recurse, check_urls=check_urls)
    numbers = {name: getattr(result, name) for name in ("sitemaps", "urls", "errors", "warnings")}
    if flags.json:
        print_json({"valid": not result.errors, **numbers, "faults": [fault._asdict() for fault in result.faults]})
    elif result.errors or not flags.quiet:
        for file, line, rule, message, severity in result.faults:
            place = f"{file}:{line}" if line else file
            text = f"{place}: {severity}: {message} [{rule}]"
            say(" ".join(text.splitlines()))
        if len(result.faults) < result.errors + result.warnings:
            say(f"Only the first {MAX_ALIKE} faults of a kind in each file are shown.")
        verdict = "Not valid" if result.errors else "Valid"
        checked = f"{count(result.sitemaps, 'sitemap')}, {count(result.urls, 'URL')}"
        say(f"{verdict}: {checked}, {count(result.errors, 'error')}, {count(result.warnings, 'warning')}.")
    return PROBLEMS_FOUND if result.errors else 0


@command(*_FLAGS)
def warm(
    flags: Flags,
    target: Target,
    sleep: Annotated[float | None, typer.Option("--sleep", min=0, metavar="SECONDS", help="Between requests.")] = None,
    start: Annotated[int, typer.Option("--from", min=0, metavar="N", help="The first URL, counted from 0.")] = 0,
    stop: Annotated[int | None, typer.Option("--to", min=0, metavar="N", help="Stop before this URL.")] = None,
    concurrency: Annotated[int | None, typer.Option("--concurrency", min=1, metavar="N", help="[default: 2]")] = None,
    variant: Annotated[
        list[str] | None,
        typer.Option(
            "--variant", metavar="HEADERS", help="A request for each: 'Name: value | Name: value', or 'plain'."
        ),
    ] = None,
    by_priority: Annotated[bool, typer.Option("--by-priority", help="Highest priority first.")] = False,
    any_host: Annotated[bool, typer.Option("--any-host", help="Also warm URLs on other sites.")] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Make a second pass, to show that the cache filled.")
    ] = False,
    min_priority: MinPriority = None,
    modified_after: ModifiedAfter = None,
    match: Match = None,
) -> int:
    """Fetch every URL in a site's sitemaps, to fill its cache.

    Example: nightmap warm www.example.com --sleep 0.5 --verify
    """
    from crawler import notify
    from crawler.cli.locate import settings_for
    from crawler.http.warmer import LogLine
    from crawler.jobs.warm import Warming, warm

    def on_line(line: LogLine) -> None:
        if not flags.json and (line.is_failure or not flags.quiet):
            say(line.text)

    chosen = {
        "sleep": sleep,
        "concurrency": concurrency,
        "by_priority": by_priority or None,
        "any_host": any_host or None,
    }
    overrides: dict[str, object] = {f"warm.{key}": value for key, value in chosen.items() if value is not None}
    try:
        if stop is not None and stop < start:
            raise UsageError("--to must not be less than --from.")
        if variant:
            overrides["warm.variants"] = list(map(_headers, variant))
        settings = settings_for(flags, more=overrides)
        only = _filter(min_priority, modified_after, match)
        with notify.of_warming(settings, target, tell) as tell_of:
            result = warm(target, settings, only=only, start=start, stop=stop, verify=verify, on_line=on_line)
            tell_of(result)
    except NightmapError as error:
        if flags.json:
            print_json(asdict(Warming("failed", str(error))))
        raise
    if flags.json:
        print_json(asdict(result))
    elif result.status != "ok" or not flags.quiet:
        say(result.message)
    return 0 if result.status == "ok" else PROBLEMS_FOUND


def _headers(text: str) -> dict[str, str]:
    headers = {}
    for header in re.split(r"\|(?=\s*[\w-]+:)", text):  # a bar within a value does not end it
        if header.strip().lower() in ("", "plain"):
            continue
        name, colon, value = header.partition(":")
        if not colon:
            raise UsageError("--variant takes headers.", "For example: --variant 'Accept-Language: de'")
        headers[name.strip()] = value.strip()
    return headers
