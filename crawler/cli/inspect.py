"""The commands that only read a store."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from crawler.cli.app import ALL_FLAGS, Flags, command
from crawler.cli.jobs import RunNumber, SiteUrl
from crawler.cli.output import count, print_json, print_table, say

if TYPE_CHECKING:
    from crawler.explain import Explanation


@command(*ALL_FLAGS)
def explain(
    flags: Flags,
    target: Annotated[str, typer.Argument(metavar="URL", help="A URL, or a path on the site.")],
    run: RunNumber = None,
) -> None:
    """Say why a URL is listed or not, and who links to it.

    Example: nightmap explain /pricing
    """
    from crawler.cli.locate import stored_settings
    from crawler.explain import explain

    told = explain(stored_settings(flags, page=target, run=run), target, run)
    if flags.json:
        print_json(asdict(told))
    else:
        _print_explanation(told)


def _print_explanation(told: "Explanation") -> None:
    from crawler.dates import readable

    say(told.url)
    say(f"{'Listed' if told.listed else f'Not listed ({told.reason})'}, as of run {told.run}. {told.why}")
    rows: list[tuple[str, str | None]] = []
    if told.published_in:
        rows.append(("Live in", f"{told.published_in}, lastmod {told.lastmod or 'unknown'}"))
    elif told.listed:
        rows.append(("Live in", "no file: it has not been published"))
    if told.fetched_at:
        answer = f"HTTP {told.status} {told.content_type or ''}".strip() if told.status else "nothing"
        rows.append(("Answered", f"{answer}, {readable(told.fetched_at)}"))
    if told.changed_at:
        rows.append(("Changed", f"{readable(told.changed_at)}; before that: {told.was}"))
    rows.append(("Title", told.title))
    if told.depth is not None and len(told.path) > 1:
        steps = told.path if len(told.path) <= 12 else [*told.path[:6], "…", *told.path[-5:]]
        rows += [("Click path", count(told.depth, "click")), *(("", step) for step in steps)]
    if told.linked_from:
        shown = f", of which the first {len(told.linked_from)}" * (told.linked_from_count > len(told.linked_from))
        rows.append(("Linked from", count(told.linked_from_count, "page") + shown))
        rows += [("", link["url"] + f'  "{link["anchor"]}"' * bool(link["anchor"])) for link in told.linked_from]
    for name, text in rows:
        if text:
            say(f"  {name:<13}{text}")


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
    from crawler.dates import readable, w3c
    from crawler.store import db as store
    from crawler.store.runs import all_runs

    with store.opened(stored_settings(flags, url).state_dir) as db:
        runs = all_runs(db)[:limit]
    if flags.json:
        print_json(
            [
                {**r.summary, "run": r.id, "kind": r.kind, "started": w3c(r.started_at), "outcome": r.outcome}
                for r in runs
            ]
        )
        return
    numbers = ("urls", "added", "removed", "changed", "duration")
    rows = []
    for run in runs:
        why = run.summary.get("reasons") or [f"approved: {text}" for text in run.summary.get("overridden", ())] or [""]
        counts = [run.summary.get(name) for name in numbers]
        rows.append(
            [
                str(run.id),
                readable(run.started_at),
                run.kind,
                run.outcome or "not finished",
                *counts,
                why[0].partition("\n")[0],
            ]
        )
    print_table(["Run", "Started", "Command", "Outcome", "URLs", "Added", "Removed", "Changed", "Seconds", "Why"], rows)
