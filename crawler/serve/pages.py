"""The index and each page, built on request and kept for a while. A last good copy outlasts a source that fails."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawler.config import Settings
from crawler.config.model import part_name, part_number
from crawler.core.urls import rfc3986
from crawler.serve.health import Condition, Emptiness, SourceHealth
from crawler.serve.source_copy import Document, PackedPage, SourceCopy, copy_source, document_of
from crawler.sitemap import write
from crawler.sources import Source, SourceError
from crawler.sources.base import Slice
from crawler.sources.convert import Converter

log = logging.getLogger(__name__)

MAX_WAIT_SECONDS = 25.0  # for a source to be read, before answering 503
STALE_AFTER_SECONDS = 3.0  # or before answering with the last good copy
RETRY_SECONDS = 5.0  # before a source that failed is asked again


class _Reading(NamedTuple):
    thread: threading.Thread
    started: float


class _ServedSource:
    """It is read once at a time, in a thread of its own, so that a stalled database holds up no request."""

    def __init__(self, source: Source, settings: Settings) -> None:
        self._source = source
        self._settings = settings
        self.name = source.settings.name
        self.section = source.settings.section_name
        self.cache_seconds = source.settings.cache_seconds
        self.copy: SourceCopy | None = None  # the last good one
        self._emptiness = Emptiness(settings.serve.keep_emptied_hours * 3600)
        self._fresh_until = 0.0
        self._has_failed = False
        self._slice_at = 0.0  # when the source last gave rows
        self._reading: _Reading | None = None
        self._lock = threading.Lock()

    def refresh(self) -> None:
        """Begin to read it again, if that is due."""
        with self._lock:
            if time.monotonic() >= self._fresh_until and not self._reading:
                thread = threading.Thread(target=self._read, daemon=True)
                self._slice_at = time.monotonic()
                self._reading = _Reading(thread, self._slice_at)
                thread.start()

    def wait(self) -> None:
        if reading := self._reading:
            patience_seconds = MAX_WAIT_SECONDS if self.copy is None else STALE_AFTER_SECONDS
            reading.thread.join(max(0.0, reading.started + patience_seconds - time.monotonic()))

    def health(self) -> SourceHealth:
        condition = self._emptiness.condition
        if condition is not Condition.OK:
            return SourceHealth(self.name, condition, self._emptiness.kept_until)
        is_stalled = self._reading is not None and time.monotonic() - self._slice_at >= MAX_WAIT_SECONDS
        return SourceHealth(self.name, Condition.FAILING if self._has_failed or is_stalled else Condition.OK)

    def _read(self) -> None:
        seconds = self.cache_seconds
        try:
            self._source.keep_readable()
            converter = Converter(self._source.settings, self._settings.as_site(), log.warning)
            copy = copy_source(self._slices(), self._source.settings, self._settings, converter)
            if not copy.is_news:  # on a quiet day there is none
                self._emptiness.note(has_urls=bool(copy.pages))
            self.copy = copy
            self._has_failed = False
        except Exception as error:
            log.error("The source %s failed: %s.", self.name, error, exc_info=not isinstance(error, SourceError))
            self._has_failed = True
            seconds = min(seconds, RETRY_SECONDS)
        with self._lock:
            self._fresh_until = time.monotonic() + seconds
            self._reading = None

    def _slices(self) -> Iterator[Slice]:
        for piece in self._source.slices():
            self._slice_at = time.monotonic()
            yield piece


@dataclass
class _Part:
    """A page, less the URLs that an earlier source gives."""

    page: PackedPage
    is_kept: NDArray[np.bool_]
    _document: Document | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def document(self, site_root: str, cache_seconds: float) -> Document:
        with self._lock:
            if self._document is None:
                self._document = document_of(self.page.xml(self.is_kept.tolist(), site_root), cache_seconds)
            return self._document


def _lay_out(copies: Sequence[SourceCopy | None]) -> list[list[_Part]]:
    """Each source's parts. A news sitemap may repeat the URLs of the others."""
    layout: list[list[_Part]] = []
    earlier = np.empty(0, np.int64)
    for copy in copies:
        if not copy or not copy.pages:
            layout.append([])
            continue
        hashes = np.concatenate([page.hashes for page in copy.pages])
        is_kept = np.ones(len(hashes), bool)
        if not copy.is_news:
            is_kept = np.isin(hashes, earlier, assume_unique=True, invert=True)
            earlier = np.concatenate([earlier, hashes[is_kept]])
        ends = np.cumsum([len(page.hashes) for page in copy.pages])
        parts = map(_Part, copy.pages, np.split(is_kept, ends[:-1]))
        layout.append([part for part in parts if part.is_kept.any()])
    return layout


class Pages:
    """Each method gives None for what does not exist, and raises SourceError for what cannot be had now."""

    def __init__(self, settings: Settings, sources: Sequence[Source]) -> None:
        self._settings = settings
        self._site = settings.as_site()
        self._sources = [_ServedSource(source, settings) for source in sources]
        self._sections = sorted({source.section for source in self._sources})
        self._laid_out: list[SourceCopy | None] = [None] * len(sources)
        self._layout: list[list[_Part]] = [[] for _ in sources]
        self._lock = threading.Lock()

    def index(self) -> Document | None:
        if not self._sources:
            return None
        self._refresh(self._sources)
        files_url = rfc3986(self._settings.files_url(self._site))
        names = []
        for section in self._sections:
            count = sum(len(parts) for _, parts in self._parts_of(section))
            names += [part_name(self._settings.sitemap.file_pattern(section), n + 1) for n in range(count)]
        if not names:
            raise SourceError("there is nothing to list")
        seconds = min(source.cache_seconds for source in self._sources)
        return document_of(write.index([(files_url + name, None) for name in names], self._site.root), seconds)

    def page(self, name: str) -> Document | None:
        for section in self._sections:
            place = part_number(self._settings.sitemap.file_pattern(section), name) - 1
            if place < 0:
                continue
            last = max(number for number, source in enumerate(self._sources) if source.section == section)
            self._refresh(self._sources[: last + 1])  # a later source takes no URL from an earlier one
            for source, parts in self._parts_of(section):
                if place < len(parts):
                    return parts[place].document(self._site.root, source.cache_seconds)
                place -= len(parts)
        return None

    def health(self) -> list[SourceHealth]:
        """What has failed is tried again, so that a recovery shows though no reader has asked."""
        self._refresh(self._sources)
        return [source.health() for source in self._sources]

    def _refresh(self, sources: Sequence[_ServedSource]) -> None:
        """They are read side by side, so that several stalled ones take no longer than one."""
        for source in sources:
            source.refresh()
        for source in sources:
            source.wait()

    def _parts_of(self, section: str) -> Iterator[tuple[_ServedSource, list[_Part]]]:
        with self._lock:
            copies = [source.copy for source in self._sources]
            if any(now is not before for now, before in zip(copies, self._laid_out, strict=True)):
                self._layout = _lay_out(copies)
                self._laid_out = copies
            layout = self._layout
        for source, copy, parts in zip(self._sources, copies, layout, strict=True):
            if source.section != section:
                continue
            if copy is None:
                raise SourceError(f"the source {source.name} is not available")
            yield source, parts
