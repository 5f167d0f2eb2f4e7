"""From a site, a sitemap URL or a file to every sitemap under it, each read once."""

import os
import re
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Self

from crawler.config import Settings
from crawler.config.load import split_credentials
from crawler.core.robots import MAX_BYTES as MAX_ROBOTS_BYTES
from crawler.core.robots import Robots
from crawler.core.urls import is_web, origin_of, resolve, target_of, typed_url, without_credentials
from crawler.errors import NightmapError, UsageError
from crawler.reader.filter import Filter
from crawler.reader.opener import Opener, UnreachableError, beside
from crawler.reader.sitemap import MAX_SITEMAPS, Problem, Sitemap
from crawler.sitemap.entry import Entry
from crawler.sitemap.seen import Seen
from crawler.sitemap.stream import Kind, NotASitemapError, SitemapError, Stream

MAX_DEPTH = 5  # of indexes within indexes
MAX_PROBLEMS_KEPT = 1_000
USUAL_PATHS = (
    "/sitemap.xml",
    "/sitemap_index.xml",
    "/sitemap-index.xml",
    "/sitemap.xml.gz",
    "/wp-sitemap.xml",
    "/sitemap.txt",
)

_MAY_START_A_URL = re.compile(r"[^.]\.|:|^localhost$|^$")  # a host's name, a scheme, or the nothing before `//`
_NAMES_A_FILE = re.compile(r"\.(xml|gz|txt|rss|atom|csv)$", re.IGNORECASE)
_NAMES_A_SITEMAP = re.compile(r"sitemap[\w-]*\.\w+(\?|$)|[?&=]sitemap|/(sitemap|feed|rss|atom)/?$", re.IGNORECASE)


class NoSitemapError(NightmapError):
    """The target answered, but with nothing that can be read as a sitemap."""

    exit_code = 4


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
        self.target = str(target)
        self.url: str | None = None
        if isinstance(target, Path) or os.path.exists(target):  # noqa: PTH110  (never raises)
            if not Path(target).exists() or Path(target).is_dir():
                raise UsageError(f"{target} is not a file.", "Name a sitemap file, or a URL.")
        else:
            self.url = self.target = self._as_url(str(target))
        self.opener = Opener(self.settings, self.url)
        self.base: str | None = None  # where the relative URLs in a local file point
        self.problems: list[Problem] = []
        self.on_repair: Callable[[str, int, str, str], None] = lambda *_: None
        self.on_warning: Callable[[Problem], None] = lambda _: None  # for a fault that lost nothing
        self._on_problem = on_problem
        self._recurse = recurse
        self._visited: set[str] = set()
        self._read_count = 0
        self._unreachable_count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.opener.close()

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
        recurse = self._recurse
        self._recurse = False
        try:
            return [sitemap.location for sitemap in self.sitemaps()]
        finally:
            self._recurse = recurse

    def sitemaps(self) -> Iterator[Sitemap]:
        """Every sitemap, depth first."""
        self._visited = set()
        self._read_count = 0
        self._unreachable_count = 0
        self.problems.clear()
        url = self.url
        if not url or not _is_whole_site(url):
            error = yield from self._walk(self.target, url, ())
            if not error:
                return
            if not url or not _is_ordinary_page(url, error):
                error_type = NightmapError if isinstance(error, UnreachableError) else NoSitemapError
                raise error_type(f"{Problem(self.target, error.line, str(error))}.")
        why = yield from self.of_site(url, self.named_by_robots(url), USUAL_PATHS)
        if not self._read_count:
            error_type = NightmapError if self._unreachable_count else NoSitemapError
            raise error_type(
                f"No sitemap was found for {origin_of(url)}/, in robots.txt or at the usual paths ({why}).",
                "If it has one, give its URL.",
            )

    def of_site(self, url: str, named: list[str], paths: tuple[str, ...]) -> Generator[Sitemap, None, str]:
        """Those that robots.txt names, and the first of `paths` that exists. Returns why the first path gave none."""
        robots_url = f"{origin_of(url)}/robots.txt"
        for location in named:
            yield from self._child(resolve(robots_url, location) or location, url, (), robots_url)
        why = ""
        for path in paths:
            location = origin_of(url) + path
            error = None
            if location not in self._visited:
                error = yield from self._walk(location, url, ())
            why = why or f"{path}: {error}"
            if error and not _is_absent(error):
                self._report(Problem(location, error.line, str(error)))
                if isinstance(error, UnreachableError):
                    self._unreachable_count += 1
            if self._read_count or self._unreachable_count > 1:  # a site that failed twice is asked no more
                break
        return why

    def named_by_robots(self, url: str) -> list[str]:
        location = f"{origin_of(url)}/robots.txt"
        try:
            with self.opener.open(location, self.url or url) as (file, _):
                return Robots(file.read(MAX_ROBOTS_BYTES).decode("utf-8-sig", "replace")).sitemaps
        except SitemapError as error:
            if self.url == url and not (isinstance(error, UnreachableError) and error.is_absent):
                self._report(Problem(location, None, str(error)))
                self._unreachable_count += 1
            return []

    def _as_url(self, text: str) -> str:
        is_bare_file_name = "/" not in text and _NAMES_A_FILE.search(text)
        if is_bare_file_name or not _MAY_START_A_URL.search(text.partition("/")[0]):
            raise UsageError(f"There is no file {text}.")
        try:
            url, auth = split_credentials(typed_url(text))
        except ValueError as error:
            raise UsageError(f"{without_credentials(text)} is no file, and {error}.") from None
        if auth:
            self.settings = self.settings.model_copy(deep=True)
            self.settings.site.url = url
            self.settings.crawl.auth = auth
        return url

    def _report(self, problem: Problem) -> None:
        if len(self.problems) < MAX_PROBLEMS_KEPT:
            self.problems.append(problem)
            if self._on_problem:
                self._on_problem(problem)

    def _child(self, location: str, home: str | None, parents: tuple[str, ...], named_in: str) -> Iterator[Sitemap]:
        location = self.opener.name_of(location) if home else location
        if location == named_in or location in parents:
            self._report(Problem(named_in, None, f"it names {location}, which leads back to it"))
        elif len(parents) >= MAX_DEPTH:
            self._report(Problem(location, None, f"it was not read: indexes are nested more than {MAX_DEPTH} deep"))
        elif location not in self._visited and self.opener.may_fetch(location):
            error = yield from self._walk(location, home, parents)
            if error:
                self._report(Problem(location, error.line, str(error)))

    def _walk(
        self, location: str, home: str | None, parents: tuple[str, ...]
    ) -> Generator[Sitemap, None, SitemapError | None]:
        """Returns what kept this sitemap from being opened, if anything did."""
        self._visited.add(location)
        if len(self._visited) > MAX_SITEMAPS:
            raise NightmapError(f"{self.target} leads to more than {MAX_SITEMAPS:,} sitemaps, which is the limit.")
        try:
            with self.opener.open(location, home) as (file, final):
                final = self.opener.name_of(final)
                if final != location and final in self._visited:
                    return None
                self._visited.add(final)
                stream = Stream(file, lambda *repair: self.on_repair(final, *repair))
                self._read_count += 1
                sitemap = Sitemap(final, stream, parents, home, final if home else self.base, self._report)
                yield sitemap
                children = sitemap.children() if self._recurse else []
                sitemap.is_spent = True
                if stream.has_trailing_bytes:
                    self.on_warning(Problem(final, None, "other bytes follow its gzip data, and were passed over"))
        except SitemapError as error:
            return error
        yield from self._walk_children(sitemap, children)
        return None

    def _walk_children(self, index: Sitemap, children: list[str]) -> Iterator[Sitemap]:
        parents = (*index.parents, index.location)
        files = {} if index.home else beside(index.location, children)
        for child in children:
            url = resolve(index.location if index.home else child, child) or child
            if path := files.get(child):
                yield from self._child(path, None, parents, index.location)
            elif index.home or is_web(url):
                yield from self._child(url, index.home or url, parents, index.location)
            else:
                message = f"it names {child}, which is neither a URL nor a file beside it"
                self._report(Problem(index.location, None, message))


def _path_of(url: str) -> str:
    return target_of(url).partition("?")[0]


def _is_whole_site(url: str) -> bool:
    return target_of(url) == "/" or _path_of(url) == "/robots.txt"


def _is_ordinary_page(url: str, error: SitemapError) -> bool:
    """Whether a URL that gave no sitemap was meant to stand for its site."""
    if _NAMES_A_FILE.search(_path_of(url)) or _NAMES_A_SITEMAP.search(target_of(url)):
        return False
    return isinstance(error, NotASitemapError) or (isinstance(error, UnreachableError) and error.status in (404, 410))


def _is_absent(error: SitemapError) -> bool:
    return isinstance(error, NotASitemapError) or (isinstance(error, UnreachableError) and error.is_absent)
