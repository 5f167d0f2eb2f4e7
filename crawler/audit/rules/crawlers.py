from collections import Counter, defaultdict
from collections.abc import Iterator

from crawler.audit.facts import Page, Snapshot
from crawler.audit.log_period import PERIOD_DAYS, day_before, is_recent, logged_days
from crawler.audit.rule import NOTICE, WARNING, Found, site_rule
from crawler.audit.templates import shape_of
from crawler.core.crawlers import GOOGLEBOT, LOGGED_CRAWLERS
from crawler.core.dates import DAY_SECONDS, epoch
from crawler.core.logged_urls import may_be_private, may_hold_a_key, names_a_file
from crawler.core.records import Reason
from crawler.core.robots import ROBOTS_FILE
from crawler.core.sessions import looks_random
from crawler.core.text import capped, count
from crawler.core.urls import normal_form, target_of
from crawler.store import hit_counts
from crawler.store.hit_counts import ServedError, UnaskedPage

_MOST_OF_A_KIND = 100  # an outage, or a site that is seldom crawled, is one matter however many URLs it touches
_GONE = 410  # on purpose
_MISSING = (404, _GONE)
_REFUSALS = (401, 403, 429, 444)
_NEVER_UNWANTED = (GOOGLEBOT.key, "bingbot")  # owners turn other search crawlers away on purpose
_CLIENT_LEFT = (460, 499)  # what a load balancer and nginx log where they gave no answer
_SHARE_OF_DAYS_LOGGED = 0.9
_FEWEST_WASTED_HITS = 20
_LONGEST_PATTERN = 120


def _target(url: str) -> str:
    return target_of(normal_form(url))


def _capped_kinds(kinds: dict[str, list[tuple[int | str, str]]]) -> Found:
    """The first findings of each kind. Its name follows their number, where some are left out."""
    for name, found in kinds.items():
        note = f" (one of {len(found):,} {name})" if len(found) > _MOST_OF_A_KIND else ""
        for where, evidence in found[:_MOST_OF_A_KIND]:
            yield where, evidence + note


def _is_answered(site: Snapshot, url: str) -> bool:
    status = hit_counts.last_search_status(site.db, _target(url))
    if status is None:
        return False
    page = site.page(url)
    return status < 400 or (status in _MISSING and page is not None and _works(page))


@site_rule(WARNING, is_of_missing_pages=True, is_of_the_moment=True, quotes_site=True, mended_in_logs=_is_answered)
def error_served_to_crawler(site: Snapshot, _: float) -> Found:
    """Error served to a search crawler.

    Why: A search engine drops a URL that keeps failing, and crawls a site less when its server fails or refuses.
    Fix: Restore or redirect the URL. If it works for you, look for a firewall or rate limit that stops the crawler.
    """
    kinds: dict[str, list[tuple[int | str, str]]] = defaultdict(list)
    told = set()
    for error in hit_counts.served_errors(site.db, day_before(site.crawl.started_at, PERIOD_DAYS)):
        url = site.urls.origin + error.target
        if error.target in told or not _is_a_fault(error):
            continue
        page = site.page(url)
        if not _still_matters(error, url, page, site):
            continue
        told.add(error.target)
        name = LOGGED_CRAWLERS[error.crawler].name
        how_often = "once," if error.hits == 1 else f"{error.hits:,} times, last"
        evidence = f"{name} got HTTP {error.status} {how_often} on {error.last_day}"
        if page and page.status:
            evidence += f"; nightmap gets {page.status}"
        kinds[f"URLs with HTTP {error.status}"].append((page.id if page else url, evidence))
    return _capped_kinds(kinds)


def _works(page: Page) -> bool:
    return page.status is not None and 0 < page.status < 400


def _is_a_fault(error: ServedError) -> bool:
    if error.status in _REFUSALS:
        return error.crawler in _NEVER_UNWANTED
    return error.status not in _CLIENT_LEFT


def _still_matters(error: ServedError, url: str, page: Page | None, site: Snapshot) -> bool:
    is_fresh = is_recent(error.last_day, site.crawl)
    if error.target == f"/{ROBOTS_FILE}":  # to have none is no fault
        return is_fresh and error.status >= 500
    if page is None:  # a missing page stays so, while other errors pass
        return _may_be_a_page(url, site) and (error.status == 404 or (is_fresh and error.status != _GONE))
    if page.status is None:
        return is_fresh and error.status >= 500 and page.reason != Reason.ACTION
    if not _works(page):
        return error.status != _GONE
    # It works for us. It may have been missing only until it was published, or be failing for the crawler alone.
    return is_fresh and (error.status not in _MISSING or error.days > 1)


def _may_be_a_page(url: str, site: Snapshot) -> bool:
    """For a URL that the crawl did not meet."""
    if not site.crawl.is_complete or not site.urls.contains(url):
        return False
    return not (names_a_file(url) or may_be_private(url) or may_hold_a_key(url))


def _was_asked_for(site: Snapshot, url: str) -> bool:
    return hit_counts.has_googlebot_asked(site.db, _target(url), day_before(site.crawl.started_at, PERIOD_DAYS))


@site_rule(NOTICE, 28, "days", is_of_the_moment=True, quotes_site=True, mended_in_logs=_was_asked_for)
def not_crawled_by_googlebot(site: Snapshot, limit: float) -> Found:
    """Listed page that Googlebot has not asked for.

    Why: Google may not know the page, or think little of it, and does not see its changes.
    Fix: Link to it from pages that matter. If a cache answers before your server, import the cache's log instead.
    """
    end = epoch(logged_days(site.db, site.crawl)[-1]) or 0
    first_day = day_before(end, limit - 1)
    if not site.crawl.is_complete or not _shows_absence(site, first_day, limit):
        return []
    start = epoch(first_day) or 0
    # The log may go back further, and a page that Googlebot asked for in the audit's period is not neglected.
    since = min(first_day, day_before(site.crawl.started_at, PERIOD_DAYS))
    first_publish = hit_counts.first_publish(site.db)
    pages = hit_counts.unasked_pages(site.db, site.crawl.id, site.urls.origin, since)
    evidence = f"no request from {first_day} to {day_before(end, 0)}"
    older = (page for page in pages if _is_older(page, start, first_publish))
    return _capped_kinds({"such pages": [(page.url_id, evidence) for page in older]})


def _shows_absence(site: Snapshot, first_day: str, days: float) -> bool:
    """Whether the logs are recent, have few gaps, and would have shown Googlebot's request."""
    logged = hit_counts.log_days(site.db, first_day)
    visited = hit_counts.googlebot_days(site.db, first_day)
    if not visited or not is_recent(logged[-1], site.crawl) or hit_counts.log_days(site.db)[0] > first_day:
        return False
    whole = [day for day in logged if visited.get(day, True)]
    return len(whole) >= _SHARE_OF_DAYS_LOGGED * days


def _is_older(page: UnaskedPage, start: float, first_publish: float | None) -> bool:
    """Of a page that was there when nightmap first came, only its own date can show that it is newer."""
    if page.first_published is not None and page.first_published < start:
        return True
    if first_publish is None:
        was_there = page.is_in_oldest_crawl
    else:
        was_there = page.first_published is not None and page.first_published < first_publish + DAY_SECONDS
    return was_there and (epoch(page.own_date) or 0) < start


def _covers_the_period(site: Snapshot, _: str) -> bool:
    """Only then does a smaller share show that the crawlers have turned elsewhere."""
    return len(logged_days(site.db, site.crawl)) >= _SHARE_OF_DAYS_LOGGED * PERIOD_DAYS


@site_rule(NOTICE, 5, "percent of hits", names_text=True, is_of_the_moment=True, mended_in_logs=_covers_the_period)
def crawl_budget_wasted(site: Snapshot, limit: float) -> Found:
    """Search crawlers spend requests on URLs that are not listed.

    Why: On a large site, new and changed pages wait while crawlers fetch filters, redirects and errors.
    Fix: Stop linking to such URLs, or disallow the pattern in robots.txt. If they are good pages, link to them.
    """
    if not site.crawl.is_complete:
        return
    total = 0
    hits_of: Counter[str] = Counter()
    urls_of: Counter[str] = Counter()
    for url, hits, is_listed in _hits_on_pages(site):
        total += hits
        if not is_listed and not may_be_private(url):
            pattern = _pattern_of(url)
            hits_of[pattern] += hits
            urls_of[pattern] += 1
    for pattern, hits in hits_of.most_common():
        if hits >= _FEWEST_WASTED_HITS and hits * 100 >= total * limit:
            share = f"{hits:,} of {total:,} requests for pages ({hits / total:.0%})"
            yield site.urls.origin + pattern, f"{share} went to {count(urls_of[pattern], 'URL')} like {pattern}"


def _hits_on_pages(site: Snapshot) -> Iterator[tuple[str, int, bool]]:
    origin = site.urls.origin
    since = day_before(site.crawl.started_at, PERIOD_DAYS)
    for target, hits, is_listed in hit_counts.search_hits_on_pages(site.db, site.crawl.id, origin, since):
        url = origin + target
        if is_listed or (site.urls.contains(url) and not names_a_file(url)):
            yield url, hits, is_listed


def _pattern_of(url: str) -> str:
    """One parameter is one matter on whatever path it stands. A part that may be a key is not repeated."""
    query = url.partition("?")[2]
    name, has_value, _ = query.partition("=")
    of_query = f"/*?{name}=*" if has_value else "/*?*"
    pattern = of_query if query else shape_of(url)
    parts = ["*" if looks_random(part) else part for part in pattern.split("/")]
    return capped("/".join(parts), _LONGEST_PATTERN)
