"""Fill a cache by fetching a list of URLs as a browser would."""

import asyncio
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, TypedDict

from crawler.config.model import CrawlSettings, WarmSettings, hold_credentials
from crawler.core.actions import Actions
from crawler.core.url_secrets import UrlSecrets
from crawler.core.urls import folder_of, may_share_credentials, same_site, target_of
from crawler.http.answer import Answer
from crawler.http.blocking import BlockingClient
from crawler.http.client import Client
from crawler.http.pace import Pace
from crawler.http.redirects import follow
from crawler.http.request import Request

MAX_BODY_BYTES = 1 << 30

_BROWSER_HEADERS = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Encoding": "gzip, deflate, br, zstd",  # caches keep a copy for each value
}
_HARMLESS_HEADERS = ("accept", "user-agent")  # by how the name starts; any other may be a secret
_CACHE_HEADER = re.compile(
    r"(x|cf|cdn)-(.*-)?cache(-status|-state|-result|-lookup)?|cache-status|x-(sucuri-|ws-)?status"
)
_HIT = re.compile(r"(?<![a-z=])(hit|stale|updating|revalidated|refreshhit|prerender)(?![a-z-])")
_MISS = re.compile(r"miss|expired|bypass|dynamic|pass|fwd=|uncacheable")


class CacheState(StrEnum):
    HIT = "hit"
    MISS = "miss"
    UNKNOWN = "unknown"


class FailedUrl(TypedDict):
    url: str
    status: int
    error: str


class LogLine(NamedTuple):
    text: str
    is_failure: bool


OnLine = Callable[[LogLine], None]


def no_answers() -> dict[CacheState, int]:
    return dict.fromkeys(CacheState, 0)


@dataclass(frozen=True)
class Warmed:
    """What came of warming a list of URLs."""

    requested: list[str] = field(default_factory=list)
    action_links: list[str] = field(default_factory=list)  # not requested
    failed: list[FailedUrl] = field(default_factory=list)
    cache: dict[CacheState, int] = field(default_factory=no_answers)
    second_cache: dict[CacheState, int] | None = None  # if a second pass was made
    log: list[str] = field(default_factory=list)

    @property
    def count(self) -> int:
        return len(self.requested)


@dataclass
class _Pass:
    cache: dict[CacheState, int] = field(default_factory=no_answers)
    failed: list[FailedUrl] = field(default_factory=list)
    log: list[str] = field(default_factory=list)


def warm_urls(
    urls: Sequence[str],
    crawl: CrawlSettings,
    settings: WarmSettings,
    home: str,
    verify: bool = False,
    on_line: OnLine = lambda _: None,
) -> Warmed:
    """Request each URL once for each variant. With `verify`, those that answered are then requested again."""
    crawl = crawl.with_url_secrets(UrlSecrets())  # a cache would keep the page under an address that no visitor uses
    with BlockingClient(crawl, home) as http:
        warmer = _Warmer(http.client, crawl, settings, home, on_line)
        action_links = [url for url in urls if warmer.acts(url)]
        requested = [url for url in urls if not warmer.acts(url)]
        first = http.run(warmer.one_pass(requested))
        if not verify:
            return Warmed(requested, action_links, first.failed, first.cache, None, first.log)
        failed_urls = {failure["url"] for failure in first.failed}
        second = http.run(warmer.one_pass([url for url in requested if url not in failed_urls]))
    failed = first.failed + second.failed
    return Warmed(requested, action_links, failed, first.cache, second.cache, first.log + second.log)


def cache_state(headers: Mapping[str, str]) -> CacheState:
    """With several caches in a row, a hit in any spared the site."""
    said = " ".join(value.lower() for name, value in headers.items() if _CACHE_HEADER.fullmatch(name))
    is_varnish_hit = len(headers.get("x-varnish", "").split()) == 2  # this request's id, and that of the one kept
    if _HIT.search(said) or is_varnish_hit:
        return CacheState.HIT
    if _MISS.search(said) or "x-varnish" in headers:
        return CacheState.MISS
    has_aged = headers.get("age", "").strip().lstrip("0").isdigit()
    return CacheState.HIT if has_aged else CacheState.UNKNOWN


def _has_failed(answer: Answer) -> bool:
    leads_nowhere = answer.is_redirect and not answer.location
    return bool(answer.failure) or answer.status >= 400 or answer.is_challenge or leads_nowhere


def _log_line(url: str, answer: Answer, variant_number: int | None) -> LogLine:
    is_failure = _has_failed(answer)
    state = cache_state(answer.headers)
    if is_failure:
        shown = "FAILED"
    elif state is CacheState.UNKNOWN:
        shown = "-"
    else:
        shown = state.upper()
    text = f"{answer.status or '---'} {shown:<6} {answer.seconds:5.2f}s {url}"
    if variant_number:
        text += f" (variant {variant_number})"
    if answer.failure:
        text += f" ({answer.detail})"
    return LogLine(text, is_failure)


class _Warmer:
    def __init__(
        self, client: Client, crawl: CrawlSettings, settings: WarmSettings, home: str, on_line: OnLine
    ) -> None:
        self._client = client
        self._retries = crawl.retries
        self._settings = settings
        self._home = home
        self._on_line = on_line
        has_credentials = crawl.has_credentials or any(map(hold_credentials, settings.variants))
        self._actions = Actions(tuple(crawl.allow_actions), has_credentials, target_of(folder_of(home)))
        self._pace = Pace(crawl.model_copy(update={"concurrency": settings.concurrency}), settings.sleep)

    def acts(self, url: str) -> bool:
        return self._actions.sign(url, is_own=same_site(url, self._home)) is not None

    async def one_pass(self, urls: Sequence[str]) -> _Pass:
        left = iter(urls)
        outcome = _Pass()

        async def work() -> None:
            for url in left:
                await self._warm(url, outcome)

        try:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(self._settings.concurrency):
                    tasks.create_task(work())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return outcome

    async def _warm(self, url: str, outcome: _Pass) -> None:
        variants = self._settings.variants or [{}]
        failure = None
        for number, headers in enumerate(variants, 1):
            answer = await self._get(url, headers)
            line = _log_line(url, answer, number if len(variants) > 1 else None)
            if line.is_failure:
                failure = answer
            else:
                outcome.cache[cache_state(answer.headers)] += 1
            outcome.log.append(line.text)
            self._on_line(line)
        if failure:
            outcome.failed.append(FailedUrl(url=url, status=failure.status, error=failure.describe()))

    async def _get(self, url: str, variant: dict[str, str]) -> Answer:
        retries_left = self._retries  # for the whole chain of redirects

        async def send(request: Request) -> Answer:
            nonlocal retries_left
            answer = await self._ask(request.url, variant)
            while answer.status == 429 and retries_left:
                retries_left -= 1
                answer = await self._ask(request.url, variant)  # the pace has slowed, and waits
            return answer

        followed = await follow(Request(url), send, self._may_follow)
        return followed.answer

    def _may_follow(self, hop: Request) -> bool:
        return (self._settings.any_host or same_site(hop.url, self._home)) and not self.acts(hop.url)

    async def _ask(self, url: str, variant: dict[str, str]) -> Answer:
        if not may_share_credentials(self._home, url):
            variant = {name: value for name, value in variant.items() if name.lower().startswith(_HARMLESS_HEADERS)}
        headers = _BROWSER_HEADERS | {name.title(): value for name, value in variant.items()}
        request = Request(url, MAX_BODY_BYTES, headers=headers, sink=lambda _: None, inflate=False)
        started = await self._pace.turn()
        answer = await self._client.fetch(request)
        self._pace.finish(answer, started, time.monotonic())
        return answer
