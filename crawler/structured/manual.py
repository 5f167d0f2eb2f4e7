"""The manual's page of rich results: `python -m crawler.structured.manual docs/rich-results.md` writes it."""

import sys
from collections.abc import Iterator
from pathlib import Path

from crawler.structured import requirements
from crawler.structured.requirements import AS_OF, ENUMERATIONS, GUIDES, RETIRED, RICH_RESULTS, WITHOUT_RESULT
from crawler.structured.shapes import RichResult, Shape

_INTRODUCTION = f"""\
# Rich results

This page is generated from the table that nightmap checks against, by
`python -m crawler.structured.manual docs/rich-results.md`. The table follows Google's guides as of {AS_OF}.
It leaves out some recommended properties that apply to few sites.
[Structured data](structured-data.md) says how it is used.

An item gets the results of the nearest type that it extends, so a `Bakery` is a `LocalBusiness`.
"""


def manual() -> str:
    lines = [_INTRODUCTION]
    for result in RICH_RESULTS:
        lines += _section(result)
    lines += ["## Values", "", "| Property | Its value |", "|---|---|"]
    lines.append(f"| {_listed(requirements.PRICES)} | A number with a decimal point, and no sign or separator |")
    lines.append(f"| {_listed(requirements.CURRENCIES)} | An ISO 4217 code |")
    lines.append(f"| {_listed(requirements.DATES)} | An ISO 8601 date or time |")
    lines.append("| `ratingValue` | From `worstRating` to `bestRating`, which are 1 and 5 by default, or a share |")
    lines += [f"| `{name}` | {_listed(members)} |" for name, members in ENUMERATIONS.items()]
    lines += ["", "## Types without a rich result", "", "| Type | Its result is |", "|---|---|"]
    lines += [f"| `{name}` | {when} |" for name, when in RETIRED.items()]
    lines += [
        "",
        f"These are not held to the rules of the types that they extend: {_listed(' '.join(WITHOUT_RESULT))}.",
    ]
    return "\n".join(lines) + "\n"


def _section(result: RichResult) -> list[str]:
    sentences = [f"It is for {_listed(result.types)} ([Google's guide]({GUIDES}{result.source}))."]
    if result.condition:
        sentences.append(f"An item gets it on one condition. {result.condition.value}")
    if result.is_optional:
        sentences.append("Not every such page is meant for it, so a lack of what it requires is only a notice.")
    table = ["| In | Required | Recommended |", "|---|---|---|", *_rows(result.shape, "")]
    return [f"## {result.name}", "", " ".join(sentences), "", *table, ""]


def _rows(shape: Shape, path: str) -> Iterator[str]:
    place = f"`{path}`" if path else "The item"
    if shape.of_type:
        place += f", if of the type `{shape.of_type}`"
    if shape.required or shape.recommended:
        required = ", ".join(_requirement(shape, need) for need in shape.needs)
        yield f"| {place} | {required} | {_listed(shape.recommended)} |"
    for name, shapes in shape.parts.items():
        for part in shapes:
            yield from _rows(part, f"{path}.{name}".lstrip("."))


def _requirement(shape: Shape, need: str) -> str:
    if need in shape.excused_by:
        return f"{_listed(need)} (unless it has {_listed(shape.excused_by[need])})"
    if need in shape.lengths:
        return "{} ({:,} to {:,} characters)".format(_listed(need), *shape.lengths[need])
    return f"{_listed(need)} (except in the last)" if need == shape.last_may_omit else _listed(need)


def _listed(words: str) -> str:
    return ", ".join("`" + word.replace("|", "` or `") + "`" for word in words.split())


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(manual(), encoding="utf-8")
