"""Results as Markdown on standard output, and progress on standard error."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchmarks.measure import Usage

HEADINGS = ("Scenario", "Measure", "Result", "Target", "Verdict")


@dataclass(frozen=True)
class Row:
    measure: str
    result: str
    target: str = ""
    met: bool | None = None  # None: there is no target
    is_measured: bool = True


def usage_row(measure: str, usage: Usage) -> Row:
    return Row(measure, usage_text(usage))


def speed_row(measure: str, ours: Usage, theirs: Usage, at_least: float) -> Row:
    ratio = theirs.wall_seconds / ours.wall_seconds
    return Row(measure, f"{ratio:.2f}×", f"{at_least:g}× or more", ratio >= at_least)


def memory_row(measure: str, usage: Usage, under_mb: int) -> Row:
    memory_mb = usage.peak_bytes / 1e6
    return Row(measure, f"{memory_mb:,.0f} MB", f"under {under_mb} MB", memory_mb < under_mb)


def usage_text(usage: Usage) -> str:
    memory = f"{usage.peak_bytes / 1e6:,.0f} MB" if usage.peak_bytes else "too brief to sample memory"
    return f"{usage.wall_seconds:,.2f} s, {usage.cpu_seconds:,.2f} s CPU, {memory}"


def table(results: Mapping[str, Sequence[Row]]) -> str:
    verdicts = {True: "met", False: "**missed**", None: ""}
    lines = [HEADINGS, ("---",) * len(HEADINGS)]
    for scenario, rows in results.items():
        lines += [(scenario, row.measure, row.result, row.target, verdicts[row.met]) for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def method(repeat: int) -> str:
    runs = "from one run" if repeat == 1 else f"the median of {repeat} runs, unless the row says otherwise"
    return (
        f"Figures are {runs}. Times cover whole processes, start-up included. "
        "Memory is the peak of RSS summed over a tool's processes."
    )


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
