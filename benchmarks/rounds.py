"""Runs tools in turn, so that a change in the machine's load falls on all of them alike."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks import folders
from benchmarks.errors import NotInstalledError
from benchmarks.measure import Usage, median
from benchmarks.report import Row, progress, usage_row, usage_text


@dataclass(frozen=True)
class Medians:
    usage: dict[str, Usage]
    missing: dict[str, str]  # why a tool did not run

    def has(self, *names: str) -> bool:
        return all(name in self.usage for name in names)

    def rows(self, work: str) -> Iterator[Row]:
        for name, usage in self.usage.items():
            yield usage_row(f"{name}, {work}", usage)
        for name, reason in self.missing.items():
            yield Row(f"{name}, {work}", reason, is_measured=False)


def take_turns(turns: Mapping[str, Callable[[Path], Usage]], repeat: int) -> Medians:
    """Call each turn once a round, in order. The turns of one round share a new scratch folder."""
    usages: dict[str, list[Usage]] = defaultdict(list)
    missing: dict[str, str] = {}
    for number in range(1, repeat + 1):
        with folders.scratch() as folder:
            for name, turn in turns.items():
                try:
                    usages[name].append(usage := turn(folder))
                except NotInstalledError as error:
                    missing[name] = str(error)
                    progress(f"  {number}/{repeat} {name}: {error}")
                else:
                    progress(f"  {number}/{repeat} {name}: {usage_text(usage)}")
    return Medians({name: median(runs) for name, runs in usages.items() if runs}, missing)
