"""What a crawl can judge only once it has seen the site, and the further requests that this takes."""

import time
from dataclasses import replace

from crawler.core.blocks import signs_of_error, unpack
from crawler.core.dates import DAY_SECONDS
from crawler.core.records import Reason
from crawler.core.stand_ins import MOST_WORDS_OF_AN_ERROR, NotFoundPage, StandIns
from crawler.crawl import not_found
from crawler.crawl.job import Crawler
from crawler.crawl.plan import CrawlPlan
from crawler.crawl.recorder import Seed
from crawler.store import runs, stand_ins, visits
from crawler.store.db import Store
from crawler.store.notes import KnownError
from crawler.store.versions import Versions
from crawler.survey.errors import find_failures

_MAX_KNOWN_ERRORS = 20
_MAX_KNOWN_SIGNS = 2 * _MAX_KNOWN_ERRORS
_ERRORS_REMEMBERED_SECONDS = 90 * DAY_SECONDS


def known_at_start(db: Store, crawler: Crawler, plan: CrawlPlan) -> StandIns:
    """From the last crawl, and from what the site answers for made-up URLs."""
    if crawler.request.only:
        return StandIns()
    earlier = None if crawler.request.fresh else runs.previous_complete_crawl(db, plan.crawl)
    known_pages = earlier.notes.not_found if earlier else None
    signs = {error.sign for error in earlier.notes.known_errors} if earlier else set()
    answers_only_for_files = plan.site.is_folder and not crawler.settings.site.fallback
    answer = None if answers_only_for_files else not_found.ask_at_root(crawler, plan)
    if answer is None:
        return StandIns(known_pages or [], frozenset(signs))
    if known_pages is not None and any(_is_new(page, known_pages) for page in answer.pages):
        signs |= answer.signs  # a site that has broken down gives its error for made-up URLs too
    return StandIns(answer.pages, frozenset(signs), frozenset(answer.fallbacks))


def _is_new(page: NotFoundPage, known_pages: list[NotFoundPage]) -> bool:
    return all(page.texts != known.texts for known in known_pages)


def behind_failed_starts(db: Store, plan: CrawlPlan) -> list[Seed]:
    """As an error page keeps its links, a start URL that shows an error keeps its redirect."""
    earlier = runs.previous_complete_crawl(db, plan.crawl) if plan.stand_ins.error_signs else None
    starts = stand_ins.restore_start_redirects(db, plan.crawl.id, earlier.id) if earlier else []
    return [Seed(target, via_id=url_id) for url_id, target in starts]


def requeue_doubtful(db: Store, crawler: Crawler, plan: CrawlPlan) -> StandIns | None:
    """Queue the pages that deserve another request, and return what is known now. None if there are no such pages.

    An error page that fails again is recorded as any failure is, so the links that it last had are followed.
    """
    known = plan.stand_ins
    skipped = visits.urls_with(db, plan.crawl.id, Reason.SAMPLED_OUT)
    url_ids = plan.sampler.reconsider(skipped, plan.is_resumed)
    if not crawler.request.fresh:
        failures = find_failures(Versions(db, plan.crawl).shrunk(MOST_WORDS_OF_AN_ERROR), known.not_found)
        url_ids += failures.pages
        if failures.has_site_failed:  # what passed for its not-found page is the error
            url_ids += visits.urls_with(db, plan.crawl.id, Reason.SOFT_404)
        known = replace(
            known, error_signs=known.error_signs | failures.signs, failed_pages=known.failed_pages | failures.pages
        )
    visits.requeue(db, plan.crawl.id, url_ids)
    return known if url_ids else None


def errors_to_remember(db: Store, crawler: Crawler, plan: CrawlPlan) -> list[KnownError]:
    """So that the next time, even one page that shows such a text is known for an error."""
    now = time.time()
    earlier = None if crawler.request.fresh else runs.previous_complete_crawl(db, plan.crawl)
    seen_at = dict(earlier.notes.known_errors) if earlier else {}
    for blocks in stand_ins.error_blocks(db, plan.crawl.id, _MAX_KNOWN_ERRORS):
        seen_at |= dict.fromkeys(signs_of_error(unpack(blocks)), now)
    recent = [KnownError(*error) for error in seen_at.items() if now - error[1] < _ERRORS_REMEMBERED_SECONDS]
    return sorted(recent, key=lambda error: -error.seen_at)[:_MAX_KNOWN_SIGNS]
