from crawler.audit.facts import Page, Snapshot
from crawler.audit.moved import likely_successors, missing_ids
from crawler.audit.rule import ANY_LINK, CLICKS, ERROR, NOTICE, WARNING, Found, site_rule, target_rule, url_rule
from crawler.audit.rules.responses import FAILED
from crawler.core.records import Flag, Reason

_REDIRECTS = (Reason.REDIRECT,)


def _told(page: Page, hops: list[Page]) -> str:
    return f"HTTP {page.status} → " + " → ".join(hop.url for hop in hops)


def _loops(hops: list[Page]) -> bool:
    return bool(hops) and (hops[-1].steady_target_id is not None or hops[-1].reason == Reason.TOO_MANY_REDIRECTS)


@target_rule(NOTICE, CLICKS, _REDIRECTS)
def link_to_redirect(page: Page, _: float) -> str | None:
    """Link to a redirect.

    Why: Each redirect costs the visitor a round trip.
    Fix: Link to the final address.
    """
    if page.is_lost_to_redirect:  # the page is to come back, so its links should stay
        return None
    hops = page.chain()
    return _told(page, hops[-1:]) if hops and not _loops(hops) else None


@url_rule(WARNING, _REDIRECTS, 1, "redirects in a row", ANY_LINK, partners=Page.chain)
def redirect_chain(page: Page, limit: float) -> str | None:
    """Chain of redirects.

    Why: Every hop adds delay, and search engines give up on long chains.
    Fix: Redirect straight to the final address.
    """
    hops = page.chain()
    return _told(page, hops) if len(hops) > limit and not _loops(hops) else None


@url_rule(ERROR, _REDIRECTS, via=ANY_LINK, partners=Page.chain)
def redirect_loop(page: Page, _: float) -> str | None:
    """Redirect loop.

    Why: The page can never be reached.
    Fix: Find the rules that undo each other, often one for the trailing slash, https or a cookie.
    """
    hops = page.chain()
    if not _loops(hops):
        return None
    cookies = dict.fromkeys(hop.note for hop in (page, *hops) if hop.redirect_id and hop.note)
    advice = f"; it {' and '.join(cookies)}, and Googlebot keeps no cookies" if cookies else ""
    return _told(page, hops) + advice


@url_rule(ERROR, _REDIRECTS, via=ANY_LINK, partners=Page.chain)
def redirect_to_error(page: Page, _: float) -> str | None:
    """Redirect to an error.

    Why: Visitors and old links end on a page that does not work.
    Fix: Point the redirect at a page that exists.
    """
    hops = page.chain()
    end = hops[-1] if hops else page
    if end.reason == Reason.REDIRECT and not end.redirect_id:
        return f"HTTP {end.status} {end.note}"
    is_broken = end.reason in FAILED and (end.is_internal or not end.flags & Flag.INCONCLUSIVE)
    return f"{_told(page, hops)}: {end.note}" if is_broken else None


@url_rule(NOTICE, _REDIRECTS, via=CLICKS, partners=Page.chain)
def temporary_redirect(page: Page, _: float) -> str | None:
    """Temporary redirect.

    Why: Search engines may keep showing the old address.
    Fix: If the move is for good, answer 301 or 308.
    """
    if page.is_lost_to_redirect:
        return None
    return _told(page, page.chain()[:1]) if page.status in (302, 303, 307) and page.steady_target_id else None


@url_rule(WARNING, (None, Reason.META_REFRESH), via=CLICKS, partners=Page.chain, reads="refresh")
def meta_refresh(page: Page, _: float) -> str | None:
    """Redirect by meta refresh or Refresh header.

    Why: It is slower than a real redirect, and a delayed one is not taken as permanent.
    Fix: Redirect on the server, with 301.
    """
    seconds, url = page.detail["refresh"]
    return f"to {url} after {seconds} s" if url and url != page.url else None


@site_rule(WARNING, quotes_site=True, is_of_missing_pages=True)
def moved_without_redirect(site: Snapshot, _: float) -> Found:
    """Listed page that has moved without a redirect.

    Why: It answers 404, so its visitors and its rank do not reach the page that took its place.
    Fix: Redirect it permanently to its successor.
    """
    missing = missing_ids(site)
    for url_id, evidence in site.recent_findings("moved-without-redirect").items():
        if url_id in missing:  # the crawl that last saw the page may be gone by now
            yield url_id, evidence
    for url_id, successor in likely_successors(site, missing):
        yield url_id, f"its likely successor is {successor}"
