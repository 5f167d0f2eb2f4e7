"""Read a body up to a limit. httpx's own decoder inflates without bound, and takes half a gzip stream for a page."""

import zlib
from collections.abc import AsyncIterable, Iterator

from crawler.http.answer import Answer
from crawler.http.request import Request

_INFLATE_STEP_BYTES = 1 << 20
_INFLATED = ("gzip", "x-gzip", "deflate")
_NEVER_ASKED_FOR = ("br", "zstd", "compress")
_GZIP_FIRST_BYTE = b"\x1f"
# zlib's `wbits`
_BARE_DEFLATE = -15
_GZIP_OR_ZLIB = 32 + 15


class BadBodyError(Exception):
    pass


async def read_body(request: Request, answer: Answer, chunks: AsyncIterable[bytes]) -> None:
    """Add the body to an answer that has its headers, so that these outlast a failure halfway.

    The limit counts bytes after inflating, so a compression bomb stops where a large page does.
    """
    limit = request.max_bytes if isinstance(request.max_bytes, int) else request.max_bytes(answer)
    if not limit or request.method == "HEAD":
        return
    inflater = _inflater_for(answer) if request.inflate else None
    kept: list[bytes] = []
    write = request.sink or kept.append
    async for chunk in chunks:
        for piece in inflater.inflate(chunk) if inflater else (chunk,):
            room = limit - answer.size
            write(piece[:room])
            answer.size += min(len(piece), room)
            if len(piece) > room:
                answer.truncated = True
                answer.body = b"".join(kept)
                return
    if inflater and inflater.is_midway:
        raise BadBodyError("the compressed body was cut short")
    answer.body = b"".join(kept)


class _Inflater:
    """Inflates in bounded steps. A gzip body may hold several members, one after another."""

    def __init__(self, coding: str) -> None:
        self._coding = coding
        self._member: zlib._Decompress | None = None

    @property
    def is_midway(self) -> bool:
        return self._member is not None and not self._member.eof

    def inflate(self, data: bytes) -> Iterator[bytes]:
        has_more = bool(data)
        while has_more:
            if self._member is None or self._member.eof:
                if self._member and not data.startswith(_GZIP_FIRST_BYTE):
                    return  # padding after the last member
                self._member = zlib.decompressobj(self._format_of(data))
            member = self._member
            piece = member.decompress(data, _INFLATE_STEP_BYTES)
            data = member.unused_data if member.eof else member.unconsumed_tail
            may_hold_output = len(piece) == _INFLATE_STEP_BYTES and not member.eof
            has_more = bool(data) or may_hold_output
            yield piece

    def _format_of(self, data: bytes) -> int:
        """Some servers send `deflate` without the zlib header that RFC 9110, 8.4.1.2 asks for."""
        has_zlib_header = data[0] & 0x0F == zlib.DEFLATED
        return _BARE_DEFLATE if self._coding == "deflate" and not has_zlib_header else _GZIP_OR_ZLIB


def _inflater_for(answer: Answer) -> _Inflater | None:
    coding = answer.headers.get("content-encoding", "").strip().lower()
    if coding in _NEVER_ASKED_FOR and answer.status == 200:
        raise BadBodyError(f"the body is in {coding}, which was not asked for")
    return _Inflater(coding) if coding in _INFLATED else None
