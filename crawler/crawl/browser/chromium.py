"""This process's one browser: reused from page to page, and replaced when it crashes, hangs or swells."""

import asyncio
import os
from contextlib import suppress
from functools import cache

import psutil
from playwright.async_api import Browser, Playwright, async_playwright
from playwright.async_api import Error as BrowserError

from crawler.config.model import CrawlSettings
from crawler.crawl.browser.mishaps import Mishap, MishapKind, Observation, first_of
from crawler.crawl.browser.network import Network
from crawler.crawl.browser.orders import Orders
from crawler.crawl.browser.program import find_browser
from crawler.crawl.browser.tab import ANSWER_SECONDS, Tab
from crawler.crawl.extract.records import Body
from crawler.errors import UsageError
from crawler.http.blocking import LoopThread

MAX_PAGES = 500  # for one browser
MAX_BROWSER_BYTES = 2 << 30

_PAGES_BETWEEN_WEIGHINGS = 10
_LAUNCH_MILLIS = 60_000
_NEW_CONTEXT_SECONDS = 30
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
        wanted = (settings.browser, settings.browser_sandbox)
        is_fit = wanted == self._launched_with and self._pages < MAX_PAGES and not self._has_swollen()
        if self._browser and self._browser.is_connected() and is_fit:
            return self._browser
        path = find_browser(settings)
        await self._stop()
        self._launched_with = wanted
        self._pages = 0
        self._playwright = await async_playwright().start()
        self._browser = await _launch(self._playwright, path, settings)
        return self._browser

    def _has_swollen(self) -> bool:
        if (self._pages + 1) % _PAGES_BETWEEN_WEIGHINGS:
            return False
        try:
            children = psutil.Process().children(recursive=True)
            return bool(sum(child.memory_info().rss for child in children) > MAX_BROWSER_BYTES)
        except psutil.Error:
            return False

    async def _stop(self) -> None:
        children = psutil.Process().children(recursive=True)
        if self._playwright:
            with suppress(Exception):
                async with asyncio.timeout(ANSWER_SECONDS):
                    await self._playwright.stop()
        for child in children:
            with suppress(psutil.Error):
                child.kill()
        self._playwright = None
        self._browser = None

    async def observe(self, body: Body, orders: Orders) -> Observation:
        network = await self._network_for(orders)
        network.begin_page()
        seen = await self._try(body, network)
        if first_of(seen.mishaps, MishapKind.CRASHED):  # the browser may have been lost for a reason of its own
            return await self._try(body, network)
        return seen

    async def _network_for(self, orders: Orders) -> Network:
        if self._network and self._network.orders.crawl == orders.crawl:
            return self._network
        if self._network:
            await self._network.client.__aexit__()
        self._network = Network(orders)
        return self._network

    async def _try(self, body: Body, network: Network) -> Observation:
        settings = network.orders.settings
        browser = await self.start(settings)
        tab = Tab(body, network)
        self._pages += 1
        seen = None
        try:
            async with asyncio.timeout(_NEW_CONTEXT_SECONDS):
                context = await browser.new_context(
                    user_agent=settings.user_agent, service_workers="block", accept_downloads=False
                )
            seen = await tab.read(context)
            async with asyncio.timeout(ANSWER_SECONDS):
                await context.close()
            return seen
        except TimeoutError:
            breakdown = Mishap(MishapKind.HUNG, f"its scripts were still running after {settings.render_timeout:g} s")
        except Exception:  # a driver that has died raises a bare Exception
            breakdown = Mishap(MishapKind.CRASHED, "it crashed or left its tab")
        await self._stop()
        if seen is None:
            return Observation(None, (*tab.mishaps, breakdown))
        return seen._replace(mishaps=(*seen.mishaps, breakdown))  # it was read, and then its tab would not close


async def _launch(playwright: Playwright, path: str, settings: CrawlSettings) -> Browser:
    sandbox = settings.browser_sandbox and os.geteuid() != 0  # Chromium has none for root
    try:
        return await playwright.chromium.launch(
            executable_path=path, args=_FLAGS, chromium_sandbox=sandbox, timeout=_LAUNCH_MILLIS
        )
    except BrowserError as error:
        remedy = "See that it is Chromium, and runs for this user."
        if sandbox:
            remedy += " If this machine cannot run its sandbox, set crawl.browser_sandbox = false."
        raise UsageError(f"The browser {path} did not start: {error.message.splitlines()[0]}.", remedy) from None


@cache
def _renderer() -> tuple[LoopThread, _Renderer]:
    return LoopThread(asyncio.new_event_loop()), _Renderer()


def start(settings: CrawlSettings) -> None:
    loop, renderer = _renderer()
    loop.run(renderer.start(settings))


def observe(body: Body, orders: Orders) -> Observation:
    loop, renderer = _renderer()
    return loop.run(renderer.observe(body, orders))
