"""An httpx transport on aiohttp, whose connection pool is several times faster than the stock one."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import aiohttp
import httpx
from aiohttp.abc import AbstractResolver
from aiohttp.connector import Connection
from yarl import URL

MAX_HEADER_BYTES = 65_536  # aiohttp's 8 KB refuses an ordinary Content-Security-Policy
MAX_HEADERS = 1_000


class Opened(NamedTuple):
    """A response whose body is still to be read."""

    status: int
    headers: Sequence[tuple[bytes, bytes]]
    stream: httpx.AsyncByteStream  # the bytes as they were sent


class _Body(httpx.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._response.content.iter_any()

    async def aclose(self) -> None:
        self._response.release()  # closes the connection if the body was left unread


class _Response(httpx.Response):
    @property
    def has_redirect_location(self) -> bool:
        """httpx prepares the next request even when it is not to follow, and raises on `Location: mailto:…`."""
        return False


class _Connector(aiohttp.TCPConnector):
    """aiohttp forgets a TLS connection once it has said goodbye, and no loop can close while that awaits a reply."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._unfinished: set[asyncio.Transport] = set()

    async def connect(self, *args: Any, **kwargs: Any) -> Connection:
        connection = await super().connect(*args, **kwargs)
        transport = connection.transport
        if not transport or transport in self._unfinished or connection.protocol is None:
            return connection
        if closed := connection.protocol.closed:
            self._unfinished.add(transport)
            closed.add_done_callback(partial(self._forget, transport))
        return connection

    def _forget(self, transport: asyncio.Transport, closed: asyncio.Future[None]) -> None:
        self._unfinished.discard(transport)
        if not closed.cancelled():
            closed.exception()  # the request has heard of it, and the loop would log it again

    def abort(self) -> None:
        for transport in list(self._unfinished):
            transport.abort()


class AiohttpTransport(httpx.AsyncBaseTransport):
    """Sends exactly the request it is given: no cookies, no redirects, no decoding, no deadline."""

    def __init__(self, resolver: AbstractResolver, tls: ssl.SSLContext | bool, proxy: str | None) -> None:
        self._proxy = proxy
        self.unproxied: str | None = None  # URLs that start with this skip the proxy
        self._connector = _Connector(limit=0, resolver=resolver, ssl=tls, ttl_dns_cache=300)
        self._session = aiohttp.ClientSession(
            connector=self._connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None),
            auto_decompress=False,
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
            max_headers=MAX_HEADERS,
        )

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        headers = {name.decode(): value.decode() for name, value in request.headers.raw}
        opened = await self.open(request.method, str(request.url), headers, await request.aread())
        return _Response(opened.status, headers=opened.headers, stream=opened.stream)

    async def open(self, method: str, url: str, headers: dict[str, str], body: bytes) -> Opened:
        response = await self._session.request(
            method,
            URL(url, encoded=True),  # or else yarl would respell its escapes
            headers=headers,
            data=body or None,
            allow_redirects=False,
            proxy=None if self.unproxied and url.startswith(self.unproxied) else self._proxy,
        )
        return Opened(response.status, response.raw_headers, _Body(response))

    async def aclose(self) -> None:
        self._connector.abort()
        await self._session.close()
        await asyncio.sleep(0)  # for the aborts to take effect
