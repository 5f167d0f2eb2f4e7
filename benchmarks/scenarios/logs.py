"""A large access log: import it, and then again unchanged, as each night would. --pages sets its lines."""

import json
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import folders
from benchmarks.errors import BenchmarkError
from benchmarks.measure import Usage, measure
from benchmarks.options import Options
from benchmarks.programs import GOACCESS, NIGHTMAP
from benchmarks.report import Row, memory_row, speed_row
from benchmarks.rounds import take_turns
from benchmarks.sites import access_log

LINES = 10_000_000
SPEED_OVER_GOACCESS = 3
MEMORY_MB = 300
NEXT_NIGHT = "nightmap's next night"


def run(options: Options) -> Iterator[Row]:
    lines = options.pages or LINES
    log = folders.cached(f"log-{lines}", lambda folder: access_log.write(folder / "access.log", lines)) / "access.log"
    turns = {
        NIGHTMAP.name: partial(import_log, log, lines),
        NEXT_NIGHT: partial(import_log, log, 0),
        GOACCESS.name: partial(read_with_goaccess, log, lines),
    }
    medians = take_turns(turns, options.repeat)

    usage = medians.usage
    yield from medians.rows(f"{lines:,} lines")
    if medians.has(NIGHTMAP.name, GOACCESS.name):
        yield speed_row("Speed against GoAccess", usage[NIGHTMAP.name], usage[GOACCESS.name], SPEED_OVER_GOACCESS)
    if medians.has(NIGHTMAP.name):
        yield memory_row("Peak memory", usage[NIGHTMAP.name], MEMORY_MB)


def import_log(log: Path, new_lines: int, folder: Path) -> Usage:
    (folder / "googlebot.txt").write_text(access_log.GOOGLEBOT_RANGE)
    settings = f'site.url = "http://localhost/"\nimport.files = ["{log}"]\nimport.ranges = ["googlebot.txt"]\n'
    (folder / "nightmap.toml").write_text(settings)
    finished = measure([NIGHTMAP.path(), "import", "--json"], folder)
    result = json.loads(finished.stdout)
    verified = result["verification"].get("googlebot", {}).get("verified", 0)
    if (result["lines"], verified) != (new_lines, math.ceil(new_lines / access_log.LINES_FOR_EACH_GOOGLEBOT)):
        raise BenchmarkError(f"nightmap read {result['lines']:,} of {new_lines:,} lines, and verified {verified:,}")
    return finished.usage


def read_with_goaccess(log: Path, lines: int, folder: Path) -> Usage:
    finished = measure([GOACCESS.path(), log, "--log-format=COMBINED", "-o", "goaccess.json"], folder)
    read = json.loads((folder / "goaccess.json").read_text())["general"]["valid_requests"]
    if read != lines:
        raise BenchmarkError(f"GoAccess read {read:,} of {lines:,} lines")
    return finished.usage
