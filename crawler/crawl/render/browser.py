"""This process's one browser: reused from page to page, and replaced when it crashes, hangs or swells."""

import asyncio
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import resources

import psutil
from playwright.async_api import Browser, BrowserContext, Page, Playwright, Route, async_playwright
from playwright.async_api import Error as BrowserError

from crawler.config.model import CrawlSettings
from crawler.crawl.extract.page import Body
from crawler.crawl.render.network import NEEDED, Network
from crawler.crawl.render.task import Orders, find_browser
from crawler.errors import UsageError
from crawler.http import Answer
from crawler.http.blocking import LoopThread

MAX_PAGES = 500  # for one browser
MAX_BROWSER_BYTES = 2 << 30
MAX_REQUESTS = 300  # of one page
QUIET_SECONDS = 0.25
RESTLESS_SECONDS = 3.0  # a page that never stops changing, as with a clock, is read this long after its last request
_ANSWER_SECONDS = 3.0

_FLAGS = [
    # The browser can reach nothing by itself. What is not intercepted, such as a WebSocket, simply fails.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--blink-settings=imagesEnabled=false",
    "--js-flags=--max-old-space-size=1024",
    "--disable-gpu",
    "--disable-quic",
]
_NOT_PASSED_BACK = ("content-encoding", "content-length", "transfer-encoding", "link", "content-disposition")


@dataclass
class Visit:
    html: str = ""
    went_to: str | None = None  # where a script sent the page
    errors: list[str] = field(default_factory=list)
    trouble: Answer | None = None
    failure: str | None = None


class _Tab:
    """One page's visit."""

    def __init__(self, body: Body, network: Network) -> None:
        self._body, self._network = body, network
        self._settings = network.orders.settings
        self.url = network.orders.recipe.site.local(body.url)
        self.visit = Visit()
        self._is_loaded = False
        self._requests = 0
        self._asking: set[asyncio.Task[Answer | None]] = set()
        self._last_answer = time.monotonic()

    async def read(self, context: BrowserContext) -> None:
        await context.add_init_script(resources.files(__package__).joinpath("settle.js").read_text("utf-8"))
        await context.route("**/*", self._route)
        self._page = page = await context.new_page()
        page.on("pageerror", lambda error: self._note_error(f"{error.name or 'Error'}: {error.message}"))
        try:
            await page.goto(self.url, wait_until="commit", timeout=self._settings.render_timeout * 1000)
            await self._settle(page)
            async with asyncio.timeout(2 * _ANSWER_SECONDS):
                html = await page.evaluate("most => __nightmap.html(most)", self._settings.max_page_bytes)
        finally:
            for task in self._asking:
                task.cancel()
        if not isinstance(html, str):
            self.visit.failure = "after its scripts ran, it was larger than crawl.max_page_bytes"
        self.visit.html = str(html)
        if page.url.partition("#")[0].partition("?")[0] != self.url.partition("?")[0]:  # a client-side router moved on
            self.visit.went_to = self.visit.went_to or page.url

    async def _settle(self, page: Page) -> None:
        """Wait until neither the network nor the DOM has stirred for a moment, or else until the deadline."""
        network = self._network
        deadline = time.monotonic() + self._settings.render_timeout - network.waited_seconds
        while (left := deadline + network.waited_seconds - time.monotonic()) > 0 and not self.visit.went_to:
            async with asyncio.timeout(left + _ANSWER_SECONDS):
                quiet_seconds = await page.evaluate("__nightmap.quietMillis()") / 1000
            idle_seconds = 0.0 if self._asking else time.monotonic() - self._last_answer
            if min(quiet_seconds, idle_seconds) >= QUIET_SECONDS or idle_seconds >= RESTLESS_SECONDS:
                return
            await asyncio.sleep(max(0.02, min(0.1, QUIET_SECONDS - min(quiet_seconds, idle_seconds))))
        if self._asking and not self.visit.trouble:
            self.visit.trouble = Answer(self.url, 408)

    def _note_error(self, text: str) -> None:
        text = " ".join(text.encode(errors="replace").decode().split())[:200]
        if len(self.visit.errors) < 3 and text not in self.visit.errors:
            self.visit.errors.append(text)

    async def _route(self, route: Route) -> None:
        with suppress(BrowserError, asyncio.CancelledError):  # the page may be gone by the time that an answer is there
            request = route.request
            if request.is_navigation_request():
                await self._navigate(route)
                return
            self._requests += 1
            if request.resource_type not in NEEDED or self._requests > MAX_REQUESTS:
                await route.abort()
                return
            work = self._network.fetch(
                request.url, request.resource_type, request.method, request.headers, request.post_data_buffer
            )
            self._asking.add(task := asyncio.create_task(work))
            try:
                answer = await task
                if answer and answer.is_temporary and self._network.is_own(answer.url):
                    self.visit.trouble = Answer(
                        answer.url, answer.status, answer.headers, failure=answer.failure, detail=answer.detail
                    )
                if not answer or answer.failure or answer.truncated or answer.is_redirect:
                    await route.abort()
                else:
                    headers = {k: v.replace("\n", ", ") for k, v in answer.headers.items() if k not in _NOT_PASSED_BACK}
                    await route.fulfill(status=answer.status, headers=headers, body=answer.body)
            finally:
                self._asking.discard(task)
                self._last_answer = time.monotonic()

    async def _navigate(self, route: Route) -> None:
        """The page itself was fetched by the crawl. For any other, 204 tells the browser to stay where it is."""
        request = route.request
        if not self._is_loaded:
            self._is_loaded, self._last_answer = True, time.monotonic()
            await route.fulfill(content_type=self._body.content_type or "text/html", body=self._body.data)
            return
        with suppress(BrowserError):  # a new window has no frame yet
            if request.frame == self._page.main_frame and request.method == "GET" and request.url != self.url:
                self.visit.went_to = self.visit.went_to or request.url
        await route.fulfill(status=204)


class _Renderer:
    def __init__(self) -> None:
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._network: Network | None = None
        self._pages = 0

    async def start(self, settings: CrawlSettings) -> Browser:
        if self._browser and self._browser.is_connected() and self._pages < MAX_PAGES and not self._has_swollen():
            return self._browser
        await self._stop()
        self._playwright, self._pages = await async_playwright().start(), 0
        sandbox = settings.browser_sandbox and os.geteuid() != 0  # Chromium has none for root
        try:
            self._browser = await self._playwright.chromium.launch(
                executable_path=find_browser(settings), args=_FLAGS, chromium_sandbox=sandbox, timeout=60_000
            )
        except BrowserError as error:
            remedy = "If this machine cannot run Chromium's sandbox, set crawl.browser_sandbox = false."
            raise UsageError(f"The browser did not start: {error.message.splitlines()[0]}.", remedy * sandbox) from None
        return self._browser

    def _has_swollen(self) -> bool:
        with suppress(psutil.Error):
            children = psutil.Process().children(recursive=True) if self._pages % 10 == 9 else []
            return bool(sum(child.memory_info().rss for child in children) > MAX_BROWSER_BYTES)
        return False

    async def _stop(self) -> None:
        children = psutil.Process().children(recursive=True)
        with suppress(Exception):
            async with asyncio.timeout(_ANSWER_SECONDS):
                await (self._playwright.stop() if self._playwright else asyncio.sleep(0))
        for child in children:
            with suppress(psutil.Error):
                child.kill()
        self._playwright = self._browser = None

    async def visit(self, body: Body, orders: Orders) -> Visit:
        if not self._network or self._network.orders.crawl != orders.crawl:
            await (self._network.client.__aexit__() if self._network else asyncio.sleep(0))
            self._network = Network(orders)
        self._network.last_request = time.monotonic() - orders.delay_seconds  # the crawl has waited for this turn
        for is_last_try in (False, True):
            browser, tab = await self.start(orders.settings), _Tab(body, self._network)
            self._pages += 1
            try:
                async with asyncio.timeout(30):
                    context = await browser.new_context(
                        user_agent=orders.settings.user_agent, service_workers="block", accept_downloads=False
                    )
                await tab.read(context)
                async with asyncio.timeout(_ANSWER_SECONDS):
                    await context.close()
            except Exception as error:  # a driver that has died raises a bare Exception
                await self._stop()
                if not isinstance(error, TimeoutError) and not is_last_try:
                    continue  # the browser may have been lost for a reason of its own
                if not tab.visit.html:
                    hung = f"its scripts were still running after {orders.settings.render_timeout:g} s"
                    tab.visit.failure = hung if isinstance(error, TimeoutError) else "it crashed the browser"
            break
        return tab.visit


@cache
def _renderer() -> tuple[LoopThread, _Renderer]:
    return LoopThread(asyncio.new_event_loop()), _Renderer()


def start(settings: CrawlSettings) -> None:
    loop, renderer = _renderer()
    loop.run(renderer.start(settings))


def visit(body: Body, orders: Orders) -> Visit:
    loop, renderer = _renderer()
    return loop.run(renderer.visit(body, orders))
