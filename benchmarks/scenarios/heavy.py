"""A shop with heavy pages from nginx, beside Scrapy. nightmap also checks its pictures."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import crawlers, folders
from benchmarks.crawlers import OTHER_VERSION, Crawl
from benchmarks.measure import Usage
from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.rounds import take_turns
from benchmarks.sites import heavy, nginx

PAGES = 1_000
CONCURRENCY = 8


def run(options: Options) -> Iterator[Row]:
    pages = options.pages or PAGES
    version = hashlib.sha256(Path(heavy.__file__).read_bytes()).hexdigest()[:8]
    root = folders.cached(f"heavy-{pages}-{version}", partial(heavy.write, pages=pages))
    paths = nginx.html_paths(root)
    with nginx.serve(root) as server:

        def crawl(crawler: Callable[[str, int, Path], Crawl], folder: Path) -> Usage:
            return server.witness(partial(crawler, server.url, CONCURRENCY, folder), paths).crawl.usage

        turns = {"nightmap": partial(crawl, crawlers.nightmap), "Scrapy": partial(crawl, crawlers.scrapy)}
        if options.against:
            turns[OTHER_VERSION] = partial(crawl, partial(crawlers.nightmap, program=options.against))
        medians = take_turns(turns, options.repeat)

    yield from medians.rows(f"{pages:,} pages of {(root / 'index.html').stat().st_size / 1000:.0f} KB")
    for peer in ("Scrapy", OTHER_VERSION):
        if medians.has("nightmap", peer):
            ratio = medians.usage[peer].wall_seconds / medians.usage["nightmap"].wall_seconds
            yield Row(f"Speed against {peer}", f"{ratio:.2f}×")
