"""Fill a cache by fetching pages as a browser would."""

import asyncio
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from crawler.config import Settings
from crawler.config.model import CrawlSettings, WarmSettings, hold_credentials
from crawler.core.actions import Actions
from crawler.core.text import count
from crawler.core.url_secrets import UrlSecrets
from crawler.core.urls import folder_of, is_web, resolve, same_site, target_of
from crawler.http import Answer, BlockingClient, Client, Failure
from crawler.http.client import MAX_REDIRECTS
from crawler.http.pace import Pace
from crawler.reader import Filter, Reader
from crawler.reader.access import client_settings
from crawler.reader.filter import priority_of

MAX_BODY_BYTES = 1 << 30

_BROWSER_HEADERS = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Encoding": "gzip, deflate, br, zstd",  # caches keep a copy for each value
}
_CACHE_HEADER = re.compile(
    r"(x|cf|cdn)-(.*-)?cache(-status|-state|-result|-lookup)?|cache-status|x-(sucuri-|ws-)?status"
)
_HIT = re.compile(r"(?<![a-z=])(hit|stale|updating|revalidated|refreshhit|prerender)(?![a-z-])")
_MISS = re.compile(r"miss|expired|bypass|dynamic|pass|fwd=|uncacheable")


@dataclass
class Warming:
    status: str = "ok"  # or "failed"
    message: str = ""
    count: int = 0
    duration: float = 0.0
    log: list[str] = field(default_factory=list)
    visited_urls: list[str] = field(default_factory=list)
    failed: list[dict[str, object]] = field(default_factory=list)
    cache: dict[str, int] = field(default_factory=lambda: dict.fromkeys(("hit", "miss", "unknown"), 0))
    verify: dict[str, int] | None = None  # `cache` again, for the second pass
    skipped: int = 0  # on other sites
    action_links: list[str] = field(default_factory=list)  # not requested


OnLine = Callable[[str], None]


def cache_state(headers: Mapping[str, str]) -> str:
    """One of "hit", "miss" and "unknown". With several caches in a row, a hit in any spared the site."""
    said = " ".join(value.lower() for name, value in headers.items() if _CACHE_HEADER.fullmatch(name))
    if _HIT.search(said) or len(headers.get("x-varnish", "").split()) == 2:
        return "hit"
    if _MISS.search(said) or "x-varnish" in headers:
        return "miss"
    return "hit" if headers.get("age", "").strip().lstrip("0").isdigit() else "unknown"


def warm(
    target: str | Path,
    settings: Settings | None = None,
    *,
    only: Filter | None = None,
    start: int = 0,
    stop: int | None = None,
    verify: bool = False,
    on_line: OnLine = lambda _: None,
) -> Warming:
    """Warm the URLs of a site's or a file's sitemaps. `start` and `stop` count after filtering and sorting."""
    started = time.monotonic()
    with Reader(target, settings) as reader:
        settings, listed = reader.settings, reader.entries(only)
        priorities = {resolve(entry.loc, "") or entry.loc: priority_of(entry) for entry in listed}
    found = [(-priority, url) for url, priority in priorities.items() if resolve(url, "")]
    malformed = [f"{url} is not a valid URL" for url in priorities if not resolve(url, "")]
    home = reader.url or settings.site.public_url or settings.site.url or (found[0][1] if found else "")
    if settings.warm.by_priority:
        found.sort(key=lambda item: item[0])
    urls = [url for _, url in found if settings.warm.any_host or same_site(url, home)]
    result = Warming(skipped=len(found) - len(urls), log=[f"FAILED {text}" for text in (*reader.problems, *malformed)])
    problems = len(result.log)
    for line in result.log:
        on_line(line)
    if chosen := list(islice(urls, start, stop)):
        crawl = client_settings(settings, home, home == reader.url)
        warm_urls(chosen, crawl, settings.warm, home, result, verify, on_line)
    result.message = _told(result, problems)
    if result.failed or problems or (result.skipped and not urls):
        result.status = "failed"
    result.duration = round(time.monotonic() - started, 2)
    return result


def warm_urls(
    urls: Sequence[str],
    crawl: CrawlSettings,
    settings: WarmSettings,
    home: str,
    result: Warming,
    verify: bool = False,
    on_line: OnLine = lambda _: None,
) -> None:
    crawl = crawl.with_url_secrets(UrlSecrets())  # a cache would keep the page under an address that no visitor uses
    has_credentials = crawl.has_credentials or any(map(hold_credentials, settings.variants))
    actions = Actions(tuple(crawl.allow_actions), has_credentials, target_of(folder_of(home)))
    acts = {url: bool(actions.sign(url, is_own=same_site(url, home))) for url in urls}
    result.action_links, urls = [url for url in urls if acts[url]], [url for url in urls if not acts[url]]
    with BlockingClient(crawl, home) as http:
        pace = Pace(crawl.model_copy(update={"concurrency": settings.concurrency}), settings.sleep)
        warmer = _Warmer(http.client, crawl, settings, home, actions, pace, result, on_line)
        http.run(warmer.one_pass(urls, result.cache))
        result.visited_urls, result.count = list(urls), len(urls)
        if verify:
            result.verify = dict.fromkeys(result.cache, 0)
            failed = {failure["url"] for failure in result.failed}
            http.run(warmer.one_pass([url for url in urls if url not in failed], result.verify))


def _told(result: Warming, problems: int) -> str:
    def states(cache: dict[str, int]) -> str:
        return f"{cache['hit']:,} HIT, {cache['miss']:,} MISS" + f", {cache['unknown']:,} with no cache header" * bool(
            cache["unknown"]
        )

    text = f"Warmed {count(result.count - len(result.failed), 'URL')}: {states(result.cache)}."
    if result.verify:
        text += f" Second pass: {states(result.verify)}."
    if result.failed:
        text += f" {len(result.failed):,} failed."
    if result.action_links:
        text += f" Skipped {count(len(result.action_links), 'link')} that may change the site; see crawl.allow_actions."
    if problems:
        text += f" Reading the sitemaps gave {count(problems, 'problem')}."
    return text + f" Skipped {count(result.skipped, 'URL')} on other sites; --any-host warms them." * bool(
        result.skipped
    )


@dataclass
class _Warmer:
    client: Client
    crawl: CrawlSettings
    settings: WarmSettings
    home: str
    actions: Actions
    pace: Pace
    result: Warming
    on_line: OnLine

    async def one_pass(self, urls: Sequence[str], cache: dict[str, int]) -> None:
        left = iter(urls)
        try:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(self.settings.concurrency):
                    tasks.create_task(self._work(left, cache))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _work(self, urls: Iterator[str], cache: dict[str, int]) -> None:
        variants = self.settings.variants or [{}]
        for url in urls:
            failure = None
            for number, headers in enumerate(variants, 1):
                answer = await self._get(url, headers)
                if (
                    answer.failure
                    or answer.status >= 400
                    or answer.is_challenge
                    or (answer.is_redirect and not answer.location)
                ):
                    failure, state = answer, "failed"
                else:
                    cache[state := cache_state(answer.headers)] += 1
                shown = "-" if state == "unknown" else state.upper()
                line = f"{answer.status or '---'} {shown:<6} {answer.seconds:5.2f}s {url}"
                line += f" (variant {number})" * (len(variants) > 1) + f" ({answer.detail})" * bool(answer.failure)
                self.result.log.append(line)
                self.on_line(line)
            if failure:
                self.result.failed.append({"url": url, "status": failure.status, "error": failure.describe()})

    async def _get(self, url: str, variant: dict[str, str]) -> Answer:
        refusals = 0
        for _ in range(MAX_REDIRECTS + self.crawl.retries + 1):
            answer = await self._ask(url, variant)
            target = answer.location if answer.is_redirect else None
            if answer.status == 429 and (refusals := refusals + 1) <= self.crawl.retries:
                continue  # the pace has slowed, and waits
            if not target or not is_web(target) or not (self.settings.any_host or same_site(target, self.home)):
                return answer
            if self.actions.sign(target, is_own=same_site(target, self.home)):
                return answer
            url = target
        return Answer(url, failure=Failure.REDIRECT_LOOP, detail=f"more than {MAX_REDIRECTS} redirects")

    async def _ask(self, url: str, variant: dict[str, str]) -> Answer:
        is_ours = same_site(url, self.home) and (url.startswith("https") or not self.home.startswith("https"))
        if not is_ours:  # any other header may be a secret
            variant = {
                name: value for name, value in variant.items() if name.lower().startswith(("accept", "user-agent"))
            }
        started = await self.pace.turn()
        headers = _BROWSER_HEADERS | {name.title(): value for name, value in variant.items()}
        answer = await self.client.fetch(url, max_bytes=MAX_BODY_BYTES, headers=headers, sink=len, inflate=False)
        self.pace.finish(answer, started, time.monotonic())
        return answer
