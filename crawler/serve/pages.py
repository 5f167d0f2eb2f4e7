"""The index and each page, built on request and kept for a while. A last good copy outlasts a database that is down."""

import gzip
import hashlib
import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from crawler.config import Settings
from crawler.config.model import part_name, part_number
from crawler.core.urls import Patterns, rfc3986
from crawler.listing.hints import Hints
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


@dataclass
class _Kept(Generic[T]):
    """A value that is built once at a time, in a thread of its own, so that a stalled database holds up no request."""

    value: T | None = None
    version: Hashable = None
    built_at: float = 0.0
    fresh_until: float = 0.0
    has_failed: bool = False
    _building: tuple[threading.Thread, float] | None = None  # and when it began
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def get(self, build: Callable[[], T | None], seconds: float, name: str, version: Hashable = None) -> T | None:
        with self._lock:
            if not self._building and (time.monotonic() >= self.fresh_until or version != self.version):
                thread = threading.Thread(target=self._build, args=(build, seconds, name, version), daemon=True)
                self._building = thread, time.monotonic()
                thread.start()
            building = self._building
        if building:
            patience = MAX_WAIT_SECONDS if self.value is None else STALE_AFTER_SECONDS
            building[0].join(max(0.0, building[1] + patience - time.monotonic()))
        if self.value is None and (self.has_failed or (building and building[0].is_alive())):
            raise SourceError(f"the source {name} is not available")
        return self.value

    def _build(self, build: Callable[[], T | None], seconds: float, name: str, version: Hashable) -> None:
        try:
            self.value, self.has_failed = build(), False
        except Exception as error:
            log.error("The source %s failed: %s.", name, error, exc_info=not isinstance(error, SourceError))
            self.has_failed, seconds = True, min(seconds, RETRY_SECONDS)
        with self._lock:
            self.version, self.built_at, self._building = version, time.monotonic(), None
            self.fresh_until = self.built_at + seconds


class _SourcePages:
    def __init__(self, source: Source, settings: Settings) -> None:
        self._source, self._settings, self._site = source, settings, settings.as_site()
        self.name, self.section = source.settings.name, source.settings.section_name
        self.cache_seconds = source.settings.cache_seconds
        self._limit = settings.sitemap.entry_limit(self.section)
        self._layout: _Kept[Sequence[Hashable]] = _Kept()
        self.kept: dict[int, _Kept[Document]] = {}

    def layout(self) -> Sequence[Hashable]:
        """For each page, a handle on its rows, or the Document itself."""
        return self._layout.get(self._lay_out, self.cache_seconds, self.name) or ()

    def page(self, place: int, handle: Hashable) -> Document | None:
        if isinstance(handle, Document):
            return handle
        return self.kept.setdefault(place, _Kept()).get(
            lambda: self._build(handle), self.cache_seconds, self.name, handle
        )

    def _lay_out(self) -> Sequence[Hashable]:
        size = min(self._source.settings.page_size or self._limit, self._limit)
        handles = self._source.pages(size)
        converter = self._converter(quiet=True)
        if handles:
            with closing(self._source.page(handles[0])) as first:  # type: ignore[type-var]
                converter.items(next(first, Slice([])))
        if handles is not None and not converter.has_news:
            return handles
        # Only its rows tell how much news is fresh, so that is read whole, like a list.
        converter, documents, urls = self._converter(), list[Document](), list[str]()
        for xml in self._urls(self._source.slices(), converter):
            urls.append(xml)
            if len(urls) >= (min(size, MAX_NEWS_ENTRIES) if converter.has_news else size):
                documents.append(self._urlset(urls))
                urls = []
        return [*documents, self._urlset(urls)] if urls else documents

    def _build(self, handle: Hashable) -> Document | None:
        urls: list[str] = []
        with closing(self._source.page(handle)) as slices:  # type: ignore[type-var]
            for xml in self._urls(slices, self._converter()):
                if len(urls) == self._limit:  # it has grown since the pages were laid out
                    self._layout.fresh_until = 0.0
                    break
                urls.append(xml)
        return self._urlset(urls) if urls else None

    def _converter(self, quiet: bool = False) -> Converter:
        return Converter(self._source.settings, self._site, (lambda _: None) if quiet else log.warning)

    def _urls(self, slices: Iterator[Slice], converter: Converter) -> Iterator[str]:
        rules, excluded, seen = Hints(self._settings.sitemap), Patterns(self._settings.sitemap.exclude), set[int]()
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


class Pages:
    """Each method gives None for what does not exist, and raises SourceError for what cannot be had now."""

    def __init__(self, settings: Settings, sources: Sequence[Source]) -> None:
        self._settings, self._site = settings, settings.as_site()
        self._sections: dict[str, list[_SourcePages]] = {}
        for source in sources:
            self._sections.setdefault(source.settings.section_name, []).append(_SourcePages(source, settings))

    def index(self) -> Document | None:
        if not self._sections:
            return None
        files_url, names = rfc3986(self._settings.files_url(self._site)), []
        for section, sources in sorted(self._sections.items()):
            count = sum(len(source.layout()) for source in sources)
            names += [part_name(self._settings.sitemap.file_pattern(section), n + 1) for n in range(count)]
        if not names:
            raise SourceError("there is nothing to list")
        seconds = min(source.cache_seconds for sources in self._sections.values() for source in sources)
        return _document(write.index([(files_url + name, None) for name in names], self._site.root), seconds)

    def page(self, name: str) -> Document | None:
        for section, sources in self._sections.items():
            place = part_number(self._settings.sitemap.file_pattern(section), name) - 1
            for source in sources if place >= 0 else ():
                if place < len(layout := source.layout()):
                    document = source.page(place, layout[place])
                    self._trim()
                    return document
                place -= len(layout)
        return None

    def _trim(self) -> None:
        sources = [source for sources in self._sections.values() for source in sources]
        kept = [
            (one.built_at, len(one.value.packed), s, place)
            for s in sources
            for place, one in list(s.kept.items())
            if one.value
        ]
        excess = sum(size for _, size, _, _ in kept) - MAX_CACHE_BYTES
        for _, size, source, place in sorted(kept, key=lambda item: item[0]):
            if excess <= 0:
                return
            source.kept.pop(place, None)
            excess -= size
