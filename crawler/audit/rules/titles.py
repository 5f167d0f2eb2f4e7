from operator import attrgetter

from crawler.audit.facts import Page, Snapshot
from crawler.audit.rule import ERROR, NOTICE, WARNING, Found, content_rule, site_rule
from crawler.audit.similar import sharing
from crawler.core.text import width
from crawler.store.audited import Likeness

_TITLE = attrgetter("title")
_DESCRIPTION = attrgetter("description")


def measured(text: str) -> str:
    as_wide = "" if width(text) == len(text) else f", as wide as {width(text)}"
    return f"{len(text)} characters{as_wide}: {text}"


@content_rule(ERROR)
def title_missing(page: Page, _: float) -> str | None:
    """No title.

    Why: The title is the headline of a search result, and one of the strongest hints of what a page is about.
    Fix: Add a <title> that says what this page, and no other, offers.
    """
    if page.title is None:
        return ""
    return None if page.title else "the title is empty"


@content_rule(WARNING, subject=_TITLE, reads="titles")
def title_multiple(page: Page, _: float) -> str | None:
    """More than one title.

    Why: Only one is used, and it may be the wrong one.
    Fix: Remove the extra <title> from the template.
    """
    return f"{page.detail['titles']} titles"


@content_rule(NOTICE, 15, "characters", subject=_TITLE)
def title_short(page: Page, limit: float) -> str | None:
    """Short title.

    Why: It gives a searcher little reason to choose this result.
    Fix: Say what the page offers, and whose it is.
    """
    return measured(page.title) if page.title and width(page.title) < limit else None


@content_rule(WARNING, 60, "characters", subject=_TITLE)
def title_long(page: Page, limit: float) -> str | None:
    """Long title.

    Why: Search results cut it short, or rewrite it.
    Fix: Shorten it, and put the words that matter first.
    """
    return measured(page.title) if page.title and width(page.title) > limit else None


@site_rule(WARNING, subject=_TITLE, likeness=Likeness.TITLE)
def title_duplicate(site: Snapshot, _: float) -> Found:
    """Title shared with other pages.

    Why: Searchers and search engines cannot tell the pages apart.
    Fix: Give each page its own title or, if they are one page, a canonical.
    """
    return ((url_id, f"the same as {others}") for url_id, others in sharing(site, Likeness.TITLE))


@content_rule(WARNING)
def description_missing(page: Page, _: float) -> str | None:
    """No description.

    Why: The text under the search result is then picked from the page, often badly.
    Fix: Add <meta name="description"> with a sentence or two.
    """
    if page.description is None:
        return ""
    return None if page.description else "the description is empty"


@content_rule(WARNING, subject=_DESCRIPTION, reads="descriptions")
def description_multiple(page: Page, _: float) -> str | None:
    """More than one description.

    Why: Search engines may pick either, or join them.
    Fix: Keep one. A theme and a plugin often each add their own.
    """
    return f"{page.detail['descriptions']} descriptions"


@content_rule(NOTICE, 50, "characters", subject=_DESCRIPTION)
def description_short(page: Page, limit: float) -> str | None:
    """Short description.

    Why: It leaves room in the result unused, and is likely to be replaced.
    Fix: Sum the page up in a full sentence or two.
    """
    return measured(page.description) if page.description and width(page.description) < limit else None


@content_rule(NOTICE, 160, "characters", subject=_DESCRIPTION)
def description_long(page: Page, limit: float) -> str | None:
    """Long description.

    Why: Search results cut it short.
    Fix: Shorten it, or see that its first sentence can stand alone.
    """
    return measured(page.description) if page.description and width(page.description) > limit else None


@site_rule(WARNING, subject=_DESCRIPTION, likeness=Likeness.DESCRIPTION)
def description_duplicate(site: Snapshot, _: float) -> Found:
    """Description shared with other pages.

    Why: A stock description says nothing about this page, and is likely to be replaced.
    Fix: Write one for each page, or leave it out.
    """
    return ((url_id, f"the same as {others}") for url_id, others in sharing(site, Likeness.DESCRIPTION))
