"""A bounded cache of URL ids, in front of the store's table."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_FIRST_SLOTS = 1 << 16
MAX_SLOTS = 1 << 22  # 12 bytes each; a dict of the URLs themselves would take fifteen times that

Hashes = NDArray[np.int64]


def hashes_of(urls: Sequence[str]) -> Hashes:
    """They are salted afresh in each process. Among five million URLs, the odds that two collide are 1 in a million."""
    return np.fromiter(map(hash, urls), np.int64, len(urls))


class UrlCache:
    """Each hash has two slots that it may use. Whatever is pushed out is looked up in the store again."""

    def __init__(self) -> None:
        self._hashes = np.zeros(_FIRST_SLOTS, np.int64)
        self._ids = np.zeros(_FIRST_SLOTS, np.uint32)
        self._added = 0

    def get(self, hashes: Hashes) -> NDArray[np.uint32]:
        """0 for a URL that is not here."""
        first, second = self._slots(hashes)
        slots = np.where(self._hashes[first] == hashes, first, second)
        return np.where(self._hashes[slots] == hashes, self._ids[slots], np.uint32(0))

    def put(self, hashes: Hashes, ids: NDArray[np.uint32]) -> None:
        self._added += len(hashes)
        slots = len(self._ids)
        if self._added > slots // 4 and slots < MAX_SLOTS:
            self._grow(4 * slots)
        self._place(hashes, ids)

    def _grow(self, slots: int) -> None:
        used = np.flatnonzero(self._ids)
        hashes, ids = self._hashes[used], self._ids[used]
        self._hashes = np.zeros(slots, np.int64)
        self._ids = np.zeros(slots, np.uint32)
        self._place(hashes, ids)

    def _place(self, hashes: Hashes, ids: NDArray[np.uint32]) -> None:
        first, second = self._slots(hashes)
        wanted = np.where(self._ids[first] == 0, first, second)
        slots, winners = np.unique(wanted, return_index=True)  # of several that want one slot, the first gets it
        self._hashes[slots] = hashes[winners]
        self._ids[slots] = ids[winners]

    def _slots(self, hashes: Hashes) -> tuple[Hashes, Hashes]:
        mask = len(self._ids) - 1
        return hashes & mask, (hashes >> 32) & mask
