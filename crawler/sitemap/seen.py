"""A set of URLs that takes 16 bytes or so for each, where a set of strings takes ten times that."""

from array import array


class Seen:
    """Open addressing over 64-bit hashes. Among ten million URLs, the odds that any two collide are 1 in 300,000."""

    def __init__(self) -> None:
        self._slots = array("q", [0]) * 1024
        self._room = 600  # it grows when it is six tenths full

    def add(self, url: str) -> bool:
        """Whether it is new."""
        slots = self._slots
        value = hash(url) or 1  # 0 marks an empty slot
        mask = len(slots) - 1
        place = value & mask
        while found := slots[place]:
            if found == value:
                return False
            place = (place + 1) & mask
        slots[place] = value
        self._room -= 1
        if not self._room:
            self._grow()
        return True

    def _grow(self) -> None:
        old = self._slots
        factor = 8 if len(old) < 1 << 19 else 2  # while it is small, time counts for more than room
        slots = array("q", [0]) * (len(old) * factor)
        mask = len(slots) - 1
        for value in filter(None, old):
            place = value & mask
            while slots[place]:
                place = (place + 1) & mask
            slots[place] = value
        self._slots = slots
        self._room = (len(slots) - len(old)) * 6 // 10
