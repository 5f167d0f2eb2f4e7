from crawler.audit.facts import Page, Snapshot
from crawler.audit.rule import ERROR, WARNING, Found, site_rule
from crawler.core.records import NOT_INDEXABLE, TEMPORARY, Reason
from crawler.core.text import count
from crawler.http.redirects import MAX_REDIRECTS
from crawler.store.search_console import GoogleVerdict

_PERMANENT = (301, 308)


def _trusted_clicks(page: Page) -> int:
    return page.site.search.trusted_clicks.get(page.id, 0)


def _is_left_out_by_choice(page: Page) -> bool:
    return page.page_kind is not None or page.site.sitemap_exclusions.match(page.url) is not None


def _handed_on_to(page: Page) -> Page | None:
    """The page that a search engine will show in its place."""
    if page.redirect_id:
        is_start = page.url in (page.site.urls.start, page.site.urls.root)  # which often leads to a language's own
        return page.site.page(page.redirect_id) if page.status in _PERMANENT or is_start else None
    if page.refresh:
        return page.site.page(page.refresh)
    if page.reason == Reason.CANONICALISED and page.canonical:
        canonical = page.site.page(page.canonical)
        return canonical if canonical and page.site.urls.contains(canonical.url) else None
    return None


def _fault_of(page: Page) -> str | None:
    """What keeps searchers from a URL, and from any page that stands for it."""
    end = page
    for _ in range(MAX_REDIRECTS):
        is_failing_for_good = end.reason in TEMPORARY and end.left_out is not None and end.is_internal
        if not (end.reason in NOT_INDEXABLE or is_failing_for_good) or _is_left_out_by_choice(end):
            return None
        following = _handed_on_to(end)
        if following is None:
            state = f"redirects only temporarily (HTTP {end.status})" if end.redirect_id else end.state
            return f"it {state}" if end is page else f"it leads to {end.url}, which {state}"
        end = following
    return "its redirects or canonicals never end"


@site_rule(ERROR, 3, "clicks", is_of_missing_pages=True, subject=_trusted_clicks, reads_search_console=True)
def traffic_page_not_indexable(site: Snapshot, limit: float) -> Found:
    """Page with clicks that cannot be indexed.

    Why: Search Console shows that it brought visitors, and they will stop coming. A permanent redirect or a canonical
    to a page that can be indexed is no fault, and nor is a page that matches sitemap.exclude.
    Fix: Restore the page, or redirect it permanently to its successor.
    """
    for url_id, clicks in site.search.trusted_clicks.items():
        page = site.page(url_id) if clicks >= limit else None
        if page and (fault := _fault_of(page)):
            yield url_id, f"it had {count(clicks, 'click')}, but {fault}"


def _verdict_of(page: Page) -> GoogleVerdict | None:
    return page.site.search.verdict_of(page.url)


@site_rule(WARNING, subject=_verdict_of, reads_search_console=True, quotes_site=True)
def not_indexed_by_google(site: Snapshot, _: float) -> Found:
    """Listed page that Google has not indexed.

    Why: Search Console's Page indexing report gives this reason for leaving it out of the results.
    Fix: Look the reason up in Search Console. If it no longer holds, choose Validate fix there.
    """
    for url, verdict in site.search.verdicts.items():
        page = site.page(url)
        if page and page.left_out is None:
            crawled = f"; last crawled on {verdict.last_crawled}" if verdict.last_crawled else ""
            yield page.id, f"{verdict.reason} (as of {verdict.as_of}{crawled})"
