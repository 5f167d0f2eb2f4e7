"""Sixty nights of a shop on a budget. It measures what is right, not how fast."""

import gzip
import json
import os
import re
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from benchmarks import folders
from benchmarks.errors import BenchmarkError
from benchmarks.options import Options
from benchmarks.report import Row, progress
from benchmarks.sites.launch import HOST
from benchmarks.sites.shop import Shop, missing_under, noindex_under

PAGES = 20_000
NIGHTS = 60
BUDGET_SHARE = 0.1
TURNOVER = 0.005  # of the products are added each night, as many are removed, and as many edited
TEMPLATE_EDITS = {25: "Delivery takes two working days.", 29: "We deliver overnight, by courier."}
BAD_DEPLOYS = {
    34: ("Every product noindex", noindex_under("/")),
    44: ("One folder in ten noindex", noindex_under("/department-3/")),
    52: ("One folder in ten 404", missing_under("/department-7/")),
}
_NIGHTMAP_DAYS_LATER = """
import time, time_machine, crawler.cli
with time_machine.travel(time.time() + {days} * 86_400):
    crawler.cli.main()
"""
_ENTRY = re.compile(r"<loc>http://[^/]+([^<]+)</loc>\s*(?:<lastmod>([^<]+))?")


@dataclass
class Score:
    """What the nights have shown so far."""

    first_crawl_nights: int = 0
    most_requests: int = 0
    longest_unchecked: int = 0
    false_dates: int = 0
    true_dates: int = 0
    false_holds: int = 0
    held: dict[str, bool] = field(default_factory=dict)
    changes: int = 0
    wrong_after: Counter[int] = field(default_factory=Counter)  # by the number of publishes since the change


class Watcher:
    """Sets each night's sitemap against the shop."""

    def __init__(self, shop: Shop) -> None:
        self.score = Score()
        self._shop = shop
        self._checked_on = dict.fromkeys(shop.paths(), 0)
        self._dates: dict[str, str] = {}
        self._edits_dated: dict[str, int] = {}
        self._pending: dict[str, int] = {}  # added or removed, with the publishes since

    def note_changes(self, paths: list[str]) -> None:
        if self._dates:
            self._pending |= dict.fromkeys(paths, 0)
            self.score.changes += len(paths)

    def note_requests(self, paths: list[str]) -> None:
        night, score = self._shop.night, self.score
        self._checked_on = {path: self._checked_on.get(path, night) for path in self._shop.paths()}
        score.longest_unchecked = max(score.longest_unchecked, night - min(self._checked_on.values()))
        self._checked_on |= dict.fromkeys(paths, night)

    def note_sitemap(self, dates: dict[str, str]) -> None:
        products, score = self._shop.products, self.score
        self._pending = {path: n + 1 for path, n in self._pending.items() if (path in dates) != (path in products)}
        score.wrong_after.update(self._pending.values())
        for path in dates.keys() & self._dates.keys() & products.keys():
            if dates[path] != self._dates[path]:
                if products[path].edits > self._edits_dated.get(path, 0):
                    score.true_dates += 1
                else:
                    score.false_dates += 1
                self._edits_dated[path] = products[path].edits
        self._dates = dates


def run(options: Options) -> Iterator[Row]:
    shop = Shop(options.pages or PAGES, seed=int(os.environ.get("NIGHTMAP_SEED", "1")))
    budget = int(len(shop.paths()) * BUDGET_SHARE)
    watcher = Watcher(shop)
    score = watcher.score
    with _serving(shop) as (url, requests), folders.scratch() as folder:
        while shop.night < NIGHTS:
            added, removed = shop.live_a_day(TURNOVER)
            watcher.note_changes(added + removed)
            shop.delivery = TEMPLATE_EDITS.get(shop.night, shop.delivery)
            deploy, shop.fault = BAD_DEPLOYS.get(shop.night, (None, None))
            requests.clear()
            summary = _night(url, budget, shop.night, folder)
            outcome = summary["outcome"]
            progress(f"night {shop.night}: {outcome}, {len(requests):,} requests, {summary['carried_days']} days old")
            watcher.note_requests(requests)
            score.most_requests = max(score.most_requests, len(requests))
            if deploy:
                score.held[deploy] = outcome == "held"
            elif outcome == "held":
                score.false_holds += 1
                progress("\n".join(summary["reasons"]))
            if outcome == "in-progress":
                score.first_crawl_nights += 1
            elif outcome != "held":
                watcher.note_sitemap(_dates_in(folder / "out"))
    yield from _rows(score, budget)


def _rows(score: Score, budget: int) -> Iterator[Row]:
    yield Row("Nights of the first full crawl", str(score.first_crawl_nights + 1))
    yield Row("Most page requests in a night", f"{score.most_requests:,}", f"{budget:,}", score.most_requests <= budget)
    for nights, target in ((1, 0.95), (3, 1.0)):
        share = 1 - score.wrong_after[nights] / score.changes
        measure = f"Of {score.changes:,} additions and removals, right after night {nights}"
        yield Row(measure, f"{share:.2%}", f"{target:.0%}", share >= target)
    yield Row(
        "Most nights between two checks of a page", str(score.longest_unchecked), "30", score.longest_unchecked <= 30
    )
    yield Row("Dates moved by an edit", f"{score.true_dates:,}")
    yield Row("Dates moved falsely", f"{score.false_dates:,}", "0", not score.false_dates)
    yield Row("Ordinary nights held", str(score.false_holds), "0", not score.false_holds)
    for deploy, was_held in score.held.items():
        yield Row(deploy, "held" if was_held else "published", "held", was_held)


def _night(url: str, budget: int, night: int, folder: Path) -> dict[str, Any]:
    command = [sys.executable, "-c", _NIGHTMAP_DAYS_LATER.format(days=night), "run", url, "--json"]
    command += ["--no-external", "--out", "out", "--state", "state"]
    command += ["--set", f"crawl.budget={budget}", "--set", "crawl.retry_delay=0"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3):
        raise BenchmarkError(f"night {night} failed: {done.stderr}")
    summary: dict[str, Any] = json.loads(done.stdout)
    return summary


def _dates_in(folder: Path) -> dict[str, str]:
    """By path. A part that the index no longer names waits a night to be deleted."""
    names = [path.lstrip("/") for path, _ in _ENTRY.findall((folder / "sitemap.xml").read_text())]
    parts = (gzip.decompress((folder / name).read_bytes()).decode() for name in names)
    return {path: date for part in parts for path, date in _ENTRY.findall(part)}


@contextmanager
def _serving(shop: Shop) -> Iterator[tuple[str, list[str]]]:
    """Its URL, and the paths of the pages that it is asked for."""
    requests: list[str] = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with suppress(ConnectionResetError):  # the crawler drops its connections when it ends
                super().handle()

        def do_GET(self) -> None:
            if not self.path.endswith((".txt", ".xml")):
                requests.append(self.path)
            status, headers, html = shop.answer(self.path)
            body = html.encode()
            self.send_response(status)
            for name, value in {"Content-Type": "text/html", "Content-Length": str(len(body)), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_port}/", requests
        finally:
            server.shutdown()
