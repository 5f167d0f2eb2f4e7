"""Status checks on other people's hosts. They run beside the crawl and never hold it up."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from crawler.config.model import CrawlSettings
from crawler.core.urls import Site, host_of
from crawler.crawl.fetch import Result, check
from crawler.http import Answer, Client, Failure, Request
from crawler.http.redirects import follow
from crawler.store.tasks import Task

PER_HOST = 2
AT_ONCE = 32
MAX_WAITING = 20_000
MAX_WAITING_PER_HOST = 2_000
TIMEOUT_SECONDS = 10.0
_STRIKES = 4  # timeouts or refusals in a row, after which a host is left alone for the night


@dataclass
class _Host:
    waiting: deque[Task] = field(default_factory=deque)
    slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(PER_HOST))
    checkers: int = 0
    strikes: int = 0


class Outside:
    def __init__(
        self,
        client: Client,
        site: Site,
        settings: CrawlSettings,
        tasks: asyncio.TaskGroup,
        deliver: Callable[[Result], None],
    ) -> None:
        self._client = client
        self._site = site
        self._settings = settings
        self._actions = settings.actions(site.root)
        self._tasks = tasks
        self._deliver = deliver
        self._hosts: defaultdict[str, _Host] = defaultdict(_Host)
        self._slots = asyncio.Semaphore(AT_ONCE)
        self._checkers: set[asyncio.Task[None]] = set()
        self._unfinished: dict[int, Task] = {}
        self._has_stopped = False

    def __len__(self) -> int:
        return len(self._unfinished)

    def add(self, task: Task) -> None:
        host = self._hosts[host_of(task.url)]
        self._unfinished[task.seq] = task
        # What was not checked last time goes first, so a host with too many links is covered over several nights.
        if task.checked_before:
            host.waiting.append(task)
        else:
            host.waiting.appendleft(task)
        if self._has_stopped or len(host.waiting) > MAX_WAITING_PER_HOST:
            self._finish(host.waiting.pop(), None)
        elif host.checkers < PER_HOST:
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
            task = host.waiting.popleft()
            task.attempts = 1
            if host.strikes >= _STRIKES:
                self._finish(task, None)
                continue
            followed = await follow(Request(task.url), self._check, self._may_follow)
            self._finish(task, followed.answer)
        host.checkers -= 1

    async def _check(self, request: Request) -> Answer:
        host = self._hosts[host_of(request.url)]
        async with host.slots, self._slots:
            answer = await check(self._client, request.url, min(self._settings.timeout, TIMEOUT_SECONDS))
        if answer.failure is Failure.TIMEOUT or answer.status == 429:
            host.strikes += 1
        else:
            host.strikes = 0
        return answer

    def _may_follow(self, hop: Request) -> bool:
        # The site's own origin is asked only at the crawl's pace, and under its robots.txt.
        is_own = self._site.on_origin(self._site.public(hop.url))
        return not is_own and not self._actions.sign(hop.url, is_own=False)
