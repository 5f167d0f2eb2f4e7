from crawler.audit.facts import Page, Snapshot
from crawler.audit.rule import CLICKS, INDEXABLE, NOTICE, WARNING, Found, site_rule, url_rule
from crawler.core.records import NOT_INDEXABLE, TEMPORARY, CrawlKind, Flag, Reason

_FEWEST_FOR_CHURN = 10


def _is_judged(site: Snapshot) -> bool:
    """A run is about to replace nightmap's own sitemap, so how last night's differs from the site is no fault."""
    sitemaps = site.crawl.notes.sitemaps
    return sitemaps == "theirs" or (sitemaps == "ours" and site.crawl.kind != CrawlKind.RUN)


def _is_meant_to_be_left_out(page: Page) -> bool:
    if page.left_out == Reason.NOINDEX:  # audit.ignore_noindex sets that aside, but it may hide a second reason
        return page.site.sitemap_exclusions.match(page.url) is not None
    return page.left_out is not None


@url_rule(WARNING, INDEXABLE, needs_sitemaps=True)
def orphan_page(page: Page, _: float) -> str | None:
    """Page that no link leads to.

    Why: Visitors cannot find it, and search engines give it little weight.
    Fix: Link to it, or retire it. nightmap lists it only with sitemap.include_orphans.
    """
    if page.depth is not None or page.flags & Flag.FROM_SOURCE:
        return None
    if page.flags & Flag.FROM_CLICKS:
        return "it was found through the URLs that have clicks"
    if page.flags & Flag.FROM_LOG:
        return "it was found through the access logs, so no setting lists it"
    return "it is in the sitemap" if page.flags & Flag.IN_SITEMAP else "no page links to it, but for other orphans"


@url_rule(WARNING, (*NOT_INDEXABLE, *TEMPORARY), via=CLICKS, needs_sitemaps=True)
def sitemap_url_not_indexable(page: Page, _: float) -> str | None:
    """Sitemap lists a URL that cannot be indexed.

    Why: It wastes crawls, and makes search engines trust the sitemap less.
    Fix: List only final, canonical URLs that answer 200.
    """
    return f"it {page.state}" if page.flags & Flag.IN_SITEMAP and _is_judged(page.site) else None


@url_rule(NOTICE, INDEXABLE, needs_sitemaps=True)
def page_not_in_sitemap(page: Page, _: float) -> str | None:
    """Page missing from the sitemap.

    Why: Search engines learn of it, and of its changes, later.
    Fix: Add it, or mark it noindex if it is not meant to be found.
    """
    if page.flags & Flag.IN_SITEMAP or not _is_judged(page.site) or _is_meant_to_be_left_out(page):
        return None
    return "" if page.site.crawl.notes.sitemaps_are_whole else None


@url_rule(WARNING, NOT_INDEXABLE, via=CLICKS, needs_sitemaps=True)
def source_url_not_indexable(page: Page, _: float) -> str | None:
    """Source gives a URL that cannot be indexed.

    Why: The database and the site disagree about this page, so it was left out of the sitemap.
    Fix: Correct the source's query or template, or the page.
    """
    return f"it {page.state}" if page.flags & Flag.FROM_SOURCE else None


@site_rule(WARNING, 50, "percent of pages", names_text=True, needs_sitemaps=True)
def lastmod_churn(site: Snapshot, limit: float) -> Found:
    """Most pages changed at once.

    Why: Unless the site was rewritten, something that is not content moves the dates, and Google stops trusting them.
    Fix: Find the block that changes by itself, such as related products, and name it in sitemap.ignore_selectors.
    """
    before = site.previous
    if not before or before.fingerprint_digest != site.crawl.fingerprint_digest or before.url != site.crawl.url:
        return
    [row] = site.query("SELECT count(*) AS pages, count(*) FILTER (WHERE has_changed) AS changed FROM compared_content")
    if row["pages"] >= _FEWEST_FOR_CHURN and row["changed"] * 100 > row["pages"] * limit:
        yield site.urls.root, f"{row['changed']:,} of {row['pages']:,} pages changed since the last crawl"
