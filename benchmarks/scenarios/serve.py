"""Sitemaps on demand: the last page of a large table should cost no more than the first."""

import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException

from benchmarks import folders
from benchmarks.errors import BenchmarkError
from benchmarks.options import Options
from benchmarks.programs import NIGHTMAP
from benchmarks.report import Row, progress
from benchmarks.sites.catalogue import INDEX, PRODUCTS, Catalogue, entries_in, require_same
from benchmarks.sites.launch import HOST, free_port, listening

LAST_OVER_FIRST = 1.5
TIMEOUT_SECONDS = 300
PLACES = {"first page": 0, "last page": -1}


def run(options: Options) -> Iterator[Row]:
    products = options.pages or PRODUCTS
    rounds = []
    for number in range(1, options.repeat + 1):
        # They take turns to lead, so that neither always meets the warmer process.
        rounds.append(time_requests(products, sorted(PLACES, reverse=number % 2 == 0)))
        times = ", ".join(f"{name} {seconds * 1000:,.0f} ms" for name, seconds in rounds[-1].items())
        progress(f"  {number}/{options.repeat} {times}")

    medians = {name: statistics.median(one[name] for one in rounds) for name in rounds[0]}
    for name, seconds in medians.items():
        yield Row(f"First request for the {name}, {products:,} rows, without start-up", f"{seconds * 1000:,.0f} ms")
    ratio = medians["last page"] / medians["first page"]
    yield Row(
        "Last page's time against the first", f"{ratio:.2f}×", f"{LAST_OVER_FIRST}× or less", ratio <= LAST_OVER_FIRST
    )


def time_requests(products: int, pages: Sequence[str]) -> dict[str, float]:
    """Seconds for the index and for each of these pages, from a new server that has nothing cached."""
    port = free_port()
    catalogue = Catalogue.of(f"http://{HOST}:{port}/", products)
    seconds = {}
    with folders.scratch() as folder:
        catalogue.write_settings(folder)
        with listening([NIGHTMAP.path(), "serve", "--port", str(port), "--quiet"], port, folder):
            # The port opens before the server has finished starting. This 404 waits for that, and builds nothing.
            get(port, "ready", HTTPStatus.NOT_FOUND)
            index, seconds["index"] = get(port, INDEX)
            names = catalogue.part_names("nightmap", index)
            get(port, names[len(names) // 2])  # pays for whatever the process does only once
            for page in pages:
                place = PLACES[page]
                body, seconds[page] = get(port, names[place])
                require_same(f"nightmap's {page}", entries_in(body), catalogue.entries(catalogue.parts[place]))
    return seconds


def get(port: int, name: str, status: HTTPStatus = HTTPStatus.OK) -> tuple[bytes, float]:
    """The body, and the seconds until its last byte."""
    with closing(HTTPConnection(HOST, port, timeout=TIMEOUT_SECONDS)) as connection:
        started = time.perf_counter()
        try:
            connection.request("GET", f"/{name}")
            response = connection.getresponse()
            body = response.read()
        except (OSError, HTTPException) as error:
            raise BenchmarkError(f"nightmap did not answer /{name}: {error}") from None
        seconds = time.perf_counter() - started
    if response.status != status:
        raise BenchmarkError(f"nightmap answered /{name} with {response.status}")
    return body, seconds
