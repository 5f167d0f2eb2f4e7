"""Notice that a site is at another address than the store knows it by, and take the store along."""

from crawler.core.moves import Move, is_or_was_at
from crawler.core.urls import Site, is_web, origin_of, same_site
from crawler.crawl.health import SiteMovedError
from crawler.crawl.job import Crawler
from crawler.crawl.plan import CrawlPlan
from crawler.store import moves
from crawler.store.db import Store
from crawler.store.runs import Crawl

_MAX_START_REDIRECTS = 5


def find_move(db: Store, site: Site) -> Move | None:
    home = moves.home_crawl(db)
    if not home or moves.root_of(home) == site.root:
        return None
    is_moving_back = home.notes.moved_from is not None and is_or_was_at(site, home.notes.moved_from)
    if is_moving_back or is_or_was_at(site, moves.root_of(home)):
        return Move(moves.root_of(home), site.root)
    return None


def follow_move(db: Store, move: Move, crawl: Crawl) -> str:
    """Return what to tell the owner."""
    moves.follow(db, move, crawl)
    return f"The site has moved from {move.old_root} to {move.new_root}. Its pages keep their dates and findings."


def check_start_stays(crawler: Crawler, plan: CrawlPlan) -> None:
    """Raise SiteMovedError if site.url only leads to another origin, as it may every night. That is no move."""
    site, url = plan.site, plan.site.start
    if site.public_url:
        return
    for _ in range(_MAX_START_REDIRECTS):
        if not site.contains(url) or not plan.robots.allows(url):
            return
        answer = crawler.look_at(plan, url).answer
        if not answer.is_redirect or not answer.location or not is_web(answer.location):
            return
        url = answer.location
        if origin_of(url) != site.origin and same_site(url, site.root):
            raise SiteMovedError(url, answer.status)
