"""Rendering beside plain Playwright, and what each page costs the machine that coordinates a cluster."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

from benchmarks import crawlers, folders
from benchmarks.crawlers import Crawl
from benchmarks.measure import Usage, measure
from benchmarks.options import Options
from benchmarks.programs import HEADLESS_SHELL
from benchmarks.report import Row, progress, speed_row, usage_text
from benchmarks.rounds import take_turns
from benchmarks.sites import nginx
from benchmarks.sites.launch import HOST, free_port, listening

PAGES = 300
CLUSTER_PAGES = 50
WORKERS = 2
CONCURRENCY = 8
PEER = f"Playwright reusing {CONCURRENCY} tabs"

SHELL = '<!doctype html><title>Loading</title><script src="/app.js" defer></script><div id="app"></div>'
APP = """fetch(location.pathname + "page.json").then((response) => response.json()).then((page) => {
  document.title = page.title;
  document.getElementById("app").innerHTML = page.html;
});"""


def run(options: Options) -> Iterator[Row]:
    yield from beside_playwright(options.pages or PAGES, options.repeat)
    yield from on_a_cluster(options.pages or CLUSTER_PAGES)


def beside_playwright(pages: int, repeat: int) -> Iterator[Row]:
    def ours(folder: Path) -> Usage:
        crawl = crawlers.nightmap(server.url, CONCURRENCY, folder, rendering())
        crawl.require(pages)
        return crawl.usage

    def theirs(folder: Path) -> Usage:
        peer = Path(__file__).parents[1] / "tabs.py"
        finished = measure([sys.executable, "-P", peer, server.url, str(CONCURRENCY), HEADLESS_SHELL.path()], folder)
        Crawl(PEER, finished.usage, int(finished.stdout)).require(pages)
        return finished.usage

    with nginx.serve(app_folder(pages)) as server:
        medians = take_turns({"nightmap": ours, PEER: theirs}, repeat)
    yield from medians.rows(f"{pages:,} pages")
    if medians.has("nightmap", PEER):
        yield Row("Rendered pages a second", f"{pages / medians.usage['nightmap'].wall_seconds:.1f}")
        yield speed_row(f"Speed against {PEER}", medians.usage["nightmap"], medians.usage[PEER], 0.8)


def on_a_cluster(pages: int) -> Iterator[Row]:
    with nginx.serve(app_folder(pages)) as server, cluster() as (address, scheduler):
        before = sum(scheduler.cpu_times()[:2])
        seconds, cpu_seconds = crawl_through(address, server.url, pages)
        scheduler_seconds = sum(scheduler.cpu_times()[:2]) - before
    work = f"{WORKERS} workers of one thread, {pages:,} pages, one run"
    yield Row(f"Rendered pages a second on Dask, {work}", f"{pages / seconds:.1f}")
    yield Row("The coordinator's processor time for each page", f"{1000 * cpu_seconds / pages:.1f} ms")
    yield Row("The scheduler's", f"{1000 * scheduler_seconds / pages:.1f} ms")
    threads = WORKERS * seconds / max(cpu_seconds, scheduler_seconds)
    yield Row("Worker threads that one coordinator could feed (an estimate)", f"{threads:.0f}")


def rendering() -> list[str]:
    return ["crawl.render=auto", f"crawl.browser={HEADLESS_SHELL.path()}"]


def crawl_through(scheduler: str, url: str, pages: int) -> tuple[float, float]:
    """The wall time and the coordinator's processor time from the first page to the last."""
    driver = Path(__file__).parents[1] / "stages.py"
    command = [sys.executable, "-P", driver, url, str(CONCURRENCY), *rendering(), f"crawl.scheduler={scheduler}"]
    with folders.scratch() as folder:
        finished = measure(command, folder)
    result = json.loads(finished.stdout)
    Crawl("nightmap", finished.usage, result["summary"]["urls"]).require(pages)
    progress(f"  nightmap: {usage_text(finished.usage)}")
    return result["seconds"]["crawling"], result["cpu_seconds"]["crawling"]


def app_folder(pages: int) -> Path:
    return folders.cached(f"app-{pages}", lambda folder: write_app(folder, pages))


def write_app(folder: Path, pages: int) -> None:
    (folder / "app.js").write_text(APP)
    for number in range(pages):
        place = folder / str(number or "")
        place.mkdir(exist_ok=True)
        (place / "index.html").write_text(SHELL)
        links = "".join(f'<a href="/{n}/">Page {n}</a> ' for n in range(10 * number + 1, min(10 * number + 11, pages)))
        html = f"<h1>Page {number}</h1>" + "<p>Words that only a script can show.</p>" * 50 + links
        (place / "page.json").write_text(json.dumps({"title": f"Page {number}", "html": html}))


@contextmanager
def cluster() -> Iterator[tuple[str, psutil.Process]]:
    dask, port = Path(sys.executable).with_name("dask"), free_port()
    quiet = ["--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0"]
    with ExitStack() as stack:
        folder = stack.enter_context(folders.scratch())
        stack.enter_context(
            listening([dask, "scheduler", "--port", str(port), "--pid-file", "pid", *quiet], port, folder)
        )
        for _ in range(WORKERS):
            command = [dask, "worker", f"tcp://{HOST}:{port}", "--nthreads", "1", "--no-nanny", *quiet]
            worker = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(worker.terminate)
        yield f"tcp://{HOST}:{port}", psutil.Process(int((folder / "pid").read_text()))
