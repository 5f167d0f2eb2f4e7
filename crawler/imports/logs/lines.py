"""The lines of a log, plain or gzipped, in batches of bounded size."""

import codecs
import zlib
from collections.abc import Iterator
from typing import IO

from crawler.errors import NightmapError
from crawler.sitemap.gunzip import unpacked

MAX_LINE_LENGTH = 1 << 16  # a longer line is a bad one
_ENDLESS_LINE_BYTES = 32 << 20
_BATCH_BYTES = 1 << 20
_BOMB_RATIO = 200  # logs pack 10 to 30 times, and a line that is only repeated about 300 times
_BOMB_BYTES = 32 << 20  # less is harmless
_BOMB_LINES = 500_000  # and so are fewer
_GZIP = b"\x1f\x8b"
_WIDE = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_OTHER_PACKERS = {b"BZh": "bzip2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd", b"PAR1": "Parquet"}


class RefusedLogError(NightmapError):
    """The file is no log that can be read."""


class CutLogError(NightmapError):
    """The lines so far were sound, and the rest cannot be read."""


def can_resume(file: IO[bytes]) -> bool:
    """Whether its lines can be read from the middle."""
    file.seek(0)
    return not file.read(2).startswith((_GZIP, *_WIDE))


def batches(file: IO[bytes]) -> Iterator[list[str]]:
    """From where the file stands. Empty lines are left out, and a line that is too long is cut just past the limit."""
    unended = ""
    for text in _texts(file):
        *lines, unended = (unended + text).split("\n")
        unended = unended[: MAX_LINE_LENGTH + 1]
        yield list(filter(None, lines))
    if unended:
        yield [unended]


def _texts(file: IO[bytes]) -> Iterator[str]:
    decoder = None
    unended_bytes = 0
    for data in _pieces(file):
        if decoder is None:
            decoder = codecs.getincrementaldecoder(_encoding_of(data))(errors="replace")
        unended_bytes = 0 if b"\n" in data else unended_bytes + len(data)
        if unended_bytes > _ENDLESS_LINE_BYTES:
            raise RefusedLogError(f"it has a line of over {_ENDLESS_LINE_BYTES >> 20} MB")
        # Rotation by copytruncate can leave zeros, and joining files can leave a byte order mark.
        yield decoder.decode(data).replace("\r", "\n").replace("\0", "").replace("\ufeff", "")


def _encoding_of(head: bytes) -> str:
    for magic, name in _OTHER_PACKERS.items():
        if head.startswith(magic):
            raise RefusedLogError(f"it is packed as {name}, and a log must be plain text or gzip")
    return "utf-16" if head.startswith(_WIDE) else "utf-8"


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    content = unpacked(file, on_trailing_bytes=lambda: None)
    total_bytes = dense_lines = 0
    try:
        while data := content.read1(_BATCH_BYTES):
            total_bytes += len(data)
            is_dense = total_bytes > _BOMB_RATIO * file.tell()
            dense_lines += data.count(b"\n") if is_dense else 0
            if is_dense and (total_bytes > _BOMB_BYTES or dense_lines > _BOMB_LINES):
                raise RefusedLogError(f"it unpacks to over {_BOMB_RATIO} times its size, as a gzip bomb does")
            yield data
    except (EOFError, zlib.error):
        raise CutLogError("its gzip data is cut short or damaged") from None
