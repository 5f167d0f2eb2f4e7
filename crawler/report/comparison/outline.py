"""A comparison as people read it: a verdict, and then headed groups of pages. Each format shows the first of each."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from crawler.core.text import count
from crawler.core.urls import origin_of
from crawler.report.comparison.data import Aspect, AspectChange, Comparison, FreshFinding, LostRow

_ESCAPED_LETTERS = re.compile("(?:%[89A-F][0-9A-F])+", re.IGNORECASE)
_HEADINGS = {
    Aspect.TITLE: "Title",
    Aspect.DESCRIPTION: "Description",
    Aspect.H1: "Main heading",
    Aspect.CANONICAL: "Canonical",
    Aspect.HREFLANG: "Language links (hreflang)",
    Aspect.STRUCTURED_DATA: "Structured data",
    Aspect.FIELD: "Field",
    Aspect.WORDS: "Amount of text, in words",
    Aspect.DEPTH: "Clicks from the start",
    Aspect.LINKS_IN: "Links in",
}


class OutlineLine(NamedTuple):
    url: str
    detail: str


class OutlineGroup(NamedTuple):
    heading: str
    tone: str  # a severity, or good
    lines: list[OutlineLine]


class OutlinePart(NamedTuple):
    heading: str
    total: int
    groups: list[OutlineGroup]


class ComparisonOutline:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        origins = "|".join(re.escape(origin_of(root)) for root in comparison.roots)
        self._either_origin = re.compile(rf"(?<!\S)(?:{origins})(?=/)")
        parts = (self._lost(), self._findings(), self._changed(), self._moved(), self._added())
        self.parts = [part for part in parts if part.total]

    @property
    def verdict(self) -> str:
        comparison = self._comparison
        pages = count(comparison.paired + len(comparison.lost), "indexable page")
        if comparison.unaccepted_losses:
            return f"Lost: {comparison.unaccepted_losses:,} of {pages}."
        if comparison.incomplete:
            return f"Incomplete: {pages} compared, but others may be lost."
        if comparison.lost:
            return f"Nothing lost of {pages}, but for {len(comparison.lost):,} accepted."
        return f"Nothing lost of {pages}." if self.parts else f"Nothing to report: {pages} compared."

    @property
    def cautions(self) -> list[str]:
        comparison = self._comparison
        crashes = [f"The rule {rule} crashed: {how}" for rule, how in comparison.crashed_rules.items()]
        return [*comparison.incomplete, *crashes, *comparison.notes]

    def short(self, text: str) -> str:
        """With paths for the two sides' URLs, and letters as people write them."""
        return _ESCAPED_LETTERS.sub(_as_letters, self._either_origin.sub("", text))

    def _lost(self) -> OutlinePart:
        by_cause: dict[tuple[bool, str], list[LostRow]] = defaultdict(list)
        for row in self._comparison.lost:
            by_cause[row.accepted, row.cause.heading].append(row)
        groups = []
        for (is_accepted, heading), rows in by_cause.items():  # in the order of each cause's weightiest page
            lines = list(map(_lost_line, rows))
            if is_accepted:
                groups.append(OutlineGroup(f"{heading}, and accepted", "notice", lines))
            else:
                groups.append(OutlineGroup(heading, "error", lines))
        groups.sort(key=lambda group: group.tone != "error")
        return OutlinePart("Lost pages", len(self._comparison.lost), groups)

    def _findings(self) -> OutlinePart:
        groups = [
            OutlineGroup(f"{rule.title} ({rule.id}, {rule.severity})", rule.severity, list(map(_finding_line, found)))
            for rule, found in self._comparison.findings
        ]
        return OutlinePart("New findings", sum(len(group.lines) for group in groups), groups)

    def _changed(self) -> OutlinePart:
        return OutlinePart("Changed pages", len(self._comparison.changed), list(self._groups_of_changes()))

    def _groups_of_changes(self) -> Iterator[OutlineGroup]:
        lines: dict[Aspect, dict[str | None, list[OutlineLine]]] = {aspect: defaultdict(list) for aspect in Aspect}
        for row in self._comparison.changed:
            for change in row.changes:
                lines[change.what][change.field].append(OutlineLine(row.url, _told(change)))
        for aspect, by_field in lines.items():
            for field, of_group in by_field.items():
                yield OutlineGroup(f"{_HEADINGS[aspect]} {field or ''}".strip(), "notice", of_group)

    def _moved(self) -> OutlinePart:
        lines = defaultdict(list)
        for row in self._comparison.moved:
            lines[row.by].append(OutlineLine(row.url, f"→ {row.new_url}"))
        groups = [OutlineGroup(f"Paired by {by}", "good", of_group) for by, of_group in lines.items()]
        return OutlinePart("Moved pages", len(self._comparison.moved), groups)

    def _added(self) -> OutlinePart:
        lines = [OutlineLine(row.url, row.title or "") for row in self._comparison.added]
        return OutlinePart("Added pages", len(lines), [OutlineGroup("Indexable only on NEW", "good", lines)])


def _lost_line(row: LostRow) -> OutlineLine:
    return OutlineLine(row.url, f"{row.detail}; it had {count(row.clicks, 'click')}" if row.clicks else row.detail)


def _finding_line(finding: FreshFinding) -> OutlineLine:
    source = f"linked from {finding.linked_from}" if finding.linked_from else ""
    return OutlineLine(finding.url, "; ".join(filter(None, (finding.detail, source))))


def _told(change: AspectChange) -> str:
    nothing = "no link leads to it" if change.what is Aspect.DEPTH else "none"
    return " → ".join(nothing if value is None else _shown(value) for value in (change.before, change.after))


def _shown(value: str | int) -> str:
    return f"{value:,}" if isinstance(value, int) else f'"{value}"'


def _as_letters(escapes: re.Match[str]) -> str:
    letters = unquote(escapes[0])
    return letters if letters.isprintable() and "\ufffd" not in letters else escapes[0]
