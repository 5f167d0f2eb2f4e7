"""Status checks on other people's hosts. They run beside the crawl and never hold it up."""

import asyncio
import heapq
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from crawler.config.model import CrawlSettings
from crawler.core.dates import DAY_SECONDS
from crawler.core.urls import Site, host_of
from crawler.crawl.fetch import Result
from crawler.crawl.status_checks import StatusChecks, head_leaves_doubt, visitor_headers
from crawler.http import Answer, Client, Failure, Request
from crawler.http.connections import max_connections
from crawler.http.redirects import follow
from crawler.store.tasks import Task

PER_HOST = 2
AT_ONCE = 32
MAX_WAITING = 50_000
TIMEOUT_SECONDS = 10.0
_STRIKES = 4  # timeouts or refusals in a row, after which a host is left alone for the night
# The store forgets old checks, so there may always be links with none. They must not keep a known one waiting for ever.
_AGE_OF_UNCHECKED_SECONDS = 7 * DAY_SECONDS


class _Waiting(NamedTuple):
    """What was checked longest ago goes first, so a host with too many links is covered over several nights."""

    checked_at: float
    lot: int  # settles a tie, and differently each night
    seq: int
    task: Task


@dataclass
class _Host:
    waiting: list[_Waiting] = field(default_factory=list)  # a heap
    slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(PER_HOST))
    checkers: int = 0
    strikes: int = 0
    seconds_per_check: float = 1.0  # a moving average


class Outside:
    def __init__(
        self,
        client: Client,
        site: Site,
        settings: CrawlSettings,
        tasks: asyncio.TaskGroup,
        deliver: Callable[[Result], None],
    ) -> None:
        self._site = site
        self._settings = settings
        self._actions = settings.actions(site.root)
        self._tasks = tasks
        self._deliver = deliver
        self._hosts: defaultdict[str, _Host] = defaultdict(_Host)
        self._slots = asyncio.Semaphore(min(AT_ONCE, max_connections() // 2))  # the rest are the site's
        self._checks = StatusChecks(client, min(settings.timeout, TIMEOUT_SECONDS), site.root)
        self._headers = visitor_headers(settings)
        self._never_checked_at = time.time() - _AGE_OF_UNCHECKED_SECONDS
        self._checkers: set[asyncio.Task[None]] = set()
        self._unfinished: dict[int, Task] = {}
        self._has_stopped = False

    def make_room(self, count: int) -> bool:
        """Whether more links may be added. A host that is too slow for its share must not keep others out."""
        if len(self._unfinished) + count <= MAX_WAITING:
            return True
        host = max(self._hosts.values(), key=lambda host: len(host.waiting))
        can_check = PER_HOST * self._settings.external_wait / host.seconds_per_check
        if len(host.waiting) - count < can_check:
            return False
        host.waiting.sort()
        for _ in range(count):
            self._finish(host.waiting.pop().task, None)
        return True

    def add(self, task: Task) -> None:
        self._unfinished[task.seq] = task
        if self._has_stopped:
            self._finish(task, None)
            return
        host = self._hosts[host_of(task.url)]
        checked_at = task.last_check.fetched_at if task.last_check else None
        heapq.heappush(host.waiting, _Waiting(checked_at or self._never_checked_at, hash(task.url), task.seq, task))
        if host.checkers < PER_HOST:
            host.checkers += 1
            checker = self._tasks.create_task(self._work(host))
            self._checkers.add(checker)
            checker.add_done_callback(self._checkers.discard)

    def stop(self) -> None:
        """Give up on whatever is left, and on whatever comes."""
        self._has_stopped = True
        for checker in self._checkers:
            checker.cancel()
        for task in list(self._unfinished.values()):
            self._finish(task, None)

    def _finish(self, task: Task, answer: Answer | None) -> None:
        if self._unfinished.pop(task.seq, None):
            self._deliver(Result(task, answer, time.time()))

    async def _work(self, host: _Host) -> None:
        while host.waiting:
            task = heapq.heappop(host.waiting).task
            task.attempts = 1
            if host.strikes >= _STRIKES:
                self._finish(task, None)
                continue
            started = time.monotonic()
            self._finish(task, await self._last_answer(task.url))
            host.seconds_per_check += (time.monotonic() - started - host.seconds_per_check) / 10
        host.checkers -= 1

    async def _last_answer(self, url: str) -> Answer:
        request = Request(url, headers=self._headers)
        followed = await follow(request, partial(self._in_turn, self._checks.check), self._may_follow)
        was_redirected = followed.request.url != url
        if was_redirected and followed.answer.failure is not Failure.TIMEOUT and head_leaves_doubt(followed.answer):
            # HEAD alone may have been sent to an error page.
            followed = await follow(request, partial(self._in_turn, self._checks.get), self._may_follow)
        return followed.answer

    async def _in_turn(self, send: Callable[[Request], Awaitable[Answer]], request: Request) -> Answer:
        host = self._hosts[host_of(request.url)]
        async with host.slots, self._slots:
            answer = await send(request)
        if answer.failure is Failure.TIMEOUT or answer.status == 429:
            host.strikes += 1
        else:
            host.strikes = 0
        return answer

    def _may_follow(self, hop: Request) -> bool:
        # The site's own origin is asked only at the crawl's pace, and under its robots.txt.
        is_own = self._site.on_origin(self._site.public(hop.url))
        return not is_own and not self._actions.sign(hop.url, is_own=False)
