import re

from crawler.audit.facts import Link, Page, Snapshot
from crawler.audit.rule import CLICKS, INDEXABLE, NOTICE, WARNING, Found, link_rule, site_rule, url_rule
from crawler.audit.similar import sharing
from crawler.core.records import Reason
from crawler.core.sessions import TRACKER_NAME
from crawler.core.urls import folder_of_index, target_of
from crawler.store.audited import Likeness

_TRACKING = re.compile(rf"utm_\w+|{TRACKER_NAME.pattern}", re.IGNORECASE)
_ESCAPE = re.compile(r"%[0-9A-F]{2}", re.IGNORECASE)
_CONTINUATION_BYTE = re.compile(r"%[89AB][0-9A-F]", re.IGNORECASE)  # of a character in UTF-8


@url_rule(NOTICE, INDEXABLE, 115, "characters")
def url_long(page: Page, limit: float) -> str | None:
    """Long URL.

    Why: It is cut short in results, and breaks when pasted into mail.
    Fix: Use shorter names for new pages. Rename an old one only with a redirect.
    """
    if len(page.url) <= limit:
        return None
    # As a reader sees it, an escaped character is one character.
    length = len(_ESCAPE.sub("_", _CONTINUATION_BYTE.sub("", page.url)))
    return f"{length} characters" if length > limit else None


@url_rule(WARNING, INDEXABLE, via=CLICKS)
def url_spaces(page: Page, _: float) -> str | None:
    """Space in the URL.

    Why: Links to it break when they are pasted as text.
    Fix: Use hyphens, and redirect the old address.
    """
    return "" if "%20" in page.url and "%20" in page.url.partition("?")[0] else None


@url_rule(NOTICE, INDEXABLE)
def url_uppercase(page: Page, _: float) -> str | None:
    """Capital letters in the URL.

    Why: People and tools retype it in lower case, which is another URL.
    Fix: Use lower case for new pages.
    """
    if page.url.islower():
        return None
    without_query = page.url.partition("?")[0]
    return None if _ESCAPE.sub("", without_query).islower() else ""


@url_rule(NOTICE, INDEXABLE, via=CLICKS)
def url_double_slash(page: Page, _: float) -> str | None:
    """Double slash in the URL.

    Why: It is usually a second address for the same page, made by joining two paths.
    Fix: Correct the links, and redirect it to the single-slash form.
    """
    return "" if page.url.count("//") > 1 and "//" in target_of(page.url).partition("?")[0] else None


@link_rule(NOTICE, CLICKS)
def url_tracking_parameter(link: Link, _: float) -> str | None:
    """Tracking parameter in an internal link.

    Why: It overwrites the visitor's real source in analytics, and makes a second URL for the page.
    Fix: Keep campaign parameters for links from outside.
    """
    if not link.extra.startswith("?"):
        return None
    dropped = link.extra.removeprefix("?").partition("#")[0].split(",")
    return ", ".join(name for name in dropped if _TRACKING.fullmatch(name)) or None


@site_rule(WARNING, likeness=Likeness.SPELLING)
def url_variants(site: Snapshot, _: float) -> Found:
    """One page under several spellings.

    Why: Links and rankings are split between URLs that differ only in letter case, a trailing slash or an ending.
    Fix: Redirect the variants to one form.
    """
    also_at = dict(sharing(site, Likeness.SPELLING))
    for row in site.query("SELECT id FROM audited_urls WHERE reason = ? ORDER BY url", Reason.DUPLICATE_INDEX):
        second = site.page(row["id"])
        first = site.page(second.note) if second and second.note else None
        # Every static host serves a folder's index page under both names.
        if first and first.is_content and second and folder_of_index(first.url) != folder_of_index(second.url):
            also_at.setdefault(first.id, second.url)
            also_at.setdefault(second.id, first.url)
    for url_id, others in also_at.items():
        yield url_id, f"also at {others}"
