"""The crawl loop: hand work from the frontier to the host's queue, and record what comes back in batches."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from crawler.config.model import CrawlSettings
from crawler.core.progress import OnProgress, Progress
from crawler.core.records import TEMPORARY, Lane, Reason, Role, Visit
from crawler.core.stand_ins import StandIns
from crawler.crawl.browser.queue import Renders
from crawler.crawl.budget import Budget
from crawler.crawl.extract.records import Recipe
from crawler.crawl.fetch import Fetcher, Result
from crawler.crawl.health import Health
from crawler.crawl.host_queue import HostQueue
from crawler.crawl.intake import Intake
from crawler.crawl.outside import Outside
from crawler.crawl.recorder import Recorder
from crawler.crawl.same_body import SameBodies
from crawler.crawl.workers.pool import Workers
from crawler.http import Client
from crawler.http.pace import Pace
from crawler.store.frontier import SETTLED, Frontier

_READY_TASKS = 1_024
_OUTSIDE_TASKS = 2_000  # taken at a time


class Stop(Enum):
    OUT_OF_TIME = auto()
    OUTAGE = auto()


@dataclass(frozen=True)
class EngineSetup:
    """What the engine works with."""

    settings: CrawlSettings
    recipe: Recipe
    client: Client
    pace: Pace
    budget: Budget | None
    workers: Workers
    renders: Renders | None
    stand_ins: StandIns
    fresh: bool
    believes_304s: bool
    deadline: float  # on the monotonic clock
    on_progress: OnProgress


class EngineResult(NamedTuple):
    stop: Stop | None  # None: the frontier is empty
    progress: Progress


async def run_engine(
    setup: EngineSetup, frontier: Frontier, recorder: Recorder, progress: Progress, *, needs_start: bool
) -> EngineResult:
    """Crawl until the frontier is empty, or say why not. The counts go on from `progress`.

    With `needs_start`, the run stands or falls with the start URL, and may raise StartFailedError or SiteMovedError.
    """
    try:
        while True:
            async with asyncio.TaskGroup() as tasks:
                result = await _Engine(setup, frontier, recorder, progress, needs_start, tasks).run()
            # The last outside links may have redirected to pages of the site.
            if result.stop or not frontier.waiting[Lane.BODY]:
                return result
            progress = result.progress
    except BaseExceptionGroup as errors:
        first = errors.exceptions[0]
        raise first from first.__cause__


class _Engine:
    def __init__(
        self,
        setup: EngineSetup,
        frontier: Frontier,
        recorder: Recorder,
        progress: Progress,
        needs_start: bool,
        tasks: asyncio.TaskGroup,
    ) -> None:
        settings = setup.settings
        site = setup.recipe.site
        fetcher = Fetcher(setup.client, setup.recipe, settings, conditional=setup.believes_304s)
        health = Health(site, settings, setup.client, setup.pace) if needs_start else None
        same_bodies = SameBodies(site, setup.stand_ins, setup.fresh)
        self._setup = setup
        self._frontier = frontier
        self._recorder = recorder
        self._progress = replace(progress)
        self._intake = Intake(setup.workers, setup.recipe, setup.renders, same_bodies, tasks)
        self._host = HostQueue(
            settings, fetcher, setup.pace, setup.budget, recorder.why_skipped, health, self._intake, tasks
        )
        self._outside = Outside(setup.client, site, settings, tasks, self._intake.deliver)
        self._in_hand: Counter[Lane] = Counter()  # tasks that were taken and are not yet recorded

    async def run(self) -> EngineResult:
        while True:
            await self._feed_outside()
            await self._feed_host()
            if not self._has_work(Lane.BODY) and not self._has_work(Lane.CHECK):
                break
            await self._record_batch()
            if self._host.is_down or time.monotonic() > self._setup.deadline:
                break
        stop = self._why_stopped()
        self._host.close()
        while self._intake:
            await self._record_batch()
        if stop:
            self._outside.stop()  # their results are not recorded, so they wait for the crawl to resume
        else:
            await self._finish_outside()
        return EngineResult(stop, self._progress)

    def _has_work(self, lane: Lane) -> bool:
        return bool(self._in_hand[lane] or self._frontier.waiting[lane])

    def _why_stopped(self) -> Stop | None:
        if self._host.is_down:
            return Stop.OUTAGE
        return Stop.OUT_OF_TIME if self._has_work(Lane.BODY) else None

    async def _feed_host(self) -> None:
        # Status checks come last, by when it is known which resources are linked as pages too.
        lane = Lane.BODY if self._has_work(Lane.BODY) else Lane.CHECK
        if not self._frontier.waiting[lane] or len(self._host) > _READY_TASKS // 2:
            return
        tasks = await self._frontier.take(lane, _READY_TASKS - len(self._host))
        self._in_hand[lane] += len(tasks)
        for task in tasks:
            if lane is Lane.CHECK and task.role == Role.RESOURCE and self._frontier.seen[task.url_id] == SETTLED:
                self._intake.deliver(Result(task, None))  # it was fetched as a page
            else:
                self._host.add(task)
        # Pages that were read before will mostly be unchanged, and need no parser.
        if lane is Lane.BODY and tasks and not tasks[-1].previous:
            self._intake.parsers.expect(len(self._host) + self._frontier.waiting[lane])

    async def _feed_outside(self) -> None:
        while self._frontier.waiting[Lane.OUTSIDE] and self._outside.make_room(_OUTSIDE_TASKS):
            for task in await self._frontier.take(Lane.OUTSIDE, _OUTSIDE_TASKS):
                self._in_hand[Lane.OUTSIDE] += 1
                self._outside.add(task)

    async def _finish_outside(self) -> None:
        give_up_at = min(self._setup.deadline, time.monotonic() + self._setup.settings.external_wait)
        while self._has_work(Lane.OUTSIDE):
            if time.monotonic() >= give_up_at:
                self._outside.stop()
            await self._record_batch()
            await self._feed_outside()

    async def _record_batch(self) -> None:
        results = await self._intake.next_batch()
        visits = await self._recorder.record(results) if results else []
        for result, visit in zip(results, visits, strict=True):
            self._in_hand[result.task.lane] -= 1
            _count(self._progress, result, visit)
        self._progress.queued = sum(self._frontier.waiting.values()) + self._in_hand.total()
        self._setup.on_progress(self._progress)


def _count(progress: Progress, result: Result, visit: Visit) -> None:
    progress.done += 1
    if visit.role != Role.PAGE or not result.answer:
        return
    progress.fetched += 1
    if result.answer.status == 304:
        progress.not_modified += 1
    if visit.reason in TEMPORARY or visit.reason is Reason.CLIENT_ERROR:
        progress.errors += 1
