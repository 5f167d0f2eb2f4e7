"""Where the last reading of a log ended. A bookmark only saves time: it is the ledger that keeps the counts right."""

import os
import zlib
from dataclasses import asdict, dataclass
from hashlib import blake2b
from pathlib import Path
from typing import IO, Self

import orjson

from crawler.imports.logs.lines import MAX_LINE_LENGTH, can_resume
from crawler.store import hits
from crawler.store.db import Store

# It is read again, so that a half-written line is seen whole, and a line like those before it is known to be one more.
_OVERLAP_BYTES = 1 << 20


@dataclass(frozen=True)
class Bookmark:
    size: int
    modified_ns: int
    overlap_crc: int | None  # of the bytes before `size`; None where a reading has to start from the top
    columns: list[str]  # of a W3C log
    terms: list[str]  # hashes of what it was read under: the site's hosts, the proxies, the lists that were at hand

    @classmethod
    def at_end(cls, file: IO[bytes], stat: os.stat_result, columns: list[str], terms: list[str]) -> Self:
        return cls(stat.st_size, stat.st_mtime_ns, _overlap_crc(file, stat.st_size), columns, terms)

    def is_end_of(self, stat: os.stat_result) -> bool:
        return (self.size, self.modified_ns) == (stat.st_size, stat.st_mtime_ns)

    def is_in(self, file: IO[bytes]) -> bool:
        """Not if the file was emptied and has grown again."""
        return self.overlap_crc is not None and self.overlap_crc == _overlap_crc(file, self.size)

    def resume(self, file: IO[bytes]) -> None:
        file.seek(self.size - _OVERLAP_BYTES)
        file.readline(MAX_LINE_LENGTH)


def find(db: Store, path: Path, file: IO[bytes], stat: os.stat_result, terms: list[str]) -> Bookmark | None:
    """One that fits the file, and under which nothing new could be learned from the lines before it."""
    for text in hits.bookmarks(db, _keys(path, stat)):
        bookmark = Bookmark(**orjson.loads(text))
        if set(terms) <= set(bookmark.terms) and (bookmark.is_end_of(stat) or bookmark.is_in(file)):
            return bookmark
    return None


def keep(db: Store, path: Path, stat: os.stat_result, bookmark: Bookmark) -> None:
    hits.put_bookmark(db, _keys(path, stat), orjson.dumps(asdict(bookmark)).decode())


def _keys(path: Path, stat: os.stat_result) -> list[int]:
    """Rotation keeps a file's inode, and a fresh copy from another machine keeps its name."""
    names = (str(stat.st_ino).encode(), os.fsencode(path.absolute()))
    return [int.from_bytes(blake2b(name, digest_size=7).digest()) for name in names]


def _overlap_crc(file: IO[bytes], end: int) -> int | None:
    if end <= _OVERLAP_BYTES or not can_resume(file):
        return None
    file.seek(end - _OVERLAP_BYTES)
    return zlib.crc32(file.read(_OVERLAP_BYTES))
