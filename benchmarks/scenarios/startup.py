"""How long each tool takes to print its help."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import Usage, measure
from benchmarks.options import Options
from benchmarks.programs import NIGHTMAP, SCRAPY, Program
from benchmarks.report import Row
from benchmarks.rounds import take_turns


def run(options: Options) -> Iterator[Row]:
    medians = take_turns({program.name: partial(show_help, program) for program in (NIGHTMAP, SCRAPY)}, options.repeat)
    yield from medians.rows("`--help`")
    if medians.has("nightmap", "Scrapy"):
        ratio = medians.usage["Scrapy"].wall_seconds / medians.usage["nightmap"].wall_seconds
        yield Row("Speed against Scrapy", f"{ratio:.2f}×", "faster", ratio > 1)


def show_help(program: Program, folder: Path) -> Usage:
    command = [program.path(), "--help"]
    measure(command, folder)  # the first start may have to read from disk and compile
    return measure(command, folder).usage
