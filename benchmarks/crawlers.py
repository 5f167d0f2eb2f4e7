"""One measured crawl by each tool, in a folder that the caller provides."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.errors import BenchmarkError
from benchmarks.measure import Usage, measure
from benchmarks.programs import NIGHTMAP, SCRAPY, WGET2

STATE_FOLDER = "state"
OTHER_VERSION = "the other version"


@dataclass(frozen=True)
class Crawl:
    tool: str
    usage: Usage
    pages: int  # by the tool's own account

    def require(self, pages: int) -> None:
        """A time means nothing unless the whole job was done."""
        if self.pages < pages:
            raise BenchmarkError(f"{self.tool} found only {self.pages:,} of {pages:,} pages")


@dataclass(frozen=True)
class StagedCrawl:
    crawl: Crawl
    report: Path
    seconds: Mapping[str, float]  # by stage
    cpu_seconds: Mapping[str, float]  # of the main process alone


def nightmap(
    url: str, concurrency: int, folder: Path, settings: Sequence[str] = (), program: str | None = None
) -> Crawl:
    """The whole nightly job. A second call with the same folder is the next night."""
    if program:
        folder = folder / "other"
        folder.mkdir(exist_ok=True)
    command = [
        program or NIGHTMAP.path(),
        "run",
        url,
        "--json",
        "--no-external",
        "--out",
        "out",
        "--state",
        STATE_FOLDER,
    ]
    for setting in (f"crawl.concurrency={concurrency}", *settings):
        command += ["--set", setting]
    finished = measure(command, folder)
    return Crawl(NIGHTMAP.name, finished.usage, json.loads(finished.stdout)["urls"])


def nightmap_in_stages(url: str, concurrency: int, folder: Path) -> StagedCrawl:
    driver = Path(__file__).with_name("stages.py")
    finished = measure([sys.executable, "-P", driver, url, str(concurrency)], folder)
    result = json.loads(finished.stdout)
    summary = result["summary"]
    # An audit or a report that breaks does not fail the run, and would look fast.
    if summary["outcome"] != "published" or summary["problems"]:
        causes = " ".join(summary["reasons"] + summary["problems"])
        raise BenchmarkError(f"nightmap's run was not clean ({summary['outcome']}): {causes}")
    crawl = Crawl(NIGHTMAP.name, finished.usage, summary["urls"])
    return StagedCrawl(crawl, folder / summary["report"], result["seconds"], result["cpu_seconds"])


def store_bytes(folder: Path) -> int:
    """With a write-ahead log, should one be left."""
    return sum(file.stat().st_size for file in (folder / STATE_FOLDER).glob("nightmap.db*"))


def scrapy(url: str, concurrency: int, folder: Path) -> Crawl:
    SCRAPY.path()  # raises with the install command
    spider = Path(__file__).with_name("spider.py")
    finished = measure([sys.executable, "-P", spider, url, str(concurrency)], folder)
    return Crawl(SCRAPY.name, finished.usage, int(finished.stdout))


def wget2(url: str, concurrency: int, folder: Path) -> Crawl:
    command = [WGET2.path(), "--recursive", "--level=0", f"--max-threads={concurrency}", "--no-proxy", "--quiet", url]
    finished = measure(command, folder, {"HOME": str(folder)})  # away from the user's .wget2rc
    return Crawl(WGET2.name, finished.usage, sum(1 for _ in folder.rglob("*.html")))
