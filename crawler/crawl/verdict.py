"""From an answer and its facts to a visit: whether the URL is indexable and, if not, why."""

from typing import NamedTuple

from crawler.config import Settings
from crawler.core.dates import DAY_SECONDS, FIRST_WEB_YEAR, epoch
from crawler.core.records import (
    FAILED,
    TEMPORARY,
    Directive,
    Facts,
    Flag,
    Lane,
    Reason,
    Role,
    SpotCheck,
    Trait,
    Unreadable,
    Visit,
    from_json,
)
from crawler.core.stand_ins import StandIns
from crawler.core.text import count
from crawler.core.urls import MAX_URL_LENGTH, Patterns, folder_of_index, is_web
from crawler.core.views import is_own_comment_page
from crawler.crawl.extract.directives import directives, expiry_times
from crawler.crawl.extract.records import BodyForm
from crawler.crawl.fetch import HTML_TYPES, Result, relevant_links
from crawler.crawl.scope import Scope
from crawler.http import Answer, Failure
from crawler.store.tasks import Task

REMEMBER_FAILING_DAYS = 7
_FIRST_WEB_SECOND = (FIRST_WEB_YEAR - 1970) * 365 * DAY_SECONDS
_GONE = (404, 410)
_NOT_THERE = (Failure.DNS, Failure.TLS, Failure.REFUSED)
_FLAGS_THAT_A_304_KEEPS = Flag.COMPRESSED | Flag.HSTS | Flag.HTML
_FLAGS_OF_ONE_NIGHT = Flag.IN_SITEMAP | Flag.FROM_SOURCE | Flag.FROM_TRAFFIC | Flag.NOISE | Flag.NOT_MODIFIED

Verdict = tuple[Reason | None, str | None]  # why a URL is not indexable, and the evidence


class _Kept(NamedTuple):
    """The fields of a Visit that a later crawl builds on."""

    facts_id: int | None = None
    good_at: float | None = None
    full_at: float | None = None
    etag: str | None = None
    link_header: str | None = None
    header_date: float | None = None
    failing_since: float | None = None
    body_digest: int | None = None


_NOTHING_KEPT = _Kept()


class Judge:
    def __init__(self, scope: Scope, settings: Settings, stand_ins: StandIns) -> None:
        self._scope = scope
        self._stand_ins = stand_ins
        self._always_listed = Patterns(settings.sitemap.always_listed_patterns)
        self._remember_seconds = max(REMEMBER_FAILING_DAYS, settings.sitemap.grace_days) * DAY_SECONDS

    def redirect_target(self, result: Result) -> str | None:
        answer = result.answer
        if not answer or not answer.is_redirect:
            return None
        target = answer.location
        if not target or not is_web(target):
            return None
        target = self._scope.site.identity(target)
        if result.task.lane is Lane.OUTSIDE and not self._scope.site.contains(target):
            return None  # the redirects of other sites count only where they lead into this one
        return target[: MAX_URL_LENGTH + 1]  # still too long, if it was

    def stand_in(self, task: Task, facts: Facts) -> Reason | None:
        """Whether a body is an error or the site's not-found page, and not the page that was asked for."""
        if not self._stand_ins or task.role != Role.PAGE or facts.refresh:
            return None
        surely_exists = (
            task.depth == 0
            or folder_of_index(task.url.partition("?")[0]) == self._scope.site.start
            or task.url in self._stand_ins.fallbacks
            or self._always_listed.match(task.url) is not None
        )
        before = task.previous
        last_good = before.facts if before and before.visit.reason != Reason.SOFT_404 else None
        return self._stand_ins.judge(task.url_id, facts, last_good, surely_exists, is_start=task.depth == 0)

    def visit(self, result: Result, facts: Facts | None, facts_id: int | None, redirect_id: int | None) -> Visit:
        """`facts` are those of the body just read."""
        task, answer = result.task, result.answer
        if answer is None:
            return self._unasked(task, result.skipped_as)
        before = task.previous
        robots = directives(answer.headers["x-robots-tag"]) if "x-robots-tag" in answer.headers else 0

        millis: int | None
        if answer.status == 304 and before and not answer.failure:
            # It is recorded as a visitor would get it.
            facts = before.facts
            status = 200
            content_type, size, millis = before.visit.content_type, before.visit.size, before.visit.millis
            flags = (before.visit.flags & _FLAGS_THAT_A_304_KEEPS) | Flag.NOT_MODIFIED
            kept = _kept_after_304(before.visit, answer, result.fetched_at)
        else:
            status = answer.status
            content_type = answer.media_type or None
            size = _size_bytes(answer)
            millis = round(answer.seconds * 1000)
            flags = _flags(result, answer)
            kept = _kept_of_body(facts_id, result.body_digest, answer, result.fetched_at) if facts else _NOTHING_KEPT

        shown_facts_id = None
        if facts and result.stand_in is Reason.ERROR_PAGE:
            reason, note = _of_error_page(facts)
            shown_facts_id = facts_id
            kept = _NOTHING_KEPT
            if before:  # for as long as it fails, since only its old self shows that this is an error
                flags |= before.visit.flags & Flag.NOFOLLOW
                kept = _kept_through_failure(before.visit, result.fetched_at)
        elif facts:
            reason, note = self._of_page(task.url, task.role, robots, facts)
            if result.stand_in:
                reason = reason or result.stand_in
                kept = _Kept(facts_id=facts_id)  # without validators, so that it is judged anew each time
            if (robots | facts.robots) & Directive.NOFOLLOW:
                flags |= Flag.NOFOLLOW
        else:
            reason, note = _of_answer(result, answer, leads_somewhere=redirect_id is not None)
            if task.lane is not Lane.BODY and _is_inconclusive(answer):
                flags |= Flag.INCONCLUSIVE
            if reason in TEMPORARY and before and self._was_good_lately(before.visit, result.fetched_at):
                # One bad hub must not drop its section, so the links that it last had are still followed.
                flags |= before.visit.flags & Flag.NOFOLLOW
                kept = _kept_through_failure(before.visit, result.fetched_at)

        return Visit(
            url_id=task.url_id,
            role=task.role,
            depth=task.depth,
            via_id=task.via_id,
            reason=reason,
            note=note,
            status=status,
            fetched_at=result.fetched_at,
            millis=millis,
            attempts=task.attempts,
            content_type=content_type,
            size=size,
            flags=flags,
            robots=robots,
            redirect_id=redirect_id,
            facts_id=kept.facts_id,
            good_at=kept.good_at,
            full_at=kept.full_at,
            etag=kept.etag,
            link_header=kept.link_header,
            header_date=kept.header_date,
            needed_status=result.parsed.needed_status if isinstance(result.parsed, Unreadable) else None,
            shown_facts_id=shown_facts_id,
            failing_since=kept.failing_since,
            body_digest=kept.body_digest,
            expires_at=_expires_at(answer, robots, facts),
        )

    def _unasked(self, task: Task, skipped_as: Reason | None) -> Visit:
        last = task.last_check
        if last and skipped_as is Reason.OVER_BUDGET and last.role == task.role:
            return self._carried(task, last)
        if last and task.lane is Lane.OUTSIDE and _stands_until_checked(last):
            # With no attempt, it counts as unchecked.
            return last._replace(depth=task.depth, via_id=task.via_id, attempts=0, flags=0, left_out=None)
        return Visit(task.url_id, task.role, task.depth, task.via_id, reason=skipped_as or Reason.NOT_CHECKED)

    def _carried(self, task: Task, last: Visit) -> Visit:
        """What the page said stands. What robots.txt and the rest of the site make of that is judged anew."""
        flags = last.flags & ~_FLAGS_OF_ONE_NIGHT | Flag.CARRIED
        reason, note = last.reason, last.note
        if before := task.previous:
            if not before.is_read_alike:
                flags |= Flag.READ_OTHERWISE
            if reason in (None, Reason.GOOGLEBOT, Reason.DUPLICATE_INDEX):
                reason, note = self._of_page(task.url, task.role, last.robots, before.facts)
        return last._replace(depth=task.depth, via_id=task.via_id, reason=reason, note=note, flags=flags, left_out=None)

    def spot_check(self, url: str, answer: Answer, facts: Facts | None) -> SpotCheck:
        """For a page that was requested outside the crawl."""
        task = Task(Lane.BODY, 0, 0, Role.PAGE, None, 0, None, url, None, None)
        result = Result(task, answer)
        if answer.media_type not in (*HTML_TYPES, "") and answer.ok:
            return SpotCheck(url, None, answer.status, None)  # a source may list any kind of file
        result.stand_in = self.stand_in(task, facts) if facts else None
        reason = self.visit(result, facts, facts_id=None, redirect_id=None).reason
        return SpotCheck(url, reason, answer.status, self.redirect_target(result))

    def _was_good_lately(self, visit: Visit, now: float) -> bool:
        return bool(visit.good_at) and now - (visit.failing_since or now) < self._remember_seconds

    def _of_page(self, url: str, role: str, header_robots: int, facts: Facts) -> Verdict:
        if role != Role.PAGE:
            return Reason.RESOURCE, None
        if header_robots & Directive.NOINDEX:
            return Reason.NOINDEX, _noindex_note("X-Robots-Tag header", header_robots)
        if facts.robots & Directive.NOINDEX:
            return Reason.NOINDEX, _noindex_note("robots meta tag", facts.robots)
        return self.apart_from_noindex(url, facts)

    def apart_from_noindex(self, url: str, facts: Facts) -> Verdict:
        if facts.refresh:
            reason = Reason.SCRIPT_REDIRECT if facts.traits & Trait.SCRIPT_REDIRECT else Reason.META_REFRESH
            return reason, facts.refresh
        if facts.canonical and not is_own_comment_page(facts.canonical, url):
            return Reason.CANONICALISED, facts.canonical
        if rule := self._scope.googlebot_rule(url):
            return Reason.GOOGLEBOT, rule
        return None, None


def _noindex_note(place: str, robots: int) -> str:
    return f"{place}, whose unavailable_after time has passed" if robots & Directive.EXPIRED else place


def _of_error_page(facts: Facts) -> Verdict:
    name = facts.h1 or facts.title
    words = count(facts.words, "word")
    return Reason.ERROR_PAGE, f'{words} under "{name[:100]}"' if name else words


def _expires_at(answer: Answer, header_robots: int, facts: Facts | None) -> float | None:
    times = []
    if header_robots & Directive.EXPIRES:
        times += expiry_times(answer.headers["x-robots-tag"])
    if facts and facts.robots & Directive.EXPIRES:
        times += from_json(facts.detail).get("expiry_times", [])
    return min(times, default=None)


def _size_bytes(answer: Answer) -> int | None:
    if answer.body and not answer.truncated:
        return answer.size
    return answer.declared_size or answer.size or None


def _flags(result: Result, answer: Answer) -> int:
    flags = 0
    if "strict-transport-security" in answer.headers:
        flags |= Flag.HSTS
    if "content-encoding" in answer.headers:
        flags |= Flag.COMPRESSED
    if result.form is BodyForm.HTML or answer.media_type in HTML_TYPES:
        flags |= Flag.HTML
    if result.is_rendered:
        flags |= Flag.RENDERED
    return flags


def _kept_of_body(facts_id: int | None, body_digest: int | None, answer: Answer, now: float) -> _Kept:
    headers = answer.headers
    modified = epoch(headers.get("last-modified"))
    sent = epoch(headers.get("date")) or now - 1
    # A Last-Modified as new as the response is a clock, or may miss an edit made in the same second.
    is_credible = modified is not None and _FIRST_WEB_SECOND < modified < sent
    return _Kept(
        facts_id=facts_id,
        good_at=int(now),  # a whole number takes half the room in the store
        full_at=int(now),
        etag=headers.get("etag"),
        link_header=relevant_links(headers.get("link")),
        header_date=modified if is_credible else None,
        body_digest=body_digest,
    )


def _kept_through_failure(before: Visit, now: float) -> _Kept:
    # It began to fail after its last good answer. Where runs are far apart, only the last day is held against it.
    failing_since = before.failing_since or max(before.good_at or 0, now - DAY_SECONDS)
    return _Kept(facts_id=before.facts_id, good_at=before.good_at, failing_since=failing_since)


def _kept_after_304(before: Visit, answer: Answer, now: float) -> _Kept:
    return _Kept(
        facts_id=before.facts_id,
        good_at=int(now),
        full_at=before.full_at,
        etag=answer.headers.get("etag", before.etag),
        link_header=before.link_header,
        header_date=before.header_date,
        body_digest=before.body_digest,
    )


def _of_answer(result: Result, answer: Answer, leads_somewhere: bool) -> Verdict:
    task = result.task
    if answer.is_challenge:
        return Reason.CHALLENGE, answer.describe()
    if answer.failure is Failure.PRIVATE_ADDRESS:
        return Reason.PRIVATE_ADDRESS, answer.detail
    if answer.failure and answer.status in (0, 200):
        return Reason.NO_RESPONSE, answer.detail
    if answer.is_redirect and leads_somewhere:
        cookies = ", ".join(answer.cookie_names)[:200]
        return Reason.REDIRECT, f"sets the cookie {cookies}" if cookies else None
    if answer.is_redirect and task.lane is not Lane.OUTSIDE:
        return Reason.REDIRECT, "to no web address"
    if answer.status >= 400 or (task.role == Role.PAGE and answer.status > 206):
        is_temporary = answer.status in (408, 429) or 500 <= answer.status <= 599
        reason = Reason.SERVER_ERROR if is_temporary else Reason.CLIENT_ERROR
        return reason, f"HTTP {answer.status}"
    if task.role == Role.RESOURCE:
        return Reason.RESOURCE, None
    if task.role == Role.EXTERNAL:
        return Reason.EXTERNAL, None
    if isinstance(result.parsed, Unreadable):
        reason = Reason.NOT_RENDERED if result.is_rendered else Reason.UNPARSABLE
        return reason, result.parsed.why
    if answer.status != 200:
        return Reason.EMPTY, f"HTTP {answer.status}"
    if answer.media_type not in (*HTML_TYPES, "application/pdf") and (answer.media_type or answer.size):
        return Reason.NOT_HTML, answer.media_type or None
    if answer.truncated:
        return Reason.TOO_LARGE, f"over {answer.size:,} bytes"
    return Reason.EMPTY, None


def _is_inconclusive(answer: Answer) -> bool:
    """Many hosts turn robots away, with any 4xx or by hanging up, or are down for a minute. That breaks no link."""
    if answer.failure:
        return answer.failure not in _NOT_THERE
    if 400 <= answer.status < 500:
        return answer.status not in _GONE or answer.is_challenge
    return answer.is_challenge or answer.status == 503 or answer.status > 599


def _stands_until_checked(check: Visit) -> bool:
    """For lack of time, no broken link must seem mended, and no page that an outside link redirects to be lost."""
    is_broken = check.reason in FAILED and not check.flags & Flag.INCONCLUSIVE
    return is_broken or check.redirect_id is not None
