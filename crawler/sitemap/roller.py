"""Deal a section's entries into files, so that a URL keeps its file from night to night."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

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
    arrivals = iter(arriving)
    waiting: deque[Item] = deque()

    def more_waiting() -> bool:
        if not waiting:
            waiting.extend(islice(arrivals, _TAKE_AT_ONCE))
        return bool(waiting)

    number = 0
    while number < last_number or more_waiting():
        number += 1
        items: list[Item] = []
        room = max_bytes
        stayers = iter(staying(number) if number <= last_number else ())
        displaced: list[Item] = []
        for item in stayers:
            if len(items) == max_entries or _size(item) > room:
                displaced = [item, *stayers]
                break
            items.append(item)
            room -= _size(item)
        while len(items) < max_entries and more_waiting():
            size = _size(waiting[0])
            if size > room:
                break
            items.append(waiting.popleft())
            room -= size
        waiting.extendleft(reversed(displaced))
        if items:
            items.sort()
            yield number, items
        elif waiting and _size(waiting[0]) > max_bytes:
            raise ValueError("one entry is larger than a whole sitemap file")


def _size(item: Item) -> int:
    """In bytes."""
    xml = item[1]
    return len(xml) if xml.isascii() else len(xml.encode())
