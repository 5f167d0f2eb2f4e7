"""What becomes of a URL that a page points to: fetched, checked, or passed over for a reason."""

from collections import Counter
from typing import NamedTuple

from crawler.config.model import CrawlSettings
from crawler.core.actions import Sign
from crawler.core.records import Lane, LinkKind, Reason, Role
from crawler.core.robots import TOKEN, Robots
from crawler.core.urls import MAX_URL_LENGTH, Patterns, Site, is_web, origin_of, rfc3986, same_site, target_of
from crawler.http.redirects import MAX_REDIRECTS

DEPTH_LIMIT = 1_000  # with no crawl.max_depth set, a path this long is taken for a trap
_DEPTH_AHEAD = 100  # unless it came by a page that leads to new ones, within this many clicks
_HIGHEST_DEPTH_LIMIT = 50_000
_MAX_SEGMENT_REPEATS = 3
_MAX_SEGMENTS_WITH_REPEATS = 10  # a short path may well be real, as /v/1/1/1/1 is


class Decision(NamedTuple):
    role: Role
    lane: Lane | None = None  # None: not fetched
    reason: Reason | None = None
    note: str | None = None


_FETCH_PAGE = Decision(Role.PAGE, Lane.BODY)


class Scope:
    def __init__(
        self, site: Site, settings: CrawlSettings, robots: Robots, follows: bool = True, checks: bool = True
    ) -> None:
        """Without `follows` no page is fetched for a link to it, and without `checks` no resource is."""
        self._follows = follows
        self._checks = checks
        self.site = site
        self._settings = settings
        self._robots = robots
        self.actions = settings.actions(site.root)
        self._excluded = Patterns(settings.exclude)
        self._googlebot_differs = robots.rules("googlebot") != robots.rules(TOKEN)
        self.max_depth = DEPTH_LIMIT if settings.max_depth is None else settings.max_depth

    def is_near_depth_limit(self, depth: int) -> bool:
        """Of the limit that guards against traps. One that the owner chose stays as it is."""
        return self._settings.max_depth is None and depth + _DEPTH_AHEAD > self.max_depth

    def allow_beyond(self, depth: int) -> None:
        self.max_depth = min(depth + _DEPTH_AHEAD, _HIGHEST_DEPTH_LIMIT)

    def decide(self, url: str, kind: str, is_followed: bool, depth: int | None, hops: int) -> Decision:
        if kind == LinkKind.MALFORMED or not is_web(url):
            return Decision(Role.EXTERNAL, reason=Reason.MALFORMED)
        is_resource = kind in LinkKind.RESOURCES
        on_origin = self.site.serves(url)
        if on_origin and is_resource:
            role = Role.RESOURCE
        elif on_origin and self.site.contains(url):
            role = Role.PAGE
        else:
            role = Role.EXTERNAL
        # Escaping at most triples a URL's length, so most need not be escaped to tell.
        if len(url) > MAX_URL_LENGTH // 3 and len(rfc3986(url)) > MAX_URL_LENGTH:
            return Decision(role, reason=Reason.URL_TOO_LONG)
        if refusal := self._action(url, kind, role, on_origin):
            return refusal
        if on_origin and (refusal := self._refusal(url, role)):
            return refusal
        may_lead_in = not on_origin and is_followed and not is_resource and self._is_page_at_other_origin(url)
        if role is Role.EXTERNAL and not may_lead_in and not self._settings.check_external:
            return Decision(role, reason=Reason.EXTERNAL)
        if not is_followed and not is_resource:
            return Decision(role, reason=Reason.NOFOLLOW)
        is_start = depth == 0  # or where a start URL redirects to
        is_wanted = self._follows if role is Role.PAGE else self._checks
        if not is_start and not is_wanted:
            return Decision(role, reason=Reason.NOT_CHECKED)
        if hops > MAX_REDIRECTS:
            return Decision(role, reason=Reason.TOO_MANY_REDIRECTS)
        if role is Role.PAGE:
            is_too_deep = depth is not None and depth > self.max_depth
            return Decision(role, reason=Reason.TOO_DEEP) if is_too_deep else _FETCH_PAGE
        if not on_origin and not may_lead_in:
            return Decision(role, Lane.OUTSIDE)
        return Decision(role, Lane.BODY if kind in (LinkKind.SCRIPT, LinkKind.STYLE) else Lane.CHECK)

    def forbids(self, url: str) -> Decision | None:
        """What speaks against asking for a URL of this origin that a person named. No guard against traps does."""
        refusal = self._action(url, LinkKind.LINK, Role.PAGE, on_origin=True) or self._refusal(url, Role.PAGE)
        return None if refusal and refusal.reason is Reason.REPEATED_SEGMENT else refusal

    def _is_page_at_other_origin(self, url: str) -> bool:
        """Whether it is a page that may be fetched, but for its scheme or `www.`. Most such URLs redirect to it."""
        site = self.site
        if not self._follows or site.is_folder or not same_site(url, site.url):
            return False
        own = site.public(origin_of(site.url) + target_of(url))
        if not site.contains(own):
            return False
        return not self.actions.sign(own, is_own=True) and not self._refusal(own, Role.PAGE)

    def googlebot_rule(self, url: str) -> str | None:
        """The rule that keeps Googlebot from a URL that we may fetch."""
        return self._blocking_rule(url, "googlebot") if self._googlebot_differs else None

    def _blocking_rule(self, url: str, token: str) -> str | None:
        """The site's own robots.txt may name a page by its public path, or by its path on the staging site."""
        if not self._robots.allows(url, token):
            return self._robots.blocking_rule(url, token)
        if self._settings.robots_file:
            return None
        local = self.site.local(url)
        if local != url and not self._robots.allows(local, token):
            return self._robots.blocking_rule(local, token)
        return None

    def _action(self, url: str, kind: str, role: Role, on_origin: bool) -> Decision | None:
        sign = self.actions.sign(url, is_own=on_origin, is_loaded=kind in LinkKind.RESOURCES)
        if not sign and kind == LinkKind.ACTION:
            sign = Sign.MARKED
        return Decision(role, reason=Reason.ACTION, note=sign.value) if sign else None

    def _refusal(self, url: str, role: Role) -> Decision | None:
        target = target_of(url)
        if target.startswith("/cdn-cgi/"):
            return Decision(role, reason=Reason.CDN_PATH)
        if pattern := self._excluded.match(url):
            return Decision(role, reason=Reason.CRAWL_EXCLUDED, note=pattern)
        if rule := self._blocking_rule(url, TOKEN):
            return Decision(role, reason=Reason.ROBOTS, note=rule)
        if target.count("/") > _MAX_SEGMENTS_WITH_REPEATS and _is_endless(url):
            return Decision(role, reason=Reason.REPEATED_SEGMENT)
        return None


def repeats_a_segment(url: str) -> bool:
    return max(Counter(_segments_of(url)).values(), default=0) > _MAX_SEGMENT_REPEATS


def _is_endless(url: str) -> bool:
    return len(_segments_of(url)) > _MAX_SEGMENTS_WITH_REPEATS and repeats_a_segment(url)


def _segments_of(url: str) -> list[str]:
    return target_of(url).partition("?")[0].removesuffix("/").split("/")[1:]
