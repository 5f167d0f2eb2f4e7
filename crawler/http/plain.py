"""Ask for a page over aiohttp's connections and parser, without its session.

The session builds a request, a response and their cookies, timers and redirects for each call. None of that is wanted
here, and it takes a tenth of a night on which pages answer 304.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import aiohttp
import httpx
from aiohttp.connector import Connection
from yarl import URL

from crawler.core.urls import origin_of, target_of

_NO_TIMEOUT = aiohttp.ClientTimeout(total=None)
_SWITCHING_PROTOCOLS = 101
_TARGET = re.compile(r"/[!-~]*")


class Opened(NamedTuple):
    """A response whose body is still to be read."""

    status: int
    headers: Sequence[tuple[bytes, bytes]]
    stream: httpx.AsyncByteStream  # the bytes as they were sent


class _Payload(httpx.AsyncByteStream):
    def __init__(self, reader: aiohttp.StreamReader, connection: Connection) -> None:
        self._reader, self._connection = reader, connection

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._reader.iter_any()

    async def aclose(self) -> None:
        self._connection.release()  # closes it if the body was left unread


def is_plain(url: str, headers: Mapping[str, str]) -> bool:
    """Whether its request can be written out as it stands."""
    text = "".join(headers.values())
    return text.isascii() and text.isprintable() and _TARGET.fullmatch(target_of(url)) is not None


class PlainRequests:
    """For GET and HEAD, with no proxy. `limits` are those of aiohttp's parser."""

    def __init__(self, connector: aiohttp.BaseConnector, limits: Mapping[str, Any]) -> None:
        self._connector = connector
        self._limits = limits
        self._request_to = lru_cache(maxsize=16)(_request_to)

    async def open(self, method: str, url: str, headers: Mapping[str, str]) -> Opened:
        try:
            return await self._exchange(method, url, headers)
        except aiohttp.ClientConnectorError:
            raise
        except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
            # The server may have closed an idle connection just then: RFC 9112, 9.3.1.
            return await self._exchange(method, url, headers)

    async def _exchange(self, method: str, url: str, headers: Mapping[str, str]) -> Opened:
        to_origin = self._request_to(origin_of(url))
        connection = await self._connector.connect(to_origin, [], _NO_TIMEOUT)
        try:
            protocol, transport = connection.protocol, connection.transport
            if protocol is None or transport is None or transport.is_closing():
                raise aiohttp.ServerDisconnectedError
            protocol.set_response_params(
                skip_payload=method == "HEAD", read_until_eof=True, auto_decompress=False, **self._limits
            )
            transport.write(_head(method, url, {"Host": to_origin.headers["Host"], **headers}))
            message, reader = await protocol.read()
            while 100 <= message.code < 200 and message.code != _SWITCHING_PROTOCOLS:  # such as 103 Early Hints
                message, reader = await protocol.read()
        except BaseException:
            connection.close()
            raise
        return Opened(message.code, message.raw_headers, _Payload(reader, connection))


def _request_to(origin: str) -> aiohttp.ClientRequest:
    """It is never sent, and only tells the connector where to connect."""
    return aiohttp.ClientRequest("GET", URL(f"{origin}/", encoded=True), loop=asyncio.get_running_loop())


def _head(method: str, url: str, headers: Mapping[str, str]) -> bytes:
    lines = {name.lower(): f"{name}: {value}\r\n" for name, value in headers.items()}  # the last of a name counts
    return f"{method} {target_of(url)} HTTP/1.1\r\n{''.join(lines.values())}\r\n".encode()
