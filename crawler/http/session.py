"""An httpx client without the conveniences that a crawler must not have."""

import logging
from contextvars import ContextVar
from typing import cast

import httpx

from crawler.http.plain import Opened

_is_sending = ContextVar("is_sending", default=False)

# httpx logs each URL whole, and one may hold a secret. A program that embeds us still logs its own clients.
logging.getLogger("httpx").addFilter(lambda _: not _is_sending.get())


class _NoCookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        """Each page is seen as a first visitor would see it."""


class Session(httpx.AsyncClient):
    """It keeps no cookies, adds no headers, logs nothing, and takes nothing from the environment."""

    def __init__(self, transport: httpx.AsyncBaseTransport) -> None:
        super().__init__(transport=transport, trust_env=False, timeout=None)
        self._cookies = _NoCookies()

    async def open(self, method: str, url: str, headers: dict[str, str], body: bytes) -> Opened:
        # With `content`, httpx would decode the host name for a Host header, and it refuses some that are in use.
        request = httpx.Request(method, url, headers=headers, stream=httpx.ByteStream(body))
        token = _is_sending.set(True)
        try:
            response = await self.send(request, stream=True)
        finally:
            _is_sending.reset(token)
        return Opened(response.status_code, response.headers.raw, cast(httpx.AsyncByteStream, response.stream))
