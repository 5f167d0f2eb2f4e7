"""The nightly job under a stopwatch: `stages.py URL CONCURRENCY [KEY=VALUE ...]` prints its stage times as JSON."""

import json
import sys
import time
from collections import defaultdict

from crawler import nightly
from crawler.config import load
from crawler.config.load import assignment
from crawler.core.progress import Progress


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)  # a stage that comes twice is added up
        self.cpu_seconds: dict[str, float] = defaultdict(float)  # of this process alone
        self._stage = "starting"
        self._since = time.perf_counter(), time.process_time()

    def on_progress(self, progress: Progress) -> None:
        self.lap()
        self._stage = progress.stage

    def lap(self) -> None:
        now = time.perf_counter(), time.process_time()
        self.seconds[self._stage] += now[0] - self._since[0]
        self.cpu_seconds[self._stage] += now[1] - self._since[1]
        self._since = now


def main(url: str, concurrency: int, settings_typed: list[str]) -> None:
    settings = load(
        overrides={
            "site.url": url,
            "site.state_dir": "state",
            "crawl.concurrency": concurrency,
            "crawl.check_external": False,
            "publish.dir": "out",
            **dict(map(assignment, settings_typed)),
        }
    )
    stopwatch = Stopwatch()
    summary = nightly.run(settings, on_progress=stopwatch.on_progress)
    stopwatch.lap()
    print(
        json.dumps({"summary": summary.as_dict(), "seconds": stopwatch.seconds, "cpu_seconds": stopwatch.cpu_seconds})
    )


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3:])
