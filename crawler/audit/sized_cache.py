"""A cache that is bounded by size, since one page may have thousands of ids or alternates."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class SizedCache(Generic[Key, Value]):
    """What was used least lately leaves first."""

    def __init__(self, max_bytes: int, size_of: Callable[[Value], int]) -> None:
        self._values: OrderedDict[Key, Value] = OrderedDict()
        self._size_of = size_of
        self._free_bytes = max_bytes

    def get(self, key: Key, make: Callable[[], Value]) -> Value:
        if key in self._values:
            self._values.move_to_end(key)
            return self._values[key]
        value = self._values[key] = make()
        self._free_bytes -= self._size_of(value)
        while self._free_bytes < 0 and len(self._values) > 1:
            _, oldest = self._values.popitem(last=False)
            self._free_bytes += self._size_of(oldest)
        return value
