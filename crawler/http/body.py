"""Read a body up to a limit. httpx's own decoder inflates without bound, and takes half a gzip stream for a page."""

from collections.abc import AsyncIterable, Iterable, Iterator

from crawler.http.answer import Answer
from crawler.http.codings import BadBodyError, Decoder, decoders_for
from crawler.http.request import Request

_MAX_GROWTH_BYTES = 1 << 20  # by which a coding may make a body larger
_SLICE_BYTES = 1 << 14  # a decoder copies the rest of its input after each member


async def read_body(request: Request, answer: Answer, chunks: AsyncIterable[bytes]) -> None:
    """Add the body to an answer that has its headers, so that these outlast a failure halfway.

    The limit counts bytes after inflating, so a compression bomb stops where a large page does.
    """
    limit = request.max_bytes if isinstance(request.max_bytes, int) else request.max_bytes(answer)
    if not limit or request.method == "HEAD":
        return
    codings = answer.headers.get("content-encoding") if request.inflate else None
    layers = [_Layer(decoder, 2 * limit + _MAX_GROWTH_BYTES) for decoder in decoders_for(codings)] if codings else []
    kept: list[bytes] = []
    write = request.sink or kept.append
    async for chunk in chunks:
        pieces: Iterable[bytes] = (chunk,)
        for layer in layers:
            pieces = layer.decode(pieces)
        for piece in pieces:
            room = limit - answer.size
            write(piece[:room])
            answer.size += min(len(piece), room)
            if len(piece) > room:
                answer.truncated = True
                answer.body = b"".join(kept)
                return
    if any(layer.decoder.is_midway for layer in layers):
        raise BadBodyError("the compressed body was cut short")
    answer.body = b"".join(kept)


class _Layer:
    """One coding. What it takes in is bounded too, or a bomb could unpack to padding that the next coding skips."""

    def __init__(self, decoder: Decoder, max_bytes_in: int) -> None:
        self.decoder = decoder
        self._room = max_bytes_in

    def decode(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            if self._room < 0:
                raise BadBodyError("the compressed body is far larger than its content")
            self._room -= len(piece)
            for start in range(0, len(piece), _SLICE_BYTES):
                yield from self.decoder.decode(piece[start : start + _SLICE_BYTES])
