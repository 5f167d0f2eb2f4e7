"""The command line."""

import argparse
import compileall
import contextlib
import signal
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import crawler
from benchmarks import machine, report
from benchmarks.errors import BenchmarkError
from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.scenarios import SCENARIOS
from benchmarks.sites.pages import MIN_PAGES


def main() -> int:
    arguments = parse_arguments()
    options = Options(repeat=arguments.repeat, pages=arguments.pages, sizes=arguments.sizes, against=arguments.against)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that servers and tools are stopped too
    try:
        if arguments.serve:
            return serve(arguments.serve, options)
        return run(arguments.scenarios or list(SCENARIOS), options)
    except BenchmarkError as error:
        report.progress(str(error))
        return 1
    except KeyboardInterrupt:
        return 130


def run(names: Sequence[str], options: Options) -> int:
    compileall.compile_dir(Path(crawler.__file__).parent, quiet=1)  # as pip did for the peers
    results: dict[str, list[Row]] = {}
    exit_code = 0
    for name in names:
        report.progress(f"{name}: {SCENARIOS[name].summary}")
        rows = results[name] = []
        try:
            rows.extend(SCENARIOS[name].run(options))  # keeps the rows that came before a failure
        except BenchmarkError as error:
            report.progress(str(error))
            rows.append(Row("Not measured", str(error).splitlines()[0], is_measured=False))
        except KeyboardInterrupt:
            exit_code = 130
            break
    if options.pages:  # the targets are for the full sizes
        results = {name: [replace(row, met=None) for row in rows] for name, rows in results.items()}
    print(report.table(results), end="\n\n")
    print(report.method(options.repeat), end="\n\n")
    print(machine.describe())
    return exit_code or int(not all(row.is_measured for rows in results.values() for row in rows))


def serve(name: str, options: Options) -> int:
    start_server = SCENARIOS[name].serve
    assert start_server is not None
    with start_server(options) as server, contextlib.suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        report.progress("Press Ctrl-C to stop.")
        signal.pause()
    return 0


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measure nightmap beside its peers on loopback, and print a Markdown table.",
        epilog="scenarios:\n"
        + "".join(f"  {name:10}{scenario.summary}\n" for name, scenario in SCENARIOS.items())
        + "\nThe exit code is 1 if a scenario or a peer could not be measured. A missed target does not change it.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help="default: all")
    parser.add_argument("--repeat", type=int, default=3, metavar="N", help="runs to take the median of (default: 3)")
    parser.add_argument(
        "--pages", type=int, metavar="N", help="the size of every site and table, for a quick trial with no verdicts"
    )
    parser.add_argument(
        "--sizes", type=int, nargs="+", default=(), metavar="N", help="page counts for scale, and larger tables for sql"
    )
    parser.add_argument(
        "--against", metavar="PATH", help="another version's nightmap command, for site, docs and heavy"
    )
    parser.add_argument(
        "--serve",
        choices=[name for name, scenario in SCENARIOS.items() if scenario.serve],
        help="only serve this scenario's site and print its URL",
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.scenarios if name not in SCENARIOS]:
        parser.error(f"no scenario is named {unknown[0]}; choose from {', '.join(SCENARIOS)}")
    if arguments.repeat < 1:
        parser.error("--repeat must be at least 1")
    if any(pages is not None and pages < MIN_PAGES for pages in (arguments.pages, *arguments.sizes)):
        parser.error(f"a site needs at least {MIN_PAGES} pages")
    return arguments


if __name__ == "__main__":
    sys.exit(main())
