"""Find where two files were joined with an overlap: a run of lines is followed at once by the same run."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from crawler.imports.logs.lines import CutLogError

_REACH_CHARACTERS = 1 << 20  # of a run
_FEWEST_LINES = 3  # different ones. Fewer may be a client that repeats itself while the server logs out of order

SecondOf = Callable[[str], int | None]


class Stretch(NamedTuple):
    texts: list[str]
    follows_seam: bool = False


def stretches(batches: Iterable[list[str]], second_of: SecondOf) -> Iterator[Stretch]:
    """The same lines, cut at each seam. `second_of` is asked only about a run that has been handed on."""
    behind: list[str] = []
    ahead: list[str] = []
    try:
        for texts in batches:
            ahead += texts
            if sum(map(len, ahead)) > 2 * _REACH_CHARACTERS:
                half = len(ahead) // 2
                yield from _cut(behind + ahead, len(behind), len(behind) + half, second_of)
                behind, ahead = ahead[:half], ahead[half:]
    except CutLogError:
        yield from _cut(behind + ahead, len(behind), len(behind) + len(ahead), second_of)
        raise
    yield from _cut(behind + ahead, len(behind), len(behind) + len(ahead), second_of)


def _cut(window: list[str], begin: int, end: int, second_of: SecondOf) -> Iterator[Stretch]:
    """Hands on the lines from `begin` to `end`. Those around them are only looked at."""
    first_places = dict(zip(reversed(window[:begin]), reversed(range(begin)), strict=True))
    for place in range(begin, end):
        start = first_places.setdefault(window[place], place)
        if start == place or not _may_come_again(window, start, place):
            continue
        yield Stretch(window[begin:place])
        begin = place
        if _is_seam(window, start, place, second_of):
            yield Stretch([], follows_seam=True)
            first_places = {window[place]: place}
    yield Stretch(window[begin:end])


def _may_come_again(window: list[str], start: int, place: int) -> bool:
    """A quick look at the two ends of the run."""
    last = window[place - 1]
    last_again = 2 * place - start - 1
    return last != window[start] and last_again < len(window) and window[last_again] == last


def _is_seam(window: list[str], start: int, place: int, second_of: SecondOf) -> bool:
    """Within one second, a client may well ask for the same pages twice. A clock does not tell the same times twice."""
    if second_of(window[start]) == second_of(window[place - 1]):
        return False
    is_repeated = all(window[start + step] == window[place + step] for step in range(place - start))
    return is_repeated and len(set(window[start:place])) >= _FEWEST_LINES
