"""The HTTP client: one deadline for each request, bounded bodies, and credentials for one origin only."""

import asyncio
import base64
import socket
import ssl
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import Self, cast

import aiohttp
import httpx
from aiohttp.abc import AbstractResolver
from aiohttp.http import HttpProcessingError

from crawler.config.model import CrawlSettings
from crawler.core.url_secrets import UrlSecrets
from crawler.core.urls import is_web, origin_of, resolve, same_site
from crawler.errors import UsageError
from crawler.http.answer import Answer, Failure
from crawler.http.guard import Guard, PrivateAddressError, is_local
from crawler.http.transport import AiohttpTransport

MAX_REDIRECTS = 10
_MAX_ORIGINS_CACHED = 4_096
_INFLATE_STEP_BYTES = 1 << 20
_NO_BODY = httpx.ByteStream(b"")

ByteLimit = int | Callable[[Answer], int]
Sink = Callable[[bytes], object]


class Client:
    """Make it inside a running event loop.

    `site_url` is the origin that gets the credentials. `public_url` decides whether the site counts as public, and
    `named` are other URLs that the operator gave, which may be private.
    """

    def __init__(
        self,
        settings: CrawlSettings,
        site_url: str,
        public_url: str | None = None,
        named: Iterable[str] = (),
        resolver: AbstractResolver | None = None,
    ) -> None:
        self._settings = settings
        self._home = origin_of(site_url) + "/"
        self._plain = {"User-Agent": settings.user_agent, "Accept": "*/*", "Accept-Encoding": "gzip"}
        self._credentials = dict(settings.headers)
        self._url_secrets = settings.url_secrets
        if settings.auth:
            self._credentials["Authorization"] = "Basic " + base64.b64encode(settings.auth.encode()).decode()
        public_url = public_url or site_url
        proxies = [resolve(settings.proxy, "/") or ""] if settings.proxy else []
        allow_private = settings.allow_private or is_local(public_url)
        self._guard = Guard([site_url, public_url, *named, *proxies], allow_private, resolver)
        self._transport = AiohttpTransport(self._guard, tls_context(settings), settings.proxy)
        self._origins: dict[str, httpx.URL] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._transport.aclose()

    def trust_variants(self) -> None:
        """Let the site's name lead anywhere under either scheme and with or without `www.`, as the site may move."""
        if not is_local(self._home):
            bare = self._home.partition("//")[2].removeprefix("www.")
            for prefix in ("http://", "https://", "http://www.", "https://www."):
                self._guard.trust(prefix + bare)

    def bypass_proxy(self, url: str) -> None:
        self._transport.direct = origin_of(url) + "/"

    def move_home(self, url: str) -> None:
        """The site is at another origin. Credentials go with it, but never from https down to http."""
        if not same_site(self._home, url) or (self._home.startswith("https") and not url.startswith("https")):
            self._credentials, self._url_secrets = {}, UrlSecrets()
        self._home = origin_of(url) + "/"

    @property
    def has_credentials(self) -> bool:
        """Whether it still has those of its settings, which it drops if the site moves to where they may not go."""
        return bool(self._credentials or self._url_secrets)

    def credentials_for(self, url: str) -> dict[str, str]:
        return self._credentials if url.startswith(self._home) else {}

    async def fetch(
        self,
        url: str,
        *,
        max_bytes: ByteLimit,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        sink: Sink | None = None,
        inflate: bool = True,
        timeout_seconds: float | None = None,
    ) -> Answer:
        """One request. `max_bytes` may depend on the status and headers. With a `sink`, the body is not kept."""
        secrets = self._url_secrets
        if not secrets or not url.startswith(self._home):
            return await self._send(url, max_bytes, method, headers, body, sink, inflate, timeout_seconds)
        url = url.partition("#")[0]
        refusals = []
        for address in secrets.addresses(url):
            answer = await self._send(address, max_bytes, method, headers, body, None, inflate, timeout_seconds)
            answer.url, answer.body = url, secrets.removed_from(answer.body)
            answer.headers = {name: secrets.removed_from_text(value) for name, value in answer.headers.items()}
            if not _refuses_address(answer):
                break
            refusals.append(answer)
        else:
            answer = refusals[0]
        if sink:
            sink(answer.body)
            answer.body = b""
        return answer

    async def _send(
        self,
        url: str,
        max_bytes: ByteLimit,
        method: str,
        headers: Mapping[str, str] | None,
        body: bytes | None,
        sink: Sink | None,
        inflate: bool,
        timeout_seconds: float | None,
    ) -> Answer:
        answer = Answer(url)
        timeout_seconds = timeout_seconds or self._settings.timeout
        started = time.monotonic()
        try:
            async with asyncio.timeout(timeout_seconds):
                request = httpx.Request(
                    method,
                    self._origins.get(origin_of(url)) or await self._admit(url),
                    headers={**self._plain, **self.credentials_for(url), **(headers or {})},
                    stream=_NO_BODY,
                    extensions={"exact_url": url.partition("#")[0], "body": body},
                )
                response = await self._transport.handle_async_request(request)
                stream = cast(httpx.AsyncByteStream, response.stream)
                try:
                    answer.status, answer.headers = response.status_code, _header_lines(response)
                    limit = max_bytes if isinstance(max_bytes, int) else max_bytes(answer)
                    if limit and method != "HEAD":
                        await _read(answer, stream, limit, sink, inflate)
                finally:
                    await stream.aclose()
        except TimeoutError:
            answer.failure, answer.detail = Failure.TIMEOUT, f"no complete answer in {timeout_seconds:g} s"
        except _NETWORK_ERRORS as error:
            answer.failure, answer.detail = _classify(error)
        answer.seconds = time.monotonic() - started
        return answer

    async def follow(self, url: str, *, max_bytes: int, sink: Sink | None = None, any_origin: bool = True) -> Answer:
        """GET through redirects. Only a 200's body is read."""
        for _ in range(MAX_REDIRECTS + 1):
            answer = await self.fetch(url, max_bytes=lambda head: max_bytes * (head.status == 200), sink=sink)
            target = answer.location if answer.is_redirect else None
            if not target or not is_web(target) or not (any_origin or origin_of(url) == origin_of(target)):
                return answer
            url = target
        return Answer(url, failure=Failure.REDIRECT_LOOP, detail=f"more than {MAX_REDIRECTS} redirects")

    async def _admit(self, url: str) -> httpx.URL:
        await self._guard.check(url, look_up=bool(self._settings.proxy))
        if len(self._origins) >= _MAX_ORIGINS_CACHED:
            self._origins.clear()
        return self._origins.setdefault(origin_of(url), httpx.URL(origin_of(url)))


def _refuses_address(answer: Answer) -> bool:
    """Whether the site may answer otherwise with a secret more, or one less. It may redirect only to drop one."""
    return answer.status in (400, 401, 403, 404) or (answer.is_redirect and answer.location == answer.url)


def tls_context(settings: CrawlSettings) -> ssl.SSLContext | bool:
    if not settings.ca_file:
        return True
    context = ssl.create_default_context()
    try:
        context.load_verify_locations(settings.ca_file)
    except OSError:
        raise UsageError(f"crawl.ca_file: {settings.ca_file} holds no certificate.", "Give a PEM file.") from None
    return context


def _header_lines(response: httpx.Response) -> dict[str, str]:
    lines: dict[str, str] = {}
    for raw_name, raw_value in response.headers.raw:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode("latin-1")
        lines[name] = f"{lines[name]}\n{value}" if name in lines else value
    return lines


class _BadBodyError(Exception):
    pass


async def _read(answer: Answer, stream: httpx.AsyncByteStream, limit: int, sink: Sink | None, inflate: bool) -> None:
    """Read at most `limit` bytes, counted after inflating, so that a compression bomb stops where a large page does."""
    coding = answer.headers.get("content-encoding", "").strip().lower() if inflate else ""
    if coding in ("br", "zstd", "compress") and answer.status == 200:
        raise _BadBodyError(f"the body is in {coding}, which was not asked for")
    packed = coding in ("gzip", "x-gzip", "deflate")
    inflater = None
    pieces: list[bytes] = []
    write = sink or pieces.append
    async for data in stream:
        more = bool(data)
        while more and not answer.truncated:
            piece, more = data, False
            if packed:
                if inflater and inflater.eof and not data.startswith(b"\x1f"):
                    break  # padding after the last gzip member
                if not inflater or inflater.eof:
                    inflater = zlib.decompressobj(-15 if coding == "deflate" and data[0] & 0x0F != 8 else 47)
                piece = inflater.decompress(data, _INFLATE_STEP_BYTES)
                data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
                more = bool(data) or (len(piece) == _INFLATE_STEP_BYTES and not inflater.eof)
            if answer.size + len(piece) > limit:
                piece, answer.truncated = piece[: limit - answer.size], True
            answer.size += len(piece)
            write(piece)
        if answer.truncated:
            break
    if inflater and not inflater.eof and not answer.truncated:
        raise _BadBodyError("the compressed body was cut short")
    answer.body = b"".join(pieces)


_NETWORK_ERRORS = (
    aiohttp.ClientError,
    HttpProcessingError,
    httpx.InvalidURL,
    ConnectionError,
    ssl.SSLError,
    UnicodeError,  # a host name that IDNA refuses
    zlib.error,
    _BadBodyError,
    PrivateAddressError,
)


def _classify(error: Exception) -> tuple[Failure, str]:
    """Our own words for a library's error, whose text could repeat a proxy's password."""
    match error:
        case PrivateAddressError():
            return Failure.PRIVATE_ADDRESS, str(error)
        case _BadBodyError():
            return Failure.BAD_BODY, str(error)
        case zlib.error():
            return Failure.BAD_BODY, "the compressed body is damaged"
        case aiohttp.ClientPayloadError():
            return Failure.BAD_BODY, "the body was cut short"
        case aiohttp.ClientConnectorCertificateError():
            why = getattr(error.certificate_error, "verify_message", "not trusted")
            return Failure.TLS, f"the TLS certificate was refused ({why}); for a private CA, set crawl.ca_file"
        case aiohttp.ClientSSLError() | ssl.SSLError():
            return Failure.TLS, "the TLS handshake failed; if the server speaks plain HTTP, write http:// in the URL"
        case aiohttp.ClientProxyConnectionError():
            return Failure.CONNECTION, "the proxy could not be reached"
        case aiohttp.ClientHttpProxyError():
            return Failure.CONNECTION, f"the proxy answered HTTP {error.status}"
        case aiohttp.ClientConnectorDNSError() if getattr(error.os_error, "errno", 0) == socket.EAI_AGAIN:
            return Failure.CONNECTION, "the name server gave no answer"
        case aiohttp.ClientConnectorDNSError() | aiohttp.InvalidURL() | httpx.InvalidURL() | UnicodeError():
            return Failure.DNS, "the host name was not found"
        case aiohttp.ClientConnectorError():
            return Failure.CONNECTION, "the connection was refused, or the host cannot be reached"
        case aiohttp.ClientResponseError() | HttpProcessingError():
            return Failure.CONNECTION, "the answer was not valid HTTP"
    return Failure.CONNECTION, "the connection was closed before the answer was complete"
