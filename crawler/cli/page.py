"""The command that reads one page, and needs no store."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from crawler.cli.app import Flags, command
from crawler.cli.output import print_json, say
from crawler.core.own_fields import FieldState

if TYPE_CHECKING:
    from crawler.jobs.inspection import Inspection
    from crawler.jobs.readings import FieldReading

_WITHOUT_VALUE = {FieldState.FOUND: "(empty)", FieldState.MISSING: "(missing)", FieldState.UNREAD: "(not read)"}


@command("config", "set", "public_url", "json", "verbose")
def inspect(
    flags: Flags, url: Annotated[str, typer.Argument(metavar="URL", help="A URL, or a path on the site.")]
) -> None:
    """Fetch one page, and show its verdict, dates, structured data and fields.

    Example: nightmap inspect https://example.com/p/spade
    """
    from crawler.cli.locate import settings_for
    from crawler.jobs.inspection import inspect_page

    seen = inspect_page(settings_for(flags), url)
    if flags.json:
        print_json(asdict(seen))
        return
    say(seen.url)
    say(f"Would not be listed ({seen.reason}). {seen.why}" if seen.reason else f"May be listed. {seen.why}")
    for name, text in _rows(seen):
        if text:
            say(f"  {name:<15}{text}")


def field_line(reading: "FieldReading") -> str:
    line = f"{reading.name}: {reading.value or _WITHOUT_VALUE[reading.state]}"
    return f"{line}  [fails: {reading.fault}]" if reading.fault else line


def _rows(seen: "Inspection") -> list[tuple[str, str | None]]:
    if not seen.status:
        return []
    rendered = ", rendered" if seen.rendered else ""
    rows = [("Answered", f"HTTP {seen.status} {seen.content_type or ''}".strip() + rendered), ("Title", seen.title)]
    if seen.status == 200:
        rows.append(("Own date", seen.own_date or "none"))
        rows.append(("Last-Modified", seen.last_modified))
        rows.append(("Types", ", ".join(seen.schema_types) or "none"))
    if seen.schema_types:
        rows.append(("Eligible for", ", ".join(seen.rich_results) or "nothing"))
    rows += [(kind.capitalize().replace("-", " "), text) for kind, text in seen.structured_data.items()]
    return rows + [("Field", field_line(reading)) for reading in seen.fields]
