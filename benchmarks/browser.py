"""Opens an HTML report in headless Chromium, and searches it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.errors import BenchmarkError, NotInstalledError
from benchmarks.programs import CHROMIUM, INSTALL_EXTRA

POLL_SECONDS = 0.01
TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Visit:
    seconds: float  # from opening the file until the search has answered; the browser is already running
    table_rows: int  # before the search


def open_and_search(report: Path, path: str) -> Visit:
    """Wait for the table of pages, then search it for a `path` that only one page has."""
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        raise NotInstalledError("Playwright", INSTALL_EXTRA) from None

    try:
        with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM.path()) as browser:
            page = browser.new_page(offline=True)
            rows = page.locator("#list tbody tr")
            started = time.perf_counter()
            page.goto(report.as_uri() + "#pages", timeout=TIMEOUT_SECONDS * 1000)
            wait_until(lambda: rows.count() > 0, "the report's table of pages stayed empty")
            shown = page.locator("#shown").inner_text()  # such as "1 to 50 of 2,000"
            page.locator("#search").fill(path)
            wait_until(lambda: rows.count() == 1 and path in rows.inner_text(), f"the report's search missed {path}")
            return Visit(time.perf_counter() - started, int(shown.split()[-1].replace(",", "")))
    except Error as error:
        raise BenchmarkError(f"Chromium failed: {error}") from None


def wait_until(is_done: Callable[[], bool], failure: str) -> None:
    """Playwright's own waits back off to half a second between looks, which would show in the figure."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not is_done():
        if time.monotonic() > deadline:
            raise BenchmarkError(failure)
        time.sleep(POLL_SECONDS)
