"""A source as it was read at one time, cut into pages.

An index may name no empty page, and no URL may stand on two. Only a source's every row can tell either, so it is read
whole, and kept packed.
"""

import gzip
import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawler.config import Settings
from crawler.config.sources import SourceSettings
from crawler.core.urls import Patterns
from crawler.listing.hints import Hints
from crawler.sitemap import write
from crawler.sitemap.entry import MAX_BYTES, MAX_NEWS_ENTRIES
from crawler.sitemap.seen import Seen
from crawler.sources.base import Slice, SourceError
from crawler.sources.convert import Converter

MAX_SOURCE_BYTES = 256 << 20  # of one source's packed pages
_SEPARATOR = "\0"  # no XML has it

Hashes = NDArray[np.int64]


class Document(NamedTuple):
    packed: bytes  # gzipped
    size_bytes: int  # before that
    etag: str
    cache_seconds: float


def document_of(xml: bytes, cache_seconds: float) -> Document:
    return Document(gzip.compress(xml, 5, mtime=0), len(xml), hashlib.sha256(xml).hexdigest()[:24], cache_seconds)


class PackedPage(NamedTuple):
    packed_urls: bytes  # its <url> elements
    hashes: Hashes  # of their locs, in the same order

    def xml(self, is_kept: Sequence[bool], site_root: str) -> bytes:
        urls = zlib.decompress(self.packed_urls).decode().split(_SEPARATOR)
        return write.urlset(compress(urls, is_kept), site_root)


class SourceCopy(NamedTuple):
    pages: list[PackedPage]
    is_news: bool


def copy_source(
    slices: Iterable[Slice], source: SourceSettings, settings: Settings, converter: Converter
) -> SourceCopy:
    pages = []
    size_bytes = 0
    for page in _pages(slices, source, settings, converter):
        pages.append(page)
        size_bytes += len(page.packed_urls) + page.hashes.nbytes
        if size_bytes > MAX_SOURCE_BYTES:
            raise SourceError(f"it takes over {MAX_SOURCE_BYTES:,} bytes when packed; publish it with `nightmap run`")
    return SourceCopy(pages, converter.has_news)


def _pages(
    slices: Iterable[Slice], source: SourceSettings, settings: Settings, converter: Converter
) -> Iterator[PackedPage]:
    limit = settings.sitemap.entry_limit(source.section_name)
    page_size = min(source.page_size or limit, limit)
    room_bytes = MAX_BYTES - write.frame_bytes(settings.as_site().root)
    urls: list[str] = []
    hashes: list[int] = []
    size_bytes = 0
    for loc, xml in _urls(slices, settings, converter):
        most_urls = min(page_size, MAX_NEWS_ENTRIES) if converter.has_news else page_size
        xml_bytes = len(xml.encode())
        if len(urls) >= most_urls or size_bytes + xml_bytes > room_bytes:
            yield _page(urls, hashes)
            urls, hashes, size_bytes = [], [], 0
        urls.append(xml)
        hashes.append(hash(loc))
        size_bytes += xml_bytes
    if urls:
        yield _page(urls, hashes)


def _page(urls: list[str], hashes: list[int]) -> PackedPage:
    return PackedPage(zlib.compress(_SEPARATOR.join(urls).encode(), 1), np.array(hashes, np.int64))


def _urls(slices: Iterable[Slice], settings: Settings, converter: Converter) -> Iterator[tuple[str, str]]:
    """Each loc once, with its <url> element."""
    rules = Hints(settings.sitemap)
    excluded = Patterns(settings.sitemap.exclude)
    is_new = Seen().add
    for piece in slices:
        for loc, lastmod, changefreq, priority, extensions, _ in converter.items(piece):
            if not excluded.match(loc) and is_new(loc):
                yield loc, write.url_xml(loc, lastmod, rules.hints(loc, changefreq, priority) + extensions)
