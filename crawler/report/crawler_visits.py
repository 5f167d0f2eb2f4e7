"""The report's view of the crawlers in the access logs."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from enum import StrEnum
from typing import NamedTuple

from crawler.audit.log_period import is_recent
from crawler.core.crawlers import LOGGED_CRAWLERS, Purpose
from crawler.core.logged_urls import may_hold_a_key
from crawler.core.robots import ROBOTS_FILE, Robots
from crawler.core.text import capped
from crawler.core.urls import normal_form, resolve, same_site, target_of
from crawler.report import words
from crawler.report.data import Report
from crawler.store import hit_counts
from crawler.store.hits import OTHER_TARGETS
from crawler.store.releases import Releases

CRAWLER_FIELDS = (
    "crawler", "operator", "family", "purpose", "hits", "errors", "verified", "not_checked", "not_in_list", "last_day",
)  # fmt: skip
_DAYS_SHOWN = 90
_MOST_BARS = 10
_MOST_SITEMAPS = 20
_LONGEST_LABEL = 60
_AI_SEARCH = ("oai-searchbot", "claude-searchbot", "perplexitybot", "meta-webindexer", "amzn-searchbot",
              "mistralai-index", "duckassistbot")  # fmt: skip


class CrawlerFamily(StrEnum):
    SEARCH = "search"
    AI = "ai"
    OTHER = "other"


class SitemapReading(NamedTuple):
    path: str
    readers: list[tuple[str, str, int]]  # each search engine's crawler that asked, its last day, and the status


_Bars = dict[str, Counter[str]]  # by label, the hits of each family


def _family_of(key: str) -> CrawlerFamily:
    purpose = LOGGED_CRAWLERS[key].purpose
    if key in _AI_SEARCH or purpose in (Purpose.TRAINING, Purpose.USER):
        return CrawlerFamily.AI
    return CrawlerFamily.SEARCH if purpose is Purpose.SEARCH else CrawlerFamily.OTHER


class CrawlerVisits:
    """Of the last days that the logs have, however old those are."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._db = report.audit.db
        self._site = report.audit.site.urls
        self._logged = hit_counts.log_days(self._db)
        self._days = _calendar(self._logged) if self._logged else []

    def rows(self) -> Iterator[tuple[object, ...]]:
        """One for each crawler, with CRAWLER_FIELDS."""
        if not self._days:
            return
        for key, verified, not_checked, not_in_list, errors, last_day in hit_counts.by_crawler(self._db, self._days[0]):
            crawler = LOGGED_CRAWLERS[key]
            about = crawler.name, crawler.operator, _family_of(key), crawler.purpose
            yield *about, verified + not_checked, errors, verified, not_checked, not_in_list, last_day

    def charts(self) -> dict[str, object] | None:
        """For page/visits.js."""
        if not self._days:
            return None
        by_day: _Bars = {day: Counter() for day in self._logged}
        by_status: _Bars = defaultdict(Counter)
        for day, status, key, hits in hit_counts.by_day_and_status(self._db, self._days[0]):
            by_day.setdefault(day, Counter())[_family_of(key)] += hits
            by_status[words.STATUSES.get(str(status), str(status))][_family_of(key)] += hits
        sitemaps = self._sitemaps()
        return {
            "days": [(day, by_day.get(day)) for day in self._days],  # None where the logs have a gap
            "is_stale": not is_recent(self._days[-1], self._report.audit.crawl),
            "statuses": _largest(by_status),
            "sections": _largest(self._by_section()),
            "sitemaps": [reading._asdict() for reading in sitemaps[:_MOST_SITEMAPS]],
            "sitemap_count": len(sitemaps),
            "sitemaps_read": sum(any(status < 400 for *_, status in reading.readers) for reading in sitemaps),
            "robots": self._reading(f"/{ROBOTS_FILE}")._asdict(),
        }

    def _by_section(self) -> _Bars:
        bars: _Bars = defaultdict(Counter)
        for target, key, hits in hit_counts.by_target(self._db, self._days[0]):
            bars[self._section_of(target)][_family_of(key)] += hits
        return bars

    def _section_of(self, target: str) -> str:
        """The sitemap's section, or else the first folder."""
        url = self._site.origin + target
        if target == OTHER_TARGETS:
            return "URLs that were not kept"
        if not self._site.contains(url):
            return "Outside the site's folder"
        if section := self._report.sections.of(url):
            return section
        folder, slash, _ = self._site.path_below_root(url.partition("?")[0]).partition("/")
        if not slash:
            return "Top level"
        path = f"{target_of(self._site.root)}{folder}/"
        return "Folders with random names" if may_hold_a_key(self._site.origin + path) else capped(path, _LONGEST_LABEL)

    def _sitemaps(self) -> list[SitemapReading]:
        """Those that robots.txt names, and the files of the live set."""
        site, settings = self._site, self._report.settings
        named = [resolve(site.root, url) for url in Robots(self._report.audit.crawl.robots_txt).sitemaps]
        urls = [url for url in named if url and same_site(url, site.root)]
        if release := Releases(self._db, settings.state_dir).live():
            urls += [site.root + file.name for file in (release.index, *release.parts)]
        targets = dict.fromkeys(target_of(normal_form(url)) for url in urls or [site.root + settings.sitemap.index])
        return list(map(self._reading, targets))

    def _reading(self, target: str) -> SitemapReading:
        readers = [
            (LOGGED_CRAWLERS[key].name, day, status)
            for key, day, status in hit_counts.last_reads(self._db, target)
            if _family_of(key) is CrawlerFamily.SEARCH
        ]
        return SitemapReading(target, readers)


def _calendar(logged: list[str]) -> list[str]:
    last = date.fromisoformat(logged[-1])
    days = [str(last - timedelta(back)) for back in reversed(range(_DAYS_SHOWN))]
    first = next(day for day in logged if day >= days[0])
    return days[days.index(first) :]


def _largest(bars: _Bars) -> list[tuple[str, Counter[str]]]:
    ranked = sorted(bars.items(), key=lambda bar: (-bar[1].total(), bar[0]))
    rest = sum((hits for _, hits in ranked[_MOST_BARS:]), Counter[str]())
    return ranked[:_MOST_BARS] + ([("The rest", rest)] if rest else [])
