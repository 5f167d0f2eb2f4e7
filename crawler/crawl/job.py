"""What every stage of a crawl fetches with: one client, one set of workers and one deadline."""

import logging
import math
import secrets
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.config import Settings
from crawler.config.model import CrawlSettings
from crawler.core.progress import OnProgress, Progress
from crawler.core.records import Facts
from crawler.core.urls import target_of
from crawler.crawl.browser.orders import Orders
from crawler.crawl.browser.process import BrowserProcess
from crawler.crawl.browser.queue import Renders
from crawler.crawl.browser.task import start_browser
from crawler.crawl.engine import EngineResult, EngineSetup, Stop, run_engine
from crawler.crawl.extract.records import Body, BodyForm, Parsed
from crawler.crawl.plan import CrawlPlan, CrawlRequest
from crawler.crawl.recorder import Recorder, Seed
from crawler.crawl.status_checks import PAGE_HEADERS
from crawler.crawl.traps import Traps
from crawler.crawl.workers.pool import LocalPool, Workers
from crawler.crawl.workers.process import extract_all
from crawler.http import Answer, BlockingClient, Request
from crawler.http.patience import send_patiently
from crawler.store.frontier import open_frontier

log = logging.getLogger(__name__)


class FetchRound(NamedTuple):
    """How one run of the engine ended."""

    stop: Stop | None  # None: no work is left
    traps: dict[str, bool]  # as in Notes; those known before are among them


class Look(NamedTuple):
    """A page that was asked for outside the crawl, and is not recorded."""

    answer: Answer
    facts: Facts | None


@dataclass
class Crawler:
    settings: Settings  # for a build folder, with the address at which it is being served
    request: CrawlRequest
    http: BlockingClient
    workers: Workers
    browsers: Workers
    deadline: float  # on the monotonic clock
    on_progress: OnProgress
    progress: Progress = field(default_factory=Progress)
    token: str = field(default_factory=lambda: secrets.token_hex(8))  # tells this job from others on a shared worker

    def fetch(
        self, plan: CrawlPlan, seeds: Sequence[Seed], known_traps: Mapping[str, bool], needs_start: bool = False
    ) -> FetchRound:
        """Fetch the seeds and all that they lead to. With `needs_start`, a start URL that fails or moves raises."""
        traps = Traps(known_traps)
        result = self.http.run(self._run_engine(plan, seeds, traps, needs_start))
        self.progress = result.progress
        return FetchRound(result.stop, traps.found)

    def look_at(self, plan: CrawlPlan, url: str, may_render: bool = False) -> Look:
        return self.http.run(self._look_at(plan, url, self._renders(plan) if may_render else None))

    def ask_for(self, plan: CrawlPlan, url: str) -> Answer:
        return self.http.run(self._ask_for(plan, url))

    async def _ask_for(self, plan: CrawlPlan, url: str) -> Answer:
        request = Request(plan.site.local(url), self.settings.crawl.max_page_bytes, headers=PAGE_HEADERS)
        if plan.budget:
            plan.budget.count_probe()
        answer = await send_patiently(request, self.http.client.fetch, plan.pace)
        log.debug("%s %s (a probe)", answer.describe(), url)
        return answer

    async def _look_at(self, plan: CrawlPlan, url: str, renders: Renders | None) -> Look:
        answer = await self._ask_for(plan, url)
        if not answer.ok or answer.truncated:
            return Look(answer, None)
        body = Body(url, BodyForm.HTML, answer.body, answer.content_type, refresh_header=answer.refresh)
        [parsed] = extract_all([body], plan.recipe)
        if renders and isinstance(parsed, Parsed) and renders.wants(body, parsed):
            parsed = (await renders.on_a_worker(body, parsed, last=None)).parsed
            plan.pace.count_request(time.monotonic())
        return Look(answer, parsed.facts if isinstance(parsed, Parsed) else None)

    async def _run_engine(
        self, plan: CrawlPlan, seeds: Sequence[Seed], traps: Traps, needs_start: bool
    ) -> EngineResult:
        setup = EngineSetup(
            settings=self.settings.crawl,
            recipe=plan.recipe,
            client=self.http.client,
            pace=plan.pace,
            budget=plan.budget,
            workers=self.workers,
            renders=self._renders(plan),
            stand_ins=plan.stand_ins,
            fresh=self.request.fresh,
            believes_304s=plan.believes_304s and not self.request.fresh,
            deadline=self.deadline,
            on_progress=self.on_progress,
        )
        carries_from = plan.budget.base_id if plan.budget else None
        async with open_frontier(self.settings.state_dir, plan.crawl, carries_from) as frontier:
            recorder = Recorder(frontier, plan, self.settings, traps)
            await recorder.seed(seeds)
            return await run_engine(setup, frontier, recorder, self.progress, needs_start=needs_start)

    def _renders(self, plan: CrawlPlan) -> Renders | None:
        settings = self.settings.crawl
        if settings.render == "never":
            return None
        # The client knows whether the credentials may follow the site to an origin that it moved to.
        if not self.http.client.has_credentials:
            settings = settings.without_credentials()
        if plan.site.is_folder:
            settings = settings.model_copy(update={"proxy": None})
        delay_seconds = plan.pace.delay_seconds
        name = f"{self.token}-{plan.crawl.id}-{delay_seconds}"
        orders = Orders(name, settings, plan.recipe, plan.crawl.robots_txt, delay_seconds)
        return Renders(self.workers, self.browsers, orders, self.request.fresh)


@contextmanager
def open_crawler(settings: Settings, request: CrawlRequest, on_progress: OnProgress) -> Iterator[Crawler]:
    deadline = time.monotonic() + (settings.crawl.max_minutes or math.inf) * 60
    with _served(settings) as served:
        site = served.as_site()
        with (
            BlockingClient(served.crawl, site.url, site.public_url) as http,
            _workers(served.crawl) as workers,
            BrowserProcess() as local_browser,
        ):
            browsers = workers if workers.is_remote else local_browser
            if served.crawl.render != "never":
                workers.submit(len, ())  # a parser starts meanwhile, to read the first DOM
                browsers.on_each(start_browser, served.crawl)
            elif workers.is_remote:
                workers.on_each(len, ())  # any task shows whether a worker has this version
            if site.is_folder:
                http.client.bypass_proxy(site.url)
            yield Crawler(served, request, http, workers, browsers, deadline, on_progress)


@contextmanager
def _served(settings: Settings) -> Iterator[Settings]:
    """Settings whose site.url answers. A build folder is served on loopback for as long as they are in use."""
    if not settings.site.folder:
        yield settings
        return
    from crawler.http.folder_server import serving

    with serving(settings.site.folder, target_of(settings.as_site().root), settings.site.fallback) as url:
        served = settings.model_copy(deep=True)
        served.site.url = url
        served.site.state_dir = settings.state_dir  # by default it would be named after the new URL
        served.crawl.delay = 0.0
        served.crawl.retry_delay = 0.0
        yield served


def _workers(settings: CrawlSettings) -> Workers:
    if not settings.scheduler:
        return LocalPool()
    from crawler.crawl.workers.cluster import Cluster

    return Cluster(settings)
