"""One sitemap that a walk has opened, and what can be wrong with one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.sitemap import parse
from crawler.sitemap.entry import MAX_ENTRIES, Entry
from crawler.sitemap.stream import Kind, SitemapError, Stream

MAX_SITEMAPS = 2 * MAX_ENTRIES


class Problem(NamedTuple):
    location: str
    line: int | None
    message: str
    is_one_entry: bool = False  # or else a file, or the rest of one, went unread

    def __str__(self) -> str:
        place = f"{self.location}:{self.line}" if self.line else self.location
        return f"{place}: {self.message}"


@dataclass
class Sitemap:
    """One file. It can be read once, and only until the next is asked for."""

    location: str
    stream: Stream
    parents: tuple[str, ...]  # the indexes above it, outermost first
    home: str | None  # None for a local file
    base: str | None  # for relative URLs
    _report: Callable[[Problem], None]
    is_spent: bool = False
    _children: list[str] | None = field(default=None, repr=False)

    @property
    def kind(self) -> Kind:
        return self.stream.kind

    def entries(self) -> Iterator[Entry]:
        """Its pages or, for an index, its children. A file that breaks off gives what came before, and a problem."""
        if self.is_spent:
            raise ValueError("a sitemap can be read once, and only before the next one is asked for")
        self.is_spent = True

        def skipped(line: int | None, why: str) -> None:
            self._report(Problem(self.location, line, why, is_one_entry=True))

        found = parse.entries(self.stream, self.location, skipped, self.base)
        try:
            if self.kind is not Kind.INDEX:
                yield from found
                return
            self._children = []
            for entry in found:
                self.add_child(entry.loc)
                yield entry
        except SitemapError as error:
            self._report(Problem(self.location, error.line, str(error)))

    def children(self) -> list[str]:
        """The sitemaps that an index names."""
        if self._children is None and self.kind is Kind.INDEX:
            for _ in self.entries():
                pass
        return self._children or []

    def rename_children(self, rename: Callable[[str], str]) -> None:
        """Have the walk look for an index's children elsewhere."""
        self._children = [rename(child) for child in self.children()]

    def add_child(self, location: str | None) -> None:
        """For a caller that reads `stream` itself."""
        self._children = self._children or []
        if location and len(self._children) <= MAX_SITEMAPS:
            self._children.append(location)
