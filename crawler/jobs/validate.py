"""Validate a set of sitemaps and, on request, the pages that they list."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from crawler.config import Settings
from crawler.core.records import CrawlKind, Reason
from crawler.core.urls import folder_of, is_web, origin_of, resolve, same_site
from crawler.reader import Kind, NoSitemapError, Problem, Reader, Sitemap
from crawler.reader.opener import client_settings
from crawler.sitemap import strict
from crawler.sitemap.seen import Seen
from crawler.sitemap.stream import EncodingError, SitemapError

MAX_ALIKE = 100  # faults of one kind that are kept for one file; the rest are only counted
_MAY_BE_LISTED = (Reason.EXTERNAL, Reason.NOT_HTML, Reason.DUPLICATE_INDEX)


class Fault(NamedTuple):
    file: str
    line: int | None
    rule: str
    message: str
    severity: str = "error"


@dataclass
class Validation:
    sitemaps: int = 0
    urls: int = 0
    errors: int = 0
    warnings: int = 0
    faults: list[Fault] = field(default_factory=list)
    _alike: Counter[tuple[str, str, str]] = field(default_factory=Counter, repr=False)

    def add(self, fault: Fault) -> None:
        if fault.severity == "error":
            self.errors += 1
        else:
            self.warnings += 1
        kind = (fault.file, fault.rule, fault.severity)
        self._alike[kind] += 1
        if self._alike[kind] <= MAX_ALIKE:
            self.faults.append(fault)


def validate(
    target: str | Path, settings: Settings | None = None, *, recurse: bool = True, check_urls: bool = False
) -> Validation:
    if check_urls:
        from crawler.store.db import check_sqlite

        check_sqlite()
    result = Validation()
    is_new = Seen().add
    places: dict[str, tuple[str, int]] = {}  # the file and line of each URL

    def unreadable(problem: Problem) -> None:
        result.add(Fault(problem.location, problem.line, "unreadable", problem.message))

    with Reader(target, settings, recurse=recurse, on_problem=unreadable) as reader:
        reader.on_repair = lambda *repair: result.add(Fault(*repair))
        reader.on_warning = lambda fault: result.add(Fault(fault.location, None, "gzip", fault.message, "warning"))
        try:
            for sitemap in reader.sitemaps():
                result.sitemaps += 1
                for line, url in _checked(sitemap, reader, result, is_new):
                    result.urls += 1
                    if check_urls:
                        places[url] = (sitemap.location, line)
        except NoSitemapError as error:
            result.add(Fault(reader.target, None, "unreadable", str(error).removeprefix(f"{reader.target}: ")))
    if places:
        for url, rule, message in _unfit(list(places), reader):
            result.add(Fault(*places[url], rule, f"{url} {message}"))
    return result


def _checked(
    sitemap: Sitemap, reader: Reader, result: Validation, is_new: Callable[[str], bool]
) -> Iterator[tuple[int, str]]:
    """Check one file, and yield the pages that it is the first to list."""

    def report(fault: strict.LineFault) -> None:
        result.add(Fault(sitemap.location, *fault))

    is_index = sitemap.kind is Kind.INDEX
    scope = None
    sitemap.add_child(None)
    if is_index and sitemap.parents:
        report(strict.LineFault(None, "nested-index", f"{sitemap.parents[-1]} is an index, and may not name another"))
    try:
        for line, url in strict.located(sitemap.stream, report):
            if is_index:
                sitemap.add_child(url)
            if not is_web(url.lower()):
                continue
            scope = scope or _Scope(sitemap, reader, url)
            if not url.startswith(scope.folder) and (fault := scope.fault(line, url)):
                report(fault)
            if not is_new(_duplicate_key(sitemap, url)):
                report(strict.LineFault(line, "duplicate", f"{url} is listed more than once"))
            elif not is_index:
                yield line, url
    except SitemapError as error:
        rule = "encoding" if isinstance(error, EncodingError) else "xml"
        report(strict.LineFault(error.line, rule, str(error)))


def _duplicate_key(sitemap: Sitemap, url: str) -> str:
    """Two entries with one key are duplicates."""
    if sitemap.kind is Kind.INDEX:
        return f"{sitemap.location} {url}"  # two indexes may name the same file
    if sitemap.kind in (Kind.RSS, Kind.ATOM) or sitemap.stream.has_news:
        return f"extra {url}"  # these repeat pages that the main sitemaps list too, and rightly
    return url


class _Scope:
    """sitemaps.org: a file covers its own origin and folder, or else the one site whose robots.txt names it."""

    def __init__(self, sitemap: Sitemap, reader: Reader, first_url: str) -> None:
        self._sitemap = sitemap
        self._reader = reader
        first = resolve(first_url, "/") or first_url
        public = reader.settings.site.public_url
        self._where = "this sitemap"
        if sitemap.home:
            self.folder = resolve(sitemap.location, ".") or first
            lists_another_site = sitemap.kind is not Kind.INDEX and origin_of(first) != origin_of(self.folder)
            if lists_another_site and self._is_named_by(first):
                self.folder = first
        elif public:
            self.folder = folder_of(public.removesuffix(".gz"))
        else:
            self.folder = first
            self._where = "the file's first URL"
        self._is_announced: bool | None = None

    def _is_named_by(self, site_url: str) -> bool:
        named = self._reader.named_by_robots(site_url + "robots.txt")
        return not {self._sitemap.location, *self._sitemap.parents}.isdisjoint(named)

    def fault(self, line: int, written: str) -> strict.LineFault | None:
        url = resolve(written, "")
        if not url or url.startswith(self.folder) or url + "/" == self.folder:
            return None
        if origin_of(url) != origin_of(self.folder):
            return strict.LineFault(line, "scope", f"{written} is not on {origin_of(self.folder)}, as {self._where} is")
        if self._is_announced is None:
            self._is_announced = bool(self._sitemap.home) and self._is_named_by(origin_of(url) + "/")
        # No standard says outright that a line in robots.txt lifts the folder rule, though it does in practice.
        severity = "warning" if self._is_announced else "error"
        return strict.LineFault(line, "scope", f"{written} is outside this sitemap's folder, {self.folder}", severity)


def _unfit(urls: list[str], reader: Reader) -> Iterator[tuple[str, str, str]]:
    """Each URL that a sitemap should not list, by a crawl of just these URLs into a store that is thrown away."""
    # A plain validation starts sooner without the crawler.
    from crawler.jobs.gather import GatherOptions, gather
    from crawler.store import visits
    from crawler.store.db import opened

    with tempfile.TemporaryDirectory(prefix="nightmap-") as folder, opened(Path(folder), create=True) as db:
        settings = _check_settings(reader, _home(urls[0], reader), Path(folder))
        site = settings.as_site()
        as_written = {site.identity(resolve(url, "") or url): url for url in urls}
        crawl = gather(db, settings, GatherOptions(CrawlKind.CHECK, only=list(as_written))).crawl
        for url, reason, evidence in visits.unindexable(db, crawl.id):
            if url in as_written and reason not in _MAY_BE_LISTED:
                message = f"{reason.text} ({evidence})" if evidence else reason.text
                yield as_written[url], reason.value, message


def _home(first_url: str, reader: Reader) -> str:
    """The site to crawl. Another site than the sitemap's own is called only if its robots.txt names the sitemap."""
    home = resolve(first_url, "/") or first_url
    if not reader.url or same_site(home, reader.url):
        return home
    with reader:  # so that the request goes through the guard
        is_named = reader.url in reader.named_by_robots(home + "robots.txt")
    return home if is_named else origin_of(reader.url) + "/"


def _check_settings(reader: Reader, home: str, state_dir: Path) -> Settings:
    """Settings under which each URL is fetched as it is listed."""
    crawl = client_settings(reader.settings, home, origin_of(home) == origin_of(reader.url or ""))
    as_listed = {"check_external": False, "exclude": [], "drop_params": [], "keep_params": None, "max_depth": None}
    settings = Settings(crawl=crawl.model_copy(update=as_listed))
    settings.site.url = home
    settings.site.state_dir = state_dir
    return settings
