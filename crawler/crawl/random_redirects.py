"""A redirect to a random page, such as a wiki has, is no link to it. Where it led tonight must change no result."""

from crawler.crawl.job import Crawler
from crawler.crawl.plan import CrawlPlan
from crawler.store import link_graph, random_redirects, runs
from crawler.store.db import Store
from crawler.store.random_redirects import Redirect

_MAX_REDIRECTS_TRIED = 20
_TRIES = 3  # a random page of a small wiki may be the same one twice
_TRIES_ONCE_KNOWN = 12  # so that a run of luck lists no unlinked page


def mark_unsteady(db: Store, crawler: Crawler, plan: CrawlPlan) -> bool:
    """Return whether there is such a redirect."""
    earlier = runs.previous_complete_crawl(db, plan.crawl)
    doubtful = random_redirects.doubtful(db, plan.crawl.id, earlier.id if earlier else None, _MAX_REDIRECTS_TRIED)
    unsteady = [redirect for redirect in doubtful if _leads_elsewhere_too(crawler, plan, redirect)]
    for redirect in unsteady:
        random_redirects.mark_unsteady(db, plan.crawl.id, redirect.url_id)
    return bool(unsteady)


def _leads_elsewhere_too(crawler: Crawler, plan: CrawlPlan, redirect: Redirect) -> bool:
    if plan.budget and plan.budget.left < _TRIES and not redirect.is_suspect:
        return False
    for _ in range(_TRIES_ONCE_KNOWN if redirect.was_unsteady else _TRIES):
        answer = crawler.ask_for(plan, redirect.url)
        if not answer.is_redirect or not answer.location:
            return False
        if plan.site.identity(answer.location) != redirect.target:
            return True
    return False


def set_aside_targets(db: Store, crawl_id: int) -> None:
    """Forget the answers of the pages that only such a redirect led to, or their findings would come and go.

    Call it once the depths are settled. One that a sitemap names is then fetched as any orphan is.
    """
    pages: set[int] = set()
    target_ids = random_redirects.unsteady_targets(db, crawl_id)
    while more := random_redirects.unlinked_among(db, crawl_id, target_ids - pages):
        pages |= more
        target_ids = _targets_of(db, crawl_id, more)
    random_redirects.forget_answers(db, crawl_id, pages | _files_of_their_own(db, crawl_id, pages))


def _files_of_their_own(db: Store, crawl_id: int, pages: set[int]) -> set[int]:
    """The sheets and scripts that no other page loads. Their links would be audited as a page's are."""
    files: set[int] = set()
    loaders = pages
    while loaders := random_redirects.files_found_by(db, crawl_id, _targets_of(db, crawl_id, loaders), loaders) - files:
        files |= loaders
    if not files:
        return files
    shared: set[int] = set()
    for target_ids in random_redirects.targets_of_others(db, crawl_id, pages | files):
        shared |= files.intersection(target_ids)
    while shared:
        files -= shared
        shared = files & _targets_of(db, crawl_id, shared)
    return files


def _targets_of(db: Store, crawl_id: int, url_ids: set[int]) -> set[int]:
    target_ids: set[int] = set()
    for source in link_graph.outgoing(db, crawl_id, list(url_ids)):
        target_ids.update(source.targets)
        if source.menu_id:
            target_ids.update(link_graph.link_set(db, source.menu_id).targets)
        if source.redirect_id:
            target_ids.add(source.redirect_id)
    return target_ids
