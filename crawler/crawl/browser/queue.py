"""The coordinator's side of rendering: which pages wait for a browser, and how many may have one."""

import asyncio
from collections import deque

from crawler.core.records import Facts, Trait, Unreadable
from crawler.crawl.browser.orders import Orders
from crawler.crawl.browser.task import Rendered, interpret, observe, render
from crawler.crawl.extract.records import Body, BodyForm, Parsed
from crawler.crawl.fetch import Result
from crawler.crawl.workers.pool import WorkerLostError, Workers
from crawler.errors import NightmapError
from crawler.store.tasks import Previous

MAX_WAITING = 32
_MAX_LOSSES = 6


class Renders:
    def __init__(self, workers: Workers, browsers: Workers, orders: Orders, fresh: bool) -> None:
        """A `fresh` crawl does not judge a render by the last one."""
        self._workers = workers
        self._browsers = browsers
        self._orders = orders
        self._fresh = fresh
        self.waiting: deque[tuple[Result, Body]] = deque()
        self._running = 0

    def wants(self, body: Body, raw: Parsed | Unreadable) -> bool:
        if body.form is not BodyForm.HTML or not isinstance(raw, Parsed) or raw.facts.refresh:
            return False
        return self._orders.settings.render == "always" or bool(raw.facts.traits & Trait.SHELL)

    @property
    def can_start(self) -> bool:
        """Under a delay, a render has the site to itself, and spaces its own requests."""
        most_at_once = 1 if self._orders.delay_seconds else self._browsers.size
        return bool(self.waiting) and self._running < most_at_once

    @property
    def has_site_to_itself(self) -> bool:
        return bool(self._running and self._orders.delay_seconds)

    def begin(self) -> tuple[Result, Body]:
        """The next page. It counts as running until `render` has returned."""
        self._running += 1
        return self.waiting.popleft()

    async def render(self, body: Body, raw: Parsed, previous: Previous | None) -> Rendered:
        try:
            return await self.on_a_worker(body, raw, self._last_render(previous))
        finally:
            self._running -= 1

    def _last_render(self, previous: Previous | None) -> Facts | None:
        if self._fresh or not previous or not previous.is_read_alike:
            return None
        return previous.facts if previous.facts.traits & Trait.RENDERED else None

    async def on_a_worker(self, body: Body, raw: Parsed, last: Facts | None) -> Rendered:
        for _ in range(_MAX_LOSSES):
            try:
                return await self._try(body, raw, last)
            except WorkerLostError as error:
                if error.is_pages_fault:
                    return Rendered(Unreadable("after its scripts ran, it was too complex for the HTML parser"))
        raise NightmapError(
            "The workers keep dying while they render.", "Check their memory; the same command resumes."
        )

    async def _try(self, body: Body, raw: Parsed, last: Facts | None) -> Rendered:
        orders = self._orders
        if self._browsers.is_remote:
            return await asyncio.wrap_future(self._browsers.submit(render, body, raw, orders, last))
        seen = await asyncio.wrap_future(self._browsers.submit(observe, body, orders))
        # A DOM that stalls the parser ends its process, which must not be the one that has other pages in hand.
        return await asyncio.wrap_future(self._workers.submit(interpret, body, raw, seen, orders.recipe, last))
