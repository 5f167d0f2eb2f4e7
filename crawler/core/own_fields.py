"""A value that the owner wants from each page, and the time limit on the owner's regular expressions."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from typing import TYPE_CHECKING

from crawler.core.records import FieldValue
from crawler.core.urls import Patterns

if TYPE_CHECKING:
    import regex

MAX_VALUE_LENGTH = 1_000
REGEX_SECONDS = 0.25  # of processor time, for one search


class Finder(StrEnum):
    """Each is the key of a [[field]] that says where to look."""

    CSS = "css"
    REGEX = "regex"
    DATA = "data"
    HEADER = "header"


class FieldState(StrEnum):
    FOUND = "found"
    MISSING = "missing"
    UNREAD = "unread"  # the search ran out of time, or the structured data was too large


@dataclass(frozen=True)
class OwnField:
    finder: Finder
    query: str
    attribute: str | None = None
    match: str | None = None

    @cached_property
    def key(self) -> str:
        """Values are stored under this and not the name, so none outlives the definition that it was read by."""
        return hashlib.sha256(repr((self.finder.value, self.query, self.attribute, self.match)).encode()).hexdigest()[
            :8
        ]

    @cached_property
    def _pages(self) -> Patterns:
        return Patterns([self.match] if self.match else [])

    def covers(self, url: str) -> bool:
        return self.match is None or self._pages.match(url) is not None


def state_of(value: FieldValue) -> FieldState:
    if isinstance(value, str):
        return FieldState.FOUND
    return FieldState.MISSING if value is None else FieldState.UNREAD


def text_or_none(value: FieldValue) -> str | None:
    return value if isinstance(value, str) else None


@cache
def compiled(pattern: str) -> "regex.Pattern[str]":
    """Raises ValueError. Unlike `re`, this engine can be stopped, and in any thread."""
    import regex  # here, because most sites have no such field

    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(str(error)) from None


def search(pattern: str, text: str, seconds: float = REGEX_SECONDS) -> FieldValue:
    """The first group that took part in the first match, or else the whole match."""
    try:
        match = compiled(pattern).search(text, timeout=seconds, concurrent=False)
    except (TimeoutError, MemoryError):
        return False
    if match is None:
        return None
    return next((group for group in match.groups() if group is not None), match[0])
