"""An httpx transport on aiohttp, whose connection pool is several times faster than the stock one."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
import httpx
from aiohttp.abc import AbstractResolver
from aiohttp.http import HttpProcessingError
from yarl import URL

from crawler.core.urls import origin_of
from crawler.http.connections import Connections, Connector
from crawler.http.plain import Opened, PlainRequests, is_plain

MAX_HEADER_BYTES = 262_144  # as in Chromium; aiohttp's 8 KB refuses an ordinary Content-Security-Policy
MAX_HEADERS = 1_000
_READING = ("GET", "HEAD")
_LIMITS: dict[str, Any] = {
    "max_line_size": MAX_HEADER_BYTES,
    "max_field_size": MAX_HEADER_BYTES,
    "max_headers": MAX_HEADERS,
}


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


class AiohttpTransport(httpx.AsyncBaseTransport):
    """Sends exactly the request it is given: no cookies, no redirects, no decoding, no deadline."""

    def __init__(self, resolver: AbstractResolver, tls: ssl.SSLContext, proxy: str | None) -> None:
        self._proxy = proxy
        self.unproxied: str | None = None  # URLs that start with this skip the proxy
        self._connections = Connections()
        self.certificates = self._connections.certificates
        strict_connector = Connector(self._connections, is_forgiving=False, resolver=resolver, ssl=tls)
        self._strict = _session(strict_connector)
        self._plain = PlainRequests(strict_connector, _LIMITS)
        self._forgiving = _session(Connector(self._connections, is_forgiving=True, resolver=resolver, ssl=tls))
        self._sloppy_origins: set[str] = set()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        headers = {name.decode(): value.decode() for name, value in request.headers.raw}
        opened = await self.open(request.method, str(request.url), headers, await request.aread())
        return _Response(opened.status, headers=opened.headers, stream=opened.stream)

    async def open(self, method: str, url: str, headers: dict[str, str], body: bytes) -> Opened:
        if self._sloppy_origins and origin_of(url) in self._sloppy_origins:
            return await self._open(self._forgiving, method, url, headers, body)
        try:
            if method in _READING and not self._proxy and "@" not in origin_of(url) and is_plain(url, headers):
                return await self._plain.open(method, url, headers)
            return await self._open(self._strict, method, url, headers, body)
        except (aiohttp.ClientResponseError, HttpProcessingError) as error:
            if isinstance(error, aiohttp.ClientHttpProxyError) or method not in _READING:
                raise
        opened = await self._open(self._forgiving, method, url, headers, body)
        self._sloppy_origins.add(origin_of(url))
        return opened

    async def _open(
        self, session: aiohttp.ClientSession, method: str, url: str, headers: dict[str, str], body: bytes
    ) -> Opened:
        response = await session.request(
            method,
            URL(url, encoded=True),  # or else yarl would respell its escapes
            headers=headers,
            data=body or None,
            allow_redirects=False,
            proxy=None if self.unproxied and url.startswith(self.unproxied) else self._proxy,
        )
        return Opened(response.status, response.raw_headers, _Body(response))

    async def aclose(self) -> None:
        self._connections.abort()
        await self._strict.close()
        await self._forgiving.close()
        await asyncio.sleep(0)  # for the aborts to take effect


def _session(connector: Connector) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(total=None),
        auto_decompress=False,
        **_LIMITS,
    )
