"""Request a few of the URLs that the crawl did not come to, so that the gate knows what they answer."""

import time
from dataclasses import dataclass, field

from crawler.core.records import LinkKind, Role, SpotCheck
from crawler.core.urls import Patterns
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
    judge = Judge(plan.scope, crawler.settings, plan.stand_ins)
    checks = []
    for loc in locs:
        decision = plan.scope.decide(loc, LinkKind.LINK, is_followed=True, depth=None, hops=0)
        may_be_requested = decision.role is Role.PAGE and decision.lane is not None
        if may_be_requested and time.monotonic() < crawler.deadline:
            checks.append(judge.spot_check(loc, *crawler.look_at(plan, loc)))
    return checks
