"""A file's content, whether or not it is gzipped."""

import gzip
import io
import zlib
from collections.abc import Callable
from typing import IO, cast

_MAGIC = b"\x1f\x8b"
_BEST_RATIO = 1_100  # gzip packs no tighter
_GZIP = 16 + 15  # zlib's `wbits`
_CHUNK_BYTES = 1 << 14
_LONGEST_PADDING = 1_024  # of zeros between members


def unpacked(file: IO[bytes], on_trailing_bytes: Callable[[], None]) -> io.BufferedIOBase:
    content: io.BufferedReader[io.RawIOBase] = io.BufferedReader(_Readable(cast(io.BufferedIOBase, file)))
    for _ in range(2):  # a server may gzip a .gz file again
        if content.peek(2).startswith(_MAGIC):
            content = io.BufferedReader(_Gunzipped(content, on_trailing_bytes))
    return content


def is_bomb(file: IO[bytes], max_bytes: int) -> bool:
    """A gzip file ends with its size. If that is too large, and true, the file need not be parsed to be refused."""
    if not file.seekable():
        return False
    is_too_large = _claimed_bytes(file, max_bytes) > max_bytes and _unpacks_to_over(file, max_bytes)
    file.seek(0)
    return is_too_large


def _claimed_bytes(file: IO[bytes], max_bytes: int) -> int:
    """0 for a file that is not gzipped, or is too small to hold `max_bytes`."""
    if file.read(2) != _MAGIC or file.seek(0, io.SEEK_END) <= max_bytes // _BEST_RATIO:
        return 0
    file.seek(-4, io.SEEK_END)
    return int.from_bytes(file.read(4), "little")


def _unpacks_to_over(file: IO[bytes], max_bytes: int) -> bool:
    file.seek(0)
    try:
        return gzip.GzipFile(fileobj=file, mode="rb").seek(max_bytes + 1) > max_bytes
    except (EOFError, zlib.error, gzip.BadGzipFile):
        return False  # the end of a cut file is no size


class _Gunzipped(io.RawIOBase):
    """Like gunzip itself, and unlike `gzip.GzipFile`, it passes over what follows the data, such as a comment."""

    def __init__(self, file: io.BufferedIOBase, on_trailing_bytes: Callable[[], None]) -> None:
        self._file = file
        self._on_trailing_bytes = on_trailing_bytes
        self._member = zlib.decompressobj(_GZIP)
        self._unread = b""
        self._has_ended = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        while not self._has_ended:
            if self._member.eof:
                self._begin_next_member()
                continue
            packed = self._unread or self._file.read1(_CHUNK_BYTES)
            data = self._member.decompress(packed, len(buffer))
            self._unread = self._member.unconsumed_tail
            if data:
                buffer[: len(data)] = data
                return len(data)
            if not packed and not self._member.eof:
                raise EOFError
        return 0

    def _begin_next_member(self) -> None:
        rest = self._member.unused_data
        if len(rest) < _LONGEST_PADDING:
            rest += self._file.read(_LONGEST_PADDING)
        rest = rest.lstrip(b"\0")
        if rest.startswith(_MAGIC):
            self._member = zlib.decompressobj(_GZIP)
            self._unread = rest
            return
        self._has_ended = True
        if rest or self._file.read(1):
            self._on_trailing_bytes()


class _Readable(io.RawIOBase):
    """Lets any file be peeked at, and leaves closing it to its owner."""

    def __init__(self, file: io.BufferedIOBase) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._file.read1(len(buffer))  # what there is, before any fault beyond it
        buffer[: len(data)] = data
        return len(data)
