"""The two sides of a comparison. Each is read in a temporary store of its own, so no nightly store is disturbed."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crawler.audit.facts import Page, Snapshot
from crawler.config import Settings
from crawler.core.progress import OnProgress
from crawler.core.records import CrawlKind, Reason, Role
from crawler.core.text import count
from crawler.core.urls import Site, origin_of, target_of
from crawler.crawl.few_pages import Diagnosis, Obstacle, diagnose, read_dead_end
from crawler.errors import NightmapError, UsageError
from crawler.jobs.compare.blanket import has_blanket, lift_blanket
from crawler.jobs.gather import GatherOptions, gather
from crawler.listing.decide import decide
from crawler.store import runs, search_console
from crawler.store.db import Store, copy_store, opened
from crawler.store.runs import Crawl

_HIDE_PAGES = (Obstacle.JAVASCRIPT, Obstacle.NOFOLLOW)


@dataclass(frozen=True)
class SideRequest:
    """A site or a build folder, as its settings name it, or else a run in their store."""

    name: str  # OLD or NEW
    settings: Settings
    run: int | None = None


@dataclass(frozen=True)
class Side:
    name: str
    db: Store
    crawl: Crawl
    settings: Settings
    run: int | None

    @cached_property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.db, self.crawl, self.settings)

    @property
    def site(self) -> Site:
        return self.snapshot.urls

    @property
    def label(self) -> str:
        """Where its pages came from."""
        if self.run is not None:
            return f"run {self.run} of {self.site.root}"
        return str(self.settings.site.folder or self.site.local_root)

    @cached_property
    def diagnosis(self) -> Diagnosis | None:
        """Why it has no more than one indexable page, if that is so."""
        dead_end = read_dead_end(self.db, self.crawl.id, self.site)
        return diagnose(dead_end, self.site) if dead_end else None

    @cached_property
    def unnamed_original(self) -> str | None:
        """What to do if it is a copy of a site that neither side names, so that most pages do not count as its own."""
        indexable = 0
        copies: Counter[str] = Counter()
        for page in self.snapshot.pages():
            if is_indexable(page):
                indexable += 1
            elif origin := _origin_copied_by(page):
                copies[origin] += 1
        if copies.total() <= indexable:
            return None
        [(origin, pages)] = copies.most_common(1)
        return (
            f"The canonicals of {count(pages, 'page')} are on {origin}. "
            f"If this is a copy of that site, set site.public_url (--public-url) to {origin}/."
        )

    @property
    def incomplete(self) -> list[str]:
        """Why pages may be missing from it, if they may."""
        causes = [] if self.crawl.is_complete else self.crawl.notes.incomplete or ["It did not see the whole site."]
        if self.diagnosis and self.diagnosis.obstacle in _HIDE_PAGES:
            causes = [*causes, self.diagnosis.text]
        if self.unnamed_original:
            causes = [*causes, self.unnamed_original]
        return [f"{self.name}: {cause}" for cause in causes]

    def indexable_pages(self) -> Iterator[Page]:
        return filter(is_indexable, self.snapshot.pages())

    def path_of(self, url: str) -> str:
        """What a URL of this side has after the site's root, with no leading slash. Pages pair by it."""
        return self.site.path_below_root(url)

    def page(self, url_id: int) -> Page:
        """One that the crawl is known to have met."""
        page = self.snapshot.page(url_id)
        assert page
        return page

    def clicks_of(self, url: str) -> int | None:
        """From the Search Console export in the site's own store, if that has one."""
        figures = self.snapshot.search.figures
        page = self.snapshot.page(url) if figures else None
        return figures[page.id].clicks if page and page.id in figures else None

    def page_at(self, path: str) -> Page | None:
        return self.snapshot.page(self.site.as_named.identity(self.site.root + path))


def is_indexable(page: Page) -> bool:
    """Whether it is meant to rank. Later pages of a list, archives by date and the like come and go with the rest."""
    return page.role == Role.PAGE and page.reason is None and not page.is_side_page


def _origin_copied_by(page: Page) -> str | None:
    """That of its canonical, if the two differ in nothing else."""
    if page.reason != Reason.CANONICALISED or not page.canonical or page.site.urls.on_origin(page.canonical):
        return None
    return origin_of(page.canonical) if target_of(page.canonical) == target_of(page.url) else None


@contextmanager
def open_sides(
    old: SideRequest, new: SideRequest, on_progress: OnProgress = lambda _: None, also: Sequence[str] = ()
) -> Iterator[tuple[Side, Side]]:
    """NEW is asked for each of OLD's indexable paths, and for those in `also`, whether or not it links to them.

    On each side, a link to the other's address counts as one to its own.
    """
    with open_side(old, _roots_of(new), on_progress=on_progress) as old_side:
        paths = [old_side.path_of(page.url) for page in old_side.indexable_pages()]
        if not paths:
            raise NightmapError(
                f"OLD ({old_side.label}) has no indexable page, so nothing can be compared.",
                _why_none(old_side),
            )
        old_roots = (old_side.site.root, old_side.site.local_root)
        with open_side(new, old_roots, [*paths, *also], on_progress, live=old_side) as new_side:
            yield old_side, new_side


@contextmanager
def open_side(
    request: SideRequest,
    other_roots: Sequence[str] = (),
    also: Sequence[str] = (),
    on_progress: OnProgress = lambda _: None,
    live: Side | None = None,
) -> Iterator[Side]:
    """Crawl a site, or copy a stored run. A side that shows no page is an error; an `incomplete` one is not.

    If it is noindex throughout, and its settings ignore that, the `live` side tells which pages are meant to be.
    """
    with tempfile.TemporaryDirectory(prefix="nightmap-compare-") as folder:
        settings = request.settings.with_other_roots(other_roots)
        settings.site.state_dir = Path(folder)
        settings.audit.ignore_noindex = False  # which would hide every page that has become so
        if request.run is not None:
            copy_store(request.settings.state_dir, settings.state_dir)
        with opened(settings.state_dir, create=request.run is None) as db:
            if request.run is None:
                kept = None if live else search_console.clicks_kept_in(request.settings.state_dir)
                if kept:
                    search_console.take_over(db, kept)
                crawl = _crawl(db, request.name, settings, also, on_progress)
            else:
                crawl = _stored_crawl(db, request.run)
                settings.site.url, settings.site.public_url = crawl.url, crawl.public_url
            if request.settings.audit.ignore_noindex:
                _see_as_live(Side(request.name, db, crawl, settings, request.run), live)
            yield Side(request.name, db, crawl, settings, request.run)


def _see_as_live(side: Side, live: Side | None) -> None:
    def is_noindex_when_live(url: str) -> bool:
        page = live.page_at(side.path_of(url)) if live else None
        return page is not None and page.reason == Reason.NOINDEX

    if has_blanket(side.snapshot):
        lift_blanket(side.snapshot, is_noindex_when_live)
        decide(side.db, side.crawl, side.settings.sitemap)


def _why_none(side: Side) -> str:
    if has_blanket(side.snapshot):
        return "If it is a copy that is noindex throughout, set audit.ignore_noindex = true."
    return side.diagnosis.text if side.diagnosis else ""


def _roots_of(request: SideRequest) -> tuple[str, ...]:
    if not request.settings.site.url:
        return ()
    site = request.settings.as_site()
    return site.root, site.local_root


def _crawl(db: Store, name: str, settings: Settings, also: Sequence[str], on_progress: OnProgress) -> Crawl:
    # A page that no link leads to can be lost like any other, so none may go unasked.
    settings.crawl.max_orphans = settings.crawl.max_pages
    settings.crawl.budget = None
    try:
        crawl = gather(db, settings, GatherOptions(CrawlKind.AUDIT, on_progress=on_progress, also=also)).crawl
    except NightmapError as error:
        error.add_note(f"That was in the crawl of {name}. Its own settings go in --{name.lower()}-config.")
        raise
    listing = decide(db, crawl, settings.sitemap)
    if not listing.pages_read:
        remedy = crawl.notes.few_pages or " ".join(crawl.notes.incomplete)
        if Reason.ROBOTS in listing.pages_left_out:
            remedy = (
                "Its robots.txt blocks them. If it is a copy that is meant to be closed, "
                f"name the rules that it will have when live in crawl.robots_file, in --{name.lower()}-config."
            )
        raise NightmapError(f"The crawl of {name} saw no page, so nothing can be compared.", remedy)
    return crawl


def _stored_crawl(db: Store, number: int) -> Crawl:
    crawl = runs.find_run(db, number).crawl
    if crawl.kind is CrawlKind.LIST:
        raise UsageError(f"Run {number} audited a list of URLs, not the site.", "`nightmap history` lists the others.")
    while earlier := runs.previous_complete_crawl(db, crawl):  # it is compared with the other side, not with its past
        runs.mark_incomplete(db, earlier)
    return crawl
