from crawler.audit.access import Gatekeeper, robots_difference
from crawler.audit.facts import Page, Snapshot
from crawler.audit.losses import Lost, outcome_of
from crawler.audit.rule import CLICKS, ERROR, WARNING, Found, site_rule, url_rule
from crawler.core.crawlers import SEARCH_CRAWLERS
from crawler.core.dates import readable
from crawler.core.records import NOT_INDEXABLE, TEMPORARY, Reason
from crawler.core.robots import ROBOTS_FILE
from crawler.core.text import count
from crawler.store.rewrites import Rewritten

_SHUT_OUT = (Reason.NOINDEX, Reason.CANONICALISED, Reason.ROBOTS, Reason.GOOGLEBOT)
_DAY_SECONDS = 86_400
_LAST_SHARE_OF_A_CERTIFICATE = 1 / 4  # automatic renewal comes when a third is left, or sooner
_FEWEST_REWRITTEN = 10
_FEWEST_REWRITTEN_OF_A_SMALL_SITE = 3  # where they are over half of it


def _robots_url(site: Snapshot) -> str:
    return f"{site.urls.origin}/{ROBOTS_FILE}"


@url_rule(ERROR, (*NOT_INDEXABLE, *TEMPORARY, Reason.NOT_HTML), via=CLICKS, is_regression=True)
def became_unindexable(page: Page, _: float) -> str | None:
    """Listed page that can no longer be indexed.

    Why: It was in the sitemap, and will drop out of search results. It is now noindex, canonicalised or blocked, or
    redirects to the home page or to a page that is noindex or blocked. A page of a baseline also counts if it is gone,
    fails, or redirects in any way but permanently to an indexable page.
    Fix: Undo the change. If it was meant, accept the finding, or let it end by itself after 30 days.
    """
    if page.id in page.site.baseline_pages:
        outcome = outcome_of(page, was_home=page.site.baseline_pages[page.id])
        return outcome.detail if isinstance(outcome, Lost) else None
    if page.reason in _SHUT_OUT:
        return f"it {page.state}" if page.was_listed else None
    if not page.is_lost_to_redirect:
        return None
    end = page.after_redirects()
    where = f"{end.url}, which {end.state}" if end.reason else "the home page"
    return f"it redirects (HTTP {page.status}) to {where}"


@site_rule(WARNING, names_text=True, is_regression=True, is_event=True)
def robots_txt_changed(site: Snapshot, _: float) -> Found:
    """Changed rules in robots.txt.

    Why: One line there can shut search engines out, and a deploy or a plugin may write it unasked.
    Fix: Check that the difference was meant.
    """
    if site.previous and site.previous.url == site.crawl.url:
        difference = robots_difference(site.previous.robots_txt, site.crawl.robots_txt)
        if difference:
            yield _robots_url(site), difference


@site_rule(ERROR, names_text=True, is_regression=True)
def search_crawler_blocked(site: Snapshot, _: float) -> Found:
    """Search crawler shut out of the site.

    Why: The site will not appear in that search engine or assistant. To block a training crawler costs nothing there.
    Fix: Allow the crawler in robots.txt or, if it is meant to stay out, accept the finding.
    """
    if site.settings.audit.ignore_noindex:  # a staging site is meant to be closed
        return
    urls = site.sample_of_wanted
    gatekeeper = Gatekeeper(site.crawl.robots_txt, urls)
    for crawler in SEARCH_CRAWLERS:
        if gatekeeper.blocked(crawler) == urls:
            rule = gatekeeper.blocking_rule(crawler, urls[0])
            yield f"{_robots_url(site)}#{crawler.name}", f"{crawler.name} may crawl no page ({rule})"


@site_rule(ERROR, names_text=True, is_regression=True)
def search_crawler_lost_pages(site: Snapshot, _: float) -> Found:
    """Pages lost to one search crawler.

    Why: They will drop out of that search engine or assistant, although other crawlers still read them.
    Fix: Check that crawler's group in robots.txt. If it is meant to stay out of them, accept the finding.
    """
    for name, closure in site.closures.items():
        extent = f"{len(closure.urls):,} of {count(closure.checked, 'page')} checked"
        yield f"{_robots_url(site)}#{name}", f"{name} has lost {extent}, such as {closure.urls[0]} ({closure.rules[0]})"


@site_rule(ERROR, 14, "days", names_text=True, is_of_server=True, is_regression=True)
def certificate_expiring(site: Snapshot, limit: float) -> Found:
    """Certificate about to expire.

    Why: Browsers and crawlers will refuse the site. A short-lived one counts only in the last quarter of its life.
    Fix: Renew it, find out why that did not happen by itself, and reload the server.
    """
    certificate = site.crawl.notes.certificate
    if not certificate or site.crawl.public_url:  # a staging copy's says nothing of the public site's
        return
    seconds_left = certificate.ends_at - site.crawl.started_at
    lifetime_seconds = certificate.ends_at - certificate.starts_at
    if seconds_left < min(limit * _DAY_SECONDS, lifetime_seconds * _LAST_SHARE_OF_A_CERTIFICATE):
        yield site.urls.root, f"it expires on {readable(certificate.ends_at)}"


@site_rule(WARNING, names_text=True, is_of_server=True, is_regression=True)
def host_redirect_lost(site: Snapshot, _: float) -> Found:
    """Other form of the site's address that no longer redirects.

    Why: Visitors and old links that use the other scheme, or add or omit www., meet an error or a copy of the site.
    Fix: Restore the redirect, and check that name's DNS record and certificate.
    """
    for form in site.crawl.notes.other_forms:
        if form.fault:
            yield form.url, form.fault


def _on_many_pages(site: Snapshot, what: Rewritten, percent: float) -> Found:
    rewrite = site.rewrites.get(what)
    if rewrite is None:
        return
    pages = site.templates.pages - site.count_carried_content()
    is_many = rewrite.pages >= _FEWEST_REWRITTEN and 100 * rewrite.pages > percent * pages
    is_most = rewrite.pages >= _FEWEST_REWRITTEN_OF_A_SMALL_SITE and 100 * rewrite.pages > max(percent, 50) * pages
    if is_many or is_most:
        extent = f"{rewrite.pages - rewrite.lost:,} changed and {rewrite.lost:,} lost, of {count(pages, 'page')}"
        after = f'"{rewrite.after[:120]}"' if rewrite.after else "none"
        yield site.urls.root, f'{extent}; {rewrite.url} had "{rewrite.before[:120]}", and now has {after}'


@site_rule(
    WARNING, 10, "percent of pages", names_text=True, is_regression=True, is_event=True, rewritten=Rewritten.TITLE
)
def titles_changed(site: Snapshot, limit: float) -> Found:
    """Titles changed or lost on many pages at once.

    Why: That is the work of a template or a plugin, and it changes how the pages rank and look in results.
    Fix: Check that it was meant.
    """
    return _on_many_pages(site, Rewritten.TITLE, limit)


@site_rule(
    WARNING, 10, "percent of pages", names_text=True, is_regression=True, is_event=True, rewritten=Rewritten.DESCRIPTION
)
def descriptions_changed(site: Snapshot, limit: float) -> Found:
    """Descriptions changed or lost on many pages at once.

    Why: That is the work of a template or a plugin, and it changes the text under each search result.
    Fix: Check that it was meant.
    """
    return _on_many_pages(site, Rewritten.DESCRIPTION, limit)


@site_rule(WARNING, 10, "percent of pages", names_text=True, is_regression=True, is_event=True, rewritten=Rewritten.H1)
def h1_changed(site: Snapshot, limit: float) -> Found:
    """Main headings changed or lost on many pages at once.

    Why: That is the work of a template, which may now mark the site's name as the h1, or nothing.
    Fix: Check that it was meant.
    """
    return _on_many_pages(site, Rewritten.H1, limit)


@site_rule(
    WARNING, 10, "percent of pages", names_text=True, is_regression=True, is_event=True, rewritten=Rewritten.HREFLANG
)
def hreflang_changed(site: Snapshot, limit: float) -> Found:
    """Language links changed or lost on many pages at once.

    Why: Searchers may be sent to the page in the wrong language.
    Fix: Check that it was meant.
    """
    return _on_many_pages(site, Rewritten.HREFLANG, limit)
