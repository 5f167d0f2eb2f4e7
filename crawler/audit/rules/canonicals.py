from crawler.audit.facts import Page
from crawler.audit.rule import CLICKS, ERROR, NOTICE, WARNING, content_rule, url_rule
from crawler.core.records import NOT_INDEXABLE, Flag, Reason
from crawler.core.views import is_own_comment_page

_CANONICALISED = (Reason.CANONICALISED,)
_EITHER = (None, Reason.CANONICALISED)
_UNFIT = {*NOT_INDEXABLE, Reason.SERVER_ERROR, Reason.NO_RESPONSE} - {Reason.CANONICALISED}


def is_unfit(target: Page | None) -> bool:
    """Whether a URL is known not to be indexable. One that was not fetched, or turned a check away, may well be."""
    return target is not None and target.reason in _UNFIT and not target.flags & Flag.INCONCLUSIVE


def _internal_canonical(page: Page) -> list[Page]:
    target = page.site.page(page.canonical) if page.canonical else None
    return [target] if target and target.is_internal else []


@content_rule(NOTICE, partners=_internal_canonical)
def canonical_missing(page: Page, _: float) -> str | None:
    """No canonical link.

    Why: If the page can be reached under several URLs, search engines choose one themselves.
    Fix: Add <link rel="canonical"> with the page's own full URL.
    """
    return None if "canonicals" in page.detail else ""


@url_rule(NOTICE, _CANONICALISED, via=CLICKS, partners=_internal_canonical)
def canonicalised(page: Page, _: float) -> str | None:
    """Page that names another as its canonical.

    Why: The other page is shown in its place, so this one is not listed.
    Fix: Nothing, if that is intended; but link to the canonical where you can.
    """
    return page.canonical


@content_rule(WARNING)
def canonical_to_comments(page: Page, _: float) -> str | None:
    """Canonical that names the page's own comments.

    Why: Search engines may show a page of comments in its place. nightmap lists the page itself.
    Fix: Point the canonical at the page. In WordPress, turn off "Break comments into pages" or change the theme.
    """
    return page.canonical if page.canonical and is_own_comment_page(page.canonical, page.url) else None


@url_rule(ERROR, _EITHER, partners=_internal_canonical, reads="canonicals")
def canonical_conflict(page: Page, _: float) -> str | None:
    """Canonicals that disagree.

    Why: Search engines ignore them all.
    Fix: Keep one, counting the Link header too.
    """
    canonicals = page.detail["canonicals"]
    if len(canonicals) < 2:
        return None
    urls = sorted({url for _, url, place in canonicals if url and place != "body"})
    return " and ".join(urls) if len(urls) > 1 else None


@url_rule(WARNING, _EITHER, partners=_internal_canonical, reads="canonicals")
def canonical_invalid(page: Page, _: float) -> str | None:
    """Canonical that is not a web address.

    Why: It is ignored.
    Fix: Give a full http or https URL.
    """
    for written, url, _place in page.detail["canonicals"]:
        if not url:
            return written or "it is empty"
    return None


@content_rule(NOTICE, partners=_internal_canonical, reads="canonicals")
def canonical_relative(page: Page, _: float) -> str | None:
    """Relative canonical.

    Why: It also points to itself on every copy of the site, such as a staging host or the http version.
    Fix: Give the full URL.
    """
    for written, url, _place in page.detail["canonicals"]:
        if url and written:
            return written
    return None


@url_rule(ERROR, _CANONICALISED, partners=_internal_canonical)
def canonical_target_not_indexable(page: Page, _: float) -> str | None:
    """Canonical that cannot be indexed.

    Why: This page gives way to one that cannot be shown, so neither may be.
    Fix: Point the canonical at a page that answers 200 and may be indexed.
    """
    target = page.site.page(page.canonical or "")
    return f"{target.url} {target.state}" if target and is_unfit(target) else None


@url_rule(WARNING, _CANONICALISED, partners=_internal_canonical)
def canonical_chain(page: Page, _: float) -> str | None:
    """Chain of canonicals.

    Why: Search engines may not follow a canonical that leads to another.
    Fix: Point straight at the final page.
    """
    target = page.site.page(page.canonical or "")
    return f"{target.url} → {target.canonical}" if target and target.reason == Reason.CANONICALISED else None


@url_rule(WARNING, _EITHER, partners=_internal_canonical, reads="canonicals")
def canonical_outside_head(page: Page, _: float) -> str | None:
    """Canonical outside the head.

    Why: Google ignores it there. An element that does not belong in the head, such as an image, ends the head early.
    Fix: Move the link up, before any such element.
    """
    for written, url, place in page.detail["canonicals"]:
        if place == "body":
            return url or written
    return None


@url_rule(WARNING, _CANONICALISED, partners=_internal_canonical)
def canonical_other_origin(page: Page, _: float) -> str | None:
    """Canonical on another origin.

    Why: The page hands its place in results to another host or scheme. Often that is a leftover from a move.
    Fix: Correct the site address in the CMS. If this is a staging copy, set site.public_url.
    """
    return page.canonical if page.canonical and not page.site.urls.on_origin(page.canonical) else None
