"""The HTTP client: one deadline for each request, and credentials for one origin only."""

import asyncio
import base64
import ssl
import time
from collections.abc import Iterable
from functools import cache
from typing import Self

from aiohttp.abc import AbstractResolver

from crawler.config.model import CrawlSettings
from crawler.core.records import Certificate
from crawler.core.url_secrets import UrlSecrets
from crawler.core.urls import folder_of, host_of, may_share_credentials, origin_of, resolve
from crawler.errors import UsageError
from crawler.http.answer import Answer, Failure
from crawler.http.body import read_body
from crawler.http.connections import max_connections
from crawler.http.failures import NETWORK_ERRORS, classify
from crawler.http.firewalls import CHALLENGE_STATUSES, MAX_CHALLENGE_BYTES, challenger
from crawler.http.guard import Guard, is_local
from crawler.http.headers import by_name
from crawler.http.pace import Pace
from crawler.http.patience import send_patiently
from crawler.http.plain import Opened
from crawler.http.redirects import follow
from crawler.http.request import Request, Sink
from crawler.http.session import Session
from crawler.http.transport import AiohttpTransport
from crawler.http.with_secrets import send_with_secrets

_MAX_ORIGINS_CACHED = 4_096
_ALTERED_200 = 203  # a proxy has changed it on its way: RFC 9110, 15.3.4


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
        self._plain_headers = {"User-Agent": settings.user_agent, "Accept": "*/*", "Accept-Encoding": "gzip"}
        self._credentials = dict(settings.headers)
        self._url_secrets = settings.url_secrets
        self._actions = settings.actions(folder_of(site_url))
        if settings.auth:
            self._credentials["Authorization"] = "Basic " + base64.b64encode(settings.auth.encode()).decode()
        public_url = public_url or site_url
        proxies = [resolve(settings.proxy, "/") or ""] if settings.proxy else []
        allow_private = settings.allow_private or is_local(public_url)
        self._guard = Guard([site_url, public_url, *named, *proxies], allow_private, resolver)
        self._transport = AiohttpTransport(self._guard, _tls_context(settings), settings.proxy)
        self._session = Session(self._transport)
        self._admitted_origins: set[str] = set()
        self._unrelenting_origins: set[str] = set()  # whose rate limit a download has waited for in vain
        self._connection_slots = asyncio.Semaphore(max_connections())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.aclose()

    def trust_variants(self) -> None:
        """Let the site's name lead anywhere under either scheme and with or without `www.`, as the site may move."""
        if not is_local(self._home):
            bare = self._home.partition("//")[2].removeprefix("www.")
            for prefix in ("http://", "https://", "http://www.", "https://www."):
                self._guard.trust(prefix + bare)

    def bypass_proxy(self, url: str) -> None:
        self._transport.unproxied = origin_of(url) + "/"

    def move_home(self, url: str) -> None:
        """The site is at another origin. Credentials go with it, but never from https down to http."""
        if not may_share_credentials(self._home, url):
            self._credentials = {}
            self._url_secrets = UrlSecrets()
        self._home = origin_of(url) + "/"

    @property
    def has_credentials(self) -> bool:
        """Whether it still has those of its settings, which it drops if the site moves to where they may not go."""
        return bool(self._credentials or self._url_secrets)

    def certificate_of(self, url: str) -> Certificate | None:
        """As its host showed it to an earlier request."""
        return self._transport.certificates.get(host_of(url)) if url.startswith("https:") else None

    def credentials_for(self, url: str) -> dict[str, str]:
        return self._credentials if url.startswith(self._home) else {}

    async def fetch(self, request: Request) -> Answer:
        """One request. A redirect is an answer like any other."""
        if self._url_secrets and request.url.startswith(self._home):
            return await send_with_secrets(request, self._url_secrets, self._send)
        return await self._send(request)

    async def download(self, url: str, *, max_bytes: int, sink: Sink | None = None, any_origin: bool = True) -> Answer:
        """GET a file such as a sitemap through its redirects, but into no link that acts."""

        def limit(head: Answer) -> int:
            if head.status == 200:
                return max_bytes
            may_be_challenge = head.status in CHALLENGE_STATUSES and head.media_type == "text/html"
            return MAX_CHALLENGE_BYTES if may_be_challenge and not sink else 0

        def may_follow(hop: Request) -> bool:
            if not any_origin and origin_of(hop.url) != origin_of(url):
                return False
            return not self._actions.sign(hop.url, is_own=hop.url.startswith(self._home), is_loaded=True)

        followed = await follow(Request(url, limit, sink=sink), self._fetch_patiently, may_follow)
        return followed.answer

    async def _fetch_patiently(self, request: Request) -> Answer:
        origin = origin_of(request.url)
        if origin in self._unrelenting_origins:
            return await self.fetch(request)
        answer = await send_patiently(request, self.fetch, Pace(self._settings, delay_seconds=0))
        if answer.is_rate_limit:
            self._unrelenting_origins.add(origin)
        return answer

    async def _send(self, request: Request) -> Answer:
        async with self._connection_slots:  # to wait for one is no part of the site's time
            answer = await self._exchange(request)
        answer.challenger = challenger(answer.status, answer.headers, answer.body)
        return answer

    async def _exchange(self, request: Request) -> Answer:
        answer = Answer(request.url)
        timeout_seconds = request.timeout_seconds or self._settings.timeout
        started = time.monotonic()
        try:
            async with asyncio.timeout(timeout_seconds):
                response = await self._open(request)
                try:
                    answer.status = 200 if response.status == _ALTERED_200 else response.status
                    answer.headers = by_name(response.headers)
                    await read_body(request, answer, response.stream)
                finally:
                    await response.stream.aclose()
        except TimeoutError:
            answer.failure = Failure.TIMEOUT
            answer.detail = f"no complete answer in {timeout_seconds:g} s"
        except NETWORK_ERRORS as error:
            answer.failure, answer.detail = classify(error)
        answer.seconds = time.monotonic() - started
        return answer

    async def _open(self, request: Request) -> Opened:
        url = request.url.partition("#")[0]
        await self._admit(url)
        headers = {**self._plain_headers, **self.credentials_for(url), **request.headers}
        sender = self._transport if request.is_direct else self._session
        return await sender.open(request.method, url, headers, request.body or b"")

    async def _admit(self, url: str) -> None:
        origin = origin_of(url)
        if origin in self._admitted_origins:
            return
        await self._guard.check(url, look_up=bool(self._settings.proxy))
        if len(self._admitted_origins) >= _MAX_ORIGINS_CACHED:
            self._admitted_origins.clear()
        self._admitted_origins.add(origin)


def _tls_context(settings: CrawlSettings) -> ssl.SSLContext:
    if not settings.ca_file:
        return _shared_tls_context()
    context = _new_tls_context()
    try:
        context.load_verify_locations(settings.ca_file)
    except OSError:
        raise UsageError(f"crawl.ca_file: {settings.ca_file} holds no certificate.", "Give a PEM file.") from None
    return context


def _new_tls_context() -> ssl.SSLContext:
    """The same on every Python. From 3.13 on, the default refuses authorities that browsers and curl accept."""
    context = ssl.create_default_context()
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.set_alpn_protocols(["http/1.1"])
    return context


_shared_tls_context = cache(_new_tls_context)  # to load the system's authorities takes a while
