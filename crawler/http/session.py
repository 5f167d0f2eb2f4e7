"""An httpx client without the conveniences that a crawler must not have."""

import logging
from contextvars import ContextVar

import httpx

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

    async def open(self, request: httpx.Request) -> httpx.Response:
        """The response, with its body still to be read."""
        token = _is_sending.set(True)
        try:
            return await self.send(request, stream=True)
        finally:
            _is_sending.reset(token)
