"""Take several pages through extraction side by side.

Extraction runs through far more code than a processor's caches hold. If all the pages of a batch take one step before
any takes the next, that step's code is at hand for all but the first, which saves about a tenth of the time.
"""

from collections.abc import Generator, Sequence
from typing import TypeVar

T = TypeVar("T")

Steps = Generator[None, None, T]  # work that says `yield` between its steps, and returns a T


def side_by_side(works: Sequence[Steps[T]]) -> list[T]:
    results: dict[int, T] = {}
    while len(results) < len(works):
        for place, work in enumerate(works):
            if place not in results:
                try:
                    next(work)
                except StopIteration as end:
                    results[place] = end.value
    return [results[place] for place in range(len(works))]
