"""Hand bodies to the parsers in batches, and see that a bad page costs only itself."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext
from typing import Generic, TypeVar

from crawler.core.records import Unreadable
from crawler.crawl.extract.document import count_tags
from crawler.crawl.extract.records import Body, BodyForm, Parsed, Recipe
from crawler.crawl.workers.pool import WorkerLostError, Workers
from crawler.crawl.workers.process import extract_all
from crawler.errors import NightmapError

T = TypeVar("T")

BATCH_PAGES = 32
BATCH_BYTES = 1 << 20
# Starting a process costs as much as parsing a hundred pages, so a small site starts none, or one if it has
# pages too large to be parsed without a deadline.
INLINE_PAGES = 100
_INLINE_MAX_TAGS = 2_000  # too few for any input to stall the parser
_MAX_LOSSES_IN_A_ROW = 12
_TRIES_ALONE = 2
_TOO_HARD = Unreadable("the parser ran out of time or memory on it")


class Parsers(Generic[T]):
    def __init__(
        self,
        executor: Workers,
        recipe: Recipe,
        tasks: asyncio.TaskGroup,
        deliver: Callable[[T, Parsed | Unreadable], None],
    ) -> None:
        self._executor = executor
        self._recipe = recipe
        self._tasks = tasks
        self._deliver = deliver
        self._inline_left = 0 if executor.is_remote else INLINE_PAGES
        self._batch: list[tuple[T, Body]] = []
        self._batch_bytes = 0
        self._losses_in_a_row = 0
        self._one_worker = asyncio.Lock()
        self.bytes_held = 0

    def add(self, ticket: T, body: Body) -> None:
        is_small = len(body.data) < BATCH_BYTES and self._inline_left > 0 and count_tags(body.data) < _INLINE_MAX_TAGS
        self._inline_left -= 1
        if is_small or body.form is BodyForm.PDF:
            self._deliver(ticket, extract_all([body], self._recipe)[0])
            return
        self._batch.append((ticket, body))
        self._batch_bytes += len(body.data)
        self.bytes_held += len(body.data)
        if len(self._batch) >= BATCH_PAGES or self._batch_bytes >= BATCH_BYTES:
            self.flush()

    def expect(self, pages: int) -> None:
        """With this many pages to come, workers will be needed anyway, so stop parsing on the event loop."""
        if pages > self._inline_left:
            self._inline_left = 0

    def flush(self) -> None:
        if self._batch:
            self._tasks.create_task(self._parse(self._batch))
            self._batch = []
            self._batch_bytes = 0

    async def _parse(self, batch: list[tuple[T, Body]]) -> None:
        results = await self._try([body for _, body in batch])
        for place, (ticket, body) in enumerate(batch):
            parsed = results[place] if results else await self._parse_alone(body)
            self.bytes_held -= len(body.data)
            self._deliver(ticket, parsed)

    async def _parse_alone(self, body: Body) -> Parsed | Unreadable:
        """After a loss each page goes alone, and only one that takes a worker down again is blamed."""
        for _ in range(_TRIES_ALONE):
            if results := await self._try([body]):
                return results[0]
        return _TOO_HARD

    async def _try(self, bodies: list[Body]) -> list[Parsed | Unreadable] | None:
        """None if the worker was lost."""
        is_small_site = self._inline_left > 0
        try:
            async with self._one_worker if is_small_site else nullcontext():
                results = await asyncio.wrap_future(self._executor.submit(extract_all, bodies, self._recipe))
        except WorkerLostError as error:
            if error.is_pages_fault:
                return [_TOO_HARD] if len(bodies) == 1 else None
            self._losses_in_a_row += 1
            if self._losses_in_a_row >= _MAX_LOSSES_IN_A_ROW and not await self._workers_can_start():
                raise NightmapError(
                    "The parser processes keep dying.", "Check the machine's free memory; the same command resumes."
                ) from None
            return None
        self._losses_in_a_row = 0
        return results

    async def _workers_can_start(self) -> bool:
        try:
            await asyncio.wrap_future(self._executor.submit(extract_all, [], self._recipe))
        except WorkerLostError:
            return False
        return True
