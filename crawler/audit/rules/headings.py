import re
from operator import attrgetter

from crawler.audit.facts import Page, Snapshot
from crawler.audit.rule import NOTICE, WARNING, Found, content_rule, site_rule
from crawler.audit.rules.titles import measured
from crawler.audit.similar import sharing
from crawler.core.text import width
from crawler.store.audited import Likeness

_H1 = attrgetter("h1")
_SKIPPED_LEVEL = re.compile("1[3-6]|2[4-6]|3[56]|46")


@content_rule(WARNING)
def h1_missing(page: Page, _: float) -> str | None:
    """No main heading.

    Why: The h1 tells readers, screen readers and search engines what the page is about.
    Fix: Mark the page's visible title as <h1>.
    """
    if page.h1 is None:
        return ""
    return None if page.h1 else "the h1 is empty"


@content_rule(NOTICE, subject=_H1)
def h1_multiple(page: Page, _: float) -> str | None:
    """More than one main heading.

    Why: It is less clear which one names the page.
    Fix: Keep one <h1>, and make the others <h2>.
    """
    count = page.detail.get("levels", "").count("1")
    return f"{count} h1 headings" if count > 1 else None


@site_rule(NOTICE, subject=_H1, likeness=Likeness.H1)
def h1_duplicate(site: Snapshot, _: float) -> Found:
    """Main heading shared with other pages.

    Why: The pages seem to be about the same thing. Often the site's name is marked as the h1.
    Fix: Let the h1 name the page.
    """
    return ((url_id, f"the same as {others}") for url_id, others in sharing(site, Likeness.H1))


@content_rule(NOTICE, 70, "characters", subject=_H1)
def h1_long(page: Page, limit: float) -> str | None:
    """Long main heading.

    Why: It is hard to take in at a glance, and may be a paragraph marked up as a heading.
    Fix: Shorten it.
    """
    return measured(page.h1) if page.h1 and width(page.h1) > limit else None


@content_rule(NOTICE)
def h2_missing(page: Page, _: float) -> str | None:
    """No subheading.

    Why: Subheadings let readers skim, and let search engines link to a part of the page.
    Fix: Divide the content with <h2> headings, if it has parts.
    """
    return None if "2" in page.detail.get("levels", "") else ""


@content_rule(NOTICE, is_optional=True)
def h3_missing(page: Page, _: float) -> str | None:
    """No third-level heading.

    Why: Long sections are easier to skim when they are divided again.
    Fix: Add <h3> headings where a section has parts. A short page needs none.
    """
    return None if "3" in page.detail.get("levels", "") else ""


@content_rule(NOTICE)
def heading_order(page: Page, _: float) -> str | None:
    """Heading level skipped.

    Why: People who move through a page by its headings wonder what they missed.
    Fix: Go down one level at a time, and set the size with CSS.
    """
    skip = _SKIPPED_LEVEL.search(page.detail.get("levels", ""))
    if not skip:
        return None
    levels = skip.group()
    return f"h{levels[0]} is followed by h{levels[1]}"
