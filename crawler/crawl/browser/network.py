"""Every request that a page makes goes through the crawl's own client, under the crawl's own rules."""

import asyncio
import re
import time
from collections.abc import Mapping

from crawler.core.records import LinkKind, Reason
from crawler.core.robots import Robots
from crawler.core.urls import host_of, is_web, resolve
from crawler.crawl.browser.orders import Orders
from crawler.crawl.scope import Scope
from crawler.http import Answer, Client, Request
from crawler.http.redirects import follow

NEEDED = ("script", "stylesheet", "xhr", "fetch")  # and so no image, font, media, frame or beacon
_CACHE_BYTES = 64 << 20
# A visit from a crawler is no visit, and must not be counted as one.
_COUNTERS = re.compile(
    r"(^|\.)(google-analytics\.com|analytics\.google\.com|googletagmanager\.com|doubleclick\.net|googlesyndication\.com"
    r"|facebook\.net|hotjar\.com|clarity\.ms|plausible\.io|segment\.(io|com)|mixpanel\.com)$"
)
_NOT_PASSED_ON = ("host", "connection", "content-length", "accept-encoding", "user-agent")
_RELATIVE_IMPORT = re.compile(rb"""(\b(?:from|import)\s{0,9}\(?\s{0,9}["'])(\.{0,2}/[^"'\s]{0,500})(?=["'])""")


def is_counter(url: str) -> bool:
    return is_web(url) and bool(_COUNTERS.search(host_of(url)))


class Network:
    """What the pages of one crawl share: the client, the rules, and the scripts and styles that were fetched."""

    def __init__(self, orders: Orders) -> None:
        self.orders = orders
        site = orders.recipe.site
        self.client = Client(orders.settings, site.url, site.public_url)
        self.scope = Scope(site, orders.settings, Robots(orders.robots_txt))
        self.cache: dict[str, Answer] = {}
        self._cached_bytes = 0

    def remember(self, url: str, answer: Answer) -> None:
        if self._cached_bytes > _CACHE_BYTES:
            self.cache.clear()
            self._cached_bytes = 0
        self.cache[url] = answer
        self._cached_bytes += answer.size


class PageNetwork:
    """One page's requests. The crawl has waited for its turn, and for any pause that the site asked for."""

    def __init__(self, shared: Network) -> None:
        self.shared = shared
        self.orders = shared.orders
        self._site = shared.orders.recipe.site
        # A render counts as one request at the site, so it makes one at a time there, and two elsewhere.
        self._site_turn = asyncio.Lock()
        self._outside_turn = asyncio.Semaphore(2)
        self._last_request = time.monotonic() - self.orders.delay_seconds
        self._slow_down: Answer | None = None
        self._waited_seconds = 0.0

    def clock_seconds(self) -> float:
        """A clock that leaves out the crawl's own delays, so that they do not count against a page's deadline."""
        return time.monotonic() - self._waited_seconds

    def is_own(self, url: str) -> bool:
        return self._site.on_origin(self._site.public(url))

    def cached(self, url: str) -> Answer | None:
        return self.shared.cache.get(url)

    async def fetch(
        self, url: str, kind: str, method: str, headers: Mapping[str, str], body: bytes | None
    ) -> Answer | str:
        """The answer, or why the request may not be made."""
        passed = {name.title(): value for name, value in headers.items() if name not in _NOT_PASSED_ON}

        def refusal_of(request: Request) -> str | None:
            return self._refusal(request.url, kind, request.method, headers, request.body)

        first = Request(url, self.orders.settings.max_page_bytes, method, passed, body)
        if refusal := refusal_of(first):
            return refusal
        answer, last, refused = await follow(first, self._ask, lambda hop: not refusal_of(hop))
        if refused and (refusal := refusal_of(refused)):
            return refusal
        if last.url != url and kind == "script":  # the browser takes it to come from the URL that it asked for
            answer.body = _RELATIVE_IMPORT.sub(lambda found: found[1] + _absolute(last.url, found[2]), answer.body)
        if answer.ok and last.method == "GET" and kind in ("script", "stylesheet") and not answer.truncated:
            self.shared.remember(url, answer)
        return answer

    def _refusal(self, url: str, kind: str, method: str, headers: Mapping[str, str], body: bytes | None) -> str | None:
        if method not in ("GET", "HEAD", "POST") or not is_web(url) or is_counter(url):
            return "is of a kind that is never requested"
        is_own = self.is_own(url)
        url = self._site.public(url)
        actions = self.shared.scope.actions
        sign = actions.sign(url, is_own=is_own, is_loaded=kind != "document")
        if not sign and method == "POST":
            sign = actions.sign_of_post(url, headers, body or b"", is_own=is_own)
        if sign:
            return f"{Reason.ACTION.text} ({sign})"
        decision = self.shared.scope.decide(url, LinkKind.SCRIPT, True, 1, 0)
        if decision.lane is not None or not decision.reason:
            return None
        return f"{decision.reason.text} ({decision.note})" if decision.note else decision.reason.text

    async def _ask(self, request: Request) -> Answer:
        url = self._site.local(self._site.public(request.url))
        credentials = {name.title() for name in self.shared.client.credentials_for(url)}
        headers = {
            name: value for name, value in request.headers.items() if name not in credentials and value.isascii()
        }
        sent = request._replace(url=url, headers=headers)
        if self.is_own(request.url):
            async with self._site_turn:
                return await self._ask_site(sent)
        async with self._outside_turn:
            return await self.shared.client.fetch(sent)

    async def _ask_site(self, request: Request) -> Answer:
        if self._slow_down:
            return self._slow_down
        wait_seconds = max(0.0, self._last_request + self.orders.delay_seconds - time.monotonic())
        self._waited_seconds += wait_seconds
        await asyncio.sleep(wait_seconds)
        self._last_request = time.monotonic()
        answer = await self.shared.client.fetch(request)
        if answer.status == 429 or (answer.status == 503 and answer.retry_after_seconds):
            self._slow_down = answer
        return answer


def _absolute(base: str, reference: bytes) -> bytes:
    return (resolve(base, reference.decode(errors="replace")) or "").replace("'", "%27").encode()
