"""From an answer to a result that can be recorded: parse its body, hold it for a render, and gather a batch."""

import asyncio
import time

from crawler.core.records import Unreadable
from crawler.crawl.browser.queue import MAX_WAITING as MAX_WAITING_RENDERS
from crawler.crawl.browser.queue import Renders
from crawler.crawl.extract.records import Body, Parsed, Recipe
from crawler.crawl.fetch import Result
from crawler.crawl.same_body import SameBodies
from crawler.crawl.workers.parsers import Parsers
from crawler.crawl.workers.pool import Workers
from crawler.http import Answer
from crawler.store.tasks import Task

BATCH_RESULTS = 256
BATCH_SECONDS = 0.5
_MAX_UNRECORDED = 1_024
_MAX_BYTES_HELD = 24 << 20


class Intake:
    """`room_made` is set when more may be fetched or rendered. While `is_urgent`, even one result makes a batch."""

    def __init__(
        self,
        workers: Workers,
        recipe: Recipe,
        renders: Renders | None,
        same_bodies: SameBodies,
        tasks: asyncio.TaskGroup,
    ) -> None:
        self.parsers: Parsers[Result] = Parsers(workers, recipe, tasks, self._parsed)
        self.renders = renders
        self.room_made = asyncio.Event()
        self.is_urgent = True
        self._same_bodies = same_bodies
        self._unparsed = 0
        self._results: list[Result] = []
        self._batch_due = asyncio.Event()

    def __len__(self) -> int:
        """How many results are on their way to a batch. Those that wait for a render are not."""
        return self._unparsed + len(self._results)

    @property
    def is_backed_up(self) -> bool:
        if self.renders and len(self.renders.waiting) + self._unparsed >= MAX_WAITING_RENDERS:
            return True
        return self.parsers.bytes_held >= _MAX_BYTES_HELD or len(self) >= _MAX_UNRECORDED

    def accept(self, task: Task, answer: Answer, body: Body | None) -> None:
        """Take a task's last answer, and what there is to read in it."""
        result = Result(task, answer, time.time())
        answer.body = answer.body[:1]  # enough to tell that there was one
        if not body:
            self.deliver(result)
            return
        result.form = body.form
        result.body_digest = self._same_bodies.digest(body)
        result.parsed = self._same_bodies.stored(task, result.body_digest)
        if result.parsed:
            self.deliver(result)
            return
        if self.renders:
            result.body = body._replace(cookies=answer.headers.get("set-cookie", ""))
        self._unparsed += 1
        self.parsers.add(result, body)

    def deliver(self, result: Result) -> None:
        """Take a result that needs nothing more."""
        result.body = None
        self._results.append(result)
        if self._has_batch():
            self._batch_due.set()

    async def next_batch(self) -> list[Result]:
        """Wait until a batch is worth recording, but only for a moment. It may be empty."""
        if not self._has_batch():
            self._batch_due.clear()
            try:
                async with asyncio.timeout(BATCH_SECONDS):
                    await self._batch_due.wait()
            except TimeoutError:
                self.parsers.flush()
        batch = self._results
        self._results = []
        self.room_made.set()
        return batch

    def _has_batch(self) -> bool:
        return len(self._results) >= (1 if self.is_urgent else BATCH_RESULTS)

    def _parsed(self, result: Result, parsed: Parsed | Unreadable) -> None:
        result.parsed = parsed
        self._unparsed -= 1
        if self.renders and result.body and self.renders.wants(result.body, parsed):
            result.body_digest = None  # its facts will not come from that body alone
            self.renders.waiting.append((result, result.body))  # if the crawl ends first, it stays in the frontier
        else:
            self.deliver(result)
        self.room_made.set()
