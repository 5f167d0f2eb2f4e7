"""A page's main content as blocks: its paragraphs, headings, list items, cells and images, each kept as a few hashes.

One page cannot tell which of its words are its own. Set beside its earlier self and the site's other pages, it can.
"""

import struct
from collections.abc import Iterable
from itertools import compress, pairwise, starmap
from typing import Final, NamedTuple
from zlib import crc32

from crawler.core.records import digest64

PROSE_WORDS = 12  # a shorter block may well be a label, a byline or a menu item
MAX_WORDS = 255  # counted in one block
TITLE_SLOT = 0

_PACKED = struct.Struct("<HIHBB")
_ENTRY = struct.Struct("<HI")
BLOCK_BYTES, ENTRY_BYTES = _PACKED.size, _ENTRY.size


class Mark:
    """Plain constants, since they are tested for every block."""

    LINK: Final = 1  # most of its text leads to another page
    IMAGE: Final = 2  # or a video, or a frame
    NAME: Final = 4  # a part of the title, or the page's own h1
    DIGITS: Final = 8
    PRICE: Final = 16
    TEASER: Final = 32  # it belongs to an entry that stands for another page
    CELL: Final = 64
    STAMP: Final = 128  # it says when the page last changed


_LEADS_AWAY = bytes(bool(marks & (Mark.LINK | Mark.TEASER)) for marks in range(256))


class Block(NamedTuple):
    slot: int  # where it sits in the template: a hash of the tags and classes around it
    text: int  # a hash of what it says, less its spaces
    form: int  # a hash of that less its digits and ids, with the targets of its links
    words: int
    marks: int

    @property
    def is_own(self) -> bool:
        """Whether it says something of its own page, and is no name and no way to another."""
        return not self.marks & (Mark.LINK | Mark.TEASER | Mark.NAME)

    @property
    def weight(self) -> int:
        """In words. An image counts as a sentence."""
        return PROSE_WORDS if self.marks & Mark.IMAGE else self.words


def pack(blocks: Iterable[Iterable[int]]) -> bytes:
    return b"".join(starmap(_PACKED.pack, blocks))


def has_mark(packed: bytes, mark: int) -> bool:
    return any(marks & mark for marks in set(packed[_PACKED.size - 1 :: _PACKED.size]))


def unpack(packed: bytes | None) -> list[Block]:
    return list(map(Block._make, _PACKED.iter_unpack(packed or b"")))


def pack_entries(entries: Iterable[tuple[int, int]]) -> bytes:
    """Of a list: the place of each teaser's linked block, and `entry_key` of its target.

    Each place is counted from the one before, so that a menu packs alike wherever it stands.
    """
    steps = pairwise([(0, 0), *entries])
    return b"".join([_ENTRY.pack(place - last_place, key) for (last_place, _), (place, key) in steps])


def unpack_entries(packed: bytes | None) -> list[tuple[int, int]]:
    entries = []
    place = 0
    for step, key in _ENTRY.iter_unpack(packed or b""):
        place += step
        entries.append((place, key))
    return entries


def weight_of(blocks: Iterable[Block]) -> int:
    return sum(block.weight for block in blocks)


def is_list(blocks: list[Block]) -> bool:
    """Whether a page is mostly a way to other pages."""
    own = weight_of(block for block in blocks if block.is_own)
    return weight_of(block for block in blocks if block.marks & (Mark.LINK | Mark.TEASER)) > own


def leads_mostly_away(packed: bytes) -> bool:
    """Whether links and teasers are most of its blocks, or of its words. It is spared the cost of unpacking."""
    words = packed[_PACKED.size - 2 :: _PACKED.size]
    leads_away = packed[_PACKED.size - 1 :: _PACKED.size].translate(_LEADS_AWAY)
    return 2 * sum(leads_away) > len(words) or 2 * sum(compress(words, leads_away)) > sum(words)


def gist(blocks: Iterable[Block]) -> int:
    """A hash of what some blocks say. An error's number, its time and the page's name are no part of it."""
    texts = (block.text if block.marks & Mark.LINK else block.form for block in blocks if not block.marks & Mark.NAME)
    return digest64(repr(sorted(texts)).encode())


def look(blocks: list[Block]) -> int:
    """A hash of a page's name and its slots. An error keeps those, however its wording varies."""
    names = sorted(block.text for block in blocks if block.marks & Mark.NAME)
    return digest64(repr((names, sorted({block.slot for block in blocks}))).encode())


def signs_of_error(blocks: list[Block]) -> set[int]:
    """By which another page that shows the same error is known."""
    return {gist(blocks), look(blocks)} - {NO_GIST}


NO_GIST = gist([])


def entry_key(target: str) -> int:
    """Stands for the page that a list's entry leads to, given as its path and query."""
    return crc32(target.encode())
