"""The `warm` command: choose URLs from a site's sitemaps, warm them, and say how it went."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from crawler.config import Settings
from crawler.core.text import count
from crawler.core.urls import resolve, same_site
from crawler.http.warmer import CacheState, FailedUrl, LogLine, OnLine, Warmed, no_answers, warm_urls
from crawler.reader import Filter, Reader
from crawler.reader.filter import priority_of
from crawler.reader.opener import client_settings


@dataclass
class Warming:
    """Its fields are the keys of the command's JSON."""

    status: Literal["ok", "failed"] = "ok"
    message: str = ""
    count: int = 0
    duration: float = 0.0
    log: list[str] = field(default_factory=list)
    visited_urls: list[str] = field(default_factory=list)
    failed: list[FailedUrl] = field(default_factory=list)
    cache: dict[CacheState, int] = field(default_factory=no_answers)
    verify: dict[CacheState, int] | None = None  # `cache` again, for the second pass
    skipped: int = 0  # on other sites
    action_links: list[str] = field(default_factory=list)  # not requested


class _Choice(NamedTuple):
    home: str
    urls: list[str]  # in the order to warm them
    skipped: int  # on other sites
    problems: list[str]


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
        choice = _choose(reader, only)
    problem_lines = [f"FAILED {problem}" for problem in choice.problems]
    for line in problem_lines:
        on_line(LogLine(line, is_failure=True))
    warmed = Warmed()
    if urls := list(islice(choice.urls, start, stop)):
        crawl = client_settings(reader.settings, choice.home, was_typed=choice.home == reader.url)
        warmed = warm_urls(urls, crawl, reader.settings.warm, choice.home, verify, on_line)
    is_all_elsewhere = choice.skipped > 0 and not choice.urls
    has_failed = warmed.failed or choice.problems or is_all_elsewhere or _cache_fault(warmed)
    return Warming(
        status="failed" if has_failed else "ok",
        message=_message(warmed, choice),
        count=warmed.count,
        duration=round(time.monotonic() - started, 2),
        log=problem_lines + warmed.log,
        visited_urls=warmed.requested,
        failed=warmed.failed,
        cache=warmed.cache,
        verify=warmed.second_cache,
        skipped=choice.skipped,
        action_links=warmed.action_links,
    )


def _choose(reader: Reader, only: Filter | None) -> _Choice:
    settings = reader.settings
    priorities = {resolve(entry.loc, "") or entry.loc: priority_of(entry) for entry in reader.entries(only)}
    valid = [url for url in priorities if resolve(url, "")]
    problems = [str(problem) for problem in reader.problems]
    problems += [f"{url} is not a valid URL" for url in priorities if not resolve(url, "")]
    home = reader.url or settings.site.public_url or settings.site.url or next(iter(valid), "")
    if settings.warm.by_priority:
        valid.sort(key=lambda url: -priorities[url])
    urls = [url for url in valid if settings.warm.any_host or same_site(url, home)]
    return _Choice(home, urls, len(valid) - len(urls), problems)


def _message(warmed: Warmed, choice: _Choice) -> str:
    sentences = [f"Warmed {count(warmed.count - len(warmed.failed), 'URL')}: {_tally(warmed.cache)}."]
    if warmed.second_cache:
        sentences.append(f"Second pass: {_tally(warmed.second_cache)}.")
    if fault := _cache_fault(warmed):
        sentences.append(fault)
    if warmed.failed:
        sentences.append(f"{len(warmed.failed):,} failed.")
    if warmed.action_links:
        links = count(len(warmed.action_links), "link")
        sentences.append(f"Skipped {links} that may change the site; see crawl.allow_actions.")
    if choice.problems:
        sentences.append(f"Reading the sitemaps gave {count(len(choice.problems), 'problem')}.")
    if choice.skipped:
        sentences.append(f"Skipped {count(choice.skipped, 'URL')} on other sites; --any-host warms them.")
    return " ".join(sentences)


def _cache_fault(warmed: Warmed) -> str | None:
    """Some misses are no fault, since most sites have pages that must not be cached."""
    second = warmed.second_cache
    if not second or second[CacheState.HIT]:
        return None
    if second[CacheState.MISS]:
        return "Nothing was cached. Check the cache's rules, and the pages' Cache-Control and Set-Cookie headers."
    if second[CacheState.UNKNOWN]:
        return "Nothing shows that a page was cached. Have the cache send a header such as X-Cache-Status."
    return None


def _tally(cache: Mapping[CacheState, int]) -> str:
    text = f"{cache[CacheState.HIT]:,} HIT, {cache[CacheState.MISS]:,} MISS"
    if cache[CacheState.UNKNOWN]:
        text += f", {cache[CacheState.UNKNOWN]:,} with no cache header"
    return text
