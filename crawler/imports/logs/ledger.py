"""Count each request once, however often and in whatever file it is read.

A request leaves a mark under its minute: a hash of its second, crawler, method, path and status, and of how many like
it came just before in the same file. Its address and its query add only eight bits each. That tells requests apart, and
is too little to recover either from. The lowest two bits hold its verification, which a later reading may improve.
"""

import time
import zlib
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from enum import Enum, auto
from functools import lru_cache
from hashlib import blake2b

from crawler.core.crawlers import KnownCrawler, Verification
from crawler.imports.logs.formats import AccessLine
from crawler.imports.logs.targets import kept_target
from crawler.store import hits
from crawler.store.db import Store, transaction
from crawler.store.hits import HitKey

MAX_HITS_A_MINUTE = 250_000
_WEAKEST_FIRST = (Verification.NOT_CHECKED, Verification.NOT_IN_LIST, Verification.VERIFIED)
_RANK_BITS = 0b11
_MINUTES_A_DAY = 24 * 60
_MOST_PENDING = 50_000  # rows and minutes
_MOST_LOADED_MARKS = 4_000_000


class Booking(Enum):
    NEW = auto()
    REPEATED = auto()
    PAST_THE_LIMIT = auto()


def day_of(minute: int) -> str:
    return _day_text(minute // _MINUTES_A_DAY)


@lru_cache(maxsize=1024)
def _day_text(day_number: int) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(day_number * _MINUTES_A_DAY * 60))


class Ledger:
    """For one reading of one file. Counts and marks are saved together, so a kill leaves them in step."""

    def __init__(self, db: Store) -> None:
        self._db = db
        self._marks: dict[int, array[int]] = {}  # by minute, each in order
        self._loaded_marks = 0
        self._changed_minutes: set[int] = set()
        self._counts: Counter[HitKey] = Counter()
        self._minute = 0
        self._alike: dict[int, dict[int, int]] = defaultdict(dict)  # by minute and hash

    def turn_to(self, minute: int) -> None:
        """Lines are a little out of order. A log that goes further back is telling the same minutes again."""
        goes_back = minute < self._minute - 1
        for earlier in list(self._alike):
            if goes_back or earlier < minute - 1:
                del self._alike[earlier]
        self._minute = minute

    def start_again(self) -> None:
        """The next lines are those of another file, which may hold the same requests."""
        self._alike.clear()

    def book(self, line: AccessLine, target: str, crawler: KnownCrawler, verification: Verification) -> Booking:
        minute = line.second // 60
        marks = self._marks_of(minute)
        mark = self._mark(line, target, crawler)
        rank = _WEAKEST_FIRST.index(verification)
        place = bisect_left(marks, mark)
        if place < len(marks) and marks[place] & ~_RANK_BITS == mark:
            earlier_rank = marks[place] & _RANK_BITS
            if rank > earlier_rank:
                marks[place] = mark | rank
                self._count(line, target, crawler, _WEAKEST_FIRST[earlier_rank], -1)
                self._count(line, target, crawler, verification, 1)
            return Booking.REPEATED
        if len(marks) >= MAX_HITS_A_MINUTE:
            return Booking.PAST_THE_LIMIT
        marks.insert(place, mark | rank)
        self._loaded_marks += 1
        self._count(line, target, crawler, verification, 1)
        return Booking.NEW

    @property
    def is_full(self) -> bool:
        return len(self._counts) + len(self._marks) > _MOST_PENDING or self._loaded_marks > _MOST_LOADED_MARKS

    def save(self, days: set[str], keep_days: int) -> None:
        with transaction(self._db):
            hits.add(self._db, self._counts)
            hits.add_days(self._db, days)
            hits.put_marks(self._db, {minute: self._marks[minute].tobytes() for minute in self._changed_minutes})
            hits.prune(self._db, keep_days)
        self._counts.clear()
        self._marks.clear()
        self._changed_minutes.clear()
        self._loaded_marks = 0

    def _marks_of(self, minute: int) -> "array[int]":
        if minute not in self._marks:
            self._marks[minute] = array("Q", hits.marks_of(self._db, minute))
            self._loaded_marks += len(self._marks[minute])
        return self._marks[minute]

    def _mark(self, line: AccessLine, target: str, crawler: KnownCrawler) -> int:
        path, _, query = target.partition("?")
        hints = f"{zlib.crc32(line.address.encode()) & 0xFF} {zlib.crc32(query.encode()) & 0xFF}"
        request = f"{line.second} {crawler.name} {line.method} {line.status} {hints} {path}"
        first = _hash(request)
        alike = self._alike[line.second // 60]
        earlier = alike.get(first, 0)
        if len(alike) <= MAX_HITS_A_MINUTE:
            alike[first] = earlier + 1
        return _hash(f"{earlier} {request}") if earlier else first

    def _count(self, line: AccessLine, target: str, crawler: KnownCrawler, state: Verification, change: int) -> None:
        minute = line.second // 60
        key = HitKey(day_of(minute), kept_target(target, crawler, state), crawler.key, int(line.status), state)
        self._counts[key] += change
        self._changed_minutes.add(minute)


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) & ~_RANK_BITS
