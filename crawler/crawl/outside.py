"""Status checks on other people's hosts. They run beside the crawl and never hold it up."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from crawler.config.model import CrawlSettings
from crawler.core.urls import Site, host_of, is_web
from crawler.crawl.fetch import Result, check
from crawler.http import Answer, Client, Failure
from crawler.http.client import MAX_REDIRECTS
from crawler.store.frontier import Task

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
        self._hosts: dict[str, _Host] = {}
        self._slots = asyncio.Semaphore(AT_ONCE)
        self._checkers: set[asyncio.Task[None]] = set()
        self._unfinished: dict[int, Task] = {}
        self._has_stopped = False

    def __len__(self) -> int:
        return len(self._unfinished)

    def add(self, task: Task) -> None:
        host = self._host(task.url)
        self._unfinished[task.seq] = task
        # What was not checked last time goes first, so a host with too many links is covered over several nights.
        host.waiting.insert(len(host.waiting) if task.checked_before else 0, task)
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

    def _host(self, url: str) -> _Host:
        name = host_of(url)
        return self._hosts.get(name) or self._hosts.setdefault(name, _Host())

    def _finish(self, task: Task, answer: Answer | None) -> None:
        if self._unfinished.pop(task.seq, None):
            self._deliver(Result(task, answer, time.time()))

    async def _work(self, host: _Host) -> None:
        while host.waiting:
            task = host.waiting.popleft()
            task.attempts = 1
            self._finish(task, await self._follow(task.url) if host.strikes < _STRIKES else None)
        host.checkers -= 1

    async def _follow(self, url: str) -> Answer:
        for _ in range(MAX_REDIRECTS + 1):
            host = self._host(url)
            async with host.slots, self._slots:
                answer = await check(self._client, url, min(self._settings.timeout, TIMEOUT_SECONDS))
            host.strikes = host.strikes + 1 if answer.failure is Failure.TIMEOUT or answer.status == 429 else 0
            target = answer.location if answer.is_redirect else None
            # The site's own origin is asked only at the crawl's pace, and under its robots.txt.
            if not target or not is_web(target) or self._site.on_origin(self._site.public(target)):
                return answer
            if self._actions.sign(target, is_own=False):
                return answer
            url = target
        return Answer(url, failure=Failure.REDIRECT_LOOP, detail=f"more than {MAX_REDIRECTS} redirects")
