"""Before the first page is fetched: read robots.txt, begin or resume a crawl, and set its scope and pace."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from crawler.config import Settings
from crawler.config.load import read_text
from crawler.config.model import CrawlSettings
from crawler.core.dates import readable
from crawler.core.records import CrawlKind
from crawler.core.robots import MAX_CRAWL_DELAY_SECONDS, Robots
from crawler.core.stand_ins import StandIns
from crawler.core.urls import Site, origin_of, resolve, target_of
from crawler.crawl.budget import Budget
from crawler.crawl.digests import digests
from crawler.crawl.extract.records import Recipe
from crawler.crawl.fetch import fetch_robots, hides_rules, robots_text
from crawler.crawl.sampling import Sampler
from crawler.crawl.scope import Scope
from crawler.errors import NightmapError, UsageError
from crawler.http import BlockingClient
from crawler.http.pace import Pace
from crawler.store import runs
from crawler.store.db import Store
from crawler.store.runs import Crawl

_LET_THROUGH = (
    "Let nightmap through the firewall, by its address or by a secret header in crawl.headers, "
    "or name a copy of the rules in crawl.robots_file."
)


@dataclass(frozen=True)
class CrawlRequest:
    kind: CrawlKind
    only: Sequence[str] | None = None  # fetch just these pages
    fresh: bool = False  # build on no earlier crawl


@dataclass(frozen=True)
class CrawlPlan:
    """One crawl of the site at one origin."""

    crawl: Crawl
    is_resumed: bool
    site: Site
    starts: list[str]
    robots: Robots
    scope: Scope
    recipe: Recipe
    pace: Pace
    history_warnings: list[str]  # what became of an unfinished crawl
    scope_warnings: list[str]  # where the crawl departs from what was asked
    stand_ins: StandIns = field(default_factory=StandIns)
    sampler: Sampler = field(default_factory=Sampler)
    believes_304s: bool = True
    more_orphans: int = 0  # that may be fetched beyond crawl.max_orphans; below 0 once some of that is spent
    budget: Budget | None = None  # of a rolling crawl


def find_unfinished(db: Store, settings: Settings, request: CrawlRequest) -> Crawl | None:
    if request.fresh:
        return None
    return runs.resumable_crawl(db, request.kind, digests(settings, settings.as_site(), request.only).resume_digest)


def begin_crawl(db: Store, settings: Settings, request: CrawlRequest, site: Site) -> Crawl:
    crawl_digests = digests(settings, site, request.only)._asdict()
    return runs.begin_crawl(db, kind=request.kind, url=site.url, public_url=site.public_url, **crawl_digests)


def make_plan(
    db: Store, settings: Settings, request: CrawlRequest, http: BlockingClient, site: Site, unfinished: Crawl | None
) -> CrawlPlan:
    robots_status, robots_txt = read_robots(http, site, settings.crawl)
    robots = Robots(robots_txt)

    history_warnings = []
    if unfinished and not robots.rules_alike(Robots(unfinished.robots_txt)):
        history_warnings.append("The unfinished crawl was begun again, because robots.txt has other rules now.")
        unfinished = None
    if unfinished:
        began = readable(unfinished.started_at)
        history_warnings.append(f"This resumed the crawl begun at {began}; --fresh starts over.")
    crawl = unfinished or begin_crawl(db, settings, request, site)
    notes = replace(
        crawl.notes,
        robots_status=robots_status,
        is_folder=site.is_folder,
        warnings=[],
        page_params=list(site.page_params),
    )
    crawl = replace(crawl, robots_txt=robots_txt, notes=notes)
    runs.save_crawl(db, crawl)  # after a kill, the next crawl compares its rules with these

    scope = Scope(site, settings.crawl, robots, follows=not request.only, checks=request.kind is not CrawlKind.CHECK)
    pace = Pace(settings.crawl, delay_between_requests(settings.crawl, site, robots))
    pace.count_request(time.monotonic())  # the one for robots.txt
    return CrawlPlan(
        crawl=crawl,
        is_resumed=unfinished is not None,
        site=site,
        starts=_starts(settings, request, site),
        robots=robots,
        scope=scope,
        recipe=recipe_for(settings, scope),
        pace=pace,
        history_warnings=history_warnings,
        scope_warnings=_scope_warnings(settings, request, site, robots),
    )


def recipe_for(settings: Settings, scope: Scope) -> Recipe:
    fields = tuple(field.own_field for field in settings.field)
    return Recipe(scope.site, tuple(settings.sitemap.ignore_selectors), scope.actions, fields, settings.records_terms)


def read_robots(http: BlockingClient, site: Site, settings: CrawlSettings) -> tuple[int, str]:
    """Its status and its text."""
    if settings.robots_file:
        return 200, read_text(settings.robots_file)
    if site.is_folder and target_of(site.root) != "/" and settings.check_external:
        # The rules for a subfolder are in a file that the build does not hold.
        answer = http.run(fetch_robots(http.client, site.root, settings))
        if not hides_rules(answer):
            return answer.status, robots_text(answer)
    answer = http.run(fetch_robots(http.client, site.url, settings))
    if hides_rules(answer):
        advice = _LET_THROUGH if answer.is_challenge else "Check the address and the site."
        raise NightmapError(
            f"{origin_of(site.url)}/robots.txt cannot be fetched: {answer.describe()}.",
            f"Without the site's rules nothing is crawled. {advice}",
        )
    return answer.status, robots_text(answer)


def delay_between_requests(settings: CrawlSettings, site: Site, robots: Robots) -> float:
    if site.is_folder:
        return 0.0  # the server is our own
    return max(settings.delay, min(robots.crawl_delay(), MAX_CRAWL_DELAY_SECONDS))


def _starts(settings: Settings, request: CrawlRequest, site: Site) -> list[str]:
    if request.only:
        return [site.identity(url) for url in request.only]
    configured = settings.as_site()
    starts = [site.start]
    for text in settings.site.start_urls:
        url = configured.identity(resolve(configured.url, text) or configured.url)
        starts.append(site.origin + target_of(url))  # the site may have moved to another origin
    return starts


def check_list(site: Site, urls: Sequence[str]) -> None:
    """Refuse a list that is all of another origin, before that origin gets a request."""
    if not any(site.on_origin(site.identity(url)) for url in urls):
        origin = origin_of(urls[0])
        raise UsageError(
            f"The URLs in the list are on {origin}, but the site is {site.origin}.",
            f"If the site is a copy of that one, add --public-url {origin}/ to request them from the copy.",
        )


def _scope_warnings(settings: Settings, request: CrawlRequest, site: Site, robots: Robots) -> list[str]:
    warnings = []
    outside = [url for url in request.only or () if not site.contains(site.identity(url))]
    if outside:
        warnings.append(
            f"{len(outside):,} of the URLs are outside {site.root}, such as {outside[0]}, "
            "and got a status check at most."
        )
    if site.url != settings.site.url:
        warnings.append(f"{settings.site.url} redirects to {site.url}, so that was crawled.")
    if robots.crawl_delay() > MAX_CRAWL_DELAY_SECONDS:
        warnings.append(f"The Crawl-delay in robots.txt was capped at {MAX_CRAWL_DELAY_SECONDS:g} s.")
    return warnings
