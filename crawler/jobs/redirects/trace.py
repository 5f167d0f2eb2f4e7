"""Follow URLs through their redirects, asking for each as it is written, once, and at its host's pace."""

import asyncio
import logging
import secrets
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from crawler.config.model import CrawlSettings
from crawler.core.progress import Progress
from crawler.core.records import Directive, Lane, Reason, Role
from crawler.core.robots import Robots
from crawler.core.stand_ins import StandIns
from crawler.core.urls import Site, is_web, origin_of
from crawler.core.views import is_own_comment_page
from crawler.crawl import not_found, outside
from crawler.crawl.browser.orders import Orders
from crawler.crawl.browser.queue import Renders
from crawler.crawl.extract.records import Parsed, Recipe
from crawler.crawl.fetch import Fetcher, Result, fetch_robots, hides_rules, robots_text
from crawler.crawl.host_queue import retry_delay_seconds
from crawler.crawl.job import Crawler
from crawler.crawl.plan import delay_between_requests, make_plan
from crawler.crawl.scope import Scope
from crawler.crawl.verdict import Judge, Verdict
from crawler.crawl.workers.process import extract_all
from crawler.errors import NightmapError
from crawler.http import Answer, Request
from crawler.http.pace import Pace
from crawler.http.patience import send_patiently
from crawler.http.redirects import MAX_REDIRECTS
from crawler.jobs.redirects.names import SiteNames, is_form_of
from crawler.store.db import opened
from crawler.store.tasks import Task

log = logging.getLogger(__name__)

_TRACES_AT_ONCE = 256  # more than are ever sent, so that one that waits for a retry holds up no other


class Hop(NamedTuple):
    """One URL on the way, and what it answered."""

    url: str
    status: int | None  # None if it was not requested, and 0 for no answer
    reason: Reason | None = None  # why it is not indexable, leaving its canonical aside
    note: str | None = None
    location: str | None = None  # as the server named it
    canonical: str | None = None  # if it names another URL
    is_tagged_noindex: bool = False  # by a meta tag, whatever its headers say
    behind_noindex: Verdict = (None, None)  # its reason and note, were it not noindex


@dataclass
class _Origin:
    settings: CrawlSettings
    scope: Scope
    recipe: Recipe
    pace: Pace
    stand_ins: StandIns = field(default_factory=StandIns)
    renders: Renders | None = None
    trouble: str | None = None  # why its robots.txt cannot be had

    def __post_init__(self) -> None:
        self.slots = asyncio.Semaphore(self.settings.concurrency)


def trace_all(crawler: Crawler, names: SiteNames, urls: Sequence[str]) -> dict[str, list[Hop]]:
    """The way from each URL. One that still ends in a redirect has no end."""
    return crawler.http.run(_Tracer(crawler, names, _own_origin(crawler)).trace_all(urls))


def _own_origin(crawler: Crawler) -> _Origin:
    """Read the site's robots.txt, and learn what it shows for a page that it does not have."""
    settings = crawler.settings
    configured = settings.as_site()
    site = Site(configured.url, is_folder=configured.is_folder)  # with one name, and no parameter dropped
    with tempfile.TemporaryDirectory(prefix="nightmap-") as folder, opened(Path(folder), create=True) as db:
        plan = make_plan(db, settings, crawler.request, crawler.http, site, unfinished=None)
    origin = _Origin(settings.crawl, plan.scope, plan.recipe, plan.pace)
    if shown := not_found.ask_at_root(crawler, plan):
        fallbacks = frozenset(map(configured.local, shown.fallbacks))
        origin.stand_ins = StandIns(shown.pages, fallbacks=fallbacks)
    if settings.crawl.render != "never":
        delay_seconds = plan.pace.delay_seconds
        orders = Orders(secrets.token_hex(8), settings.crawl, plan.recipe, plan.crawl.robots_txt, delay_seconds)
        origin.renders = Renders(crawler.workers, crawler.browsers, orders, fresh=True)
    return origin


class _Tracer:
    def __init__(self, crawler: Crawler, names: SiteNames, own: _Origin) -> None:
        self._crawler = crawler
        self._names = names
        self._own = own
        self._others: dict[str, asyncio.Task[_Origin]] = {}
        self._hops: dict[str, asyncio.Task[Hop]] = {}
        self._one_render = asyncio.Lock()

    async def trace_all(self, urls: Sequence[str]) -> dict[str, list[Hop]]:
        ways: dict[str, list[Hop]] = {}
        waiting = iter(urls)

        async def work() -> None:
            for url in waiting:
                ways[url] = await self._trace(url)
                self._crawler.on_progress(Progress(done=len(ways), queued=len(urls) - len(ways)))

        workers = [asyncio.create_task(work()) for _ in range(_TRACES_AT_ONCE)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.wait(workers)
        return ways

    async def _trace(self, url: str) -> list[Hop]:
        way: dict[str, Hop] = {}
        while url not in way and len(way) <= MAX_REDIRECTS:
            if url not in self._hops:
                self._hops[url] = asyncio.create_task(self._visit(url))
            hop = way[url] = await self._hops[url]
            if not hop.location:
                break
            url = self._names.local(hop.location)
        return list(way.values())

    async def _visit(self, url: str) -> Hop:
        if not self._own.settings.check_external and not is_form_of(url, self._names.site.url):
            return Hop(url, None, Reason.EXTERNAL)
        origin = await self._origin_of(url)
        if origin.trouble:
            return Hop(url, 0, Reason.NO_RESPONSE, origin.trouble)
        if refusal := origin.scope.forbids(url):
            return Hop(url, None, refusal.reason, refusal.note)
        task = Task(Lane.BODY, 0, 0, Role.PAGE, None, 0, None, url, None, None)
        fetcher = Fetcher(self._crawler.http.client, origin.recipe, origin.settings, conditional=False)
        answer = await self._last_answer(origin, fetcher, task)
        log.debug("%s %s", answer.describe(), url)
        if answer.is_redirect and answer.location and is_web(answer.location):
            return Hop(url, answer.status, Reason.REDIRECT, location=answer.location)
        result = Result(task, answer, time.time())
        if body := fetcher.body_of(task, answer):
            [result.parsed] = extract_all([body], origin.recipe)
            if origin.renders and isinstance(result.parsed, Parsed) and origin.renders.wants(body, result.parsed):
                async with self._one_render:
                    result.parsed = (await origin.renders.on_a_worker(body, result.parsed, last=None)).parsed
                result.is_rendered = True
        return _last_hop(result, Judge(origin.scope, self._crawler.settings, origin.stand_ins))

    async def _last_answer(self, origin: _Origin, fetcher: Fetcher, task: Task) -> Answer:
        while True:
            async with origin.slots:
                if time.monotonic() >= self._crawler.deadline:
                    raise NightmapError("The check did not end within crawl.max_minutes.", "Raise it.")
                answer = await send_patiently(Request(task.url), lambda _: fetcher.fetch(task), origin.pace)
            task.attempts += 1
            delay_seconds = retry_delay_seconds(
                answer, task.attempts, origin.settings, doubts_4xx=False, is_start=False
            )
            if delay_seconds is None:
                return answer
            await asyncio.sleep(delay_seconds)

    async def _origin_of(self, url: str) -> _Origin:
        if self._own.scope.site.on_origin(url):
            return self._own
        name = origin_of(url)
        if name not in self._others:
            self._others[name] = asyncio.create_task(self._other_origin(Site(f"{name}/")))
        return await self._others[name]

    async def _other_origin(self, site: Site) -> _Origin:
        own = self._own.settings
        theirs = {"concurrency": min(own.concurrency, outside.PER_HOST), "exclude": [], "allow_actions": []}
        settings = own.without_credentials().model_copy(update=theirs)
        answer = await fetch_robots(self._crawler.http.client, site.url, settings)
        robots = Robots(robots_text(answer))
        scope = Scope(site, settings, robots)
        recipe = replace(self._own.recipe, site=site, actions=scope.actions)
        pace = Pace(settings, delay_between_requests(settings, site, robots))
        pace.count_request(time.monotonic())
        trouble = f"its robots.txt cannot be fetched: {answer.describe()}" if hides_rules(answer) else None
        return _Origin(settings, scope, recipe, pace, trouble=trouble)


def _last_hop(result: Result, judge: Judge) -> Hop:
    """The canonical is judged later, once all of the site's names are known."""
    url = result.task.url
    facts = result.parsed.facts if isinstance(result.parsed, Parsed) else None
    canonical = None
    if facts:
        result.stand_in = judge.stand_in(result.task, facts)
        if facts.canonical and not is_own_comment_page(facts.canonical, url):
            canonical = facts.canonical
        facts = facts._replace(canonical=None)
    visit = judge.visit(result, facts, facts_id=None, redirect_id=None)
    reason = Reason(visit.reason) if visit.reason else None
    if facts and reason is Reason.NOINDEX:
        hidden, note = judge.apart_from_noindex(url, facts)
        is_tagged = bool(facts.robots & Directive.NOINDEX)
        return Hop(url, visit.status, reason, visit.note, None, canonical, is_tagged, (hidden or result.stand_in, note))
    if reason is not Reason.NOT_HTML:
        return Hop(url, visit.status, reason, visit.note, canonical=canonical)
    if visit.robots & Directive.NOINDEX:
        return Hop(url, visit.status, Reason.NOINDEX, "X-Robots-Tag header")
    return Hop(url, visit.status)  # an image or a download may move too
