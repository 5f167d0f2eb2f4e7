"""What has become of a page that was indexable: it is still there, it has moved, or it is lost for some cause."""

from enum import StrEnum
from typing import NamedTuple

from crawler.audit.facts import Page
from crawler.core.records import TEMPORARY, Reason, Role
from crawler.http.redirects import MAX_REDIRECTS
from crawler.survey.twins import stem_of

_PERMANENT = (301, 308)


class LossCause(StrEnum):
    """The word in the JSON, and the heading of its group."""

    heading: str

    def __new__(cls, value: str, heading: str = "") -> "LossCause":
        member = str.__new__(cls, value)
        member._value_, member.heading = value, heading
        return member

    GONE = "gone", "Gone"
    NOINDEX = "noindex", "Marked noindex"
    CANONICALISED = "canonicalised", "Canonicalised to another page"
    BLOCKED = "blocked", "Blocked by robots.txt"
    TO_HOME = "to-home", "Redirected to the home page"
    TEMPORARY = "temporary-redirect", "Redirected, but only temporarily"
    OFF_SITE = "off-site", "Redirected to another site"
    FAILING = "failing", "Failing"
    UNCHECKED = "unchecked", "Not checked"


class Survived(NamedTuple):
    page: Page  # the indexable one that stands for it
    has_moved: bool


class Lost(NamedTuple):
    cause: LossCause
    detail: str


_CAUSES: dict[str | None, LossCause] = {
    **dict.fromkeys((Reason.CLIENT_ERROR, Reason.SOFT_404, Reason.EMPTY, Reason.NOT_HTML), LossCause.GONE),
    Reason.NOINDEX: LossCause.NOINDEX,
    Reason.CANONICALISED: LossCause.CANONICALISED,
    **dict.fromkeys((Reason.ROBOTS, Reason.GOOGLEBOT), LossCause.BLOCKED),
    **dict.fromkeys((*TEMPORARY, Reason.UNPARSABLE, Reason.TOO_LARGE), LossCause.FAILING),
    **dict.fromkeys((Reason.REDIRECT, Reason.TOO_MANY_REDIRECTS), LossCause.FAILING),
}


def outcome_of(page: Page | None, was_home: bool = False) -> Survived | Lost:
    """`page` is what its URL gives now. A permanent redirect to an indexable page, but for the home page, is a move."""
    if page is None:
        return Lost(LossCause.UNCHECKED, "the crawl did not come to it")
    way = _way_from(page)
    end = way[-1]
    if _next_of(end):
        return Lost(LossCause.FAILING, "its redirects never end")
    redirects = [hop for hop in way[:-1] if hop.redirect_id or hop.refresh]
    if not redirects:
        return Lost(_cause_of(end), f"it {end.state}") if end.reason else Survived(end, has_moved=False)

    if end.role != Role.PAGE and not end.site.urls.contains(end.url):
        return Lost(LossCause.OFF_SITE, f"it redirects to {end.url}")
    if end.reason:
        return Lost(_cause_of(end), f"it redirects to {end.url}, which {end.state}")
    if was_home:  # which often leads to a language's own, and by a temporary redirect
        return Survived(end, has_moved=True)
    if _is_home(end):
        return Lost(LossCause.TO_HOME, "it redirects to the home page")
    for hop in redirects:
        if hop.redirect_id and hop.status not in _PERMANENT:
            return Lost(LossCause.TEMPORARY, f"it redirects to {end.url}, but with HTTP {hop.status}")
    return Survived(end, has_moved=True)


def _cause_of(page: Page) -> LossCause:
    return _CAUSES.get(page.reason, LossCause.UNCHECKED)


def _is_home(page: Page) -> bool:
    site = page.site
    starts = filter(None, map(site.page, (site.urls.start, site.urls.root)))
    return any(_way_from(start)[-1].id == page.id for start in starts)


def _way_from(page: Page) -> list[Page]:
    """The page, and each that it hands a search engine on to."""
    way = [page]
    while len(way) <= MAX_REDIRECTS + 1 and (following := _next_of(way[-1])):
        way.append(following)
    return way


def _next_of(page: Page) -> Page | None:
    if page.redirect_id:
        return page.site.page(page.redirect_id)
    if page.reason == Reason.DUPLICATE_INDEX and page.note:
        return page.site.page(page.note)
    # Search engines take an instant refresh for a permanent redirect. Static site generators mark it noindex too.
    if page.refresh and page.reason in (Reason.META_REFRESH, Reason.SCRIPT_REDIRECT, Reason.NOINDEX):
        return page.site.page(page.refresh)
    if page.reason == Reason.CANONICALISED and page.canonical:
        is_other_spelling = stem_of(page.canonical, has_text=False) == stem_of(page.url, has_text=False)
        return page.site.page(page.canonical) if is_other_spelling else None
    return None
