"""Say why a crawl found one indexable page or none, and whether the site used to have many."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from crawler.core.dates import DAY_SECONDS
from crawler.core.records import Directive, Reason, Trait
from crawler.core.text import count
from crawler.core.urls import Site, may_be_a_route, origin_of
from crawler.store import visits
from crawler.store.db import Store
from crawler.store.runs import Crawl, previous_complete_crawl
from crawler.store.visits import ReasonCount, VisitedUrl

_MANY_PAGES = 10
_COLLAPSE_DOUBTED_SECONDS = 7 * DAY_SECONDS


class DeadEnd(NamedTuple):
    """The evidence: where the start URL led, and why the other URLs are not indexable."""

    page: VisitedUrl
    others: ReasonCount | None = None
    loop: Sequence[VisitedUrl] = ()  # the redirects from the start URL, if they have no end


class Obstacle(Enum):
    ROBOTS = auto()
    REDIRECT_OUT_OF_SCOPE = auto()
    REDIRECT_TO_PUBLIC_SITE = auto()
    REDIRECT_LOOP = auto()
    LOGIN = auto()
    FOREIGN_CANONICAL = auto()
    START_NOT_INDEXABLE = auto()
    JAVASCRIPT = auto()
    NOFOLLOW = auto()
    OTHERS_NOT_INDEXABLE = auto()
    NO_LINKS = auto()


class Diagnosis(NamedTuple):
    obstacle: Obstacle
    text: str


def read_dead_end(db: Store, crawl_id: int, site: Site) -> DeadEnd | None:
    """None for a crawl that got further than one page."""
    if visits.count_indexable(db, crawl_id, up_to=2) > 1:
        return None
    page = visits.visit_of(db, crawl_id, site.start)
    hops: list[VisitedUrl] = []
    while page and page.redirect and site.contains(page.redirect):
        if page in hops:
            return DeadEnd(page, loop=hops)
        hops.append(page)
        page = visits.visit_of(db, crawl_id, page.redirect)
    if page and page.reason is Reason.TOO_MANY_REDIRECTS:
        return DeadEnd(page, loop=hops)
    return DeadEnd(page, visits.commonest_reason(db, crawl_id)) if page else None


def diagnose(dead_end: DeadEnd, site: Site) -> Diagnosis | None:
    """The likeliest cause. The cases stand in the order in which a crawl would meet them."""
    page, others, loop = dead_end
    url = page.url
    if page.reason is Reason.ROBOTS:
        remedy = "Allow nightmap there or, on a staging site, set crawl.robots_file."
        return Diagnosis(Obstacle.ROBOTS, f"robots.txt forbids {url} ({page.note}). {remedy}")
    if page.redirect and not site.contains(page.redirect):
        text = f"{url} redirects to {page.redirect}, outside the crawl. If the site is there, make that site.url."
        return Diagnosis(Obstacle.REDIRECT_OUT_OF_SCOPE, text)
    sets_cookies = " and ".join(dict.fromkeys(hop.note for hop in loop if hop.note))
    if page.redirect == url and site.public_url and not sets_cookies:
        text = f"{site.url} redirects to the public site, so there is no copy to crawl."
        return Diagnosis(Obstacle.REDIRECT_TO_PUBLIC_SITE, text)
    if loop:
        return Diagnosis(Obstacle.REDIRECT_LOOP, _told_loop(loop, sets_cookies))
    if page.reason is Reason.CHALLENGE:
        return None  # already named as the reason why the crawl is incomplete
    was_sent_to_log_in = page.traits & Trait.LOGIN and url != site.start
    if page.status in (401, 403) or was_sent_to_log_in:
        return Diagnosis(Obstacle.LOGIN, f"{url} wants a login (HTTP {page.status}). Set crawl.auth or crawl.headers.")
    if page.reason is Reason.CANONICALISED and page.note and not site.on_origin(page.note):
        text = (
            f"The pages name canonicals on another origin ({page.note}). If this is a copy of that site, "
            f"set site.public_url (--public-url) to {origin_of(page.note)}/."
        )
        return Diagnosis(Obstacle.FOREIGN_CANONICAL, text)
    if page.reason:
        evidence = f" ({page.note})" if page.note else ""
        return Diagnosis(Obstacle.START_NOT_INDEXABLE, f"The start page {url} {page.reason.text}{evidence}.")
    if page.traits & Trait.SHELL and not page.traits & Trait.RENDERED:
        text = f'{url} needs JavaScript to show its content and links. Set crawl.render = "auto" to run it.'
        return Diagnosis(Obstacle.JAVASCRIPT, text)
    if page.robots & Directive.NOFOLLOW:
        text = f"{url} is marked nofollow, so its links were not followed. crawl.follow_nofollow overrides that."
        return Diagnosis(Obstacle.NOFOLLOW, text)
    if others:
        more = f", like {others.urls - 1:,} more" if others.urls > 1 else ""
        text = f"Only one page was found. Of those it links to, {others.example} {others.reason.text}{more}."
        return Diagnosis(Obstacle.OTHERS_NOT_INDEXABLE, text)
    return Diagnosis(Obstacle.NO_LINKS, f"Only one page was found: {url} links to no other.")


def fallback_advice(db: Store, crawl_id: int, site: Site) -> str | None:
    """An app's routes have no files in its build folder, so without site.fallback they answer 404."""
    if not site.is_folder or not visits.is_shell(db, crawl_id, site.start):
        return None
    missing = visits.urls_with(db, crawl_id, Reason.CLIENT_ERROR).values()
    routes = [url for url in missing if site.contains(url) and may_be_a_route(url)]
    if not routes:
        return None
    return (
        f"The folder looks like a single-page app, and has no file for {count(len(routes), 'page')}, such as "
        f'{min(routes)}. If your host answers those with index.html, set site.fallback = "index.html".'
    )


def told(diagnosis: Diagnosis | None, advice: str | None) -> str | None:
    texts = [text for text in (diagnosis.text if diagnosis else None, advice) if text]
    return " ".join(texts) or None


def _told_loop(loop: Sequence[VisitedUrl], sets_cookies: str) -> str:
    way = " → ".join([loop[0].url, *(str(hop.redirect) for hop in loop)])
    if not sets_cookies:
        return f"The start page redirects in a loop: {way}. Find the rules that undo each other."
    return (
        f"The start page {sets_cookies} and redirects in a loop: {way}. Googlebot keeps no cookies, "
        "and nor does nightmap, so neither gets in. Serve the page to visitors who send none."
    )


def collapsed_at(db: Store, crawl: Crawl) -> float | None:
    """For a complete crawl of one page or none: since when a site of many pages has been like this.

    A maintenance page is not the site. For a week it is not taken as proof that the other pages are gone.
    """
    before = previous_complete_crawl(db, crawl)
    if not before:
        return None
    if since := before.notes.collapsed_at:
        return since if crawl.started_at - since < _COLLAPSE_DOUBTED_SECONDS else None
    had_many = visits.count_indexable(db, before.id, up_to=_MANY_PAGES) == _MANY_PAGES
    return crawl.started_at if had_many else None
