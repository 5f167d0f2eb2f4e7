"""Read the site's existing sitemaps, to find pages that are listed there and that no link leads to."""

import sqlite3
from collections.abc import Iterator

from crawler.config import Settings
from crawler.core.records import Flag, LinkKind, Reason, Role
from crawler.core.robots import Robots
from crawler.core.urls import PLAIN_PATH, Site, is_web, resolve, target_of
from crawler.crawl.recorder import Seed
from crawler.crawl.scope import Decision, Scope
from crawler.errors import NightmapError
from crawler.http import BlockingClient
from crawler.reader import Kind, Reader
from crawler.reader.access import CrawlOpener
from crawler.sitemap.write import mark
from crawler.store.db import insert, transaction
from crawler.store.runs import Crawl

MAX_URLS = 10_000_000


def read_sitemaps(
    db: sqlite3.Connection, crawl: Crawl, settings: Settings, http: BlockingClient, robots: Robots, delay_seconds: float
) -> None:
    """Fill the temporary table `mapped` with their URLs that are in scope, and note whose they are."""
    site, notes = settings.site_of(crawl), crawl.notes
    reader = Reader(site.root, settings)
    reader.access = CrawlOpener(settings, http, site, delay_seconds)
    usual = dict.fromkeys(target_of(site.root) + name for name in (settings.sitemap.index, "sitemap.xml"))
    paths = tuple(path for path in usual if robots.allows(site.local(site.origin + path)))
    owners, secrets = set(), settings.crawl.url_secrets

    def urls() -> Iterator[tuple[str]]:
        left = MAX_URLS
        for sitemap in reader.of_site(site.root, robots.sitemaps, paths):
            owner = "ours" if mark(site.root) in sitemap.stream.comments else "theirs"
            for entry in sitemap.entries() if sitemap.kind is not Kind.INDEX else ():
                if (left := left - 1) < 0:
                    raise NightmapError(f"they hold more than {MAX_URLS:,} URLs")
                # A packed sitemap may repeat a secret where the client cannot see it.
                if url := _in_scope(site, secrets.removed_from_text(entry.loc) if secrets else entry.loc):
                    owners.add(owner)
                    yield (url,)

    with transaction(db):
        db.execute("DROP TABLE IF EXISTS temp.mapped")
        db.execute("CREATE TEMP TABLE mapped (url TEXT)")
        try:
            insert(db, "INSERT INTO mapped", urls())
            problems = [str(problem) for problem in reader.problems]
        except NightmapError as error:
            problems = [str(error)]
        _respell_as_linked(db, crawl)
    notes.sitemaps = "theirs" if "theirs" in owners else "ours" if owners else None
    notes.sitemaps_are_whole = not problems
    if problems and (owners or crawl.kind != "run"):  # a run is about to write the one that robots.txt names
        notes.warnings.append(f"The site's sitemaps could not all be read: {problems[0].rstrip('.')}.")


def _respell_as_linked(db: sqlite3.Connection, crawl: Crawl) -> None:
    """A sitemap has to escape characters, such as `[`, that a link may leave as they are. It is the same page."""
    if db.execute("SELECT 1 FROM mapped WHERE instr(url, '%')").fetchone():
        # A table with a key, so that no version of SQLite compares every link with every entry.
        db.execute("CREATE TEMP TABLE linked (loc TEXT PRIMARY KEY, url TEXT) WITHOUT ROWID")
        db.execute(
            """INSERT OR IGNORE INTO linked SELECT as_loc(u.url), u.url FROM visits JOIN urls u ON id = url_id
               WHERE crawl_id = ?1 AND role = 'page' AND u.url != as_loc(u.url) AND NOT EXISTS (
                   SELECT 1 FROM urls e JOIN visits ON crawl_id = ?1 AND url_id = e.id WHERE e.url = as_loc(u.url))""",
            [crawl.id],
        )
        db.execute(
            """UPDATE mapped SET url = (SELECT url FROM linked WHERE loc = mapped.url)
               WHERE url IN (SELECT loc FROM linked)"""
        )
        db.execute("DROP TABLE linked")


def _in_scope(site: Site, loc: str) -> str | None:
    url = loc if loc.startswith(site.root) and PLAIN_PATH.fullmatch(loc, len(site.origin)) else resolve(loc, "")
    return url if url and is_web(url) and site.contains(url := site.identity(url)) else None


def unlinked(db: sqlite3.Connection, crawl: Crawl, most: int) -> list[Seed]:
    """The first few URLs in the sitemaps that the crawl did not come to."""
    rows = db.execute(
        """SELECT DISTINCT m.url FROM mapped m WHERE NOT EXISTS (
               SELECT 1 FROM urls u JOIN visits ON crawl_id = ? AND url_id = u.id
               WHERE u.url = m.url AND reason IS NOT ?)
           AND as_loc(m.url) NOT IN temp.given ORDER BY 1 LIMIT ?""",
        (crawl.id, Reason.NOFOLLOW, most + 1),
    ).fetchall()
    if len(rows) > most > 0:
        crawl.notes.warnings.append(
            f"Only {most:,} of the unlinked URLs in the sitemaps were checked (crawl.max_orphans)."
        )
    return [Seed(url, None) for (url,) in rows[:most]]


def blocked_sources(db: sqlite3.Connection, scope: Scope) -> list[Seed]:
    """The sources' URLs that robots.txt forbids, which takes no link and no request to see."""
    seeds = []
    for (url,) in db.execute("SELECT loc FROM temp.given"):
        if (decision := scope.decide(url, LinkKind.LINK, True, None, 0)).reason is Reason.ROBOTS:
            seeds.append(Seed(url, None, decision=decision))
        elif decision.role is Role.PAGE and (rule := scope.googlebot_rule(url)):
            seeds.append(Seed(url, None, decision=Decision(Role.PAGE, reason=Reason.GOOGLEBOT, note=rule)))
    return seeds


def mark_mapped(db: sqlite3.Connection, crawl: Crawl) -> None:
    sql = """SELECT 1 FROM mapped m WHERE as_loc(m.url) NOT IN temp.given AND NOT EXISTS (
                 SELECT 1 FROM urls u JOIN visits ON crawl_id = ? AND url_id = u.id
                 WHERE u.url = m.url AND reason IS NOT ?)"""
    crawl.notes.orphans_are_whole = (
        crawl.notes.sitemaps_are_whole and not db.execute(sql, (crawl.id, Reason.LIMIT)).fetchone()
    )
    db.execute(
        """UPDATE visits SET flags = flags | ? WHERE crawl_id = ?
           AND url_id IN (SELECT id FROM mapped CROSS JOIN urls USING (url))""",
        (Flag.IN_SITEMAP, crawl.id),
    )
    db.execute("DROP TABLE temp.mapped")
