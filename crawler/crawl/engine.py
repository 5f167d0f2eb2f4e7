"""The crawl loop: take work from the frontier, fetch it at the host's pace, parse it, and record it in batches."""

import asyncio
import heapq
import logging
import math
import time
from collections import deque
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto

from crawler.config.model import CrawlSettings
from crawler.core.progress import OnProgress, Progress
from crawler.core.records import TEMPORARY, Lane, Reason, Role, Unreadable
from crawler.crawl.browser.queue import MAX_WAITING as MAX_WAITING_RENDERS
from crawler.crawl.browser.queue import Renders
from crawler.crawl.extract.page import Body, Parsed, Recipe
from crawler.crawl.fetch import Fetcher, Result, check
from crawler.crawl.health import Health
from crawler.crawl.outside import MAX_WAITING, Outside
from crawler.crawl.recorder import Recorder
from crawler.crawl.workers.parsers import Parsers
from crawler.crawl.workers.pool import Workers
from crawler.http import Answer, Client, Failure
from crawler.http.pace import Pace
from crawler.store.frontier import SETTLED, Frontier
from crawler.store.tasks import Task

log = logging.getLogger(__name__)

BATCH_RESULTS = 256
BATCH_SECONDS = 0.5
_READY_TASKS = 1_024
_MAX_UNRECORDED = 1_024
_MAX_BYTES_HELD = 24 << 20


class Stop(Enum):
    OUT_OF_TIME = auto()
    OUTAGE = auto()


@dataclass
class Engine:
    settings: CrawlSettings
    recipe: Recipe
    client: Client
    fetcher: Fetcher
    frontier: Frontier
    recorder: Recorder
    pace: Pace
    executor: Workers
    deadline: float
    progress: Progress
    on_progress: OnProgress
    renders: Renders | None = None
    health: Health | None = None  # if the run stands or falls with the start URL

    def __post_init__(self) -> None:
        self._ready: deque[Task] = deque()
        self._retries: list[tuple[float, int, Task]] = []
        self._results: list[Result] = []
        self._in_hand = 0  # the site's tasks that were taken and are not yet recorded
        self._pages_in_hand = 0
        self._unparsed = 0
        self._requests: set[asyncio.Task[None]] = set()
        self._wake = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._is_probing = self._is_ending = False
        self._stop: Stop | None = None

    async def run(self) -> Stop | None:
        """Crawl until the frontier is empty, or say why not."""
        try:
            async with asyncio.TaskGroup() as self._tasks:
                self._parsers = Parsers(self.executor, self.recipe, self._tasks, self._parsed)
                self._outside = Outside(self.client, self.recipe.site, self.settings, self._tasks, self._deliver)
                await self._crawl()
                if not self._stop:
                    await self._finish_outside()
        except BaseExceptionGroup as errors:
            raise errors.exceptions[0] from errors.exceptions[0].__cause__
        finally:
            self._ready.clear()
            self._retries.clear()
        return self._stop

    async def _crawl(self) -> None:
        while await self._refill() and not self._stop:
            self._pump()
            await self._step()
            if time.monotonic() > self.deadline:
                break
        if not self._stop and (self._pages_in_hand or self.frontier.waiting[Lane.BODY]):
            self._stop = Stop.OUT_OF_TIME
        self._ready.clear()
        self._retries.clear()
        for request in self._requests:
            request.cancel()
        self._is_ending = True
        while self._unparsed or self._results:
            await self._step()
        if self._stop:
            self._outside.stop()  # their results are not recorded, so they wait for the crawl to resume

    async def _finish_outside(self) -> None:
        give_up = min(self.deadline, time.monotonic() + self.settings.external_wait)
        while len(self._outside) or self._results or self.frontier.waiting[Lane.OUTSIDE]:
            if time.monotonic() >= give_up:
                self._outside.stop()
            await self._step()
            await self._refill_outside()

    async def _refill(self) -> bool:
        """Top up the work in hand, and say whether the site has any left."""
        waiting = self.frontier.waiting
        await self._refill_outside()
        # Status checks come last, by when it is known which resources are linked as pages too.
        lane = Lane.BODY if waiting[Lane.BODY] or self._pages_in_hand else Lane.CHECK
        if waiting[lane] and len(self._ready) <= _READY_TASKS // 2:
            for task in await self.frontier.take(lane, _READY_TASKS - len(self._ready)):
                self._in_hand += 1
                self._pages_in_hand += lane is Lane.BODY
                if lane is Lane.CHECK and task.role == Role.RESOURCE and self.frontier.seen[task.url_id] == SETTLED:
                    self._deliver(Result(task, None))
                else:
                    self._ready.append(task)
            if lane is Lane.BODY and self._ready and not self._ready[-1].previous:
                self._parsers.expect(len(self._ready) + waiting[lane])
        return bool(self._in_hand or waiting[Lane.BODY] or waiting[Lane.CHECK])

    async def _refill_outside(self) -> None:
        if self.frontier.waiting[Lane.OUTSIDE] and len(self._outside) < MAX_WAITING:
            for task in await self.frontier.take(Lane.OUTSIDE, 2_000):
                self._outside.add(task)

    async def _step(self) -> None:
        """Wait until a batch is worth recording, then record it."""
        if not self._ready:
            self._parsers.flush()
        if not self._is_batch_due():
            self._wake.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(BATCH_SECONDS):
                    await self._wake.wait()
            if not self._wake.is_set():
                self._parsers.flush()
        results, self._results = self._results, []
        progress = self.progress
        for result, visit in zip(results, await self.recorder.record(results) if results else (), strict=True):
            self._in_hand -= result.task.lane is not Lane.OUTSIDE
            self._pages_in_hand -= result.task.lane is Lane.BODY
            progress.done += 1
            if visit.role == Role.PAGE and result.answer:
                progress.fetched += 1
                progress.not_modified += result.answer.status == 304
                progress.errors += visit.reason in TEMPORARY or visit.reason is Reason.CLIENT_ERROR
        progress.queued = sum(self.frontier.waiting.values()) + self._in_hand + len(self._outside)
        self.on_progress(progress)

    def _is_batch_due(self) -> bool:
        """A full batch is, and so is any batch whose links the fetchers are about to be waiting for."""
        return len(self._results) >= (BATCH_RESULTS if len(self._ready) > self.settings.concurrency else 1)

    def _deliver(self, result: Result) -> None:
        self._results.append(result)
        if self._is_batch_due():
            self._wake.set()

    def _parsed(self, result: Result, parsed: Parsed | Unreadable) -> None:
        result.parsed = parsed
        self._unparsed -= 1
        if not (self.renders and result.body and self.renders.wants(result)):
            result.body = None
            self._deliver(result)
        elif not self._is_ending:  # or else it stays in the frontier
            self.renders.waiting.append((result, result.body))
        if self.renders or not self.pace.in_flight:
            self._pump()

    def _pump(self) -> None:
        """Start as many requests as the host's pace allows, and come back when it will allow more."""
        renders = self.renders
        while not (self._is_probing or self._stop or self._is_ending or (renders and renders.has_site_to_itself)):
            now, to_render = time.monotonic(), bool(renders and renders.can_start)
            if not to_render and self._is_backed_up():
                return
            retry_in = max(0.0, self._retries[0][0] - now) if self._retries else math.inf
            wait = max(self.pace.seconds_to_wait(now), 0.0 if self._ready or to_render else retry_in)
            if wait > 0:
                if self._timer:
                    self._timer.cancel()
                loop = asyncio.get_running_loop()
                self._timer = loop.call_later(max(wait, 0.001), self._pump) if wait < math.inf else None
                return
            self.pace.start(now)
            if renders and to_render:
                renders.running += 1
                self._start(self._render(renders, *renders.waiting.popleft(), now))
            else:
                self._start(self._request(self._ready.popleft() if retry_in else heapq.heappop(self._retries)[2], now))

    def _is_backed_up(self) -> bool:
        if self.renders and len(self.renders.waiting) + self._unparsed >= MAX_WAITING_RENDERS:
            self._parsers.flush()
            return True
        return self._parsers.bytes_held >= _MAX_BYTES_HELD or self._unparsed + len(self._results) >= _MAX_UNRECORDED

    def _start(self, work: Coroutine[None, None, None]) -> None:
        request = self._tasks.create_task(work)
        self._requests.add(request)
        request.add_done_callback(self._requests.discard)

    async def _request(self, task: Task, started: float) -> None:
        task.attempts += 1
        if task.lane is Lane.BODY:
            answer = await self.fetcher.fetch(task)
        else:
            answer = await check(self.client, self.recipe.site.local(task.url))
        now = time.monotonic()
        log.debug("%s %s", answer.describe(), task.url)
        self.pace.finish(answer, started, now, is_retry=task.attempts > 1)
        health = self.health
        if health and task.role == Role.PAGE and health.is_in_doubt(answer, now) and not self._is_probing:
            self._is_probing = True
            self._start(self._probe(health))
        if (delay := self._retry_delay(task, answer)) is not None:
            heapq.heappush(self._retries, (now + delay, task.seq, task))
        else:
            if health and task.url in health.starts:
                health.check_start(answer)
            self._accept(task, answer)
        self._pump()
        if not self._ready:
            self._parsers.flush()

    async def _render(self, renders: Renders, result: Result, body: Body, started: float) -> None:
        """A render holds one of the host's places, so that more workers never mean more requests at once."""
        assert isinstance(result.parsed, Parsed) and result.answer
        parsed, trouble = await renders.render(body, result.parsed, result.task.previous)
        renders.running -= 1
        task, now = result.task, time.monotonic()
        self.pace.finish(trouble or result.answer, started, now, is_retry=task.attempts > 1)
        self.pace.count_request(now)
        if trouble and (delay := self._retry_delay(task, trouble)) is not None:
            heapq.heappush(self._retries, (now + delay, task.seq, task))
        else:
            if trouble and isinstance(parsed, Parsed):
                task.attempts = 1  # the page itself answered each time, so it is not flaky
            result.parsed, result.is_rendered, result.body = parsed, True, None
            self._deliver(result)
        self._pump()

    def _accept(self, task: Task, answer: Answer) -> None:
        result = Result(task, answer, time.time())
        if task.lane is Lane.BODY and (body := self.fetcher.body_of(task, answer)):
            result.form = body.form
            if self.renders:
                result.body = body._replace(cookies=answer.headers.get("set-cookie", ""))
            self._unparsed += 1
            self._parsers.add(result, body)
        else:
            self._deliver(result)
        answer.body = answer.body[:1]

    def _retry_delay(self, task: Task, answer: Answer) -> float | None:
        if answer.is_temporary and answer.failure is not Failure.TLS:
            allowed = self.settings.retries
        else:
            allowed = min(self.settings.retries, 1) if task.role == Role.PAGE and 400 <= answer.status < 500 else 0
        is_start = self.health and task.url in self.health.starts
        if is_start and (answer.retry_after_seconds or 0) > self.settings.max_retry_after:
            return None
        return self.settings.retry_delay * 2.0 ** (task.attempts - 1) if task.attempts <= allowed else None

    async def _probe(self, health: Health) -> None:
        if await health.is_up():
            self._is_probing = False
            self._pump()
        else:
            self._stop = Stop.OUTAGE
            self._wake.set()
