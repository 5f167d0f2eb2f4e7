"""A file's content, whether or not it is gzipped."""

import gzip
import io
import zlib
from typing import IO, cast

_MAGIC = b"\x1f\x8b"
_BEST_RATIO = 1_100  # gzip packs no tighter


def unpacked(file: IO[bytes]) -> io.BufferedIOBase:
    content = cast(io.BufferedIOBase, file)
    for _ in range(2):  # a server may gzip a .gz file again
        buffered = io.BufferedReader(_Readable(content))
        if not buffered.peek(2).startswith(_MAGIC):
            return buffered
        content = gzip.GzipFile(fileobj=buffered)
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
