"""One measured crawl by each tool, in a folder that the caller provides."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.errors import BenchmarkError
from benchmarks.measure import Usage, measure
from benchmarks.programs import NIGHTMAP, SCRAPY, WGET2

STATE_FOLDER = "state"


@dataclass(frozen=True)
class Crawl:
    tool: str
    usage: Usage
    pages: int  # by the tool's own account

    def require(self, pages: int) -> None:
        """A time means nothing unless the whole job was done."""
        if self.pages < pages:
            raise BenchmarkError(f"{self.tool} found only {self.pages:,} of {pages:,} pages")


def nightmap(url: str, concurrency: int, folder: Path, settings: Sequence[str] = ()) -> Crawl:
    """The whole nightly job. A second call with the same folder is the next night."""
    command = [NIGHTMAP.path(), "run", url, "--json", "--no-external", "--out", "out", "--state", STATE_FOLDER]
    for setting in (f"crawl.concurrency={concurrency}", *settings):
        command += ["--set", setting]
    finished = measure(command, folder)
    return Crawl(NIGHTMAP.name, finished.usage, json.loads(finished.stdout)["urls"])


def scrapy(url: str, concurrency: int, folder: Path) -> Crawl:
    SCRAPY.path()  # raises with the install command
    spider = Path(__file__).with_name("spider.py")
    finished = measure([sys.executable, "-P", spider, url, str(concurrency)], folder)
    return Crawl(SCRAPY.name, finished.usage, int(finished.stdout))


def wget2(url: str, concurrency: int, folder: Path) -> Crawl:
    command = [WGET2.path(), "--recursive", "--level=0", f"--max-threads={concurrency}", "--no-proxy", "--quiet", url]
    finished = measure(command, folder, {"HOME": str(folder)})  # away from the user's .wget2rc
    return Crawl(WGET2.name, finished.usage, sum(1 for _ in folder.rglob("*.html")))
