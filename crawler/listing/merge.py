"""Put the sources' entries and the crawl's together. A URL from both is listed once, with the source's fields first."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator

from crawler.config.model import SitemapSettings
from crawler.core.dates import DAY_SECONDS
from crawler.core.records import NOT_INDEXABLE, Flag, Reason, SourceItem, to_json
from crawler.core.urls import Patterns
from crawler.listing.decide import Listed, crawled
from crawler.listing.hints import Hints
from crawler.publish.staging import Row, Staging
from crawler.sitemap.write import hints_xml
from crawler.store import sourced
from crawler.store.db import insert, transaction, tuples
from crawler.store.runs import Crawl

_UNFIT = str((*map(str, (*NOT_INDEXABLE, Reason.DUPLICATE_INDEX)),))
_UNFIT_LOCS = f"""SELECT as_loc(url) FROM visits JOIN urls ON id = url_id
                  WHERE crawl_id = ? AND flags & {Flag.FROM_SOURCE} AND reason IN {_UNFIT}"""


def stage(db: sqlite3.Connection, crawl: Crawl, settings: SitemapSettings, staging: Staging, now: float) -> list[str]:
    """Return warnings."""
    pages = crawled(db, crawl, settings, staging, now)
    if not db.execute("SELECT 1 FROM sourced WHERE crawl_id = ?", [crawl.id]).fetchone():
        staging.add(_rows(pages))
        return []
    with transaction(db):
        db.execute("CREATE TABLE staged.crawled (loc TEXT UNIQUE, section, lastmod, changefreq, priority, extensions)")
        insert(db, "INSERT OR IGNORE INTO staged.crawled", pages)
        # A row with no section is one that the crawl found unfit.
        db.execute(f"INSERT OR IGNORE INTO staged.crawled (loc) {_UNFIT_LOCS}", [crawl.id])
    has_crawl, repeats, has_news = staging.count("crawled") > 0, Counter[str](), False
    rules, excluded = Hints(settings), Patterns(settings.exclude)
    for source, section, items in sourced.blocks(db, crawl.id):
        if excluded:
            items = [item for item in items if not excluded.match(item[0])]
        rows = [
            (loc, section, lastmod, rules.hints(loc, changefreq, priority) + extensions, news_at is not None)
            for loc, lastmod, changefreq, priority, extensions, news_at in (_merged(db, items) if has_crawl else items)
            if news_at is None or news_at > now - 2 * DAY_SECONDS
        ]
        added = staging.add(rows)
        has_news = has_news or any(row[4] for row in rows[:1])
        repeats[source] += 0 if has_news else len(rows) - added
    staging.add(_rows(tuples(db, "SELECT * FROM staged.crawled WHERE section IS NOT NULL ORDER BY rowid")))
    return [f"Source {name} repeats {count:,} URLs; each is listed once." for name, count in repeats.items() if count]


def note_spoilt_news(db: sqlite3.Connection, crawl: Crawl) -> None:
    """An article that is still news, and leaves because its page is unfit, is a loss and not the day's turnover."""
    if db.execute("SELECT 1 FROM staged.lost WHERE is_news").fetchone():
        db.execute(f"UPDATE staged.lost SET is_news = 0 WHERE is_news AND loc IN ({_UNFIT_LOCS})", [crawl.id])


def _rows(pages: Iterable[Listed]) -> Iterator[Row]:
    for loc, section, lastmod, changefreq, priority, extensions in pages:
        yield loc, section, lastmod, hints_xml(changefreq, priority) + extensions, False


def _merged(db: sqlite3.Connection, items: list[SourceItem]) -> Iterator[SourceItem]:
    sql = "SELECT * FROM staged.crawled WHERE loc IN (SELECT value FROM json_each(?))"
    seen = {row[0]: row for row in tuples(db, sql, [to_json([item[0] for item in items])])}
    for item in items:
        if (page := seen.get(item[0])) is None:
            yield item
        elif page[1] is not None:
            loc, lastmod, changefreq, priority, extensions, news_at = item
            links, mark, images = page[5].partition("<image:image>")
            extensions = (
                links * ("<xhtml:link" not in extensions) + (mark + images) * (mark not in extensions) + extensions
            )
            yield loc, lastmod or page[2], changefreq or (None if lastmod else page[3]), priority, extensions, news_at
