"""Choose among entries."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from crawler.core.dates import epoch
from crawler.core.urls import Patterns, resolve
from crawler.sitemap.entry import Entry

DEFAULT_PRIORITY = 0.5


def priority_of(entry: Entry) -> float:
    return DEFAULT_PRIORITY if entry.priority is None else entry.priority


@dataclass(frozen=True)
class Filter:
    min_priority: float | None = None  # a missing priority counts as 0.5
    modified_after: date | str | None = None  # at or after; undated entries are dropped
    match: Sequence[str] = ()  # any of these: a pattern as in robots.txt if it starts with / or *, else part of the URL

    def __call__(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        chosen = iter(entries)
        if self.min_priority is not None:
            chosen = (entry for entry in chosen if priority_of(entry) >= self.min_priority)
        if self.modified_after:
            since = epoch(str(self.modified_after))
            if since is None:
                raise ValueError(f"modified_after is no date: {self.modified_after}")
            chosen = _modified_since(chosen, since)
        texts = [self.match] if isinstance(self.match, str) else self.match
        if texts:
            chosen = _matching(chosen, texts)
        return chosen


def _modified_since(entries: Iterable[Entry], since: float) -> Iterator[Entry]:
    for entry in entries:
        modified = epoch(entry.lastmod)
        if modified is not None and modified >= since:
            yield entry


def _matching(entries: Iterable[Entry], texts: Sequence[str]) -> Iterator[Entry]:
    patterns = Patterns(text for text in texts if text.startswith(("/", "*")))
    parts = [text for text in texts if not text.startswith(("/", "*"))]
    for entry in entries:
        if any(part in entry.loc for part in parts) or patterns.match(resolve(entry.loc, "") or ""):
            yield entry
