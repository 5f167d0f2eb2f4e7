"""Undo content codings in bounded steps, so that a small body cannot fill the memory."""

import sys
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Protocol

import brotli

from crawler.http.headers import list_items

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGE_ERRORS = (zlib.error, brotli.error, zstd.ZstdError)

_STEP_BYTES = 1 << 20
_MAX_CODINGS = 5  # as in curl
_GZIP_FIRST_BYTE = b"\x1f"
_TRAILER_ERRORS = ("incorrect data check", "incorrect length check")
# zlib's `wbits`
_BARE_DEFLATE = -15
_GZIP_OR_ZLIB = 32 + 15


class BadBodyError(Exception):
    pass


class Decoder(Protocol):
    @property
    def is_midway(self) -> bool: ...

    def decode(self, data: bytes) -> Iterator[bytes]: ...


class _Zlib:
    """A gzip body may hold several members, one after another."""

    def __init__(self, may_be_bare: bool) -> None:
        self._may_be_bare = may_be_bare
        self._member: zlib._Decompress | None = None
        self._has_ended = False

    @property
    def is_midway(self) -> bool:
        return self._member is not None and not self._member.eof and not _awaits_trailer(self._member)

    def decode(self, data: bytes) -> Iterator[bytes]:
        has_more = bool(data) and not self._has_ended
        while has_more:
            if self._member is None or self._member.eof:
                if self._member and not data.startswith(_GZIP_FIRST_BYTE):
                    self._has_ended = True  # the rest is padding, or a cache's comment
                    return
                self._member = zlib.decompressobj(self._format_of(data))
            member = self._member
            piece = member.decompress(data, _STEP_BYTES)
            data = member.unused_data if member.eof else member.unconsumed_tail
            may_hold_output = len(piece) == _STEP_BYTES and not member.eof
            has_more = bool(data) or may_hold_output
            yield piece

    def _format_of(self, data: bytes) -> int:
        """Some servers send `deflate` without the zlib header that RFC 9110, 8.4.1.2 asks for."""
        has_zlib_header = data[0] & 0x0F == zlib.DEFLATED
        return _BARE_DEFLATE if self._may_be_bare and not has_zlib_header else _GZIP_OR_ZLIB


def _awaits_trailer(member: "zlib._Decompress") -> bool:
    """Whether the content is whole, and only its checksum or length is missing. Browsers show such a page.

    zlib tells this only by what it objects to. Four more bytes can fill a field of the trailer only if that has begun.
    """
    try:
        member.copy().decompress(b"\xff" * 4, _STEP_BYTES)
    except zlib.error as error:
        return str(error).endswith(_TRAILER_ERRORS)
    return False


class _Brotli:
    def __init__(self) -> None:
        self._stream = brotli.Decompressor()
        self.is_midway = False

    def decode(self, data: bytes) -> Iterator[bytes]:
        has_more = bool(data)
        while has_more and not self._stream.is_finished():
            piece = self._stream.process(data, output_buffer_limit=_STEP_BYTES)
            data = b""
            has_more = bool(piece)
            self.is_midway = not self._stream.is_finished()
            yield piece


class _Zstd:
    """A body may hold several frames, one after another."""

    def __init__(self) -> None:
        self._frame = zstd.ZstdDecompressor()
        self.is_midway = False

    def decode(self, data: bytes) -> Iterator[bytes]:
        while data or not self._frame.needs_input:
            piece = self._frame.decompress(data, _STEP_BYTES)
            data = b""
            self.is_midway = not self._frame.eof
            if self._frame.eof:
                data = self._frame.unused_data
                self._frame = zstd.ZstdDecompressor()
            yield piece


# Only gzip is asked for, but a store of files that were packed in advance sends what it has.
_DECODERS: dict[str, Callable[[], Decoder]] = {
    "gzip": partial(_Zlib, may_be_bare=False),
    "x-gzip": partial(_Zlib, may_be_bare=False),
    "deflate": partial(_Zlib, may_be_bare=True),
    "br": _Brotli,
    "zstd": _Zstd,
}


def decoders_for(content_encoding: str) -> list[Decoder]:
    """The last coding is undone first (RFC 9110, 8.4). Browsers pass over a name that is none, such as `utf-8`."""
    codings = [coding for coding in list_items(content_encoding) if coding in _DECODERS]
    if len(codings) > _MAX_CODINGS:
        raise BadBodyError(f"the body is compressed more than {_MAX_CODINGS} times")
    return [_DECODERS[coding]() for coding in reversed(codings)]
