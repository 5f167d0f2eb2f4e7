"""Put the sources' entries and the crawl's together. A URL from both is listed once, with the source's fields first."""

from collections import Counter
from collections.abc import Iterable, Iterator

from crawler.config.model import SitemapSettings
from crawler.core.records import SourceItem
from crawler.core.text import count
from crawler.core.urls import Patterns
from crawler.listing.decide import why_left_out_of_source
from crawler.listing.hints import Hints
from crawler.listing.pages import page_entries
from crawler.sitemap.entry import NEWS_SECONDS
from crawler.sitemap.write import hints_xml, uses_extension
from crawler.store import listing, sourced
from crawler.store.db import Store
from crawler.store.runs import Crawl
from crawler.store.staged import EntryRow, PageEntry, StagedEntries


def stage_entries(
    db: Store, crawl: Crawl, settings: SitemapSettings, staged: StagedEntries, now: float, keep_dates: bool
) -> list[str]:
    """Give `staged` an entry for each listed URL, and return warnings."""
    pages = page_entries(db, crawl, settings, staged, now, keep_dates)
    if not sourced.has_any(db, crawl.id):
        staged.add(_page_rows(pages))
        staged.drop_repeats()
        return []
    has_pages = staged.hold_pages(pages, listing.left_out_of_sources(db, crawl.id))
    hints, excluded = Hints(settings), Patterns(crawl.notes.excluded or ())
    added: list[tuple[str, range]] = []
    for source, section, items in sourced.blocks(db, crawl.id):
        if excluded:
            items = [item for item in items if not why_left_out_of_source(_loc_of(item), excluded)]
        if has_pages:
            items = list(_merged(items, staged.held_among(list(map(_loc_of, items)))))
        rows = [
            (loc, section, lastmod, hints.hints(loc, changefreq, priority) + extensions, 0 if news_at is None else 1)
            for loc, lastmod, changefreq, priority, extensions, news_at in items
            if news_at is None or news_at > now - NEWS_SECONDS
        ]
        added.append((source, staged.add(rows)))
    staged.add(_page_rows(staged.held_pages()))
    staged.drop_repeats()
    return _of_repeats(staged, added)


def _of_repeats(staged: StagedEntries, added: list[tuple[str, range]]) -> list[str]:
    repeats = Counter[str]()
    for source, seqs in added:
        repeats[source] += staged.count_repeats(seqs)
    return [
        f"Source {name} repeats {count(urls, 'URL')}; each is listed once." for name, urls in repeats.items() if urls
    ]


def _page_rows(pages: Iterable[PageEntry]) -> Iterator[EntryRow]:
    for page in pages:
        rest = hints_xml(page.changefreq, page.priority) + page.alternates_xml + page.images_xml
        yield page.loc, page.section, page.lastmod, rest, 0


def _merged(items: list[SourceItem], crawled: dict[str, PageEntry | None]) -> Iterator[SourceItem]:
    for item in items:
        if _loc_of(item) not in crawled:
            yield item
        elif page := crawled[_loc_of(item)]:
            yield _filled_in(item, page)


def _filled_in(item: SourceItem, page: PageEntry) -> SourceItem:
    loc, lastmod, changefreq, priority, extensions, news_at = item
    if not lastmod:  # the page's changefreq follows from its date, so they go together
        lastmod, changefreq = page.lastmod, changefreq or page.changefreq
    alternates = "" if uses_extension(extensions, "xhtml") else page.alternates_xml
    images = "" if uses_extension(extensions, "image") else page.images_xml
    return loc, lastmod, changefreq, priority, alternates + images + extensions, news_at


def _loc_of(item: SourceItem) -> str:
    return item[0]
