"""Fetch and read one page as a crawl would, without a store."""

import secrets
import time
from typing import NamedTuple

from crawler.config import Settings
from crawler.core.records import CrawlKind, Facts, Lane, LinkKind, Role, Visit
from crawler.core.robots import Robots
from crawler.core.stand_ins import StandIns
from crawler.crawl.browser.orders import Orders
from crawler.crawl.browser.queue import Renders
from crawler.crawl.extract.records import Parsed, Recipe
from crawler.crawl.fetch import Fetcher, Result
from crawler.crawl.job import Crawler, open_crawler
from crawler.crawl.plan import CrawlRequest, delay_between_requests, read_robots, recipe_for
from crawler.crawl.scope import Scope
from crawler.crawl.verdict import Judge
from crawler.crawl.workers.process import extract_all
from crawler.store.tasks import Task


class OnePage(NamedTuple):
    url: str  # its public name
    visit: Visit
    facts: Facts | None = None
    redirect: str | None = None


def read_one_page(settings: Settings, url: str) -> OnePage:
    """What a crawl would not request, such as a link that acts, is not requested here either."""
    with open_crawler(settings, CrawlRequest(CrawlKind.LIST), lambda _: None) as crawler:
        crawl_settings = crawler.settings.crawl
        site = crawler.settings.as_site()
        url = site.identity(url)
        _, robots_txt = read_robots(crawler.http, site, crawl_settings)
        robots = Robots(robots_txt)
        scope = Scope(site, crawl_settings, robots)
        decision = scope.decide(url, LinkKind.LINK, is_followed=True, depth=0, hops=0)
        if decision.lane is None:
            return OnePage(url, Visit(0, decision.role, None, None, decision.reason, decision.note))

        recipe = recipe_for(crawler.settings, scope)
        delay_seconds = delay_between_requests(crawl_settings, site, robots)
        orders = Orders(secrets.token_hex(8), crawl_settings, recipe, robots_txt, delay_seconds)
        task = Task(Lane.BODY, 0, 0, Role.PAGE, None, 0, None, url, None, None)
        result = crawler.http.run(_read(crawler, task, recipe, orders))

    judge = Judge(scope, settings, StandIns())
    facts = result.parsed.facts if isinstance(result.parsed, Parsed) else None
    redirect = judge.redirect_target(result)
    visit = judge.visit(result, facts, facts_id=None, redirect_id=0 if redirect else None)
    return OnePage(url, visit, facts, redirect)


async def _read(crawler: Crawler, task: Task, recipe: Recipe, orders: Orders) -> Result:
    settings = crawler.settings.crawl
    fetcher = Fetcher(crawler.http.client, recipe, settings, conditional=False)
    answer = await fetcher.fetch(task)
    result = Result(task, answer, time.time())
    body = fetcher.body_of(task, answer)
    if body is None:
        return result
    result.form = body.form
    [result.parsed] = extract_all([body], recipe)
    renders = Renders(crawler.workers, crawler.browsers, orders, fresh=True)
    if settings.render != "never" and isinstance(result.parsed, Parsed) and renders.wants(body, result.parsed):
        result.parsed = (await renders.on_a_worker(body, result.parsed, last=None)).parsed
        result.is_rendered = True
    return result
