"""The index and each page, built on request and kept for a while. A last good copy outlasts a source that fails."""

import gzip
import hashlib
import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from crawler.config import Settings
from crawler.config.model import part_name, part_number
from crawler.core.urls import Patterns, rfc3986
from crawler.listing.hints import Hints
from crawler.serve.health import Condition, Emptiness, SourceHealth
from crawler.sitemap import write
from crawler.sitemap.entry import MAX_BYTES, MAX_NEWS_ENTRIES
from crawler.sources import Source, SourceError
from crawler.sources.base import Slice
from crawler.sources.convert import Converter

log = logging.getLogger(__name__)
T = TypeVar("T")

MAX_CACHE_BYTES = 256 << 20  # of gzipped pages
MAX_WAIT_SECONDS = 25.0  # for a build, before answering 503
STALE_AFTER_SECONDS = 3.0  # or before answering with the last good copy
RETRY_SECONDS = 5.0  # before a source that failed is asked again


class Document(NamedTuple):
    packed: bytes  # gzipped
    etag: str
    cache_seconds: float


def _document(xml: bytes, cache_seconds: float) -> Document:
    return Document(gzip.compress(xml, 5, mtime=0), hashlib.sha256(xml).hexdigest()[:24], cache_seconds)


class _Build(NamedTuple):
    thread: threading.Thread
    started: float


@dataclass
class _Kept(Generic[T]):
    """A value that is built once at a time, in a thread of its own, so that a stalled database holds up no request."""

    value: T | None = None
    version: Hashable = None
    built_at: float = 0.0
    fresh_until: float = 0.0
    has_failed: bool = False
    _building: _Build | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def get(self, build: Callable[[], T | None], seconds: float, name: str, version: Hashable = None) -> T | None:
        with self._lock:
            is_stale = time.monotonic() >= self.fresh_until or version != self.version
            if is_stale and not self._building:
                thread = threading.Thread(target=self._build, args=(build, seconds, name, version), daemon=True)
                self._building = _Build(thread, time.monotonic())
                thread.start()
            building = self._building
        if building:
            patience_seconds = MAX_WAIT_SECONDS if self.value is None else STALE_AFTER_SECONDS
            building.thread.join(max(0.0, building.started + patience_seconds - time.monotonic()))
        is_stalled = building is not None and building.thread.is_alive()
        if self.value is None and (self.has_failed or is_stalled):
            raise SourceError(f"the source {name} is not available")
        return self.value

    @property
    def is_failing(self) -> bool:
        building = self._building
        return self.has_failed or (building is not None and time.monotonic() - building.started >= MAX_WAIT_SECONDS)

    def _build(self, build: Callable[[], T | None], seconds: float, name: str, version: Hashable) -> None:
        try:
            self.value = build()
            self.has_failed = False
        except Exception as error:
            log.error("The source %s failed: %s.", name, error, exc_info=not isinstance(error, SourceError))
            self.has_failed = True
            seconds = min(seconds, RETRY_SECONDS)
        with self._lock:
            self.version = version
            self.built_at = time.monotonic()
            self.fresh_until = self.built_at + seconds
            self._building = None


class _SourcePages:
    def __init__(self, source: Source, settings: Settings) -> None:
        self._source = source
        self._settings = settings
        self._site = settings.as_site()
        self.name = source.settings.name
        self.section = source.settings.section_name
        self.cache_seconds = source.settings.cache_seconds
        self._limit = settings.sitemap.entry_limit(self.section)
        self._layout: _Kept[Sequence[Hashable]] = _Kept()
        self._emptiness = Emptiness(settings.serve.keep_emptied_hours * 3600)
        self.kept: dict[int, _Kept[Document]] = {}

    def layout(self) -> Sequence[Hashable]:
        """For each page, a handle on its rows, or the Document itself."""
        return self._layout.get(self._lay_out, self.cache_seconds, self.name) or ()

    def page(self, place: int, handle: Hashable) -> Document | None:
        if isinstance(handle, Document):
            return handle
        kept = self.kept.setdefault(place, _Kept())
        return kept.get(lambda: self._build(handle), self.cache_seconds, self.name, version=handle)

    def health(self) -> SourceHealth:
        """What has failed is tried again, so that a recovery shows though no reader has asked."""
        with suppress(SourceError):
            for place, handle in enumerate(self.layout()):
                kept = self.kept.get(place)
                if kept and kept.has_failed and not self._layout.has_failed:
                    self.page(place, handle)
        condition = self._emptiness.condition
        if condition is not Condition.OK:
            return SourceHealth(self.name, condition, self._emptiness.kept_until)
        pages = [kept for place, kept in list(self.kept.items()) if place < len(self._layout.value or ())]
        is_failing = self._layout.is_failing or any(kept.is_failing for kept in pages)
        return SourceHealth(self.name, Condition.FAILING if is_failing else Condition.OK)

    def _has_urls(self) -> bool:
        converter = self._converter(quiet=True)
        with closing(self._source.slices()) as slices:  # type: ignore[type-var]
            return any(map(converter.items, slices))

    def _lay_out(self) -> Sequence[Hashable]:
        size = min(self._source.settings.page_size or self._limit, self._limit)
        handles = self._source.pages(size)
        converter = self._converter(quiet=True)
        first_items = []
        if handles:
            with closing(self._source.page(handles[0])) as first:  # type: ignore[type-var]
                first_items = converter.items(next(first, Slice([])))
        if handles is not None and not converter.has_news:
            self._emptiness.note(bool(first_items) or (self._emptiness.has_had_urls and self._has_urls()))
            return () if self._emptiness.condition is Condition.DROPPED else handles
        # Only its rows tell how much news is fresh, so that is read whole, like a list.
        converter = self._converter()
        documents: list[Document] = []
        urls: list[str] = []
        for xml in self._urls(self._source.slices(), converter):
            urls.append(xml)
            most_urls = min(size, MAX_NEWS_ENTRIES) if converter.has_news else size
            if len(urls) >= most_urls:
                documents.append(self._urlset(urls))
                urls = []
        if not converter.has_news:  # on a quiet day there is none
            self._emptiness.note(bool(documents or urls))
        return [*documents, self._urlset(urls)] if urls else documents

    def _build(self, handle: Hashable) -> Document | None:
        urls: list[str] = []
        with closing(self._source.page(handle)) as slices:  # type: ignore[type-var]
            for xml in self._urls(slices, self._converter()):
                if len(urls) == self._limit:  # it has grown since the pages were laid out
                    self._layout.fresh_until = 0.0
                    break
                urls.append(xml)
        if not urls and not self._has_urls():  # it has been emptied since the pages were laid out
            self._layout.fresh_until = 0.0
            self._emptiness.note(has_urls=False)
        elif urls and self._emptiness.condition is Condition.OK:
            self._emptiness.note(has_urls=True)
        return self._urlset(urls) if urls else None

    def _converter(self, quiet: bool = False) -> Converter:
        return Converter(self._source.settings, self._site, (lambda _: None) if quiet else log.warning)

    def _urls(self, slices: Iterator[Slice], converter: Converter) -> Iterator[str]:
        rules = Hints(self._settings.sitemap)
        excluded = Patterns(self._settings.sitemap.exclude)
        seen: set[int] = set()
        for piece in slices:
            for loc, lastmod, changefreq, priority, extensions, _ in converter.items(piece):
                if hash(loc) not in seen and not excluded.match(loc):
                    seen.add(hash(loc))
                    yield write.url_xml(loc, lastmod, rules.hints(loc, changefreq, priority) + extensions)

    def _urlset(self, urls: list[str]) -> Document:
        xml = write.urlset(urls, self._site.root)
        if len(xml) > MAX_BYTES:
            raise SourceError(f"a page is over {MAX_BYTES:,} bytes; lower its page_size")
        return _document(xml, self.cache_seconds)


class _CachedPage(NamedTuple):
    built_at: float
    size_bytes: int
    source: _SourcePages
    place: int


class Pages:
    """Each method gives None for what does not exist, and raises SourceError for what cannot be had now."""

    def __init__(self, settings: Settings, sources: Sequence[Source]) -> None:
        self._settings = settings
        self._site = settings.as_site()
        self._sources = [_SourcePages(source, settings) for source in sources]
        self._sections: dict[str, list[_SourcePages]] = {}
        for source in self._sources:
            self._sections.setdefault(source.section, []).append(source)

    def index(self) -> Document | None:
        if not self._sections:
            return None
        files_url = rfc3986(self._settings.files_url(self._site))
        names = []
        for section, sources in sorted(self._sections.items()):
            count = sum(len(source.layout()) for source in sources)
            names += [part_name(self._settings.sitemap.file_pattern(section), n + 1) for n in range(count)]
        if not names:
            raise SourceError("there is nothing to list")
        seconds = min(source.cache_seconds for source in self._sources)
        return _document(write.index([(files_url + name, None) for name in names], self._site.root), seconds)

    def page(self, name: str) -> Document | None:
        for section, sources in self._sections.items():
            place = part_number(self._settings.sitemap.file_pattern(section), name) - 1
            if place < 0:
                continue
            for source in sources:
                layout = source.layout()
                if place < len(layout):
                    document = source.page(place, layout[place])
                    self._trim()
                    return document
                place -= len(layout)
        return None

    def health(self) -> list[SourceHealth]:
        """The sources are asked side by side, so that several stalled ones take no longer than one."""
        with ThreadPoolExecutor(max(len(self._sources), 1)) as pool:
            return list(pool.map(_SourcePages.health, self._sources))

    def _trim(self) -> None:
        """Forget the oldest pages, until the rest fit."""
        cached = [
            _CachedPage(kept.built_at, len(kept.value.packed), source, place)
            for source in self._sources
            for place, kept in list(source.kept.items())
            if kept.value
        ]
        excess_bytes = sum(page.size_bytes for page in cached) - MAX_CACHE_BYTES
        for page in sorted(cached, key=lambda page: page.built_at):
            if excess_bytes <= 0:
                return
            page.source.kept.pop(page.place, None)
            excess_bytes -= page.size_bytes
