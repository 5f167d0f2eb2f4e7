"""Request a few of the URLs that the crawl did not come to, so that the gate knows what they answer."""

import time
from dataclasses import dataclass, field

from crawler.core.records import LinkKind, Role, SpotCheck
from crawler.core.urls import Patterns
from crawler.crawl.host_queue import retry_delay_seconds
from crawler.crawl.job import Crawler
from crawler.crawl.plan import CrawlPlan
from crawler.crawl.verdict import Judge
from crawler.store import sourced
from crawler.store.db import Store

CHECKS_OF_A_SOURCE = 20


@dataclass(frozen=True)
class SpotChecks:
    """The fields are those of Notes."""

    unseen_checks: list[SpotCheck] = field(default_factory=list)
    source_checks: dict[str, list[SpotCheck]] = field(default_factory=dict)


def spot_check(db: Store, crawler: Crawler, plan: CrawlPlan, unseen: list[str]) -> SpotChecks:
    excluded = Patterns(crawler.settings.sitemap.exclude)
    # A source's pages are served by an application, and so are not in a build folder.
    samples = {} if plan.site.is_folder else sourced.sample_unfetched(db, plan.crawl.id, excluded, CHECKS_OF_A_SOURCE)
    return SpotChecks(
        unseen_checks=_check(crawler, plan, unseen),
        source_checks={source: _check(crawler, plan, locs) for source, locs in samples.items()},
    )


def _check(crawler: Crawler, plan: CrawlPlan, locs: list[str]) -> list[SpotCheck]:
    """Those that fail for now are tried again together, so that their waits do not add up."""
    settings = crawler.settings.crawl
    judge = Judge(plan.scope, crawler.settings, plan.stand_ins)
    checks: dict[str, SpotCheck] = {}
    waiting = [loc for loc in locs if _may_be_requested(plan, loc)]
    for attempts in range(1, settings.retries + 2):
        delays_seconds = {}
        for loc in waiting:
            if time.monotonic() >= crawler.deadline:
                break
            look = crawler.look_at(plan, loc)
            checks[loc] = judge.spot_check(loc, *look)
            delay_seconds = retry_delay_seconds(look.answer, attempts, settings, doubts_4xx=False, is_start=False)
            if delay_seconds is not None:
                delays_seconds[loc] = delay_seconds
        waiting = list(delays_seconds)
        time.sleep(max(delays_seconds.values(), default=0))
    return list(checks.values())


def _may_be_requested(plan: CrawlPlan, loc: str) -> bool:
    decision = plan.scope.decide(loc, LinkKind.LINK, is_followed=True, depth=None, hops=0)
    return decision.role is Role.PAGE and decision.lane is not None
