"""One try at one URL of the site: a page with its body, or a status check."""

import asyncio
import time
from dataclasses import dataclass
from email.utils import formatdate
from functools import lru_cache, partial

from crawler.config.model import CrawlSettings
from crawler.core.dates import DAY_SECONDS
from crawler.core.records import Directive, Flag, Lane, Reason, Role, Unreadable
from crawler.core.refresh import parse_refresh
from crawler.core.robots import MAX_BYTES as MAX_ROBOTS_BYTES
from crawler.core.robots import decoded as decoded_robots
from crawler.core.urls import Site, is_web, origin_of
from crawler.crawl.extract.records import Body, BodyForm, Parsed
from crawler.crawl.other_origins import OtherOrigins
from crawler.http import Answer, Client, Failure, Request
from crawler.http.firewalls import CHALLENGE_STATUSES, MAX_CHALLENGE_BYTES
from crawler.http.request import ByteLimit
from crawler.store.tasks import Task

REFETCH_AFTER_SECONDS = 7 * DAY_SECONDS
HTML_TYPES = ("text/html", "application/xhtml+xml")

_UNTYPED = ("", "application/octet-stream")
_DRAIN_BYTES = 65_536  # to read an unwanted body this small is cheaper than a new connection
PAGE_HEADERS = {"Accept": "text/html,application/xhtml+xml,application/pdf;q=0.9,*/*;q=0.8"}


@dataclass(slots=True)
class Result:
    task: Task
    answer: Answer | None  # None: never asked
    fetched_at: float = 0.0
    form: BodyForm | None = None  # of a body that is read
    body: Body | None = None  # kept while it may yet be rendered
    is_rendered: bool = False
    skipped_as: Reason | None = None  # why it was never asked
    stand_in: Reason | None = None  # if its body is an error, or the site's not-found page
    parsed: Parsed | Unreadable | None = None  # its facts, or why there are none


class Fetcher:
    def __init__(self, client: Client, site: Site, settings: CrawlSettings, conditional: bool) -> None:
        self._client = client
        self._site = site
        self._settings = settings
        self._conditional = conditional
        self._other_origins = OtherOrigins(partial(check, client))

    async def fetch(self, task: Task) -> Answer:
        url = self._site.local(task.url)
        if task.role == Role.EXTERNAL and not self._site.serves(task.url):
            return await self._other_origins.check(url)
        if task.lane is not Lane.BODY:
            return await check(self._client, url)
        limit = self._limit if task.role == Role.PAGE else self._settings.max_page_bytes
        validators = self._validators(task)
        answer = await self._get(url, limit, PAGE_HEADERS | validators)
        if answer.status == 304 and validators and task.previous:
            link_header = answer.headers.get("link")
            if link_header and relevant_links(link_header) != task.previous.visit.link_header:
                return await self._get(url, limit, PAGE_HEADERS)
        if answer.status == 304 and _redirects_at_once(answer):
            return await self._get(url, limit, PAGE_HEADERS)
        target = answer.location if answer.is_redirect else None
        if target and self._is_same_page(target, task):
            return await self._get(target, limit, PAGE_HEADERS)
        return answer

    async def _get(self, url: str, limit: ByteLimit, headers: dict[str, str]) -> Answer:
        return await self._client.fetch(Request(url, limit, headers=headers, is_direct=True))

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
        return Body(task.url, form, data, answer.content_type, links, task.via_url, refresh_header=answer.refresh)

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

    def _validators(self, task: Task) -> dict[str, str]:
        if not (self._conditional and task.previous and task.previous.is_read_alike):
            return {}
        visit = task.previous.visit
        if visit.flags & Flag.RENDERED:  # an unchanged shell says nothing of its content
            return {}
        # A 304 need not repeat X-Robots-Tag, so only a full answer shows that it has gone.
        if visit.robots & Directive.PRESENT:
            return {}
        seconds_since_full = time.time() - (visit.full_at or 0)
        if not 0 <= seconds_since_full < REFETCH_AFTER_SECONDS:
            return {}
        pairs = (("If-None-Match", visit.etag), ("If-Modified-Since", _http_date(visit.header_date)))
        return {name: value for name, value in pairs if value and value.isascii() and value.isprintable()}


@lru_cache(maxsize=1_024)
def _http_date(seconds: float | None) -> str | None:
    return formatdate(seconds, usegmt=True) if seconds else None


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


async def check(client: Client, url: str, timeout_seconds: float | None = None) -> Answer:
    """A URL's status without its body. Many servers get HEAD wrong, so only GET may call a URL broken."""
    answer = await client.fetch(Request(url, method="HEAD", timeout_seconds=timeout_seconds))
    if (answer.status >= 400 and answer.status != 429) or answer.failure is Failure.CONNECTION:
        answer = await client.fetch(Request(url, timeout_seconds=timeout_seconds))
    return answer


async def fetch_robots(client: Client, site_url: str, settings: CrawlSettings) -> Answer:
    """The last answer. It is temporary if the site could not say what its rules are."""
    for attempt in range(settings.retries + 1):
        answer = await client.download(origin_of(site_url) + "/robots.txt", max_bytes=MAX_ROBOTS_BYTES)
        wait_seconds = answer.retry_after_seconds or 0
        hopeless = answer.failure in (Failure.DNS, Failure.TLS) or wait_seconds > settings.max_retry_after
        if not answer.is_temporary or hopeless or attempt == settings.retries:
            break
        await asyncio.sleep(max(wait_seconds, settings.retry_delay * 2**attempt))
    return answer


def robots_text(answer: Answer) -> str:
    if not answer.ok:
        return ""
    text = decoded_robots(answer.body)
    return text.rpartition("\n")[0] if answer.truncated else text  # half a rule would match too much
