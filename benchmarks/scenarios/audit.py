"""What the audit and the report add to a large crawl, and whether a browser can still use the report."""

import statistics
from collections.abc import Iterator, Mapping
from pathlib import Path

from benchmarks import browser, crawlers, folders
from benchmarks.errors import BenchmarkError
from benchmarks.options import Options
from benchmarks.report import Row, usage_row
from benchmarks.scenarios.scale import CONCURRENCY
from benchmarks.sites import generated
from benchmarks.sites.pages import Site

PAGES = 100_000
ADDED_STAGES = ("auditing", "reporting")
ADDED_SHARE = 0.25  # of the crawl's time
REPORT_MB = 15
OPEN_SECONDS = 3


def run(options: Options) -> Iterator[Row]:
    pages = options.pages or PAGES
    with folders.scratch() as folder:
        with generated.serve(pages) as server:
            staged = crawlers.nightmap_in_stages(server.url, CONCURRENCY, folder)
        staged.crawl.require(pages)

        yield usage_row(f"nightmap, {pages:,} pages, one run", staged.crawl.usage)
        yield from stage_rows(staged.seconds)
        yield from report_rows(staged.report, pages, options.repeat)


def stage_rows(seconds: Mapping[str, float]) -> Iterator[Row]:
    yield Row("Stages", ", ".join(f"{stage} {taken:,.2f} s" for stage, taken in seconds.items()))
    if missing := [stage for stage in ADDED_STAGES if stage not in seconds]:
        raise BenchmarkError(f"nightmap announced no stage named {missing[0]}")
    share = sum(seconds[stage] for stage in ADDED_STAGES) / seconds["crawling"]
    yield Row(
        "Audit and report against crawling", f"{share:+.1%}", f"adds {ADDED_SHARE:.0%} or less", share <= ADDED_SHARE
    )


def report_rows(report: Path, pages: int, repeat: int) -> Iterator[Row]:
    size_mb = report.stat().st_size / 1e6
    yield Row("Size of the HTML report", f"{size_mb:,.2f} MB", f"under {REPORT_MB} MB", size_mb < REPORT_MB)
    # A search reads every row, so an early page costs as much as any, and is there even if the table is capped.
    path = Site(pages).path(1).decode()
    visits = [browser.open_and_search(report, path) for _ in range(repeat)]
    seconds = statistics.median(visit.seconds for visit in visits)
    yield Row(
        f"Opening it in a running Chromium and searching its {visits[0].table_rows:,} rows",
        f"{seconds:,.2f} s",
        f"{OPEN_SECONDS} s or less",
        seconds <= OPEN_SECONDS,
    )
