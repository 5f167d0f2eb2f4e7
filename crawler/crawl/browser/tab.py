"""A tab in a profile of its own. It shows one page after another, and is wiped between them."""

import asyncio
from contextlib import suppress
from importlib import resources
from typing import Self

from playwright.async_api import Browser, CDPSession, ConsoleMessage, Page, Route
from playwright.async_api import Error as BrowserError

from crawler.crawl.browser.mishaps import Observation
from crawler.crawl.browser.visit import PageVisit


class Tab:
    def __init__(self, page: Page, devtools: CDPSession) -> None:
        self._page = page
        self._devtools = devtools
        self._visit: PageVisit | None = None  # between visits, what a page asks or says is dropped

    @classmethod
    async def open(cls, browser: Browser, user_agent: str) -> Self:
        context = await browser.new_context(user_agent=user_agent, service_workers="block", accept_downloads=False)
        await context.add_init_script(resources.files(__package__).joinpath("settle.js").read_text("utf-8"))
        page = await context.new_page()
        tab = cls(page, await context.new_cdp_session(page))
        await context.route("**/*", tab._route)
        page.on("pageerror", tab._note_thrown)
        page.on("console", tab._note_logged)
        return tab

    async def show(self, visit: PageVisit) -> Observation:
        self._visit = visit
        try:
            return await visit.read(self._page, self._devtools)
        finally:
            self._visit = None

    @property
    def has_opened_windows(self) -> bool:
        return len(self._page.context.pages) > 1

    async def wipe(self, origin: str) -> None:
        """The page goes first, or it could store more. Frames are never loaded, so no other origin has storage.

        Session storage and the window's name can be reached only from a page, so settle.js clears those.
        """
        await self._page.goto("about:blank")
        await asyncio.gather(
            self._devtools.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"}),
            self._devtools.send("Network.clearBrowserCookies"),
            self._devtools.send("Page.resetNavigationHistory"),
        )

    async def close(self) -> None:
        await self._page.context.close()

    async def _route(self, route: Route) -> None:
        with suppress(BrowserError, asyncio.CancelledError):  # the page may be gone by the time that an answer is there
            if self._visit:
                await self._visit.answer(route)
            else:
                await route.abort()

    def _note_thrown(self, error: BrowserError) -> None:
        if self._visit:
            self._visit.note_thrown(error)

    def _note_logged(self, message: ConsoleMessage) -> None:
        if self._visit:
            self._visit.note_logged(message)
