"""A distant server: does nightmap keep every connection busy, and never use one too many?"""

import statistics
from collections.abc import Iterator
from contextlib import AbstractContextManager

from benchmarks import crawlers, folders
from benchmarks.options import Options
from benchmarks.report import Row, progress, usage_text
from benchmarks.sites import generated
from benchmarks.sites.generated import SLOW_EVERY, Generated, Tally

PAGES = 10_000
CONCURRENCY = 32
LATENCY_SECONDS = 0.05
SLOW_SECONDS = 3.0
STEADY_SHARE = 0.90  # of the ideal rate
UNEVEN_SHARE = 0.85


def serve(options: Options, slow_seconds: float | None = None) -> AbstractContextManager[Generated]:
    return generated.serve(options.pages or PAGES, LATENCY_SECONDS, slow_seconds)


def run(options: Options) -> Iterator[Row]:
    work = f"{options.pages or PAGES:,} pages at {LATENCY_SECONDS * 1000:g} ms"
    tallies = crawl(options)
    rates = [tally.pages / tally.seconds for tally in tallies]
    yield rate_row(work, rates, LATENCY_SECONDS, STEADY_SHARE)
    yield in_flight_row(tallies)

    # No crawler can fill the wait for the last slow page, so the clock stops at the last request.
    tallies = crawl(options, SLOW_SECONDS)
    rates = [tally.pages_before_drain / tally.seconds_before_drain for tally in tallies]
    mean_seconds = (LATENCY_SECONDS * (SLOW_EVERY - 1) + SLOW_SECONDS) / SLOW_EVERY
    work = f"The same with {1 / SLOW_EVERY:.0%} at {SLOW_SECONDS:g} s, before the final drain"
    yield rate_row(work, rates, mean_seconds, UNEVEN_SHARE)
    yield in_flight_row(tallies)


def crawl(options: Options, slow_seconds: float | None = None) -> list[Tally]:
    tallies = []
    with serve(options, slow_seconds) as server:
        for number in range(1, options.repeat + 1):
            with folders.scratch() as folder:
                result = crawlers.nightmap(server.url, CONCURRENCY, folder)
            result.require(options.pages or PAGES)
            tallies.append(server.take_tally())
            tallies[-1].require(options.pages or PAGES)
            progress(f"  {number}/{options.repeat} nightmap: {usage_text(result.usage)}")
    return tallies


def rate_row(work: str, rates: list[float], mean_seconds: float, share: float) -> Row:
    rate = statistics.median(rates)
    ideal = CONCURRENCY / mean_seconds
    result = f"{rate:,.0f} pages/s, {rate / ideal:.1%} of the ideal {ideal:.0f}"
    return Row(work, result, f"{share:.0%} or more", rate >= share * ideal)


def in_flight_row(tallies: list[Tally]) -> Row:
    most = max(tally.max_in_flight for tally in tallies)
    return Row("Most requests in flight, worst run", str(most), f"{CONCURRENCY} or fewer", most <= CONCURRENCY)
