"""This process's one browser: its tabs are reused, and it is replaced when it crashes, hangs or swells."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import psutil
from playwright.async_api import Browser, Playwright, async_playwright
from playwright.async_api import Error as BrowserError

from crawler.config.model import CrawlSettings
from crawler.core.urls import origin_of
from crawler.crawl.browser.mishaps import Mishap, MishapKind, Observation, first_of
from crawler.crawl.browser.network import Network, PageNetwork
from crawler.crawl.browser.orders import Orders
from crawler.crawl.browser.program import find_browser
from crawler.crawl.browser.tab import Tab
from crawler.crawl.browser.visit import ANSWER_SECONDS, PageVisit
from crawler.crawl.extract.records import Body
from crawler.errors import UsageError
from crawler.http.blocking import LoopThread

MAX_PAGES = 500  # for one browser
MAX_BROWSER_BYTES = 2 << 30
BYTES_PER_FURTHER_TAB = 256 << 20

_PAGES_BETWEEN_WEIGHINGS = 10
_LAUNCH_MILLIS = 60_000
_NEW_TAB_SECONDS = 30
_FLAGS = [
    # The browser can reach nothing by itself. What is not intercepted, such as a WebSocket, simply fails.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--blink-settings=imagesEnabled=false",
    "--js-flags=--max-old-space-size=1024",
    "--disable-gpu",
    "--disable-quic",
    # A tab keeps its frame from one document to the next. Building a new one is a quarter of a small page's cost.
    "--enable-features=RenderDocument:level/crashed-frame",
]


class _Attempt(NamedTuple):
    seen: Observation
    deserves_another: bool  # what went wrong may be no fault of the page's


class _Renderer:
    def __init__(self) -> None:
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._launched_with: tuple[str | None, bool, str] | None = None  # a cluster's worker outlives a run
        self._is_worn = False
        self._pages = 0
        self._network: Network | None = None
        self._idle_tabs: list[Tab] = []
        self._in_hand = 0
        self._has_none_in_hand = asyncio.Event()
        self._has_none_in_hand.set()
        self._door = asyncio.Lock()  # while it is held, no further page comes in

    async def start(self, settings: CrawlSettings) -> Browser:
        wanted = (settings.browser, settings.browser_sandbox, settings.user_agent)
        is_fit = wanted == self._launched_with and not self._is_worn
        if self._browser and self._browser.is_connected() and is_fit:
            return self._browser
        path = find_browser(settings)
        await self._has_none_in_hand.wait()
        await self._stop()
        self._launched_with = wanted
        self._is_worn = False
        self._pages = 0
        self._playwright = await async_playwright().start()
        self._browser = await _launch(self._playwright, path, settings)
        return self._browser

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
        self._idle_tabs.clear()

    async def observe(self, body: Body, orders: Orders) -> Observation:
        """Pages share the browser and the cores, so one that fares badly is blamed only if it does so alone."""
        async with self._door:
            network = PageNetwork(await self._network_for(orders))
            browser = await self.start(orders.settings)
        attempt = await self._try(browser, PageVisit(body, network), orders.settings)
        if not attempt.deserves_another:
            return attempt.seen
        async with self._door:
            await self._has_none_in_hand.wait()
            network.shared = await self._network_for(orders)  # the page keeps its pace, and any 429
            browser = await self.start(orders.settings)
            attempt = await self._try(browser, PageVisit(body, network), orders.settings)
        return attempt.seen

    async def _network_for(self, orders: Orders) -> Network:
        if self._network and self._network.orders.crawl == orders.crawl:
            return self._network
        await self._has_none_in_hand.wait()
        if self._network:
            await self._network.client.__aexit__()
        self._network = Network(orders)
        return self._network

    async def _try(self, browser: Browser, visit: PageVisit, settings: CrawlSettings) -> _Attempt:
        with self._page_in_hand():
            others_before = self._in_hand - 1
            number = self._pages
            seen = await self._show(browser, visit, settings)
            had_company = others_before > 0 or self._pages > number
        if first_of(seen.mishaps, MishapKind.CRASHED):  # the browser may have been lost for a reason of its own
            return _Attempt(seen, deserves_another=True)
        lacked_time = visit.was_cut_short or first_of(seen.mishaps, MishapKind.HUNG) is not None
        return _Attempt(seen, deserves_another=lacked_time and had_company)

    @contextmanager
    def _page_in_hand(self) -> Iterator[None]:
        self._pages += 1
        self._in_hand += 1
        self._has_none_in_hand.clear()
        if self._pages >= MAX_PAGES or self._has_swollen():
            self._is_worn = True
        try:
            yield
        finally:
            self._in_hand -= 1
            if not self._in_hand:
                self._has_none_in_hand.set()

    def _has_swollen(self) -> bool:
        if self._pages % _PAGES_BETWEEN_WEIGHINGS:
            return False
        further_tabs = self._in_hand + len(self._idle_tabs) - 1
        try:
            size_bytes: int = sum(child.memory_info().rss for child in psutil.Process().children(recursive=True))
        except psutil.Error:
            return False
        return size_bytes > MAX_BROWSER_BYTES + further_tabs * BYTES_PER_FURTHER_TAB

    async def _show(self, browser: Browser, visit: PageVisit, settings: CrawlSettings) -> Observation:
        tab = None
        try:
            async with asyncio.timeout(_NEW_TAB_SECONDS):
                tab = self._idle_tabs.pop() if self._idle_tabs else await Tab.open(browser, settings.user_agent)
            seen = await tab.show(visit)
        except TimeoutError:
            breakdown = Mishap(MishapKind.HUNG, f"its scripts were still running after {settings.render_timeout:g} s")
        except Exception:  # a driver that has died raises a bare Exception
            breakdown = Mishap(MishapKind.CRASHED, "it crashed or left its tab")
        else:
            await self._put_back(tab, visit)
            return seen
        self._is_worn = True
        if tab:
            await self._discard(tab)
        return Observation(None, (*visit.mishaps, breakdown))

    async def _put_back(self, tab: Tab, visit: PageVisit) -> None:
        """A tab that cannot be left as good as new is not used again."""
        with suppress(Exception):
            async with asyncio.timeout(ANSWER_SECONDS):
                await tab.wipe(origin_of(visit.url))
            if not tab.has_opened_windows:
                self._idle_tabs.append(tab)
                return
        await self._discard(tab)

    async def _discard(self, tab: Tab) -> None:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                await tab.close()
        except Exception:
            self._is_worn = True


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


_loop = LoopThread(asyncio.new_event_loop())
_renderer = _Renderer()


def start(settings: CrawlSettings) -> None:
    _loop.run(_renderer.start(settings))


def observe(body: Body, orders: Orders) -> Observation:
    """Several threads may call this at once."""
    return _loop.run(_renderer.observe(body, orders))
