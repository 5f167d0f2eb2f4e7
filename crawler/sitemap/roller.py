"""Deal a section's entries into files, so that a URL keeps its file from night to night."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, islice

Item = tuple[int, str]  # an entry's place in the order of writing, and its `<url>` element

_TAKE_AT_ONCE = 1_000


def roll(
    staying: Callable[[int], Iterable[Item]],
    last_number: int,
    arriving: Iterable[Item],
    max_entries: int,
    max_bytes: int,
) -> Iterator[tuple[int, list[Item]]]:
    """Yield each file's number and items.

    `staying(n)` gives the entries that were in file n last time, up to file `last_number`. Entries that arrive fill
    the lowest file with room, and those that no longer fit in their own file go first into the next.
    """
    waiting = _Queue(arriving)
    number = 0
    while number < last_number or waiting:
        number += 1
        stayers = _Queue(staying(number) if number <= last_number else ())
        items, room_bytes = stayers.take(max_entries, max_bytes)
        items += waiting.take(max_entries - len(items), room_bytes)[0]
        if not items and waiting and not stayers:
            raise ValueError("one entry is larger than a whole sitemap file")
        waiting.put_first(stayers)
        if items:
            items.sort()
            yield number, items
        del items  # or else they are held while the next are gathered


class _Queue:
    """Items that are measured and moved a batch at a time."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._next: list[Item] = []
        self._later = iter(items)

    def __bool__(self) -> bool:
        self._next = self._next or list(islice(self._later, _TAKE_AT_ONCE))
        return bool(self._next)

    def take(self, most: int, room_bytes: int) -> tuple[list[Item], int]:
        """The first items, up to one that does not fit, and the room that they leave."""
        taken: list[Item] = []
        while self:
            batch = self._next[: most - len(taken)]
            sizes = [len(xml) if xml.isascii() else len(xml.encode()) for _, xml in batch]
            fitting = bisect_right(list(accumulate(sizes)), room_bytes)
            if not fitting:
                break
            taken += batch[:fitting]
            room_bytes -= sum(sizes[:fitting])
            del self._next[:fitting]
        return taken, room_bytes

    def put_first(self, other: "_Queue") -> None:
        self._next[:0] = [*other._next, *other._later]
