from crawler.audit.facts import Page
from crawler.audit.rule import CLICKS, NOTICE, WARNING, content_rule, url_rule
from crawler.core.records import Reason


@content_rule(NOTICE, reads="raw")
def rendered_title_differs(page: Page, _: float) -> str | None:
    """Title set by a script.

    Why: Crawlers that do not render, and link previews, show the raw one.
    Fix: Send the page's own title in the HTML.
    """
    title = page.detail["raw"].get("title")
    return None if title is None else f'"{title}" before scripts run, "{page.title or ""}" after'


@url_rule(WARNING, (None, Reason.CANONICALISED), reads="raw")
def rendered_canonical_differs(page: Page, _: float) -> str | None:
    """Canonical set or changed by a script.

    Why: Google reads it both before and after rendering, and may follow either.
    Fix: Send the right canonical in the HTML, and leave it alone.
    """
    canonical = page.detail["raw"].get("canonical")
    return None if canonical is None else f"{canonical or 'none'} before scripts run"


@url_rule(WARNING, (None, Reason.NOINDEX), reads="raw")
def rendered_noindex_differs(page: Page, _: float) -> str | None:
    """Noindex added or removed by a script.

    Why: Google never renders a page that arrives as noindex, and other crawlers never see one that is added.
    Fix: Decide it on the server.
    """
    was_noindex = page.detail["raw"].get("noindex")
    if was_noindex is None:
        return None
    return "a script removes it" if was_noindex else "a script adds it"


@content_rule(NOTICE, reads="raw")
def links_only_after_rendering(page: Page, _: float) -> str | None:
    """Links that exist only after scripts run.

    Why: Google finds them late, and most other crawlers not at all.
    Fix: Render at least the navigation on the server.
    """
    links = page.detail["raw"].get("links")
    if not links:
        return None
    count, example = links
    return f"{count:,}, such as {example}"


@url_rule(WARNING, (Reason.SCRIPT_REDIRECT,), via=CLICKS)
def script_redirect(page: Page, _: float) -> str | None:
    """Redirect by a script.

    Why: Only crawlers that render can follow it, and visitors load two pages.
    Fix: Redirect on the server, with 301.
    """
    return f"to {page.refresh}"


@content_rule(WARNING, reads="raw")
def script_error(page: Page, _: float) -> str | None:
    """Script error.

    Why: What the script was to show or link may be missing, for search engines too.
    Fix: Open the page with the browser's console, and mend what it reports.
    """
    errors = page.detail["raw"].get("errors")
    return "; ".join(errors) if errors else None
