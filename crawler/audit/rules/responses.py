import re

from crawler.audit.facts import Link, Page
from crawler.audit.rule import (
    ANY_LINK,
    CLICKS,
    EMBEDDED,
    ERROR,
    INDEXABLE,
    NOTICE,
    WARNING,
    link_rule,
    target_rule,
    url_rule,
)
from crawler.core.records import Flag, LinkKind, Reason, Role, Trait

FAILED = (Reason.CLIENT_ERROR, Reason.SERVER_ERROR, Reason.NO_RESPONSE)

_NAVIGATING = CLICKS | {LinkKind.REFRESH, LinkKind.PAGINATION}
_CANNOT = r"(not|cannot|can.t|could ?n.t|can not|does ?n.t)"
_THING = r"(th[aie]s?t? )?(page|file|product|article)"
_NOT_FOUND = re.compile(
    rf"""(oops\W*|sorry\W*)?(error\W*)?(404\W*(error\W*)?)?(
    {_THING} (you (are looking for|requested) )?(was |is )?{_CANNOT}( be)? (found|exist)|we {_CANNOT} find {_THING}|
    not found|nothing found|seite nicht gefunden|page (introuvable|non trouvée)|página no encontrada|(?<=404))\W*
    """.replace("\n    ", ""),
    re.IGNORECASE,
)
_TITLE_SEPARATOR = re.compile(r" [|\-–—·] |: ")
_TOO_MANY_WORDS_FOR_AN_ERROR = 300
# Fragments that a browser or a script handles without an element of that name.
_NO_ELEMENT_NEEDED = re.compile(r"top$|$|[!/?]|:~:|.*=", re.IGNORECASE)


@target_rule(ERROR, _NAVIGATING, (Reason.CLIENT_ERROR,), judges_start_urls=True)
def broken_link(page: Page, _: float) -> str | None:
    """Broken internal link.

    Why: Visitors meet an error page, and the link's weight is lost.
    Fix: Correct or remove the link on the pages listed, or redirect this URL to its successor.
    """
    return page.note if page.is_internal and not page.is_tool else None  # a tool answers 404 for an empty list


@target_rule(NOTICE, frozenset({LinkKind.IN_SCRIPT}), FAILED)
def broken_link_in_script(page: Page, _: float) -> str | None:
    """Link in a script that does not work.

    Why: If the script puts it on a page, visitors meet an error. It may also be only a pattern or a comment.
    Fix: Correct it if the script uses it as it stands.
    """
    return page.note if page.is_internal and not page.is_tool else None


@url_rule(ERROR, (Reason.SERVER_ERROR,), via=ANY_LINK)
def server_error(page: Page, _: float) -> str | None:
    """Server error.

    Why: Search engines slow down when they meet errors, and drop a page that keeps failing.
    Fix: Look for this URL in the server's error log.
    """
    if not page.is_internal or page.role == Role.RESOURCE:
        return None
    evidence = str(page.note) if page.attempts == 1 else f"{page.note} on the last of {page.attempts} tries"
    return f"{evidence}; a rate limit, so raise crawl.delay" if page.status == 429 else evidence


@url_rule(ERROR, (Reason.ERROR_PAGE,), via=ANY_LINK)
def error_page(page: Page, _: float) -> str | None:
    """Error or blank in place of a page's content.

    Why: It answers 200, so search engines replace what they knew of the page with this.
    Fix: Mend the cause, and answer 503 while it lasts. If the page is meant to read so, run `nightmap publish --force`.
    """
    return f"it now shows {page.note}"


@url_rule(ERROR, (Reason.NO_RESPONSE, Reason.UNPARSABLE, Reason.NOT_RENDERED), via=ANY_LINK)
def no_response(page: Page, _: float) -> str | None:
    """No usable answer.

    Why: A page that times out, breaks off or cannot be parsed or rendered is of no use to visitors or search engines.
    Fix: Open the URL yourself, and check the server, any firewall before it, and what the page loads.
    """
    return page.note if page.is_internal and page.role != Role.RESOURCE else None


@target_rule(ERROR, EMBEDDED, FAILED)
def broken_resource(page: Page, _: float) -> str | None:
    """Broken image, script, style, frame or media file.

    Why: The pages that use it look or work wrong, for search engines too.
    Fix: Restore the file, or correct the reference on the pages listed.
    """
    return page.note if page.is_internal or not page.flags & Flag.INCONCLUSIVE else None


@target_rule(WARNING, _NAVIGATING, (*FAILED, Reason.TOO_MANY_REDIRECTS))
def broken_external_link(page: Page, _: float) -> str | None:
    """Broken external link.

    Why: Dead links make a page look abandoned.
    Fix: Link to the new address or an archived copy, or remove the link.
    """
    if page.is_internal or page.flags & Flag.INCONCLUSIVE:
        return None
    return page.note or page.state


@target_rule(NOTICE, CLICKS, (*FAILED, Reason.CHALLENGE, Reason.PRIVATE_ADDRESS))
def unverified_external_link(page: Page, _: float) -> str | None:
    """External link that could not be verified.

    Why: The other site turned the check away or was slow, so the link may or may not work.
    Fix: Open it in a browser.
    """
    return page.note if not page.is_internal and page.flags & Flag.INCONCLUSIVE else None


@link_rule(WARNING, CLICKS, names_fragment=True)
def broken_fragment(link: Link, _: float) -> str | None:
    """Link to a missing place on a page.

    Why: The visitor lands at the top of the page, not at the part that the link promised.
    Fix: Give that part the id, or correct the text after the #.
    """
    fragment = link.extra.partition("#")[2]
    if _NO_ELEMENT_NEEDED.match(fragment):
        return None
    target = link.target
    if target is None:
        return None
    page = target.after_redirects()
    is_read = page.status == 200 and page.flags & Flag.HTML and page.reason != Reason.TOO_LARGE
    if not is_read or page.traits & Trait.SHELL:
        return None
    name = fragment.partition(":~:")[0]
    return None if page.has_id(name) else f'the page has no id "{name}"'


@url_rule(WARNING, (None, Reason.SOFT_404))
def soft_404(page: Page, _: float) -> str | None:
    """Error page that answers 200.

    Why: Search engines waste visits on it, and may show it as if it were content.
    Fix: Answer 404 or 410 for pages that do not exist.
    """
    if page.reason:
        return f"it answers 200 but {Reason.SOFT_404.text}"
    if not page.is_content or page.words >= _TOO_MANY_WORDS_FOR_AN_ERROR:
        return None
    title_parts = _TITLE_SEPARATOR.split(page.title or "")
    for text in (page.h1, *title_parts[:2]):
        if text and _NOT_FOUND.fullmatch(text):
            return f'it answers 200 but says "{text}"'
    return None


@url_rule(WARNING, (Reason.EMPTY, None), via=CLICKS)
def empty_page(page: Page, _: float) -> str | None:
    """Empty page.

    Why: There is nothing for a visitor to see or a search engine to index.
    Fix: Restore its content, or answer 404.
    """
    if page.reason:
        return page.note or "the body is empty"
    if page.words or not page.is_content or page.traits & Trait.SHELL:
        return None
    if "images" in page.detail or "embeds" in page.detail:
        return None
    return "its main content has no text and no image"


def _was_timed(page: Page) -> bool:
    return not page.flags & Flag.NOT_MODIFIED


@url_rule(WARNING, INDEXABLE, 1, "seconds", subject=_was_timed, is_of_the_moment=True)
def slow_response(page: Page, limit: float) -> str | None:
    """Slow response twice in a row.

    Why: Visitors give up on slow pages, and search engines crawl a slow site less.
    Fix: Cache the page, or find what the server waits for.
    """
    if not page.millis or page.millis <= limit * 1000 or not page.is_content:
        return None
    earlier = page.earlier_millis or 0
    return f"{page.millis / 1000:.1f} s, and {earlier / 1000:.1f} s the time before" if earlier > limit * 1000 else None


@url_rule(NOTICE, (None, Reason.REDIRECT), is_of_the_moment=True)
def flaky_page(page: Page, _: float) -> str | None:
    """Page that needed a retry.

    Why: It failed and then worked, so some visitors meet the failure.
    Fix: Check the server's log for overload or restarts at the time of the crawl.
    """
    return f"it answered on try {page.attempts}" if page.attempts and page.attempts > 1 else None
