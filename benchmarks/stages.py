"""The nightly job under a stopwatch: `python stages.py URL CONCURRENCY` prints its summary and stage times as JSON."""

import json
import sys
import time
from collections import defaultdict

from crawler import nightly
from crawler.config import load
from crawler.crawl.engine import Progress


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)  # a stage that comes twice is added up
        self._stage = "crawling"
        self._since = time.perf_counter()

    def on_progress(self, progress: Progress) -> None:
        self.lap()
        self._stage = progress.stage

    def lap(self) -> None:
        now = time.perf_counter()
        self.seconds[self._stage] += now - self._since
        self._since = now


def main(url: str, concurrency: int) -> None:
    settings = load(
        overrides={
            "site.url": url,
            "site.state_dir": "state",
            "crawl.concurrency": concurrency,
            "crawl.check_external": False,
            "publish.dir": "out",
        }
    )
    stopwatch = Stopwatch()
    summary = nightly.run(settings, on_progress=stopwatch.on_progress)
    stopwatch.lap()
    print(json.dumps({"summary": summary.as_dict(), "seconds": stopwatch.seconds}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
