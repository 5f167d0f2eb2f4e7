"""After the links are followed, ask for paths that the site is expected to answer for, such as an older site's."""

from collections.abc import Sequence
from dataclasses import replace

from crawler.core.records import Reason
from crawler.crawl.diagnosis import Shortfalls, why_incomplete
from crawler.crawl.follow import FollowedLinks
from crawler.crawl.job import Crawler
from crawler.crawl.recorder import Seed
from crawler.http.redirects import MAX_REDIRECTS
from crawler.store import link_graph, visits
from crawler.store.db import Store


def ask_for_paths(db: Store, crawler: Crawler, followed: FollowedLinks, paths: Sequence[str]) -> FollowedLinks:
    """Each path is below the site's root. Those that no link led to are recorded as orphans."""
    if followed.can_resume:  # the site has stopped answering, or the time is up
        return followed
    plan = replace(followed.plan, more_orphans=len(paths) * (MAX_REDIRECTS + 1))
    urls = [plan.site.as_named.identity(plan.site.root + path) for path in paths]
    skipped = visits.urls_with(db, plan.crawl.id, Reason.SAMPLED_OUT).keys() & link_graph.ids_of(db, urls)
    plan.sampler.wanted_ids.update(skipped)
    visits.requeue(db, plan.crawl.id, skipped)
    stop, traps = crawler.fetch(plan, [Seed(url, depth=None) for url in urls], followed.traps)
    ids = link_graph.ids_of(db, urls)
    unasked = visits.urls_with(db, plan.crawl.id, Reason.LIMIT)
    over_limit = [] if followed.incomplete else [unasked[url_id] for url_id in unasked.keys() & ids]
    incomplete = followed.incomplete + why_incomplete(Shortfalls(stop, over_limit=over_limit), crawler.settings.crawl)
    return replace(followed, can_resume=stop is not None, incomplete=incomplete, traps=traps)
