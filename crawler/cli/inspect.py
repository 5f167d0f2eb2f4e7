"""The commands that only read a store."""

import re
import sys
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from crawler.cli.app import ALL_FLAGS, PROBLEMS_FOUND, Flags, command
from crawler.cli.jobs import BaselineFile, FailOn, NewOnly, RunNumber, SiteUrl, read_baseline
from crawler.cli.output import print_json, print_table, say, tell
from crawler.cli.page import field_line
from crawler.core.text import count
from crawler.errors import UsageError

if TYPE_CHECKING:
    from crawler.jobs.explain import Explanation
    from crawler.store.runs import Run


@command(*ALL_FLAGS)
def report(
    flags: Flags,
    url: SiteUrl = None,
    run: RunNumber = None,
    form: Annotated[
        Literal["html", "json", "csv", "xlsx", "markdown", "junit"] | None,
        typer.Option("--format", case_sensitive=False, help="By default, what the name after -o ends in, or html."),
    ] = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="PATH", help="Else standard output.")] = None,
    table: Annotated[
        Literal["findings", "pages", "links"] | None,
        typer.Option("--table", case_sensitive=False, help="What a CSV holds. [default: findings]"),
    ] = None,
    fail_on: FailOn = None,
    new_only: NewOnly = False,
    baseline: BaselineFile = None,
) -> int:
    """Write a run's audit in any format, under today's settings.

    Example: nightmap report --format xlsx -o audit.xlsx
    """
    from crawler import report as formats
    from crawler.cli.locate import numbered, stored_settings
    from crawler.core.files import replacing
    from crawler.jobs.report import stored_report

    chosen = form or _implied_format(flags, table, output)
    if table and chosen != "csv":
        raise UsageError("--table picks what a CSV holds.", "Use it with --format csv.")
    if not output and chosen in ("html", "xlsx") and sys.stdout.isatty():
        raise UsageError(f"A report in {chosen} is no use on a terminal.", "Give -o FILE, or --format markdown.")
    saved = read_baseline(baseline, fail_on, new_only)
    with stored_report(stored_settings(flags, url, about=numbered(run)), run, saved) as stored:
        stored.table = table or "findings"
        try:
            with replacing(output) if output else nullcontext(sys.stdout.buffer) as file:
                formats.write(stored, chosen, file)
        except OSError as error:
            if not output:
                raise
            raise UsageError(f"Cannot write {output}: {error.strerror}.") from None
    for problem in stored.summary.problems:
        tell(f"nightmap: {problem}")
    if output and not flags.quiet:
        tell(f"Wrote {output}")
    return PROBLEMS_FOUND if fail_on and stored.summary.fails(fail_on, new_only) else 0


def _implied_format(flags: Flags, table: str | None, output: Path | None) -> str:
    from crawler.report import FORMATS

    if flags.json:
        return "json"
    if table:
        return "csv"
    by_suffix = {f".{suffix}": name for name, suffix in FORMATS.items()}
    return by_suffix.get(output.suffix.lower(), "html") if output else "html"


@command(*ALL_FLAGS)
def explain(
    flags: Flags,
    target: Annotated[str, typer.Argument(metavar="URL|RULE", help="A URL, a path on the site, or an audit rule.")],
    run: RunNumber = None,
) -> None:
    """Say why a URL is listed or not, or what a rule means.

    Example: nightmap explain /pricing
    """
    from crawler.cli.locate import numbered, stored_settings
    from crawler.jobs.explain import explain

    if re.fullmatch(r"[\w-]+", target):
        _explain_rule(target, flags)
        return
    told = explain(stored_settings(flags, page=target, about=numbered(run)), target, run)
    if flags.json:
        print_json(asdict(told))
    else:
        _print_explanation(told)


def _explain_rule(name: str, flags: Flags) -> None:
    from crawler.audit.rules import active_rules, known_rules, nearest_rule
    from crawler.cli.locate import settings_for
    from crawler.core.records import Reason

    word = name.lower().replace("_", "-")
    settings = settings_for(flags)
    known = known_rules(settings)
    declared = known.get(name) or known.get(word)
    if not declared:
        if word not in set(Reason):
            nearest = nearest_rule(name, known)
            raise UsageError(f"{name} is not a rule.", f"Did you mean {nearest}, or the page /{name}?")
        text = Reason(word).text
        if flags.json:
            print_json({"id": word, "title": text})
        else:
            say(f"{word}: not listed, because it {text}.")
        return
    active = active_rules(settings).get(declared.id)
    rule = active or declared
    severity = active.severity if active else "off"
    if flags.json:
        named = {key: getattr(rule, key) for key in ("id", "title", "why", "fix")}
        print_json({**named, "severity": severity, "limit": rule.limit if rule.unit else None, "unit": rule.unit})
        return
    say(f"{rule.id} ({severity}): {rule.title}\n  Why    {rule.why}\n  Fix    {rule.fix}")
    if rule.unit:
        say(f"  Limit  {rule.limit:,g} {rule.unit}")
    keys = "severity, limit and ignore" if rule.unit else "severity and ignore"
    say(f"Under [audit.rules.{rule.id}] you can set {keys}.")


def _print_explanation(told: "Explanation") -> None:
    from crawler.core.dates import readable

    say(told.url)
    verdict = "Listed" if told.listed else f"Not listed ({told.reason})"
    say(f"{verdict}, as of run {told.run}. {told.why}")
    rows: list[tuple[str, str | None]] = []
    if told.published_in:
        rows.append(("Live in", f"{told.published_in}, lastmod {told.lastmod or 'unknown'}"))
        rows.append(("Date", f"moved when {told.moved_by}" if told.moved_by else None))
    elif told.listed:
        rows.append(("Live in", "no published file"))
    if told.fetched_at:
        answer = f"HTTP {told.status} {told.content_type or ''}".strip() if told.status else "nothing"
        rows.append(("Answered", f"{answer}, {readable(told.fetched_at)}"))
    if told.changed_at:
        rows.append(("Changed", f"{readable(told.changed_at)}; before that: {told.was}"))
    rows.append(("Title", told.title))
    rows += [("Field", field_line(reading)) for reading in told.fields]
    rows += _traffic_rows(told)
    rows += _click_path_rows(told)
    rows += _linked_from_rows(told)
    rows += _finding_rows(told)
    for name, text in rows:
        if text:
            say(f"  {name:<13}{text}")


def _traffic_rows(told: "Explanation") -> list[tuple[str, str]]:
    rows = []
    if told.clicks is not None:
        figures = [count(told.clicks, "click")]
        if told.impressions is not None:
            figures.append(count(told.impressions, "impression"))
        if told.position is not None:
            figures.append(f"position {told.position:g}")
        rows.append(("In search", f"{', '.join(figures)} (export {told.clicks_period})"))
    if told.googlebot_hits is not None:
        last = f", the last on {told.googlebot_last}" if told.googlebot_last else ""
        rows.append(("Googlebot", f"{count(told.googlebot_hits, 'hit')} in the logs{last}"))
    return rows


def _click_path_rows(told: "Explanation") -> list[tuple[str, str]]:
    if told.depth is None or len(told.path) < 2:
        return []
    steps = told.path if len(told.path) <= 12 else [*told.path[:6], "…", *told.path[-5:]]
    return [("Click path", count(told.depth, "click"))] + [("", step) for step in steps]


def _linked_from_rows(told: "Explanation") -> list[tuple[str, str]]:
    if not told.linked_from:
        return []
    pages = count(told.linked_from_count, "page")
    if told.linked_from_count > len(told.linked_from):
        pages += f", of which the first {len(told.linked_from)}"
    rows = [("Linked from", pages)]
    for link in told.linked_from:
        anchor = f'  "{link["anchor"]}"' if link["anchor"] else ""
        rows.append(("", link["url"] + anchor))
    return rows


def _finding_rows(told: "Explanation") -> list[tuple[str, str]]:
    rows: list[tuple[str, str]] = []
    for finding in told.findings:
        text = f"{finding['rule']} ({finding['severity']}, since {finding['first_seen']})"
        if finding["detail"]:
            text += f": {finding['detail']}"
        label = "" if rows else "Findings"
        rows.append((label, text))
    return rows


@command(*ALL_FLAGS)
def history(
    flags: Flags,
    url: SiteUrl = None,
    limit: Annotated[int, typer.Option("--limit", metavar="N", min=1, help="How many runs to show.")] = 30,
) -> None:
    """List a site's past runs, newest first.

    Example: nightmap history --limit 7
    """
    from crawler.cli.locate import stored_settings
    from crawler.store import db as store
    from crawler.store.runs import all_runs

    with store.opened(stored_settings(flags, url).state_dir) as db:
        runs = all_runs(db)[:limit]
    if flags.json:
        print_json(list(map(_history_entry, runs)))
        return
    heads = ["Run", "Started", "Command", "Outcome", "URLs", "Added", "Removed", "Changed", "Seconds", "Why"]
    print_table(heads, list(map(_history_row, runs)))


def _history_entry(run: "Run") -> dict[str, object]:
    from crawler.core.dates import w3c

    return {**run.summary, "run": run.id, "kind": run.kind, "started": w3c(run.started_at), "outcome": run.outcome}


def _history_row(run: "Run") -> list[object]:
    from crawler.core.dates import readable

    numbers = [run.summary.get(name) for name in ("urls", "added", "removed", "changed", "duration")]
    return [str(run.id), readable(run.started_at), run.kind, run.outcome or "not finished", *numbers, _why(run)]


def _why(run: "Run") -> str:
    why = ""
    if reasons := run.summary.get("reasons"):
        why = reasons[0]
    elif overridden := run.summary.get("overridden"):
        why = f"approved: {overridden[0]}"
    if run.kind == "publish":
        source = f"run {run.summary.get('run')}"
        why = f"{source}; {why}" if why else source
    return why.partition("\n")[0]
