"""What every source offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from crawler.config.sources import SourceSettings
from crawler.errors import NightmapError
from crawler.sitemap.entry import Alternate, Entry, Image, News, Video


@dataclass
class Url:
    """An entry as an application gives it. `loc` may be a path, and `lastmod` a date, a text or a Unix time."""

    loc: str
    lastmod: date | str | float | None = None
    changefreq: str | None = None
    priority: float | None = None
    images: Sequence[Image | str] = ()
    videos: Sequence[Video] = ()
    news: News | None = None
    alternates: Sequence[Alternate] = ()
    mobile: bool = False


Given = str | Url | Entry | Mapping[str, Any]  # a mapping's keys are named as a query's columns are


class SourceError(NightmapError):
    """A source could not be read to its end."""


class Slice(NamedTuple):
    # Tuples under `columns`; or without them, each a Given or the error that kept it from being one.
    rows: Sequence[Any]
    columns: Sequence[str] | None = None
    offset: int = 0  # of its first row in the source
    warning: str | None = None


class Source(ABC):
    """Each method raises SourceError when the source fails."""

    settings: SourceSettings

    @abstractmethod
    def slices(self) -> Iterator[Slice]:
        """Every row, in the source's order."""

    def keep_readable(self) -> None:  # noqa: B027  (most need do nothing)
        """Whoever calls this will read it more than once."""
