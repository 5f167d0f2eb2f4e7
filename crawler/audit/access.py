"""Who may crawl what: a robots.txt as the well-known crawlers read it."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from crawler.core.crawlers import CRAWLERS, SEARCH_CRAWLERS, KnownCrawler, Purpose
from crawler.core.robots import Robots

_RULES_SHOWN = 5
_MOST_RULES_OF_A_GROUP = 100_000


class Reach(StrEnum):
    ALL = "all"
    PART = "part"
    NONE = "none"


class CrawlerAccess(NamedTuple):
    """One row of the table."""

    crawler: str
    operator: str
    purpose: Purpose
    may_crawl: Reach
    blocked: int  # of the pages that were checked
    checked: int  # the pages that are meant to rank or, on a large site, an even sample of them
    rule: str  # the line that blocks the first of them, such as "Disallow: /shop/"; "" if none is blocked


class Gatekeeper:
    """One robots.txt and some URLs. Crawlers that have the same rules are checked once."""

    def __init__(self, robots_txt: str, urls: Sequence[str]) -> None:
        self._robots = Robots(robots_txt)
        self._urls = urls
        self._named = {agent for group in self._robots.groups for agent in group.agents}
        self._blocked: dict[frozenset[tuple[str, str]], list[str]] = {}

    def blocked(self, crawler: KnownCrawler) -> list[str]:
        token = self._token(crawler)
        rules = frozenset(self._robots.rules(token))
        if rules not in self._blocked:
            self._blocked[rules] = [url for url in self._urls if not self._robots.allows(url, token)]
        return self._blocked[rules]

    def blocking_rule(self, crawler: KnownCrawler, url: str) -> str:
        return self._robots.blocking_rule(url, self._token(crawler))

    def table(self) -> list[CrawlerAccess]:
        return [self._access(crawler) for crawler in CRAWLERS]

    def _access(self, crawler: KnownCrawler) -> CrawlerAccess:
        blocked = self.blocked(crawler)
        reach, rule = Reach.ALL, ""
        if blocked:
            reach = Reach.NONE if len(blocked) == len(self._urls) else Reach.PART
            rule = self.blocking_rule(crawler, blocked[0])
        return CrawlerAccess(
            crawler.name, crawler.operator, crawler.purpose, reach, len(blocked), len(self._urls), rule
        )

    def _token(self, crawler: KnownCrawler) -> str:
        token = crawler.name.lower()
        return crawler.stand_in.lower() if crawler.stand_in and token not in self._named else token


class Closure(NamedTuple):
    """The pages that one search crawler could once read, and that others still can."""

    urls: list[str]
    checked: int
    rules: list[str]  # the lines that block them, that of the first URL first


def closures(before: str, now: str, wanted: Sequence[str], standing: Mapping[str, list[str]]) -> dict[str, Closure]:
    """By crawler, between two texts of robots.txt. `standing` holds the lines of those that were known before."""
    urls = list(filter(Robots(now).allows, wanted))
    old, new = Gatekeeper(before, urls), Gatekeeper(now, urls)
    found = {}
    for crawler in SEARCH_CRAWLERS:
        known_rules = standing.get(crawler.name, [])
        if new.blocked(crawler) == urls and not known_rules:
            continue  # to be shut out of the whole site is a finding of its own
        blocked_before = set(old.blocked(crawler))
        rules = {url: new.blocking_rule(crawler, url) for url in new.blocked(crawler)}
        lost = sorted(url for url, rule in rules.items() if url not in blocked_before or rule in known_rules)
        if lost:
            found[crawler.name] = Closure(lost, len(urls), list(dict.fromkeys(rules[url] for url in lost)))
    return found


def robots_difference(before: str, after: str) -> str:
    """The rules that were added and removed, in words. Comments, order and Sitemap lines make no difference."""
    old, new = _rules_in(before), _rules_in(after)
    parts = []
    for verb, rules in (("added", new - old), ("removed", old - new)):
        shown = [f'"{rule[:80]}" for {agent[:40]}' for agent, rule in sorted(rules)[:_RULES_SHOWN]]
        if len(rules) > _RULES_SHOWN:
            shown.append(f"and {len(rules) - _RULES_SHOWN:,} more")
        if shown:
            parts.append(f"{verb} {', '.join(shown)}")
    return "; ".join(parts)


def _rules_in(robots_txt: str) -> set[tuple[str, str]]:
    """Each with the robot that it is for. An empty rule counts for a named robot, which it frees from those for all."""
    rules = set()
    for group in Robots(robots_txt).groups:
        # A group may name thousands of robots and thousands of paths.
        for agent in group.agents[: max(_MOST_RULES_OF_A_GROUP // (len(group.rules) + 1), 1)]:
            rules |= {(agent, f"{name}: {path}".strip()) for name, path in group.rules if path or agent != "*"}
        rules |= {(agent, f"Crawl-delay: {seconds:g}") for agent, seconds in group.delays.items()}
    return rules
