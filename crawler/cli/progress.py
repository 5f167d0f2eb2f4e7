"""The progress line, shown only on a terminal."""

import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from crawler.cli.app import Flags
from crawler.core.progress import OnProgress, Progress, Stage


@contextmanager
def progress_display(flags: Flags) -> Iterator[OnProgress]:
    if flags.quiet or flags.verbose or not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console

    recent: deque[tuple[float, int]] = deque([(time.monotonic(), 0)], maxlen=30)

    def show(progress: Progress) -> None:
        if progress.stage is not Stage.CRAWLING:
            status.update(progress.stage.capitalize())
            return
        now = time.monotonic()
        then, done_then = recent[0]
        recent.append((now, progress.done))
        rate = (progress.done - done_then) / max(now - then, 0.1)
        errors_style = "red" if progress.errors else "dim"
        status.update(
            f"Crawling  [bold]{progress.done:,}[/] done  {progress.queued:,} queued  {rate:,.1f}/s  "
            f"[{errors_style}]{progress.errors:,} errors"
        )

    with Console(stderr=True).status("Reading robots.txt") as status:
        yield show
