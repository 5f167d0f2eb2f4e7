"""From an answer and its facts to a visit: whether the URL is indexable and, if not, why."""

from typing import NamedTuple

from crawler.config import Settings
from crawler.core.dates import DAY_SECONDS, FIRST_WEB_YEAR, epoch
from crawler.core.records import TEMPORARY, Directive, Facts, Flag, Lane, Reason, Role, Trait, Unreadable, Visit
from crawler.core.urls import is_web
from crawler.crawl.extract.directives import directives
from crawler.crawl.fetch import HTML_TYPES, Result, relevant_links
from crawler.crawl.scope import Scope
from crawler.http import Answer, Failure

REMEMBER_FAILING_DAYS = 7
_FIRST_WEB_SECOND = (FIRST_WEB_YEAR - 1970) * 365 * DAY_SECONDS

Verdict = tuple[Reason | None, str | None]


class _Kept(NamedTuple):
    """The last fields of a Visit: what a later crawl builds on."""

    facts_id: int | None = None
    good_at: float | None = None
    full_at: float | None = None
    etag: str | None = None
    link_header: str | None = None
    header_date: float | None = None


class Judge:
    def __init__(self, scope: Scope, settings: Settings) -> None:
        self._scope = scope
        self._remember_seconds = max(REMEMBER_FAILING_DAYS, settings.sitemap.grace_days) * DAY_SECONDS

    def redirect_target(self, result: Result) -> str | None:
        if not (result.answer and result.answer.is_redirect) or result.task.lane is Lane.OUTSIDE:
            return None
        target = result.answer.location
        return self._scope.site.identity(target)[:2048] if target and is_web(target) else None

    def visit(self, result: Result, facts: Facts | None, facts_id: int | None, redirect_id: int | None) -> Visit:
        """`facts` are those of the body just read."""
        task, answer, now = result.task, result.answer, result.fetched_at
        if answer is None:
            return Visit(task.url_id, task.role, task.depth, task.via_id, Reason.NOT_CHECKED)
        headers, before = answer.headers, task.previous
        robots = directives(headers["x-robots-tag"]) if "x-robots-tag" in headers else 0
        status, content_type = answer.status, answer.media_type or None
        size = answer.size if answer.body and not answer.truncated else answer.declared_size or answer.size or None
        flags = Flag.HSTS * ("strict-transport-security" in headers) | Flag.COMPRESSED * ("content-encoding" in headers)
        flags |= Flag.HTML * (result.form == "html" or content_type in HTML_TYPES)
        flags |= Flag.RENDERED * result.is_rendered
        millis: int | None = round(answer.seconds * 1000)
        kept, second = _Kept(), int(now)  # a whole number takes half the room in the store

        if status == 304 and before and not answer.failure:
            old, facts = before.visit, before.facts
            status, content_type, size, millis = 200, old.content_type, old.size, old.millis  # as a visitor gets it
            flags = old.flags & (Flag.COMPRESSED | Flag.HSTS | Flag.HTML) | Flag.NOT_MODIFIED
            etag = headers.get("etag", old.etag)
            kept = _Kept(old.facts_id, second, old.full_at, etag, old.link_header, old.header_date)
        elif facts:
            modified, sent = epoch(headers.get("last-modified")), epoch(headers.get("date")) or now - 1
            # A Last-Modified as new as the response is a clock, or may miss an edit made in the same second.
            modified = modified if modified and _FIRST_WEB_SECOND < modified < sent else None
            kept = _Kept(facts_id, second, second, headers.get("etag"), relevant_links(headers.get("link")), modified)

        if facts:
            reason, note = self._of_page(task.url, task.role, robots, facts)
            flags |= Flag.NOFOLLOW if (robots | facts.robots) & Directive.NOFOLLOW else 0
        else:
            reason, note = _of_answer(result, answer, redirect_id is not None)
            flags |= Flag.INCONCLUSIVE * (task.lane is not Lane.BODY and _is_inconclusive(answer))
            if reason in TEMPORARY and before and now - (before.visit.good_at or 0) < self._remember_seconds:
                # One bad hub must not drop its section, so the links that it last had are still followed.
                flags |= before.visit.flags & Flag.NOFOLLOW
                kept = _Kept(before.visit.facts_id, before.visit.good_at)
        return Visit(
            task.url_id, task.role, task.depth, task.via_id, reason, note, status, now, millis,
            task.attempts, content_type, size, flags, robots, redirect_id, *kept,
            needed_status=result.parsed.needed_status if isinstance(result.parsed, Unreadable) else None,
        )  # fmt: skip

    def _of_page(self, url: str, role: str, header_robots: int, facts: Facts) -> Verdict:
        if role != Role.PAGE:
            return Reason.RESOURCE, None
        if (header_robots | facts.robots) & Directive.NOINDEX:
            return Reason.NOINDEX, "X-Robots-Tag header" if header_robots & Directive.NOINDEX else "robots meta tag"
        if facts.refresh:
            return (
                Reason.SCRIPT_REDIRECT if facts.traits & Trait.SCRIPT_REDIRECT else Reason.META_REFRESH,
                facts.refresh,
            )
        if facts.canonical:
            return Reason.CANONICALISED, facts.canonical
        if rule := self._scope.googlebot_rule(url):
            return Reason.GOOGLEBOT, rule
        return None, None


def _of_answer(result: Result, answer: Answer, leads_somewhere: bool) -> Verdict:
    task = result.task
    if answer.is_challenge:
        return Reason.CHALLENGE, f"HTTP {answer.status}"
    if answer.failure is Failure.PRIVATE_ADDRESS:
        return Reason.PRIVATE_ADDRESS, answer.detail
    if answer.failure and answer.status in (0, 200):
        return Reason.NO_RESPONSE, answer.detail
    if answer.is_redirect and task.lane is not Lane.OUTSIDE:
        return Reason.REDIRECT, None if leads_somewhere else "to no web address"
    if answer.status >= 400 or (task.role == Role.PAGE and answer.status > 206):
        is_temporary = answer.status in (408, 429) or 500 <= answer.status <= 599
        return Reason.SERVER_ERROR if is_temporary else Reason.CLIENT_ERROR, f"HTTP {answer.status}"
    if task.role != Role.PAGE:
        return Reason.RESOURCE if task.role == Role.RESOURCE else Reason.EXTERNAL, None
    if isinstance(result.parsed, Unreadable):
        return Reason.NOT_RENDERED if result.is_rendered else Reason.UNPARSABLE, result.parsed.why
    if answer.status != 200:
        return Reason.EMPTY, f"HTTP {answer.status}"
    if answer.media_type not in (*HTML_TYPES, "application/pdf") and (answer.media_type or answer.size):
        return Reason.NOT_HTML, answer.media_type or None
    return (Reason.TOO_LARGE, f"over {answer.size:,} bytes") if answer.truncated else (Reason.EMPTY, None)


def _is_inconclusive(answer: Answer) -> bool:
    """Many hosts turn robots away, or are down for a minute. Neither makes a link broken."""
    if answer.failure:
        return answer.failure in (Failure.TIMEOUT, Failure.PRIVATE_ADDRESS, Failure.REDIRECT_LOOP)
    return answer.is_challenge or answer.status in (401, 403, 405, 406, 407, 408, 429, 451, 503) or answer.status > 599
