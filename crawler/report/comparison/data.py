"""What a comparison found. A row's `url` is OLD's wherever the page has one there."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from crawler.audit.losses import LossCause
from crawler.audit.rule import SEVERITIES, Rule, Severity


class Aspect(StrEnum):
    TITLE = "title"
    DESCRIPTION = "description"
    H1 = "h1"
    CANONICAL = "canonical"
    HREFLANG = "hreflang"
    STRUCTURED_DATA = "structured-data"
    FIELD = "field"
    WORDS = "words"
    DEPTH = "depth"
    LINKS_IN = "links-in"


class AspectChange(NamedTuple):
    what: Aspect
    before: str | int | None
    after: str | int | None
    field: str | None = None  # its name, for Aspect.FIELD


class LostRow(NamedTuple):
    url: str
    cause: LossCause
    detail: str
    accepted: bool  # by [[audit.accept]]
    clicks: int | None = None  # where an imported export has them


class AddedRow(NamedTuple):
    url: str
    title: str | None


class MovedRow(NamedTuple):
    url: str
    new_url: str
    by: str  # redirect or map


class ChangedRow(NamedTuple):
    url: str
    new_url: str
    changes: list[AspectChange]


class FreshFinding(NamedTuple):
    url: str
    detail: str
    linked_from: str | None  # one of the pages, if links are part of the finding


class FindingGroup(NamedTuple):
    rule: Rule
    findings: list[FreshFinding]


@dataclass(frozen=True)
class Comparison:
    old: str  # where each side's pages came from
    new: str
    roots: tuple[str, str]  # under which OLD's and NEW's URLs are named
    paired: int
    lost: list[LostRow]  # those that matter most come first
    added: list[AddedRow]
    moved: list[MovedRow]
    changed: list[ChangedRow]
    findings: list[FindingGroup]  # those that only NEW has
    incomplete: list[str]  # why pages may have gone unseen
    crashed_rules: dict[str, str]
    notes: list[str]

    @property
    def unaccepted_losses(self) -> int:
        return sum(not row.accepted for row in self.lost)

    def fails(self, fail_on: Severity | None = None) -> bool:
        """Whether a page is lost or a new finding is this grave, or it cannot vouch that there is none."""
        if self.unaccepted_losses or self.incomplete:
            return True
        if not fail_on:
            return False
        too_grave = SEVERITIES[: SEVERITIES.index(fail_on) + 1]
        return bool(self.crashed_rules) or any(group.rule.severity in too_grave for group in self.findings)
