"""A 304 need not repeat a page's headers, so a few whole answers must show that a deploy has not changed them."""

import random
from collections import defaultdict

from crawler.core.records import LinkKind
from crawler.crawl.fetch import has_other_headers
from crawler.crawl.job import Crawler
from crawler.crawl.plan import CrawlPlan
from crawler.store import runs
from crawler.store.db import Store
from crawler.store.validated import Validated, sample_validated

MAX_FOLDERS = 8


def have_headers_changed(db: Store, crawler: Crawler, plan: CrawlPlan) -> bool:
    if crawler.request.fresh or crawler.request.only or plan.site.is_folder:
        return False
    earlier = runs.previous_complete_crawl(db, plan.crawl)
    if not earlier:
        return False
    pages = [page for page in sample_validated(db, earlier.id, plan.starts) if _may_be_requested(plan, page.url)]
    random.Random(plan.crawl.id).shuffle(pages)  # so that each night has other ones
    for page in spread(pages, plan.site.root):
        answer = crawler.ask_for(plan, page.url)
        if answer.ok and has_other_headers(answer, page):
            return True
    return False


def spread(pages: list[Validated], root: str) -> list[Validated]:
    """The start pages, and the first page in each of the largest folders at the top of the site."""
    folders = defaultdict(list)
    for page in pages:
        if page.depth != 0:
            folder, slash, _ = page.url.removeprefix(root).partition("?")[0].rstrip("/").partition("/")
            folders[folder if slash else ""].append(page)
    largest = sorted(folders.values(), key=len, reverse=True)[:MAX_FOLDERS]
    return [page for page in pages if page.depth == 0] + [folder[0] for folder in largest]


def _may_be_requested(plan: CrawlPlan, url: str) -> bool:
    if not plan.site.contains(url):
        return False
    return plan.scope.decide(url, LinkKind.LINK, is_followed=True, depth=None, hops=0).lane is not None
