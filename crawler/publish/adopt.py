"""Make the sitemap that a site had before nightmap the baseline, and keep what only that sitemap knows."""

from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache

from crawler.core.dates import DAY_SECONDS, FIRST_WEB_YEAR, epoch
from crawler.core.moves import current_url
from crawler.core.records import UNFIT, Reason, to_json
from crawler.core.urls import Patterns, folder_of_index, is_web, resolve, rfc3986
from crawler.publish.destination import Destination
from crawler.publish.existing import ExistingSitemap
from crawler.publish.read_back import clean_date
from crawler.publish.url_group import UrlGroup
from crawler.sitemap.entry import Entry
from crawler.store import existing, sourced
from crawler.store.existing import CrawledUrl, ExistingEntries, GoodEntry
from crawler.store.runs import Crawl

_BUILD_SECONDS = 3600  # either side of the middle date
_BUILD_SHARE = 0.8
_FEWEST_OF_AN_OLD_BUILD = 5
_FURTHEST_ZONE_SECONDS = 14 * 3600
_EARLIEST_DATE = epoch(str(FIRST_WEB_YEAR)) or 0


class Feature(Enum):
    """What an entry says, and nightmap's would not."""

    IMAGES = auto()
    HREFLANG = auto()
    VIDEOS = auto()
    NEWS = auto()


@dataclass
class Adoption:
    """What became of an existing sitemap's entries."""

    sitemap: ExistingSitemap
    entries: int = 0
    wrong: dict[tuple[Reason, int | None], UrlGroup] = field(default_factory=lambda: defaultdict(UrlGroup))  # by status
    excluded: UrlGroup = field(default_factory=UrlGroup)
    respelled: UrlGroup = field(default_factory=UrlGroup)
    build_dates: int = 0
    false_dates: int = 0  # unreadable, in the future, or older than the web
    alternates: int = 0  # the pages whose hreflang only the sitemap states
    lost_features: Counter[Feature] = field(default_factory=Counter)
    has_priorities: bool = False


def adopt(destination: Destination, crawl: Crawl, now: float) -> Adoption | None:
    """None if the site has no sitemap."""
    with _sifted(destination, crawl, now) as (adoption, entries):
        if adoption.sitemap.locations:
            entries.make_baseline(now)
            adoption.alternates = entries.keep_alternates()
    return adoption if adoption.sitemap.locations or adoption.sitemap.problem else None


def learn_from_build(destination: Destination, crawl: Crawl, now: float) -> None:
    """Where each build writes a sitemap of its own, that knows the new pages' dates and translations."""
    with _sifted(destination, crawl, now) as (adoption, entries):
        if adoption.entries and not adoption.sitemap.problem:
            entries.date_the_undated(now)
            entries.keep_alternates()


@contextmanager
def _sifted(destination: Destination, crawl: Crawl, now: float) -> Iterator[tuple[Adoption, ExistingEntries]]:
    adoption = Adoption(ExistingSitemap(destination, crawl.robots_txt))
    sifter = _Sifter(destination, crawl, adoption, now)
    with existing.noted(destination.db, sifter.good_entries(adoption.sitemap.entries())) as entries:
        if built_at := build_time(sorted(sifter.dates), now):
            adoption.build_dates = entries.drop_dates(built_at - _BUILD_SECONDS, built_at + _BUILD_SECONDS)
        yield adoption, entries


def build_time(dates: Sequence[float], now: float) -> float | None:
    """The moment that nearly all of these sorted dates name. Few pages may truly share a day, unless it is today."""
    if len(dates) < 2:
        return None
    middle = dates[len(dates) // 2]
    alike = bisect_right(dates, middle + _BUILD_SECONDS) - bisect_left(dates, middle - _BUILD_SECONDS)
    is_telling = alike >= _FEWEST_OF_AN_OLD_BUILD or now - middle < 2 * DAY_SECONDS
    return middle if is_telling and alike >= _BUILD_SHARE * len(dates) else None


def is_wrong_to_list(left_out: Reason, is_start: bool) -> bool:
    """A start page that shuts search engines out is the site's mistake, and not the sitemap's."""
    return left_out in UNFIT and not (is_start and left_out in (Reason.NOINDEX, Reason.ROBOTS, Reason.GOOGLEBOT))


def is_respelling(url: str, other: str) -> bool:
    """Whether two URLs differ only as `/a`, `/a/`, `/a.html` and `/a/index.html` do."""
    stems = {folder_of_index(one).removesuffix("/").removesuffix(".html") for one in (url, other)}
    return len(stems) == 1


class _Sifter:
    """One pass over the entries, which counts in `adoption` all that it does not pass on."""

    def __init__(self, destination: Destination, crawl: Crawl, adoption: Adoption, now: float) -> None:
        self.adoption = adoption
        self.dates = array("d")
        self._destination, self._crawl, self._now = destination, crawl, now
        self._excluded = Patterns(destination.settings.sitemap.exclude)
        self._crawled = lru_cache(maxsize=20_000)(self._look_up)
        self._has_sources = sourced.has_any(destination.db, crawl.id)
        self._priorities: set[float] = set()

    def good_entries(self, entries: Iterable[Entry]) -> Iterator[GoodEntry]:
        adoption, site = self.adoption, self._destination.site
        for entry in entries:
            url = self._url_of(entry.loc)
            if not url:
                continue
            adoption.entries += 1
            page = self._crawled(url)
            if not site.contains(url):
                adoption.wrong[Reason.EXTERNAL, None].add(url)
            elif page and page.left_out and is_wrong_to_list(page.left_out, page.is_start):
                adoption.wrong[page.left_out, page.status].add(url)
            elif self._excluded.match(url) or (page and page.left_out is Reason.CRAWL_EXCLUDED):
                adoption.excluded.add(url)
            else:
                yield self._good_entry(entry, url, page)

    def _good_entry(self, entry: Entry, url: str, page: CrawledUrl | None) -> GoodEntry:
        loc = rfc3986(page.url if page else url)
        if loc != rfc3986(url):
            self.adoption.respelled.add(url)
        may_stay = not page.left_out if page else self._has_sources
        if may_stay:
            self._count_features(entry, page)
        lastmod, seconds = self._date_of(entry)
        alternates = None if page and page.has_hreflang else self._alternates_of(entry)
        return GoodEntry(loc, page.url_id if page else None, lastmod, seconds, bool(entry.news), alternates)

    def _url_of(self, loc: str) -> str | None:
        site, secrets = self._destination.site, self._destination.settings.crawl.url_secrets
        url = resolve(site.root, secrets.removed_from_text(loc) if secrets else loc)
        return site.identity(current_url(site, url)) if url and is_web(url) else None

    def _look_up(self, url: str) -> CrawledUrl | None:
        """A page that was listed under a spelling that leads to another is the page there."""
        db, crawl_id = self._destination.db, self._crawl.id
        page = existing.crawled_url(db, crawl_id, url)
        if page and page.left_out in UNFIT and page.target and is_respelling(url, page.target):
            return existing.crawled_url(db, crawl_id, page.target) or page
        return page

    def _date_of(self, entry: Entry) -> tuple[str | None, float | None]:
        lastmod = clean_date(entry.lastmod)
        seconds = epoch(lastmod)
        if seconds and _EARLIEST_DATE <= seconds <= self._now + _FURTHEST_ZONE_SECONDS:
            self.dates.append(seconds)
            return lastmod, seconds
        if entry.lastmod:
            self.adoption.false_dates += 1
        return None, None

    def _alternates_of(self, entry: Entry) -> str | None:
        alternates = []
        for alternate in entry.alternates:
            if url := self._url_of(alternate.href):
                page = self._crawled(url)
                alternates.append((alternate.hreflang, page.url if page else url))
        return to_json(alternates) if alternates else None

    def _count_features(self, entry: Entry, page: CrawledUrl | None) -> None:
        lost = self.adoption.lost_features
        if entry.images and not (page and page.has_images):
            lost[Feature.IMAGES] += 1
        if entry.alternates and not page:
            lost[Feature.HREFLANG] += 1
        if entry.videos:
            lost[Feature.VIDEOS] += 1
        if entry.news:
            lost[Feature.NEWS] += 1
        if entry.priority is not None and not self.adoption.has_priorities:
            self._priorities.add(entry.priority)
            self.adoption.has_priorities = len(self._priorities) > 1
