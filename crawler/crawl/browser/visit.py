"""One page's visit: answer what it asks for, wait until it is still, and read its DOM."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import Coroutine
from typing import Any

from playwright.async_api import CDPSession, ConsoleMessage, Page, Request, Route
from playwright.async_api import Error as BrowserError

from crawler.crawl.browser.mishaps import (
    Mishap,
    MishapKind,
    Observation,
    PageRequest,
    mishap_of_answer,
    mishap_of_refusal,
    mishap_of_silence,
    one_line,
)
from crawler.crawl.browser.network import NEEDED, PageNetwork, is_counter
from crawler.crawl.extract.records import Body
from crawler.http import Answer

MAX_REQUESTS = 300  # of one page
QUIET_SECONDS = 0.25
RESTLESS_SECONDS = 3.0  # a page that never stops changing, as with a clock, is read this long after its last request
ANSWER_SECONDS = 3.0

_MIN_POLL_SECONDS = 0.02
_MAX_POLL_SECONDS = 0.1
_MAX_MESSAGES = 300  # of each kind, since a script can fail without end
_LOGGED_ERROR = re.compile(r"\w*Error\b")
_NOT_PASSED_BACK = ("content-encoding", "content-length", "transfer-encoding", "link", "content-disposition")
_TOO_LARGE = Mishap(MishapKind.TOO_LARGE, "after its scripts ran, it was larger than crawl.max_page_bytes")


class PageVisit:
    def __init__(self, body: Body, network: PageNetwork) -> None:
        self._body = body
        self._network = network
        self._settings = network.orders.settings
        self.url = network.orders.recipe.site.local(body.url)
        self._is_loaded = False
        self._requests = 0
        self._asking: dict[asyncio.Task[Answer | str], str] = {}  # each with its URL
        self._last_answer_at = time.monotonic()
        self._messages: dict[MishapKind, set[str]] = defaultdict(set)
        self._went_to: str | None = None
        self.mishaps: list[Mishap] = []
        self._busy_seconds = 0.0  # for which the page was too busy to say how it was doing
        self.was_cut_short = False  # its time ran out, and had mostly gone on waiting for the processor

    async def read(self, page: Page, devtools: CDPSession) -> Observation:
        self._page = page
        try:
            await page.goto(self.url, wait_until="commit", timeout=self._settings.render_timeout * 1000)
            await self._settle(devtools)
            async with asyncio.timeout(2 * ANSWER_SECONDS):
                most = self._settings.max_page_bytes
                is_loading, html = await _evaluate(devtools, f"[__nightmap.isLoading(), __nightmap.html({most})]")
        finally:
            for task in self._asking:
                task.cancel()
        if not isinstance(html, str):
            return Observation(None, (*self.mishaps, _TOO_LARGE))
        went_to = self._went_to
        if not went_to and _path_of(page.url) != self.url.partition("?")[0]:  # a client-side router moved on
            went_to = page.url
        return Observation(html, tuple(self.mishaps), went_to, is_loading is True)

    async def _settle(self, devtools: CDPSession) -> None:
        """Wait until neither the network nor the DOM has stirred for a moment, or else until the deadline."""
        deadline = self._network.clock_seconds() + self._settings.render_timeout
        while not self._went_to:
            left_seconds = deadline - self._network.clock_seconds()
            if left_seconds <= 0:
                self._note_silence()
                self.was_cut_short = self._busy_seconds > self._settings.render_timeout / 2
                return
            still_seconds = self._idle_seconds()
            if still_seconds >= QUIET_SECONDS:  # until then, what the DOM does makes no difference
                async with asyncio.timeout(left_seconds + ANSWER_SECONDS):
                    quiet_seconds = await self._quiet_seconds(devtools)
                still_seconds = min(quiet_seconds, self._idle_seconds())
            if still_seconds >= QUIET_SECONDS:
                return
            if self._idle_seconds() >= RESTLESS_SECONDS:
                self.was_cut_short = self._busy_seconds > RESTLESS_SECONDS / 2
                return
            pause_seconds = min(QUIET_SECONDS - still_seconds, _MAX_POLL_SECONDS)
            await asyncio.sleep(max(pause_seconds, _MIN_POLL_SECONDS))

    def _idle_seconds(self) -> float:
        return 0.0 if self._asking else time.monotonic() - self._last_answer_at

    async def _quiet_seconds(self, devtools: CDPSession) -> float:
        asked_at = time.monotonic()
        quiet_millis: float = await _evaluate(devtools, "__nightmap.quietMillis()")
        self._busy_seconds += time.monotonic() - asked_at
        return quiet_millis / 1000

    def _note_silence(self) -> None:
        if oldest_url := next(iter(self._asking.values()), None):
            self.mishaps.append(mishap_of_silence(oldest_url, self._network.is_own(oldest_url)))

    def note_thrown(self, error: BrowserError) -> None:
        self._note_message(MishapKind.THROWN, f"{error.name or 'Error'}: {error.message}")

    def note_logged(self, message: ConsoleMessage) -> None:
        if message.type == "error" and _LOGGED_ERROR.match(message.text):
            self._note_message(MishapKind.LOGGED, message.text.partition("\n")[0])

    def _note_message(self, kind: MishapKind, text: str) -> None:
        message = one_line(text)
        known = self._messages[kind]
        if message not in known and len(known) < _MAX_MESSAGES:
            known.add(message)
            self.mishaps.append(Mishap(kind, message))

    def _note_answer(self, request: Request, answer: Answer | str) -> None:
        asked = PageRequest(request.url, request.resource_type, self._network.is_own(request.url))
        if isinstance(answer, Answer):
            mishap = mishap_of_answer(asked, answer, self._network.is_own(answer.url), self._body.data)
        else:
            mishap = mishap_of_refusal(asked, answer)
        if mishap:
            self.mishaps.append(mishap)

    async def answer(self, route: Route) -> None:
        request = route.request
        self._requests += 1
        if not self._is_loaded:  # anything but the page itself is a straggler from the tab's last page
            await (self._load(route) if request.is_navigation_request() else route.abort())
        elif request.is_navigation_request():
            await self._navigate(route)
        elif request.resource_type not in NEEDED or self._requests > MAX_REQUESTS or is_counter(request.url):
            await route.abort()
        else:
            await self._pass_on(route)

    async def _pass_on(self, route: Route) -> None:
        request = route.request
        answer = await self._wait_for(request.url, self._fetch(request))
        self._note_answer(request, answer)
        if not isinstance(answer, Answer) or answer.failure or answer.truncated or answer.is_redirect:
            await route.abort()
        else:
            await route.fulfill(status=answer.status, headers=_passed_back(answer), body=answer.body)
        self._last_answer_at = time.monotonic()

    async def _wait_for(self, url: str, work: Coroutine[Any, Any, Answer | str]) -> Answer | str:
        task = asyncio.create_task(work)
        self._asking[task] = url
        try:
            return await task
        finally:
            del self._asking[task]
            self._last_answer_at = time.monotonic()

    async def _fetch(self, request: Request) -> Answer | str:
        if request.method == "GET" and (known := self._network.cached(request.url)):
            return known
        headers = {name: value for name, value in request.headers.items() if name != "cookie"}
        # A session that the site's credentials opened is a credential too, so cookies go to the site alone.
        if self._network.is_own(request.url):
            if cookies := await self._page.context.cookies(request.url):
                headers["cookie"] = "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in cookies)
        return await self._network.fetch(
            request.url, request.resource_type, request.method, headers, request.post_data_buffer
        )

    async def _load(self, route: Route) -> None:
        """The page itself was fetched by the crawl."""
        self._is_loaded = True
        self._last_answer_at = time.monotonic()
        self.url = route.request.url  # as the browser spells it
        body = self._body
        cookies = {"set-cookie": body.cookies} if body.cookies else {}
        await route.fulfill(content_type=body.content_type or "text/html", headers=cookies, body=body.data)

    async def _navigate(self, route: Route) -> None:
        """Note where the page would go. 204 tells the browser to stay where it is."""
        request = route.request
        would_leave = self._would_leave(request)
        self._last_answer_at = time.monotonic()
        await route.fulfill(status=204)
        if not would_leave:
            return
        if self._requests <= MAX_REQUESTS:
            answer = await self._wait_for(request.url, self._network.fetch(request.url, "document", "HEAD", {}, None))
            if isinstance(answer, Answer) and _is_download(answer):
                return
        self._went_to = self._went_to or request.url

    def _would_leave(self, request: Request) -> bool:
        try:
            return request.frame == self._page.main_frame and request.method == "GET" and request.url != self.url
        except BrowserError:  # a new window has no frame yet
            return False


async def _evaluate(devtools: CDPSession, expression: str) -> Any:
    """Playwright's own `evaluate` would first load a script of its own into each page."""
    reply = await devtools.send("Runtime.evaluate", {"expression": expression, "returnByValue": True})
    if "exceptionDetails" in reply:
        raise BrowserError(reply["exceptionDetails"]["text"])
    return reply["result"]["value"]


def _path_of(url: str) -> str:
    """With its origin."""
    return url.partition("#")[0].partition("?")[0]


def _passed_back(answer: Answer) -> dict[str, str]:
    return {
        name: value if name == "set-cookie" else value.replace("\n", ", ")
        for name, value in answer.headers.items()
        if name not in _NOT_PASSED_BACK
    }


def _is_download(answer: Answer) -> bool:
    """Whether a visitor who is sent there stays on the page."""
    is_attached = answer.headers.get("content-disposition", "").lower().startswith("attachment")
    is_shown = answer.media_type.endswith(("pdf", "xml", "json")) or not answer.media_type.startswith("application/")
    return answer.ok and (is_attached or not is_shown)
