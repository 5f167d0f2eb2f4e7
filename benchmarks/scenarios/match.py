"""Find successors when every page of a large site has moved. The two crawls are made first, and are not measured."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks import folders
from benchmarks.errors import BenchmarkError
from benchmarks.measure import measure, median
from benchmarks.options import Options
from benchmarks.report import Row, usage_row
from benchmarks.sites import relaunch

PAGES = 100_000
SECONDS = 120
PEAK_BYTES = 1e9
MATCHED_SHARE = 0.95
RIGHT_SHARE = 0.99


def run(options: Options) -> Iterator[Row]:
    pages = options.pages or PAGES
    driver = Path(__file__).parents[1] / "matching.py"
    with folders.scratch() as folder:
        relaunch.write(folder / "old", folder / "new", pages)
        measure([sys.executable, "-P", driver, "crawl"], folder)
        rounds = [measure([sys.executable, "-P", driver, "match"], folder) for _ in range(options.repeat)]
    suggestions = json.loads(rounds[0].stdout)
    if len(suggestions) != pages:
        raise BenchmarkError(f"nightmap found {len(suggestions):,} lost pages, and there are {pages:,}")

    usage = median([finished.usage for finished in rounds])
    yield usage_row(f"nightmap, {pages:,} pages against {pages:,}", usage)
    yield Row("Time", f"{usage.wall_seconds:,.1f} s", f"under {SECONDS} s", usage.wall_seconds < SECONDS)
    yield Row("Memory", f"{usage.peak_bytes / 1e6:,.0f} MB", "under 1 GB", usage.peak_bytes < PEAK_BYTES)

    successors = {old: relaunch.successor_of(old) for old, *_ in suggestions}
    sure = [(old, urlsplit(new).path[1:]) for old, new, _, band in suggestions if band == "sure"]
    right = sum(successors[old] == new for old, new in sure)
    matched = right / sum(map(bool, successors.values()))
    precision = right / max(len(sure), 1)
    yield Row("Moved pages that are sure and right", f"{matched:.2%}", f"{MATCHED_SHARE:.0%}", matched >= MATCHED_SHARE)
    yield Row("Sure rows that are right", f"{precision:.2%}", f"{RIGHT_SHARE:.0%}", precision >= RIGHT_SHARE)
