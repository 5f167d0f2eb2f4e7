"""What the sitemap says of each listed page that was crawled."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial

from crawler.config.model import SitemapSettings
from crawler.core.records import Detail, Directive, Trait, from_json
from crawler.core.robots import Robots
from crawler.core.stand_ins import is_app_shell
from crawler.core.urls import MAX_URL_LENGTH, folder_of, origin_of, rfc3986
from crawler.listing.dates import STAMP_LENGTH_COMPARED, PageNow, changefreq, day_of_stamp, next_date, time_of_build
from crawler.listing.hints import Hints
from crawler.sitemap.entry import Alternate, Entry, Image
from crawler.sitemap.write import ADOPTED_MARK, rest_xml
from crawler.store import listing
from crawler.store.db import Store
from crawler.store.listing import ListedPage
from crawler.store.runs import Crawl
from crawler.store.spellings import as_stored
from crawler.store.staged import PageEntry, StagedEntries

_IMAGE_ROBOT = "googlebot-image"
_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}|[xX]-[dD]efault")


def page_entries(
    db: Store, crawl: Crawl, settings: SitemapSettings, staged: StagedEntries, now: float, keep_dates: bool
) -> Iterator[PageEntry]:
    """In URL order. Dates that are new go to `staged`, to be stored if the set is published."""
    hints, extras = Hints(settings), _Extras(db, crawl, settings)
    clock_floor = crawl.notes.clock_floor or 0
    built_at = time_of_build(listing.commonest_stamp(db, crawl.id, STAMP_LENGTH_COMPARED))
    for page in listing.listed_pages(db, crawl):
        dated = page.published
        has_become_a_shell = dated and page.is_noise and is_app_shell(page.traits)
        if page.is_read_otherwise and not page.is_failing:
            dated = dated or next_date(None, _page_now(page, clock_floor, built_at))._replace(fingerprint=None)
        elif not page.is_failing and not has_become_a_shell:
            dated = next_date(dated, _page_now(page, clock_floor, built_at), keep_dates)
        if dated is None:
            continue  # it fails and never had a date, so only its source can speak for it
        if dated != page.published:
            staged.add_date(page.url_id, dated, crawl.fingerprint_digest)
        section, frequency, priority = hints.of(page.url)
        if not frequency and settings.changefreq:
            frequency = changefreq(dated, now)
        if priority is None:
            priority = settings.default_priority
        alternates_xml, images_xml = extras.xml(from_json(page.extras), page.robots) if page.extras else ("", "")
        if page.adopted_alternates and not alternates_xml:
            alternates_xml = extras.adopted_xml(page.url, from_json(page.adopted_alternates))
        yield PageEntry(rfc3986(page.url), section, dated.lastmod, frequency, priority, alternates_xml, images_xml)


def _page_now(page: ListedPage, clock_floor: float, built_at: str | None) -> PageNow:
    fetched_at = max(page.fetched_at, clock_floor)
    is_stamped = bool(page.traits & Trait.STAMPED)
    own_date = day_of_stamp(page.own_date, built_at) if page.own_date and is_stamped else page.own_date
    return PageNow(
        page.fingerprint,
        own_date,
        page.header_date,
        fetched_at,
        page.facts_id,
        page.is_noise,
        page.edit,
        is_stamped,
        page.edited_at,
    )


class _Extras:
    def __init__(self, db: Store, crawl: Crawl, settings: SitemapSettings) -> None:
        self._db = db
        self._crawl_id = crawl.id
        self._settings = settings
        self._origin = origin_of(crawl.public_url or crawl.url) + "/"
        self._robots = Robots(crawl.robots_txt)
        # Google's image crawler obeys Googlebot's group, unless it has one of its own.
        has_own_group = any(_IMAGE_ROBOT in group.agents for group in self._robots.groups)
        self._image_robot = _IMAGE_ROBOT if has_own_group else "googlebot"
        self._is_not_indexable = lru_cache(maxsize=20_000)(partial(listing.is_not_indexable, db, crawl.id))
        self._is_listed_or_failing = lru_cache(maxsize=20_000)(partial(listing.is_listed_or_failing, db, crawl.id))
        self._root = folder_of(crawl.public_url or crawl.url)
        self._as_stored = lru_cache(maxsize=20_000)(partial(as_stored, db))

    def xml(self, detail: Detail, robots: int) -> tuple[str, str]:
        """Of a page's language versions, and of its images."""
        alternates = self._alternates(detail) if self._settings.hreflang else ()
        has_images = self._settings.images and not robots & Directive.NOIMAGEINDEX
        images = self._images(detail) if has_images else ()
        return rest_xml(Entry("", alternates=alternates)), rest_xml(Entry("", images=images))

    def adopted_xml(self, page_url: str, adopted: list[tuple[str, str]]) -> str:
        """No page links to these versions, so one on this site counts only while it is listed itself."""
        alive = [(code, url) for code, url in adopted if self._is_alive(url)]
        alternates = self._alternates({"hreflang": alive}) if self._settings.hreflang else ()
        if all(alternate.href == rfc3986(page_url) for alternate in alternates):
            return ""
        return ADOPTED_MARK + rest_xml(Entry("", alternates=alternates))

    def _is_alive(self, url: str) -> bool:
        return not url.startswith(self._root) or self._is_listed_or_failing(url)

    def _alternates(self, detail: Detail) -> tuple[Alternate, ...]:
        """A version that cannot be indexed is no alternate. One that fails for now still is, or files would flap."""
        declared = dict.fromkeys((code, url) for code, url in detail.get("hreflang", ()))
        return tuple(
            Alternate(code, self._loc(url))
            for code, url in declared
            if _LANGUAGE_TAG.fullmatch(code) and len(url) <= MAX_URL_LENGTH and not self._is_not_indexable(url)
        )

    def _images(self, detail: Detail) -> tuple[Image, ...]:
        """As with alternates, one that fails for now is still listed."""
        locs = [self._loc(url) for url in detail.get("images", ()) if self._may_be_indexed(url)]
        return tuple(Image(loc) for loc in locs if len(loc) <= MAX_URL_LENGTH)

    def _may_be_indexed(self, image_url: str) -> bool:
        if self._stored(image_url) in self._unfit_files:
            return False
        return not image_url.startswith(self._origin) or self._robots.allows(image_url, self._image_robot)

    @cached_property
    def _unfit_files(self) -> set[str]:
        return listing.unfit_files(self._db, self._crawl_id)

    def _loc(self, url: str) -> str:
        return rfc3986(self._stored(url))

    def _stored(self, url: str) -> str:
        return self._as_stored(url) if "%" in url or "~" in url else url
