"""Read published files back: whose they are, and what they hold."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from html import unescape

from crawler.config import Settings
from crawler.config.model import part_number
from crawler.core.dates import parse_date, w3c
from crawler.core.moves import Move, is_or_was_at
from crawler.core.urls import Site
from crawler.sitemap.entry import Entry
from crawler.sitemap.parse import entries
from crawler.sitemap.stream import MAX_READ_BYTES, Kind, SitemapError, Stream
from crawler.sitemap.write import ADOPTED_MARK, is_marked_for, marked_root
from crawler.store.releases import digest

_GZIP_MAGIC = b"\x1f\x8b"


class Author(Enum):
    US = auto()  # nightmap, for this site
    ANOTHER = auto()
    UNKNOWN = auto()  # it is no sitemap at all


def author_of(data: bytes, site: Site) -> Author:
    try:
        comments = Stream(io.BytesIO(data)).comments
    except SitemapError:
        return Author.UNKNOWN
    return Author.US if is_marked_for(comments, site) else Author.ANOTHER


def kind_of(data: bytes) -> Kind | None:
    """None if it is no sitemap."""
    with suppress(SitemapError):
        return Stream(io.BytesIO(data)).kind
    return None


def locs_with_adopted_alternates(data: bytes) -> set[str]:
    """Of a file of ours, which has each entry on a line."""
    lines = (line for line in (_unpacked(data) or b"").splitlines() if ADOPTED_MARK.encode() in line)
    locs = (line.partition(b"<loc>")[2].partition(b"</loc>")[0] for line in lines)
    return {unescape(loc.decode(errors="replace")) for loc in locs}


def root_written_for(data: bytes | None) -> str | None:
    """The site, whichever it is, for which nightmap wrote a file."""
    with suppress(SitemapError):
        return marked_root(Stream(io.BytesIO(data or b"")).comments)
    return None


def move_since(index: bytes | None, site: Site) -> Move | None:
    """The site's move, if nightmap wrote this file for one of its earlier addresses."""
    root = root_written_for(index)
    return Move(root, site.root) if root and root != site.root and is_or_was_at(site, root) else None


def entries_in(data: bytes, kind: Kind) -> Iterator[Entry]:
    """As much as can be read of a file, if it is of this kind."""
    with suppress(SitemapError):
        stream = Stream(io.BytesIO(data))
        if stream.kind is kind:
            yield from entries(stream)


def parts_named(index: bytes | None, site: Site) -> dict[str, str | None]:
    """The file names and dates in an index, if it is ours."""
    if not index or author_of(index, site) is not Author.US:
        return {}
    named = {entry.loc.rpartition("/")[2]: clean_date(entry.lastmod) for entry in entries_in(index, Kind.INDEX)}
    return {name: lastmod for name, lastmod in named.items() if re.fullmatch(r"\w[\w.-]*", name)}


def clean_date(text: str | None) -> str | None:
    moment = parse_date(text) if text else None
    return w3c(moment) if moment else None


def place_of(name: str, settings: Settings) -> tuple[str, int]:
    """The section and number that a file name stands for, or number 0 if today's settings would not write it."""
    for section in settings.sections:
        if number := part_number(settings.sitemap.file_pattern(section), name):
            return section, number
    return "", 0


def content_digest(data: bytes) -> str:
    """Of a file's XML. It is empty if the file is damaged."""
    xml = _unpacked(data)
    return "" if xml is None else digest(xml)


def _unpacked(data: bytes) -> bytes | None:
    if not data.startswith(_GZIP_MAGIC):
        return data
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_READ_BYTES)
    except (OSError, EOFError, zlib.error):
        return None
