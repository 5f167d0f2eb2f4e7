"""A table published as sitemaps, gate included: beside npm's sitemap package, the next night, and at other sizes."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import folders
from benchmarks.errors import BenchmarkError
from benchmarks.measure import Usage, measure
from benchmarks.options import Options
from benchmarks.programs import NIGHTMAP, NODE, NPM
from benchmarks.report import Row, memory_row, speed_row, usage_row
from benchmarks.rounds import take_turns
from benchmarks.sites import nginx
from benchmarks.sites.catalogue import INDEX, PRODUCTS, Catalogue, entries_in, require_same

PACKAGE = "sitemap@8.0.3"
SPEED_OVER_PACKAGE = 1
MEMORY_MB = 200
MEMORY_GROWTH = 0.25
NEXT_NIGHT = "nightmap's next night"
BATCHED = f"npm {PACKAGE} with batched gzip writes"


def run(options: Options) -> Iterator[Row]:
    # nightmap asks the site for its live sitemap and robots.txt, and an empty folder answers 404 to both.
    with folders.scratch() as empty, nginx.serve(empty) as server:
        catalogue = Catalogue.of(server.url, options.pages or PRODUCTS)
        turns: dict[str, Callable[[Path], Usage]] = {
            "nightmap": partial(nightmap, catalogue, "published"),
            NEXT_NIGHT: partial(nightmap, catalogue, "unchanged"),
            BATCHED: partial(package, catalogue),
        }
        medians = take_turns(turns, options.repeat)

        usage = medians.usage
        yield from medians.rows(f"{catalogue.products:,} rows")
        if medians.has("nightmap", BATCHED):
            yield Row("In the package's favour", "It makes its rows in JavaScript, reads no database and has no gate")
            yield speed_row("Speed against the package", usage["nightmap"], usage[BATCHED], SPEED_OVER_PACKAGE)
        if medians.has("nightmap"):
            yield memory_row("Peak memory", usage["nightmap"], MEMORY_MB)
            yield memory_row("Peak memory on the next night", usage[NEXT_NIGHT], MEMORY_MB)
            for products in options.sizes:
                if products > catalogue.products:
                    yield from larger_rows(catalogue, usage["nightmap"], products)


def larger_rows(catalogue: Catalogue, usage: Usage, products: int) -> Iterator[Row]:
    larger = replace(catalogue, products=products)
    with folders.scratch() as folder:
        larger_usage = nightmap(larger, "published", folder)
    yield usage_row(f"nightmap, {larger.products:,} rows, one run", larger_usage)
    change = larger_usage.peak_bytes / usage.peak_bytes - 1
    yield Row(
        f"Peak memory from {catalogue.products:,} to {larger.products:,}",
        f"{change:+.1%}",
        f"grows by {MEMORY_GROWTH:.0%} or less",
        change <= MEMORY_GROWTH,
    )


def nightmap(catalogue: Catalogue, outcome: str, folder: Path) -> Usage:
    """A second call with the same folder is the next night."""
    catalogue.write_settings(folder)
    finished = measure([NIGHTMAP.path(), "run", "--json", "--out", "out"], folder)
    if (actual := json.loads(finished.stdout)["outcome"]) != outcome:
        raise BenchmarkError(f"nightmap's outcome was {actual}, not {outcome}")
    require_files("nightmap", catalogue, folder / "out")
    return finished.usage


def package(catalogue: Catalogue, folder: Path) -> Usage:
    command = [NODE.path(), Path(__file__).parents[1] / "npm_sitemap.cjs", catalogue.recipe()]
    modules = folders.cached(f"npm-{PACKAGE}", install) / "node_modules"
    out = folder / "npm"
    out.mkdir()
    usage = measure(command, out, {"NODE_PATH": str(modules)}).usage
    require_files(PACKAGE, catalogue, out)
    return usage


def install(folder: Path) -> None:
    flags = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund"]
    measure([NPM.path(), "install", *flags, "--prefix", folder, PACKAGE], folder)


def require_files(tool: str, catalogue: Catalogue, folder: Path) -> None:
    names = catalogue.part_names(tool, (folder / INDEX).read_bytes())
    given = (entry for name in names for entry in entries_in((folder / name).read_bytes()))
    require_same(tool, given, catalogue.entries(catalogue.ids))
