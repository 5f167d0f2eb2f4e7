"""A bounded cache of URL ids, in front of the store's table."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

MAX_SLOTS = 1 << 22  # 12 bytes each; a dict of the URLs themselves would take fifteen times that

Hashes = NDArray[np.int64]


def hashes_of(urls: Sequence[str]) -> Hashes:
    """They are salted afresh in each process. Among five million URLs, the odds that two collide are 1 in a million."""
    return np.fromiter(map(hash, urls), np.int64, len(urls))


class UrlCache:
    """Each hash has two slots that it may use. Whatever is pushed out is looked up in the store again."""

    def __init__(self) -> None:
        self._hashes, self._ids = np.zeros(1 << 16, np.int64), np.zeros(1 << 16, np.uint32)
        self._added = 0

    def get(self, hashes: Hashes) -> NDArray[np.uint32]:
        """0 for a URL that is not here."""
        first, second = self._slots(hashes)
        slots = np.where(self._hashes[first] == hashes, first, second)
        return np.where(self._hashes[slots] == hashes, self._ids[slots], np.uint32(0))

    def put(self, hashes: Hashes, ids: NDArray[np.uint32]) -> None:
        self._added += len(hashes)
        if 4 * self._added > len(self._ids) < MAX_SLOTS:
            used = np.flatnonzero(self._ids)
            old, size = (self._hashes[used], self._ids[used]), 4 * len(self._ids)
            self._hashes, self._ids = np.zeros(size, np.int64), np.zeros(size, np.uint32)
            self._place(*old)
        self._place(hashes, ids)

    def _place(self, hashes: Hashes, ids: NDArray[np.uint32]) -> None:
        first, second = self._slots(hashes)
        slots, chosen = np.unique(np.where(self._ids[first] == 0, first, second), return_index=True)
        self._hashes[slots], self._ids[slots] = hashes[chosen], ids[chosen]

    def _slots(self, hashes: Hashes) -> tuple[Hashes, Hashes]:
        mask = len(self._ids) - 1
        return hashes & mask, (hashes >> 32) & mask
