"""The work that waits for the site. All waiting happens here: for the pace, for a retry, and for a site in doubt."""

import asyncio
import heapq
import logging
import math
import time
from collections import deque
from collections.abc import Callable, Coroutine
from typing import NamedTuple

from crawler.config.model import CrawlSettings
from crawler.core.records import FAILED, Lane, Reason, Role
from crawler.crawl.browser.queue import Renders
from crawler.crawl.budget import Budget
from crawler.crawl.extract.records import Body, Parsed
from crawler.crawl.fetch import Fetcher, Result
from crawler.crawl.health import Health, SiteState
from crawler.crawl.intake import Intake
from crawler.http import Answer, Failure
from crawler.http.pace import Pace
from crawler.store.tasks import Task

log = logging.getLogger(__name__)

_SHORTEST_WAIT_SECONDS = 0.001  # the event loop's timers are no finer


def retry_delay_seconds(
    answer: Answer, attempts: int, settings: CrawlSettings, *, doubts_4xx: bool, is_start: bool
) -> float | None:
    """How long to wait before asking again, or None if this answer stands. `attempts` counts the one just made."""
    if is_start and (answer.retry_after_seconds or 0) > settings.max_retry_after:
        return None  # the whole site is closed for longer than we would wait
    if answer.is_temporary and answer.failure is not Failure.TLS:
        retries = settings.retries
    elif doubts_4xx and 400 <= answer.status < 500:
        retries = min(settings.retries, 1)  # this takes a page out of the sitemap, so it is confirmed
    else:
        retries = 0
    if attempts > retries:
        return None
    return settings.retry_delay * 2.0 ** (attempts - 1)


def _fails_as_before(task: Task, answer: Answer) -> bool:
    """Its last check has confirmed this answer already, so a budget need not pay for that again."""
    last = task.last_check
    return last is not None and last.reason in FAILED and last.status == answer.status


class _Retry(NamedTuple):
    due: float
    seq: int  # settles a tie
    task: Task


class HostQueue:
    """Tasks go in, and their last answers go to the intake. `health` is given if the run stands or falls with them."""

    def __init__(
        self,
        settings: CrawlSettings,
        fetcher: Fetcher,
        pace: Pace,
        budget: Budget | None,
        why_skipped: Callable[[Task], Reason | None],
        health: Health | None,
        intake: Intake,
        tasks: asyncio.TaskGroup,
    ) -> None:
        self._settings = settings
        self._fetcher = fetcher
        self._pace = pace
        self._budget = budget
        self._why_skipped = why_skipped
        self._health = health
        self._intake = intake
        self._tasks = tasks
        self._ready: deque[Task] = deque()
        self._retries: list[_Retry] = []  # a heap
        self._running: set[asyncio.Task[None]] = set()
        self._look_again = intake.room_made  # and whatever else may let a request start
        self._spawn(self._dispatch())

    def __len__(self) -> int:
        """How many tasks have yet to be tried."""
        return len(self._ready)

    @property
    def is_down(self) -> bool:
        return self._health is not None and self._health.state is SiteState.DOWN

    def add(self, task: Task) -> None:
        self._ready.append(task)
        self._note_supply()
        self._look_again.set()

    def close(self) -> None:
        """Give up on what is left. It stays in the frontier."""
        for running in self._running:
            running.cancel()
        self._ready.clear()
        self._retries.clear()
        self._note_supply()
        self._intake.parsers.flush()

    async def _dispatch(self) -> None:
        """The one place where requests start."""
        loop = asyncio.get_running_loop()
        while True:
            self._look_again.clear()
            wait_seconds = self._start_what_may()
            if not self._ready or self._intake.is_backed_up:
                self._intake.parsers.flush()  # no more bodies are coming to fill their batch
            timer = None
            if wait_seconds < math.inf:
                timer = loop.call_later(max(wait_seconds, _SHORTEST_WAIT_SECONDS), self._look_again.set)
            try:
                await self._look_again.wait()
            finally:
                if timer:
                    timer.cancel()

    def _start_what_may(self) -> float:
        """Returns the seconds until more may start."""
        renders = self._intake.renders
        while True:
            self._drop_skipped()
            now = time.monotonic()
            startable = renders if renders and renders.can_start else None
            if wait_seconds := self._seconds_to_wait(now, has_render=startable is not None):
                return wait_seconds
            self._start_next(now, startable)

    def _drop_skipped(self) -> None:
        """As late as can be, when most is known of a task's like."""
        while self._ready and (reason := self._why_skipped(self._ready[0])):
            self._intake.deliver(Result(self._ready.popleft(), None, skipped_as=reason))
            self._note_supply()

    def _seconds_to_wait(self, now: float, has_render: bool) -> float:
        """Infinite if time alone will not let a request start."""
        renders = self._intake.renders
        if self._health and self._health.state is not SiteState.UP:
            return math.inf
        if renders and renders.has_site_to_itself:
            return math.inf
        pace_seconds = self._pace.seconds_to_wait(now)
        if has_render:
            return pace_seconds
        if self._intake.is_backed_up:
            return math.inf
        if self._ready:
            return pace_seconds
        if self._retries:
            return max(pace_seconds, self._retries[0].due - now)
        return math.inf

    def _start_next(self, now: float, renders: Renders | None) -> None:
        """A render goes first, since it frees a body; then a retry that is due; then a new task."""
        is_retry_due = bool(self._retries) and self._retries[0].due <= now
        if self._pace.is_locked_out and self._ready:
            is_retry_due = False  # only other URLs can show that the whole host refuses
        self._pace.start(now)
        if renders:
            result, body = renders.begin()
            self._spawn(self._render(renders, result, body, now))
        elif is_retry_due:
            self._spawn(self._fetch(heapq.heappop(self._retries).task, now))
        else:
            task = self._ready.popleft()
            self._count(task)
            self._spawn(self._fetch(task, now))
            self._note_supply()

    def _note_supply(self) -> None:
        """When tasks run short, the links in the results are about to be waited for."""
        self._intake.is_urgent = len(self._ready) <= self._settings.concurrency

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        running = self._tasks.create_task(work)
        self._running.add(running)
        running.add_done_callback(self._running.discard)

    async def _fetch(self, task: Task, started: float) -> None:
        task.attempts += 1
        answer = await self._fetcher.fetch(task)
        log.debug("%s %s", answer.describe(), task.url)
        health = self._health
        now = time.monotonic()
        tells_of_site = task.role == Role.PAGE and not self._pace.waits_out(answer, now)
        if health and tells_of_site and health.note(answer, now):
            self._spawn(self._probe(health))
        if not self._end_turn(task, answer, started):
            return
        if health and task.url in health.starts:
            health.check_start(answer)
        body = self._fetcher.body_of(task, answer) if task.lane is Lane.BODY else None
        self._intake.accept(task, answer, body)

    async def _render(self, renders: Renders, result: Result, body: Body, started: float) -> None:
        """A render holds one of the host's places, so that more workers never mean more requests at once."""
        assert isinstance(result.parsed, Parsed) and result.answer
        parsed, trouble = await renders.render(body, result.parsed, result.task.previous)
        self._pace.count_request(time.monotonic())  # its last request may have been just now
        if not self._end_turn(result.task, trouble or result.answer, started):
            return
        if trouble and isinstance(parsed, Parsed):
            result.task.attempts = 1  # the page itself answered each time, so it is not flaky
        result.parsed = parsed
        result.is_rendered = True
        self._intake.deliver(result)

    def _end_turn(self, task: Task, answer: Answer, started: float) -> bool:
        """Give back the task's place at the host, and say whether its answer stands. If not, it waits for a retry."""
        now = time.monotonic()
        was_refused_already = self._pace.was_refused_already(answer)
        self._pace.finish(answer, started, now, is_retry=task.attempts > 1)
        self._look_again.set()
        if self._pace.waits_out(answer, now):
            if was_refused_already:
                task.attempts -= 1  # however long a rate limit lasts, it costs one try
            if task.attempts <= self._settings.retries:
                self._retry(task, now + self._settings.retry_delay)
                return False
        is_start = self._health is not None and task.url in self._health.starts
        if self._budget and not is_start and _fails_as_before(task, answer):
            return True
        is_expected_to_go = self._budget is not None and task.url_id in self._budget.unlinked_ids
        doubts_4xx = task.role == Role.PAGE and not is_expected_to_go
        delay_seconds = retry_delay_seconds(
            answer, task.attempts, self._settings, doubts_4xx=doubts_4xx, is_start=is_start
        )
        if delay_seconds is None:
            return True
        self._retry(task, now + delay_seconds)
        return False

    def _retry(self, task: Task, due: float) -> None:
        self._count(task)
        heapq.heappush(self._retries, _Retry(due, task.seq, task))

    def _count(self, task: Task) -> None:
        if self._budget:
            self._budget.count(task)

    async def _probe(self, health: Health) -> None:
        await health.probe()
        self._look_again.set()
