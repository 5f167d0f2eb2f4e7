"""One page's visit: answer what it asks for, wait until it is still, and read its DOM."""

import asyncio
import re
import time
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib import resources
from typing import Any

from playwright.async_api import BrowserContext, ConsoleMessage, Page, Request, Route
from playwright.async_api import Error as BrowserError

from crawler.crawl.browser.network import NEEDED, Network, is_counter
from crawler.crawl.extract.records import Body
from crawler.http import Answer

MAX_REQUESTS = 300  # of one page
QUIET_SECONDS = 0.25
RESTLESS_SECONDS = 3.0  # a page that never stops changing, as with a clock, is read this long after its last request
ANSWER_SECONDS = 3.0

_MAX_DOUBTS = 20
_DOCUMENT = re.compile(rb"\W{0,100}<(!doctype|html)", re.IGNORECASE)
_NOT_PASSED_BACK = ("content-encoding", "content-length", "transfer-encoding", "link", "content-disposition")


@dataclass
class Observation:
    html: str = ""
    went_to: str | None = None  # where a script sent the page
    errors: list[str] = field(default_factory=list)
    trouble: Answer | None = None  # a temporary failure at the site
    failed: str | None = None  # a script or data that the page asked for in vain
    failed_status: int | None = None
    denied: str | None = None  # the same, where that is no accident: a rule of the crawl, or a login
    gone: str | None = None  # a script that is not there, which the page may well do without
    doubts: list[str] = field(default_factory=list)  # all that went wrong, harmless or not
    is_loading: bool = False  # it still showed a spinner or the like when it was read
    failure: str | None = None


class Tab:
    def __init__(self, body: Body, network: Network) -> None:
        self._body, self._network = body, network
        self._settings = network.orders.settings
        self.url = network.orders.recipe.site.local(body.url)
        self.visit = Observation()
        self._is_loaded = False
        self._requests = 0
        self._asking: dict[asyncio.Task[Answer | str], str] = {}
        self._last_answer = time.monotonic()

    async def read(self, context: BrowserContext) -> None:
        await context.add_init_script(resources.files(__package__).joinpath("settle.js").read_text("utf-8"))
        await context.route("**/*", self._route)
        self._page = page = await context.new_page()
        page.on("pageerror", lambda error: self._note_error(f"{error.name or 'Error'}: {error.message}"))
        page.on("console", self._note_message)
        try:
            await page.goto(self.url, wait_until="commit", timeout=self._settings.render_timeout * 1000)
            await self._settle(page)
            async with asyncio.timeout(2 * ANSWER_SECONDS):
                self.visit.is_loading = await page.evaluate("__nightmap.isLoading()") is True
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
            async with asyncio.timeout(left + ANSWER_SECONDS):
                quiet_seconds = await page.evaluate("__nightmap.quietMillis()") / 1000
            idle_seconds = 0.0 if self._asking else time.monotonic() - self._last_answer
            if min(quiet_seconds, idle_seconds) >= QUIET_SECONDS or idle_seconds >= RESTLESS_SECONDS:
                return
            await asyncio.sleep(max(0.02, min(0.1, QUIET_SECONDS - min(quiet_seconds, idle_seconds))))
        if (url := next(iter(self._asking.values()), None)) and not self.visit.went_to:
            self.visit.failed = f"{url}, which it needs, had not answered at crawl.render_timeout"
            if network.is_own(url):
                self.visit.trouble = self.visit.trouble or Answer(url, 408)

    def _note_error(self, text: str) -> None:
        if len(self.visit.errors) < 3 and (text := _brief(text)) not in self.visit.errors:
            self.visit.errors.append(text)
        self._doubt(f"its script failed: {text}")

    def _note_message(self, message: ConsoleMessage) -> None:
        """A framework that catches an error and shows an error screen tells only the console."""
        if message.type == "error" and re.match(r"\w*Error\b", message.text):
            self._doubt(f"its script logged {message.text.partition(chr(10))[0]}")

    def _doubt(self, text: str) -> None:
        if len(self.visit.doubts) < _MAX_DOUBTS and (text := _brief(text)) not in self.visit.doubts:
            self.visit.doubts.append(text)

    async def _route(self, route: Route) -> None:
        with suppress(BrowserError, asyncio.CancelledError):  # the page may be gone by the time that an answer is there
            request = route.request
            self._requests += 1
            if request.is_navigation_request():
                await self._navigate(route)
            elif request.resource_type not in NEEDED or self._requests > MAX_REQUESTS or is_counter(request.url):
                await route.abort()
            else:
                answer = await self._wait_for(request.url, self._fetch(request))
                self._note(request, answer)
                if isinstance(answer, str) or answer.failure or answer.truncated or answer.is_redirect:
                    await route.abort()
                else:
                    await route.fulfill(status=answer.status, headers=_passed_back(answer), body=answer.body)
                self._last_answer = time.monotonic()

    async def _wait_for(self, url: str, work: Coroutine[Any, Any, Answer | str]) -> Answer | str:
        task = asyncio.create_task(work)
        self._asking[task] = url
        try:
            return await task
        finally:
            del self._asking[task]
            self._last_answer = time.monotonic()

    async def _fetch(self, request: Request) -> Answer | str:
        headers = {name: value for name, value in request.headers.items() if name != "cookie"}
        # A session that the site's credentials opened is a credential too, so cookies go to the site alone.
        if self._network.is_own(request.url) and (cookies := await self._page.context.cookies(request.url)):
            headers["cookie"] = "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in cookies)
        return await self._network.fetch(
            request.url, request.resource_type, request.method, headers, request.post_data_buffer
        )

    def _note(self, request: Request, answer: Answer | str) -> None:
        visit = self.visit
        if isinstance(answer, Answer) and answer.is_temporary and self._network.is_own(answer.url):
            visit.trouble = replace(answer, body=b"")
        if request.resource_type == "stylesheet":
            return
        url = request.url.partition("?")[0][:200]  # a query may hold a token
        is_script = request.resource_type == "script"
        if isinstance(answer, str):
            visit.denied = visit.denied or f"{url}, which it needs, {answer}"
            return
        # An app's server gives its shell for any path that it does not know. A fragment of HTML may be what was wanted.
        is_web_page = answer.ok and answer.media_type == "text/html" and (is_script or _DOCUMENT.match(answer.body))
        if not (answer.failure or answer.status >= 400 or is_web_page):
            return
        gave = "gave a whole HTML page in its place" if is_web_page else f"gave {answer.describe()}"
        self._doubt(f"{url} {gave}")
        if is_web_page and not is_script:
            return
        # A widget that has gone does no harm. A part of the app that it loads on demand does.
        is_gone = is_script and (is_web_page or answer.status in (404, 410))
        is_on_demand = self._network.is_own(request.url) and url.rpartition("/")[2].encode() not in self._body.data
        if is_gone and not is_on_demand:
            visit.gone = visit.gone or f"{url} {gave}"
        elif answer.status == 401:
            visit.denied = visit.denied or f"{url}, which it needs, {gave}"
        elif not visit.failed:
            visit.failed = f"{url}, which it needs, {gave}"
            visit.failed_status = answer.status if answer.status >= 400 else None

    async def _navigate(self, route: Route) -> None:
        """The page itself was fetched by the crawl. For any other, 204 tells the browser to stay where it is."""
        request, body = route.request, self._body
        if not self._is_loaded:
            self._is_loaded, self._last_answer = True, time.monotonic()
            self.url = request.url  # as the browser spells it
            cookies = {"set-cookie": body.cookies} if body.cookies else {}
            await route.fulfill(content_type=body.content_type or "text/html", headers=cookies, body=body.data)
            return
        leaves = False
        with suppress(BrowserError):  # a new window has no frame yet
            leaves = request.frame == self._page.main_frame and request.method == "GET" and request.url != self.url
        self._last_answer = time.monotonic()
        await route.fulfill(status=204)
        if leaves and self._requests <= MAX_REQUESTS:
            answer = await self._wait_for(request.url, self._network.fetch(request.url, "document", "HEAD", {}, None))
            leaves = isinstance(answer, str) or not _is_download(answer)
        if leaves:
            self.visit.went_to = self.visit.went_to or request.url


def _brief(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())[:200]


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
