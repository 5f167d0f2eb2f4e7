"""A generated site from nginx: the first night beside the peers, then the next night with nothing changed."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from benchmarks import crawlers
from benchmarks.crawlers import OTHER_VERSION, Crawl
from benchmarks.measure import Usage
from benchmarks.options import Options
from benchmarks.report import Row, speed_row
from benchmarks.rounds import take_turns
from benchmarks.sites import files, nginx
from benchmarks.sites.pages import Site

PAGES = 10_000
CONCURRENCY = 8
NEXT_NIGHT_BYTES = 250_000  # a few pages are fetched in full, to check the 304s
SPEED_OVER_SCRAPY = 7
TIME_OVER_WGET2 = 5
NEXT_NIGHT_SPEED = 2.5
SAME_BODIES_SPEED = 1.7
NEXT_NIGHT = "nightmap's next night"
SAME_BODIES = "nightmap's next night without validators"


def site_folder(options: Options) -> Path:
    return files.folder_of(Site(options.pages or PAGES))


def serve(options: Options) -> AbstractContextManager[nginx.Nginx]:
    return nginx.serve(site_folder(options))


def run(options: Options) -> Iterator[Row]:
    root = site_folder(options)
    paths = nginx.html_paths(root)
    next_night_bytes = []
    with nginx.serve(root) as server, nginx.serve(root, nginx.NO_VALIDATORS) as plain_server:

        def crawl(crawler: Callable[[str, int, Path], Crawl], folder: Path) -> Usage:
            return server.witness(partial(crawler, server.url, CONCURRENCY, folder), paths).crawl.usage

        def next_night(folder: Path) -> Usage:
            witnessed = server.witness(partial(crawlers.nightmap, server.url, CONCURRENCY, folder), paths)
            next_night_bytes.append(witnessed.body_bytes)
            return witnessed.crawl.usage

        def next_night_without_validators(folder: Path) -> Usage:
            (folder := folder / "plain").mkdir()
            night = partial(crawlers.nightmap, plain_server.url, CONCURRENCY, folder)
            night()
            return plain_server.witness(night, paths).crawl.usage

        turns: dict[str, Callable[[Path], Usage]] = {
            "nightmap": partial(crawl, crawlers.nightmap),
            NEXT_NIGHT: next_night,
            SAME_BODIES: next_night_without_validators,
            "Scrapy": partial(crawl, crawlers.scrapy),
            "wget2": partial(crawl, crawlers.wget2),
        }
        if options.against:
            turns[OTHER_VERSION] = partial(crawl, partial(crawlers.nightmap, program=options.against))
        medians = take_turns(turns, options.repeat)

    usage = medians.usage
    yield from medians.rows(f"{len(paths):,} pages")
    if medians.has("nightmap", "Scrapy"):
        yield speed_row("Speed against Scrapy", usage["nightmap"], usage["Scrapy"], SPEED_OVER_SCRAPY)
    if medians.has("nightmap", "wget2"):
        ratio = usage["nightmap"].wall_seconds / usage["wget2"].wall_seconds
        yield Row("Time against wget2", f"{ratio:.2f}×", f"{TIME_OVER_WGET2}× or less", ratio <= TIME_OVER_WGET2)
    if medians.has("nightmap", OTHER_VERSION):
        yield speed_row("Speed against the other version", usage["nightmap"], usage[OTHER_VERSION], 1)
    if medians.has("nightmap"):
        first = min(usage["nightmap"], usage.get(OTHER_VERSION, usage["nightmap"]), key=lambda one: one.wall_seconds)
        yield speed_row("Next night against the faster first, with 304s", usage[NEXT_NIGHT], first, NEXT_NIGHT_SPEED)
        yield speed_row("The same without validators", usage[SAME_BODIES], first, SAME_BODIES_SPEED)
        sent = max(next_night_bytes)
        yield Row(
            "Page bodies sent on the next night, worst run", f"{sent:,} bytes", "under 250 KB", sent < NEXT_NIGHT_BYTES
        )
