"""One try at one URL of the site: a page with its body, or a status check."""

import asyncio
import time
from dataclasses import dataclass, replace

from crawler.config.model import CrawlSettings
from crawler.core.own_fields import Finder
from crawler.core.records import Directive, Lane, Reason, Role, Unreadable
from crawler.core.refresh import parse_refresh
from crawler.core.robots import MAX_BYTES as MAX_ROBOTS_BYTES
from crawler.core.robots import decoded as decoded_robots
from crawler.core.urls import is_web, origin_of
from crawler.crawl.extract.directives import directives
from crawler.crawl.extract.records import Body, BodyForm, Parsed, Recipe
from crawler.crawl.other_origins import OtherOrigins
from crawler.crawl.revalidation import Sameness, validators, version_of
from crawler.crawl.status_checks import FILE_HEADERS, PAGE_HEADERS, StatusChecks
from crawler.http import Answer, Client, Failure, Request
from crawler.http.firewalls import CHALLENGE_STATUSES, MAX_CHALLENGE_BYTES
from crawler.http.request import ByteLimit
from crawler.store.tasks import Previous, Task
from crawler.store.validated import Validated

HTML_TYPES = ("text/html", "application/xhtml+xml")

_UNTYPED = ("", "application/octet-stream")
_DRAIN_BYTES = 65_536  # to read an unwanted body this small is cheaper than a new connection


@dataclass(slots=True)
class Result:
    task: Task
    answer: Answer | None  # None: never asked
    fetched_at: float = 0.0
    form: BodyForm | None = None  # of a body that is read
    body: Body | None = None  # kept while it may yet be rendered
    body_digest: int | None = None
    is_rendered: bool = False
    skipped_as: Reason | None = None  # why it was never asked
    stand_in: Reason | None = None  # if its body is an error, or the site's not-found page
    parsed: Parsed | Unreadable | None = None  # its facts, or why there are none


class Fetcher:
    def __init__(self, client: Client, recipe: Recipe, settings: CrawlSettings, conditional: bool) -> None:
        self._client = client
        self._site = recipe.site
        self._header_fields = [field for field in recipe.fields if field.finder is Finder.HEADER]
        self._settings = settings
        self._conditional = conditional
        self._checks = StatusChecks(client, settings.timeout, recipe.site.url)
        self._has_bare_304s = False  # the site's 304s do not say which version it has
        self._other_origins = OtherOrigins(lambda url: self._checks.check(Request(url, headers=PAGE_HEADERS)))

    async def fetch(self, task: Task) -> Answer:
        url = self._site.local(task.url)
        if task.role == Role.EXTERNAL and not self._site.serves(task.url):
            return await self._other_origins.check(url)
        if task.lane is not Lane.BODY:
            headers = FILE_HEADERS if task.role == Role.RESOURCE else PAGE_HEADERS
            return await self._checks.check(Request(url, headers=headers))
        limit = self._limit if task.role == Role.PAGE else self._settings.max_page_bytes
        # A 304 need not repeat a header, so it cannot show what became of one that a field reads.
        may_revalidate = self._conditional and not self._field_header_names(task)
        answer = await self._revalidate(url, limit, task.previous) if may_revalidate and task.previous else None
        answer = answer or await self._get(url, limit)
        target = answer.location if answer.is_redirect else None
        if target and self._is_same_page(target, task):
            return await self._get(target, limit)
        return answer

    async def _get(self, url: str, limit: ByteLimit) -> Answer:
        answer = await self._client.fetch(Request(url, limit, headers=PAGE_HEADERS, is_direct=True))
        if answer.status == 304:  # a cache has passed on what was meant for someone else
            return Answer(url, failure=Failure.BAD_BODY, detail="HTTP 304 to a request for the whole page")
        return answer

    async def _revalidate(self, url: str, limit: ByteLimit, previous: Previous) -> Answer | None:
        """Any answer but a 304 that cannot be believed. None if the page must be asked for in full."""
        conditions = validators(previous, time.time())
        if not conditions:
            return None
        if previous.visit.etag or not self._has_bare_304s:
            answer = await self._client.fetch(Request(url, limit, headers=PAGE_HEADERS | conditions, is_direct=True))
            if answer.status != 304:
                return answer
            if version_of(answer, previous.visit) is not Sameness.UNSTATED:
                return answer if _confirms(answer, previous) else None
            self._has_bare_304s = True
        head = await self._client.fetch(Request(url, method="HEAD", headers=PAGE_HEADERS, is_direct=True))
        if head.status in (429, 503):
            return head
        return replace(head, status=304) if head.ok and _confirms(head, previous) else None

    def _is_same_page(self, target: str, task: Task) -> bool:
        """A redirect that only adds a session id leads to the same page.

        Any other is recorded, and its target is a task of its own.
        """
        asked = self._site.local(task.url)
        if not is_web(target) or origin_of(target) != origin_of(asked) or target.partition("#")[0] == asked:
            return False
        acts = self._settings.actions(self._site.root).sign(target, is_own=True)
        return self._site.identity(target) == task.url and not acts

    def body_of(self, task: Task, answer: Answer) -> Body | None:
        """What there is to read in an answer."""
        if answer.ok and task.role == Role.PAGE and _redirects_at_once(answer) and not _has_html(answer):
            return Body(task.url, BodyForm.HTML, b"<html>", refresh_header=answer.refresh)
        if not answer.ok or not answer.body or answer.body.isspace():
            return None
        form = _form(answer) if task.role == Role.PAGE else _form_of_resource(answer)
        if not form or (answer.truncated and form is BodyForm.HTML):
            return None
        data = answer.body
        if answer.truncated:  # the size then stands for the unread part, so that a change there is seen
            data += str(answer.declared_size).encode()
        links = relevant_links(answer.headers.get("link")) or ""
        headers = tuple(
            (name, answer.headers[name]) for name in self._field_header_names(task) if name in answer.headers
        )
        return Body(task.url, form, data, answer.content_type, links, task.via_url, "", answer.refresh, headers)

    def _field_header_names(self, task: Task) -> list[str]:
        if not self._header_fields or task.role != Role.PAGE:
            return []
        return [field.query.lower() for field in self._header_fields if field.covers(task.url)]

    def _limit(self, head: Answer) -> int:
        if head.status == 200 and head.media_type in (*HTML_TYPES, "application/pdf", *_UNTYPED):
            is_download = head.media_type == "application/octet-stream" and not head.url.lower().endswith(".pdf")
            if not is_download:
                return self._settings.max_page_bytes
        if head.status in CHALLENGE_STATUSES and head.media_type in HTML_TYPES:
            return MAX_CHALLENGE_BYTES
        # An error page may be damaged or endless without harm: its status is all that is wanted.
        is_small = 0 < (head.declared_size or 0) < _DRAIN_BYTES
        return _DRAIN_BYTES if is_small else 0


def _confirms(answer: Answer, previous: Previous) -> bool:
    """Whether an answer without a body shows that the stored facts hold. Some of them come from headers."""
    link_header = answer.headers.get("link")
    if link_header and relevant_links(link_header) != previous.visit.link_header:
        return False
    return not _redirects_at_once(answer) and version_of(answer, previous.visit) is Sameness.SAME


def has_other_headers(answer: Answer, page: Validated) -> bool:
    """Whether the headers of a whole answer say something else of a page than the stored ones did."""
    return (
        directives(answer.headers.get("x-robots-tag", "")) & ~Directive.PRESENT != page.robots & ~Directive.PRESENT
        or relevant_links(answer.headers.get("link")) != page.link_header
        or (answer.media_type or None) != page.content_type
        or _redirects_at_once(answer)
    )


def relevant_links(header: str | None) -> str | None:
    """A Link header, unless it only preloads things."""
    lowered = header.lower() if header else ""
    return header if any(word in lowered for word in ("canonical", "hreflang", "next", "prev")) else None


def _redirects_at_once(answer: Answer) -> bool:
    """By a Refresh header, which needs no page to carry it."""
    refresh = parse_refresh(answer.refresh) if "refresh" in answer.headers else None
    return refresh is not None and refresh.whole_seconds == 0 and bool(refresh.href)


def _has_html(answer: Answer) -> bool:
    return _form(answer) is BodyForm.HTML and bool(answer.body.strip())


def _form_of_resource(answer: Answer) -> BodyForm:
    return BodyForm.STYLE if answer.media_type == "text/css" else BodyForm.SCRIPT


def _form(answer: Answer) -> BodyForm | None:
    media_type = answer.media_type
    if media_type in HTML_TYPES:
        return BodyForm.HTML
    if media_type == "application/pdf" or (media_type in _UNTYPED and answer.body.startswith(b"%PDF-")):
        return BodyForm.PDF
    starts_with_tag = answer.body[:512].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
    return BodyForm.HTML if starts_with_tag and not media_type else None


async def fetch_robots(client: Client, site_url: str, settings: CrawlSettings) -> Answer:
    """The last answer. It may be one that `hides_rules`."""
    for attempt in range(settings.retries + 1):
        answer = await client.download(origin_of(site_url) + "/robots.txt", max_bytes=MAX_ROBOTS_BYTES)
        wait_seconds = answer.retry_after_seconds or 0
        hopeless = answer.failure in (Failure.DNS, Failure.TLS) or wait_seconds > settings.max_retry_after
        if not hides_rules(answer) or hopeless or attempt == settings.retries:
            break
        await asyncio.sleep(max(wait_seconds, settings.retry_delay * 2**attempt))
    return answer


def hides_rules(answer: Answer) -> bool:
    """Whether the site could not say what its rules are, which is not to say that it has none."""
    return answer.is_temporary or answer.is_challenge


def robots_text(answer: Answer) -> str:
    if not answer.ok:
        return ""
    text = decoded_robots(answer.body)
    return text.rpartition("\n")[0] if answer.truncated else text  # half a rule would match too much
