"""This process's one browser: reused from page to page, and replaced when it crashes, hangs or swells."""

import asyncio
import os
from contextlib import suppress
from functools import cache

import psutil
from playwright.async_api import Browser, Playwright, async_playwright
from playwright.async_api import Error as BrowserError

from crawler.config.model import CrawlSettings
from crawler.crawl.browser.network import Network
from crawler.crawl.browser.tab import ANSWER_SECONDS, Observation, Tab
from crawler.crawl.browser.task import Orders, find_browser
from crawler.crawl.extract.records import Body
from crawler.errors import UsageError
from crawler.http.blocking import LoopThread

MAX_PAGES = 500  # for one browser
MAX_BROWSER_BYTES = 2 << 30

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


class _Renderer:
    def __init__(self) -> None:
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._network: Network | None = None
        self._pages = 0
        self._launched_with: tuple[str | None, bool] | None = None  # a cluster's worker outlives a run

    async def start(self, settings: CrawlSettings) -> Browser:
        wanted = settings.browser, settings.browser_sandbox
        is_fit = wanted == self._launched_with and self._pages < MAX_PAGES and not self._has_swollen()
        if self._browser and self._browser.is_connected() and is_fit:
            return self._browser
        await self._stop()
        self._launched_with, path = wanted, find_browser(settings)
        self._playwright, self._pages = await async_playwright().start(), 0
        sandbox = settings.browser_sandbox and os.geteuid() != 0  # Chromium has none for root
        try:
            self._browser = await self._playwright.chromium.launch(
                executable_path=path, args=_FLAGS, chromium_sandbox=sandbox, timeout=60_000
            )
        except BrowserError as error:
            remedy = "See that it is Chromium, and runs for this user."
            if sandbox:
                remedy += " If this machine cannot run its sandbox, set crawl.browser_sandbox = false."
            raise UsageError(f"The browser {path} did not start: {error.message.splitlines()[0]}.", remedy) from None
        return self._browser

    def _has_swollen(self) -> bool:
        with suppress(psutil.Error):
            children = psutil.Process().children(recursive=True) if self._pages % 10 == 9 else []
            return bool(sum(child.memory_info().rss for child in children) > MAX_BROWSER_BYTES)
        return False

    async def _stop(self) -> None:
        children = psutil.Process().children(recursive=True)
        with suppress(Exception):
            async with asyncio.timeout(ANSWER_SECONDS):
                await (self._playwright.stop() if self._playwright else asyncio.sleep(0))
        for child in children:
            with suppress(psutil.Error):
                child.kill()
        self._playwright = self._browser = None

    async def visit(self, body: Body, orders: Orders) -> Observation:
        if not self._network or self._network.orders.crawl != orders.crawl:
            await (self._network.client.__aexit__() if self._network else asyncio.sleep(0))
            self._network = Network(orders)
        self._network.begin_page()
        for is_last_try in (False, True):
            browser, tab = await self.start(orders.settings), Tab(body, self._network)
            self._pages += 1
            try:
                async with asyncio.timeout(30):
                    context = await browser.new_context(
                        user_agent=orders.settings.user_agent, service_workers="block", accept_downloads=False
                    )
                await tab.read(context)
                async with asyncio.timeout(ANSWER_SECONDS):
                    await context.close()
            except Exception as error:  # a driver that has died raises a bare Exception
                await self._stop()
                if not isinstance(error, TimeoutError) and not is_last_try:
                    continue  # the browser may have been lost for a reason of its own
                if not tab.visit.html:
                    hung = f"its scripts were still running after {orders.settings.render_timeout:g} s"
                    tab.visit.failure = hung if isinstance(error, TimeoutError) else "it crashed or left its tab"
            break
        return tab.visit


@cache
def _renderer() -> tuple[LoopThread, _Renderer]:
    return LoopThread(asyncio.new_event_loop()), _Renderer()


def start(settings: CrawlSettings) -> None:
    loop, renderer = _renderer()
    loop.run(renderer.start(settings))


def visit(body: Body, orders: Orders) -> Observation:
    loop, renderer = _renderer()
    return loop.run(renderer.visit(body, orders))
