from crawler.audit.facts import Page, Snapshot
from crawler.audit.rule import CLICKS, EMBEDDED, ERROR, NOTICE, WARNING, Found, content_rule, site_rule, target_rule
from crawler.core.records import Flag, Reason
from crawler.core.urls import same_site


def _is_plain_http(page: Page) -> bool:
    return page.site.is_https and page.url.startswith("http://") and page.reason != Reason.MALFORMED


@content_rule(WARNING, is_of_server=True)
def http_page(page: Page, _: float) -> str | None:
    """Page served over plain HTTP.

    Why: Browsers mark it as not secure, and anyone on the network can read or change it.
    Fix: Serve the site over https, and redirect http to it.
    """
    return "" if page.site.is_public and not page.site.is_https else None


@target_rule(ERROR, EMBEDDED)
def mixed_content(page: Page, _: float) -> str | None:
    """Resource loaded over plain HTTP.

    Why: On an https page, browsers block it or warn about it.
    Fix: Load it over https.
    """
    return "" if _is_plain_http(page) else None


@site_rule(WARNING, names_text=True)
def insecure_form(site: Snapshot, _: float) -> Found:
    """Form that is sent over plain HTTP.

    Why: What visitors type travels unencrypted, and browsers warn them.
    Fix: Give the form an https action.
    """
    return ((action, f"the action of a form on {', '.join(pages)}") for action, pages in site.forms.items())


@target_rule(WARNING, CLICKS)
def https_links_to_http(page: Page, _: float) -> str | None:
    """Link to the site's own http address.

    Why: The visitor leaves the secure connection, and at best pays for a redirect.
    Fix: Link to https, or use a relative link.
    """
    return "" if _is_plain_http(page) and same_site(page.url, page.site.urls.root) else None


@site_rule(NOTICE, names_text=True, is_of_server=True)
def hsts_missing(site: Snapshot, _: float) -> Found:
    """No Strict-Transport-Security header.

    Why: Without it, a visitor who types the bare address makes a first request that can be intercepted.
    Fix: Send the header once the whole site works over https.
    """
    if not site.is_https or site.crawl.public_url:  # a staging copy's headers say nothing of the public site's
        return
    start = site.start_page()
    if start and start.status == 200 and not start.flags & Flag.HSTS:
        yield site.urls.root, ""
