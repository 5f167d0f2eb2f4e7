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
        if (least := self.min_priority) is not None:
            chosen = (entry for entry in chosen if priority_of(entry) >= least)
        if self.modified_after:
            if (since := epoch(str(self.modified_after))) is None:
                raise ValueError(f"modified_after is no date: {self.modified_after}")
            chosen = (e for e in chosen if (modified := epoch(e.lastmod)) is not None and modified >= since)
        if match := [self.match] if isinstance(self.match, str) else self.match:
            patterns = Patterns(text for text in match if text.startswith(("/", "*")))
            parts = [text for text in match if not text.startswith(("/", "*"))]
            chosen = (
                entry
                for entry in chosen
                if any(part in entry.loc for part in parts) or patterns.match(resolve(entry.loc, "") or "")
            )
        return chosen
