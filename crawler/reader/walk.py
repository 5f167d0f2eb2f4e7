"""From a site, a sitemap URL or a file to every sitemap under it, each read once."""

import os
import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from crawler.config import Settings
from crawler.config.load import split_credentials
from crawler.core.robots import MAX_BYTES as MAX_ROBOTS_BYTES
from crawler.core.robots import Robots
from crawler.core.urls import is_web, origin_of, resolve, target_of, typed_url, without_credentials
from crawler.errors import NightmapError, UsageError
from crawler.reader.access import Opener, UnreachableError, beside
from crawler.reader.filter import Filter
from crawler.sitemap import parse
from crawler.sitemap.entry import MAX_ENTRIES, Entry
from crawler.sitemap.seen import Seen
from crawler.sitemap.stream import Kind, NotASitemapError, SitemapError, Stream

MAX_DEPTH = 5  # of indexes within indexes
MAX_SITEMAPS = 2 * MAX_ENTRIES
MAX_PROBLEMS_KEPT = 1_000
USUAL_PATHS = (
    "/sitemap.xml",
    "/sitemap_index.xml",
    "/sitemap-index.xml",
    "/sitemap.xml.gz",
    "/wp-sitemap.xml",
    "/sitemap.txt",
)

_NAMES_A_FILE = re.compile(r"\.(xml|gz|txt|rss|atom|csv)$", re.IGNORECASE)
_NAMES_A_SITEMAP = re.compile(r"sitemap[\w-]*\.\w+(\?|$)|[?&=]sitemap|/(sitemap|feed|rss|atom)/?$", re.IGNORECASE)


class NoSitemapError(NightmapError):
    """The target answered, but with nothing that can be read as a sitemap."""

    exit_code = 4


class Problem(NamedTuple):
    location: str
    line: int | None
    message: str
    is_one_entry: bool = False  # or else a file, or the rest of one, went unread

    def __str__(self) -> str:
        return f"{self.location}{f':{self.line}' if self.line else ''}: {self.message}"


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

    def add_child(self, location: str | None) -> None:
        """For a caller that reads `stream` itself."""
        self._children = self._children or []
        if location and len(self._children) <= MAX_SITEMAPS:
            self._children.append(location)


class Reader:
    """`target` is any URL of a site, a sitemap's URL, or a local file.

    What goes wrong with one sitemap among several goes to `problems` and `on_problem`, and the rest is still read. If
    there is no sitemap to read at all, NightmapError is raised.
    """

    def __init__(
        self,
        target: str | Path,
        settings: Settings | None = None,
        *,
        recurse: bool = True,
        on_problem: Callable[[Problem], None] | None = None,
    ) -> None:
        self.settings = settings or Settings()
        target = "/dev/stdin" if target == "-" else target
        self.target, self.url = str(target), None
        if isinstance(target, Path) or os.path.exists(target):  # noqa: PTH110  (never raises)
            if not Path(target).exists() or Path(target).is_dir():
                raise UsageError(f"{target} is not a file.", "Name a sitemap file, or a URL.")
        else:
            self.url = self.target = self._as_url(str(target))
        self.access = Opener(self.settings, self.url)
        self.base: str | None = None  # where the relative URLs in a local file point
        self.problems: list[Problem] = []
        self.on_repair: Callable[[str, int, str, str], None] = lambda *_: None
        self._on_problem = on_problem
        self._recurse = recurse
        self._visited: set[str] = set()
        self._read_count = self._failures = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.access.close()

    def entries(self, only: Filter | None = None) -> Iterator[Entry]:
        """Every page, once. Without recursion, an index gives its children instead."""
        is_new = Seen().add
        for sitemap in self.sitemaps():
            if sitemap.kind is not Kind.INDEX or not self._recurse:
                for entry in only(sitemap.entries()) if only else sitemap.entries():
                    if is_new(entry.loc):
                        yield entry

    def discover(self) -> list[str]:
        """The sitemaps that the target leads to, without those that indexes name."""
        recurse, self._recurse = self._recurse, False
        try:
            return [sitemap.location for sitemap in self.sitemaps()]
        finally:
            self._recurse = recurse

    def sitemaps(self) -> Iterator[Sitemap]:
        """Every sitemap, depth first."""
        self._visited, self._read_count, self._failures, url = set(), 0, 0, self.url
        self.problems.clear()
        path = target_of(url).partition("?")[0] if url else ""
        if not url or (target_of(url) != "/" and path != "/robots.txt"):
            error = yield from self._walk(self.target, url, ())
            if not error:
                return
            is_any_page = isinstance(error, NotASitemapError) or getattr(error, "status", 0) in (404, 410)
            if not url or not is_any_page or _NAMES_A_FILE.search(path) or _NAMES_A_SITEMAP.search(target_of(url)):
                kind = NightmapError if isinstance(error, UnreachableError) else NoSitemapError
                raise kind(f"{Problem(self.target, error.line, str(error))}.")
        assert url
        why = yield from self.of_site(url, self.named_by_robots(url), USUAL_PATHS)
        if not self._read_count:
            raise (NightmapError if self._failures else NoSitemapError)(
                f"No sitemap was found for {origin_of(url)}/, in robots.txt or at the usual paths ({why}).",
                "If it has one, give its URL.",
            )

    def of_site(self, url: str, named: list[str], paths: tuple[str, ...]) -> Generator[Sitemap, None, str]:
        """Those that robots.txt names, and the first of `paths` that exists. Returns why the first path gave none."""
        robots_url, why = f"{origin_of(url)}/robots.txt", ""
        for location in named:
            yield from self._child(resolve(robots_url, location) or location, url, (), robots_url)
        for path in paths:
            location = origin_of(url) + path
            error = None if location in self._visited else (yield from self._walk(location, url, ()))
            why = why or f"{path}: {error}"
            is_absent = isinstance(error, NotASitemapError) or (isinstance(error, UnreachableError) and error.is_absent)
            if error and not is_absent:
                self._report(Problem(location, error.line, str(error)))
                self._failures += isinstance(error, UnreachableError)
            if self._read_count or self._failures > 1:
                break
        return why

    def named_by_robots(self, url: str) -> list[str]:
        location = f"{origin_of(url)}/robots.txt"
        try:
            with self.access.open(location, self.url or url) as (file, _):
                return Robots(file.read(MAX_ROBOTS_BYTES).decode("utf-8-sig", "replace")).sitemaps
        except SitemapError as error:
            if self.url == url and not (isinstance(error, UnreachableError) and error.is_absent):
                self._report(Problem(location, None, str(error)))
                self._failures += 1
            return []

    def _as_url(self, text: str) -> str:
        first = text.partition("/")[0]
        if (_NAMES_A_FILE.search(text) and first == text) or not re.search(r"[^.]\.|:|^localhost$|^$", first):
            raise UsageError(f"There is no file {text}.")  # and no host's name comes before its path
        try:
            url, auth = split_credentials(typed_url(text))
        except ValueError as error:
            raise UsageError(f"{without_credentials(text)} is no file, and {error}.") from None
        if auth:
            self.settings = self.settings.model_copy(deep=True)
            self.settings.site.url, self.settings.crawl.auth = url, auth
        return url

    def _report(self, problem: Problem) -> None:
        if len(self.problems) < MAX_PROBLEMS_KEPT:
            self.problems.append(problem)
            if self._on_problem:
                self._on_problem(problem)

    def _child(self, location: str, home: str | None, parents: tuple[str, ...], named_in: str) -> Iterator[Sitemap]:
        location = self.access.name_of(location) if home else location
        if location == named_in or location in parents:
            self._report(Problem(named_in, None, f"it names {location}, which leads back to it"))
        elif len(parents) >= MAX_DEPTH:
            self._report(Problem(location, None, f"it was not read: indexes are nested more than {MAX_DEPTH} deep"))
        elif location not in self._visited and self.access.may_fetch(location):
            if error := (yield from self._walk(location, home, parents)):
                self._report(Problem(location, error.line, str(error)))

    def _walk(
        self, location: str, home: str | None, parents: tuple[str, ...]
    ) -> Generator[Sitemap, None, SitemapError | None]:
        """Returns what kept this sitemap from being opened, if anything did."""
        self._visited.add(location)
        if len(self._visited) > MAX_SITEMAPS:
            raise NightmapError(f"{self.target} leads to more than {MAX_SITEMAPS:,} sitemaps, which is the limit.")
        try:
            with self.access.open(location, home) as (file, final):
                final = self.access.name_of(final)
                if final != location and final in self._visited:
                    return None
                self._visited.add(final)
                stream = Stream(file, lambda *repair: self.on_repair(final, *repair))
                self._read_count += 1
                yield (sitemap := Sitemap(final, stream, parents, home, final if home else self.base, self._report))
                children = sitemap.children() if self._recurse else []
                sitemap.is_spent = True
        except SitemapError as error:
            return error
        files = {} if home else beside(final, children)
        for child in children:
            url = resolve(final if home else child, child) or child
            if path := files.get(child):
                yield from self._child(path, None, (*parents, final), final)
            elif home or is_web(url):
                yield from self._child(url, home or url, (*parents, final), final)
            else:
                self._report(Problem(final, None, f"it names {child}, which is neither a URL nor a file beside it"))
        return None
