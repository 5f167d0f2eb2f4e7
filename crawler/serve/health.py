"""How each source fares, and how long one that has lost all its URLs is doubted."""

import time
from enum import StrEnum
from typing import NamedTuple

from crawler.sources import SourceError


class Condition(StrEnum):
    OK = "ok"
    FAILING = "failing"  # it cannot be read; copies are served where there are any
    EMPTIED = "emptied"  # it has lost all its URLs; copies are served for now
    DROPPED = "dropped"  # it has stayed so, and is served no longer


class SourceHealth(NamedTuple):
    source: str
    condition: Condition
    kept_until: float | None = None  # when an emptied source's copies go


class Emptiness:
    """A table that had rows and now has none is more often an import gone wrong than a shop that has closed."""

    def __init__(self, keep_seconds: float) -> None:
        self._keep_seconds = keep_seconds
        self._has_had_urls = False
        self.kept_until: float | None = None

    def note(self, has_urls: bool) -> None:
        """Raise SourceError for as long as the last good copies should stand in."""
        if has_urls:
            self._has_had_urls = True
            self.kept_until = None
        elif self._has_had_urls:
            self.kept_until = self.kept_until or time.time() + self._keep_seconds
            if self.condition is Condition.EMPTIED:
                raise SourceError("it gives no URL any more, so the last good copy is served")

    @property
    def condition(self) -> Condition:
        if self.kept_until is None:
            return Condition.OK
        return Condition.EMPTIED if time.time() < self.kept_until else Condition.DROPPED
