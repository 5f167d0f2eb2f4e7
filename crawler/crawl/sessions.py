"""A parameter that looks like a session id is dropped at once. Afterwards the site shows whether it chose pages."""

from dataclasses import replace

from crawler.core.records import LinkKind, Role
from crawler.crawl.extract.records import Body, BodyForm, Parsed
from crawler.crawl.job import Crawler
from crawler.crawl.plan import CrawlPlan
from crawler.crawl.workers.process import extract_all
from crawler.store import runs, sessions
from crawler.store.db import Store
from crawler.store.runs import Crawl

_PAGES_ASKED = 2
_LINKS_ASKED = 2


def known_page_params(db: Store, unfinished: Crawl | None) -> tuple[str, ...]:
    if unfinished:
        return tuple(unfinished.notes.page_params)
    last = runs.last_site_run(db)
    return tuple(last.crawl.notes.page_params) if last else ()


def mistaken_params(db: Store, crawler: Crawler, plan: CrawlPlan) -> tuple[str, ...]:
    """Those that the crawl took for session ids, and that name pages."""
    pages = sessions.pages_by_parameter(db, plan.crawl.id, _PAGES_ASKED)
    doubtful = [name for name in pages if plan.site.may_be_session(name)]
    return tuple(name for name in doubtful if any(_names_pages(crawler, plan, name, url) for url in pages[name]))


def _names_pages(crawler: Crawler, plan: CrawlPlan, name: str, linking_url: str) -> bool:
    """A session id is new for each visitor without cookies, or else makes no difference to the page."""
    steady = _links_with(crawler, plan, name, linking_url) & _links_with(crawler, plan, name, linking_url)
    return any(_shows_another_page(crawler, plan, url) for url in sorted(steady)[:_LINKS_ASKED])


def _links_with(crawler: Crawler, plan: CrawlPlan, name: str, url: str) -> set[str]:
    """The page's links to pages that may be fetched, where they have that parameter."""
    answer = crawler.look_at(plan, url).answer
    keeping = replace(plan.site, page_params=(*plan.site.page_params, name))
    body = Body(url, BodyForm.HTML, answer.body, answer.content_type)
    [parsed] = extract_all([body], replace(plan.recipe, site=keeping))
    if not answer.ok or not isinstance(parsed, Parsed):
        return set()
    followed_kinds = LinkKind.followed(False, crawler.settings.crawl.follow_nofollow)
    found = set()
    for links in filter(None, (parsed.links, parsed.menu)):
        for link, kind in zip(links.urls, links.kinds, strict=True):
            decision = plan.scope.decide(link, kind, kind in followed_kinds, depth=None, hops=0)
            if decision.role is Role.PAGE and decision.lane is not None and plan.site.identity(link) != link:
                found.add(link)
    return found


def _shows_another_page(crawler: Crawler, plan: CrawlPlan, url: str) -> bool:
    shown = crawler.look_at(plan, url).facts
    if not shown or shown.canonical:
        return False
    first, second = (crawler.look_at(plan, plan.site.identity(url)).facts for _ in range(2))
    if not first or not second or shown.title != first.title:
        return True
    is_text_steady = first.text_hash == second.text_hash
    return is_text_steady and shown.text_hash != first.text_hash
