"""A real site, small enough for start-up to matter: Debian's copy of the PostgreSQL manual.

The manual links to real hosts. Neither tool follows those links: nightmap runs with --no-external, and the spider
keeps to its root URL.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from benchmarks import crawlers
from benchmarks.crawlers import OTHER_VERSION, Crawl
from benchmarks.errors import NotInstalledError
from benchmarks.measure import Usage
from benchmarks.options import Options
from benchmarks.report import Row, speed_row
from benchmarks.rounds import take_turns
from benchmarks.sites import nginx

PACKAGE = "postgresql-doc-15"
MANUAL = Path("/usr/share/doc", PACKAGE, "html")
CONCURRENCY = 8
SPEED_OVER_SCRAPY = 3


def serve(options: Options) -> AbstractContextManager[nginx.Nginx]:
    if not (MANUAL / "index.html").exists():
        raise NotInstalledError(PACKAGE, f"apt-get install {PACKAGE}")
    return nginx.serve(MANUAL)


def run(options: Options) -> Iterator[Row]:
    with serve(options) as server:
        paths = nginx.html_paths(MANUAL)

        def crawl(crawler: Callable[[str, int, Path], Crawl], folder: Path) -> Usage:
            return server.witness(partial(crawler, server.url, CONCURRENCY, folder), paths).crawl.usage

        # On a site this small, one pause before retrying a broken link would be most of the time.
        nightmap = partial(crawlers.nightmap, settings=["crawl.retry_delay=0"])
        turns = {"nightmap": partial(crawl, nightmap), "Scrapy": partial(crawl, crawlers.scrapy)}
        if options.against:
            turns[OTHER_VERSION] = partial(crawl, partial(nightmap, program=options.against))
        medians = take_turns(turns, options.repeat)

    yield from medians.rows(f"{len(paths):,} pages")
    if medians.has("nightmap", "Scrapy"):
        yield speed_row("Speed against Scrapy", medians.usage["nightmap"], medians.usage["Scrapy"], SPEED_OVER_SCRAPY)
    if medians.has("nightmap", OTHER_VERSION):
        yield speed_row("Speed against the other version", medians.usage["nightmap"], medians.usage[OTHER_VERSION], 1)
