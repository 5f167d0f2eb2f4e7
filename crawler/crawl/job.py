"""One whole crawl: resume or begin it, read robots.txt, run the engine, and settle the result."""

import math
import secrets
import sqlite3
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from crawler.config import Settings
from crawler.config.load import read_text
from crawler.core.dates import readable
from crawler.core.progress import OnProgress, Progress
from crawler.core.records import Reason
from crawler.core.robots import MAX_CRAWL_DELAY_SECONDS, TOKEN, Robots
from crawler.core.urls import Site, origin_of, resolve, target_of
from crawler.crawl import diagnosis, login, orphans, settle
from crawler.crawl.browser.queue import Renders
from crawler.crawl.browser.task import Orders, start_browser
from crawler.crawl.digests import digests
from crawler.crawl.engine import Engine, Stop
from crawler.crawl.extract.page import Recipe
from crawler.crawl.fetch import Fetcher, fetch_robots, robots_text
from crawler.crawl.health import Health, SiteMovedError, StartFailedError
from crawler.crawl.recorder import Recorder, Seed
from crawler.crawl.scope import Scope
from crawler.crawl.workers.pool import LocalPool, Workers
from crawler.errors import NightmapError
from crawler.http import BlockingClient
from crawler.http.pace import Pace
from crawler.store import runs, sourced
from crawler.store.frontier import open_frontier, requeue_failures
from crawler.store.runs import Crawl

_MAX_MOVES = 3


@dataclass
class Crawler:
    settings: Settings
    db: sqlite3.Connection
    kind: str  # a crawl is resumed only by the command that began it
    fresh: bool = False
    on_progress: OnProgress = lambda _: None
    only: Sequence[str] | None = None  # fetch just these pages
    read_sources: Callable[[Crawl], None] = lambda _: None  # called once the site's origin is settled
    progress: Progress = field(default_factory=Progress)

    def crawl(self) -> Crawl:
        settings = self.settings
        self._deadline = time.monotonic() + (settings.crawl.max_minutes or math.inf) * 60
        site = settings.as_site()
        if self.kind == "run" and not settings.crawl.enabled:
            return self._sources_alone(site)
        if not settings.site.folder:
            return self._crawl_site(site)
        from crawler.http.folder_server import serving

        with serving(settings.site.folder, target_of(site.root)) as url:
            self.settings = settings.model_copy(deep=True)
            self.settings.site.url, self.settings.site.state_dir = url, settings.state_dir
            self.settings.crawl.retry_delay = self.settings.crawl.delay = 0.0
            return self._crawl_site(self.settings.as_site())

    def _crawl_site(self, site: Site) -> Crawl:
        settings = self.settings
        crawl = (
            None
            if self.fresh
            else runs.resumable_crawl(self.db, self.kind, digests(settings, site, self.only)["resume_digest"])
        )
        with BlockingClient(settings.crawl, site.url, site.public_url) as self._http, self._workers() as executor:
            if settings.crawl.render != "never":
                executor.on_each(start_browser, settings.crawl)
            elif executor.is_remote:
                executor.on_each(len, ())  # any task shows whether a worker has this version
            if settings.site.folder:
                self._http.client.bypass_proxy(site.url)
            if crawl:
                self.db.executescript(requeue_failures(crawl.id))
                site = settings.as_site(crawl.url)
            for _ in range(_MAX_MOVES + 1):
                self._http.client.move_home(site.url)
                try:
                    return self._crawl_at(site, crawl, executor)
                except SiteMovedError as moved:
                    crawl, site = None, settings.as_site(origin_of(moved.url) + target_of(site.url))
        raise NightmapError(f"{settings.site.url} redirects between its origins without end.", "Mend the redirects.")

    def _workers(self) -> Workers:
        if not self.settings.crawl.scheduler:
            return LocalPool()
        from crawler.crawl.workers.cluster import Cluster

        return Cluster(self.settings.crawl)

    def _sources_alone(self, site: Site) -> Crawl:
        settings = self.settings
        crawl = runs.begin_crawl(
            self.db, kind=self.kind, url=site.url, public_url=site.public_url, **digests(settings, site, self.only)
        )
        self.read_sources(crawl)
        crawl.is_open = False  # and never complete: it says nothing of the pages, for a later crawl to be compared with
        runs.save_crawl(self.db, crawl)
        return crawl

    def _crawl_at(self, site: Site, crawl: Crawl | None, executor: Workers) -> Crawl:
        db, settings = self.db, self.settings
        status, text = self._robots(site)
        robots = Robots(text)
        has_new_rules = crawl is not None and not robots.rules_alike(Robots(crawl.robots_txt))
        crawl = None if has_new_rules else crawl
        is_resumed = crawl is not None
        crawl = crawl or runs.begin_crawl(
            db, kind=self.kind, url=site.url, public_url=site.public_url, **digests(settings, site, self.only)
        )
        crawl.robots_txt, crawl.notes.robots_status, crawl.notes.warnings = text, status, []
        runs.save_crawl(db, crawl)
        if has_new_rules:
            crawl.notes.warnings.append("The unfinished crawl was begun again, because robots.txt has other rules now.")
        if is_resumed:
            crawl.notes.warnings.append(
                f"This resumed the crawl begun at {readable(crawl.started_at)}; --fresh starts over."
            )
        scope = Scope(site, settings.crawl, robots, follows=not self.only, checks=self.kind != "check")
        delay_seconds = max(settings.crawl.delay, min(robots.crawl_delay(), MAX_CRAWL_DELAY_SECONDS))
        crawl.notes.is_folder = bool(settings.site.folder)
        delay_seconds *= not crawl.notes.is_folder
        pace = Pace(settings.crawl, delay_seconds)
        pace.count_request(time.monotonic())  # the one for robots.txt
        starts = [site.identity(url) for url in self.only or ()]
        starts = starts or [site.start, *(self._start_url(site, text) for text in settings.site.start_urls)]
        seeds, stop = [Seed(url) for url in starts], None
        try:
            while seeds and not stop:
                stop = self._http.run(self._run_engine(crawl, scope, pace, executor, seeds, needs_start=not self.only))
                settle.settle_depths(db, crawl, starts, settings.crawl.follow_nofollow)
                seeds = settle.shallow_after_all(db, crawl, scope.max_depth)
        except (SiteMovedError, StartFailedError) as error:
            if not is_resumed:
                runs.drop_crawl(db, crawl.id)
            if isinstance(error, SiteMovedError):
                raise
            raise NightmapError(
                f"The start URL {error.answer.url} cannot be fetched: {error.answer.describe()}.",
                "Check the address and the site.",
            ) from None
        crawl.notes.incomplete = diagnosis.why_incomplete(db, crawl, settings.crawl, stop)
        crawl.notes.warnings += diagnosis.trap_warnings(crawl)
        if settings.crawl.has_credentials and stop is not Stop.OUTAGE:
            asker = login.Asker(self._http, pace, self._recipe(scope), settings.crawl.max_page_bytes)
            crawl.notes.was_logged_in = login.was_logged_in(db, crawl)
            is_comparable = not self.fresh and not self.only
            if loss := login.lost_tonight(db, crawl, asker) or (is_comparable and login.lost_before(db, crawl)):
                # What was fetched without the login is of no use, so there is nothing to resume.
                crawl.notes.incomplete, stop = [loss], None
        self.read_sources(crawl)
        sourced.match_visits(db, crawl.id)
        if not self.only and not crawl.notes.incomplete:
            has_rules = robots.rules(TOKEN) or robots.rules("googlebot")
            if has_rules and (seeds := orphans.blocked_sources(db, scope)):  # recorded, and never fetched
                self._http.run(self._run_engine(crawl, scope, pace, executor, seeds, needs_start=False))
            orphans.read_sitemaps(db, crawl, settings, self._http, robots, delay_seconds)
            # Where crawl.max_depth left pages out, there is no telling which have no link.
            if not settle.has_reason(db, crawl, Reason.TOO_DEEP) and (
                seeds := orphans.unlinked(db, crawl, settings.crawl.max_orphans)
            ):
                pace.count_request(time.monotonic())
                self._http.run(self._run_engine(crawl, scope, pace, executor, seeds, needs_start=False))
            orphans.mark_mapped(db, crawl)
        sourced.mark_visits(db, crawl.id)
        self._close(crawl, site, robots, stop)
        return crawl

    async def _run_engine(
        self, crawl: Crawl, scope: Scope, pace: Pace, executor: Workers, seeds: Sequence[Seed], needs_start: bool
    ) -> Stop | None:
        settings, client = self.settings, self._http.client
        async with open_frontier(settings.state_dir, crawl) as frontier:
            recorder = Recorder(frontier, scope, settings, crawl.notes)
            await recorder.seed(seeds)
            recipe = self._recipe(scope)
            # The client knows whether the credentials may follow the site to an origin that it moved to.
            for_browser = settings.crawl if client.has_credentials else settings.crawl.without_credentials()
            for_browser = for_browser.model_copy(update={"proxy": None}) if crawl.notes.is_folder else for_browser
            orders = Orders(secrets.token_hex(8), for_browser, recipe, crawl.robots_txt, pace.delay_seconds)
            return await Engine(
                settings=settings.crawl,
                recipe=recipe,
                renders=Renders(executor, orders, self.fresh) if settings.crawl.render != "never" else None,
                client=client,
                fetcher=Fetcher(client, scope.site, settings.crawl, conditional=not self.fresh),
                frontier=frontier,
                recorder=recorder,
                pace=pace,
                executor=executor,
                deadline=self._deadline,
                progress=self.progress,
                on_progress=self.on_progress,
                health=Health(scope.site, settings.crawl, client, pace) if needs_start else None,
            ).run()

    def _recipe(self, scope: Scope) -> Recipe:
        return Recipe(scope.site, tuple(self.settings.sitemap.ignore_selectors), scope.actions)

    def _robots(self, site: Site) -> tuple[int, str]:
        settings = self.settings.crawl
        if settings.robots_file:
            return 200, read_text(settings.robots_file)
        if site.is_folder and target_of(site.root) != "/" and settings.check_external:
            # The rules for a subfolder are in a file that the build does not hold.
            answer = self._http.run(fetch_robots(self._http.client, site.root, settings))
            if not answer.is_temporary:
                return answer.status, robots_text(answer)
        answer = self._http.run(fetch_robots(self._http.client, site.url, settings))
        if answer.is_temporary and not answer.is_challenge:
            raise NightmapError(
                f"{origin_of(site.url)}/robots.txt cannot be fetched: {answer.describe()}.",
                "Without the site's rules nothing is crawled. Check the address and the site.",
            )
        return answer.status, robots_text(answer)

    def _start_url(self, site: Site, text: str) -> str:
        configured = self.settings.as_site()
        return site.origin + target_of(configured.identity(resolve(configured.url, text) or configured.url))

    def _close(self, crawl: Crawl, site: Site, robots: Robots, stop: Stop | None) -> None:
        db, notes = self.db, crawl.notes
        settle.settle_index_pages(db, crawl)
        if outside := [url for url in self.only or () if not site.contains(site.identity(url))]:
            notes.warnings.append(
                f"{len(outside):,} of the URLs are outside {site.root}, such as {outside[0]}, "
                "and got a status check at most."
            )
        if site.url != self.settings.site.url:
            notes.warnings.append(f"{self.settings.site.url} redirects to {site.url}, so that was crawled.")
        if robots.crawl_delay() > MAX_CRAWL_DELAY_SECONDS:
            notes.warnings.append(f"The Crawl-delay in robots.txt was capped at {MAX_CRAWL_DELAY_SECONDS:g} s.")
        notes.few_pages = None if self.only else diagnosis.why_so_few(db, crawl, site)
        if notes.few_pages and notes.few_pages.endswith(diagnosis.LOGIN_REMEDY):
            notes.incomplete, notes.few_pages = [*notes.incomplete, notes.few_pages], None  # a login blocks the crawl
        crawl.is_open, crawl.is_complete = stop is not None, not notes.incomplete and not self.only
        if crawl.is_complete:
            notes.collapsed_at = diagnosis.collapsed_at(db, crawl)
            settle.note_status_changes(db, crawl)
        runs.save_crawl(db, crawl)
