"""Ever larger sites, one run each: memory should stay flat, and speed nearly so."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

from benchmarks import crawlers, folders
from benchmarks.options import Options
from benchmarks.report import Row, memory_row, progress, usage_row, usage_text
from benchmarks.sites import generated
from benchmarks.sites.pages import MIN_PAGES

SIZES = (100_000, 1_000_000)
CONCURRENCY = 8
MEMORY_MB = 400
STORE_BYTES_PER_PAGE = 2000
SLOWDOWN = 0.25


def sizes(options: Options) -> list[int]:
    if options.pages and not options.sizes:
        return sorted({max(options.pages // 10, MIN_PAGES), options.pages})
    return sorted(set(options.sizes or SIZES))


def serve(options: Options) -> AbstractContextManager[generated.Generated]:
    return generated.serve(sizes(options)[-1])


def run(options: Options) -> Iterator[Row]:
    rates: dict[int, float] = {}
    for pages in sizes(options):
        with generated.serve(pages) as server, folders.scratch() as folder:
            crawl = crawlers.nightmap(server.url, CONCURRENCY, folder)
            crawl.require(pages)
            tally = server.take_tally()
            tally.require(pages)
            store_bytes = crawlers.store_bytes(folder)
        progress(f"  {pages:,} pages: {usage_text(crawl.usage)}; the server took {tally.cpu_seconds:,.2f} s CPU")

        rates[pages] = pages / crawl.usage.wall_seconds
        per_page = store_bytes / pages
        yield usage_row(f"nightmap, {pages:,} pages, one run", crawl.usage)
        yield Row(f"Speed at {pages:,}", f"{rates[pages]:,.0f} pages/s")
        yield memory_row(f"Peak memory at {pages:,}", crawl.usage, MEMORY_MB)
        yield Row(
            f"Store at {pages:,}",
            f"{per_page:,.0f} bytes a page",
            f"under {STORE_BYTES_PER_PAGE:,}",
            per_page < STORE_BYTES_PER_PAGE,
        )

    if len(rates) > 1:
        small, large = min(rates), max(rates)
        change = rates[large] / rates[small] - 1
        target = f"falls by {SLOWDOWN:.0%} or less"
        yield Row(f"Speed from {small:,} to {large:,}", f"{change:+.1%}", target, change >= -SLOWDOWN)
