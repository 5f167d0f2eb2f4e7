"""Someone else's sitemaps: find them through robots.txt, and print every URL."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks import folders
from benchmarks.measure import Usage, measure
from benchmarks.options import Options
from benchmarks.programs import NIGHTMAP, USP, Program
from benchmarks.report import Row, memory_row, speed_row
from benchmarks.rounds import take_turns
from benchmarks.sites import nginx
from benchmarks.sites.catalogue import PRODUCTS, Catalogue, require_same

SPEED_OVER_USP = 5
MEMORY_MB = 100


def run(options: Options) -> Iterator[Row]:
    with folders.scratch() as root, nginx.serve(root) as server:
        catalogue = Catalogue.of(server.url, options.pages or PRODUCTS)
        catalogue.write_sitemaps(root)  # not cached, since the files name the server's port
        turns = {
            NIGHTMAP.name: partial(list_urls, NIGHTMAP, ["read"], catalogue),
            # --no-known spares it a dozen guesses at other file names.
            USP.name: partial(list_urls, USP, ["ls", "--format", "pages", "--no-known"], catalogue),
        }
        medians = take_turns(turns, options.repeat)

    usage = medians.usage
    yield from medians.rows(f"{catalogue.products:,} URLs in {len(catalogue.parts)} gzip files")
    if medians.has(NIGHTMAP.name, USP.name):
        yield speed_row(f"Speed against {USP.name}", usage[NIGHTMAP.name], usage[USP.name], SPEED_OVER_USP)
    if medians.has(NIGHTMAP.name):
        yield memory_row("Peak memory", usage[NIGHTMAP.name], MEMORY_MB)


def list_urls(program: Program, arguments: Sequence[str], catalogue: Catalogue, folder: Path) -> Usage:
    finished = measure([program.path(), *arguments, catalogue.url], folder)
    require_same(program.name, finished.stdout.splitlines(), map(catalogue.loc, catalogue.ids))
    return finished.usage
