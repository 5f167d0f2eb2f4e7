"""How a page differs from its earlier self, block by block. A block that only moved is no difference."""

from collections import Counter
from collections.abc import Callable, Hashable
from enum import IntEnum
from typing import NamedTuple

from crawler.core.blocks import PROSE_WORDS, Block, Mark, is_list

_NEARBY = 2  # blocks, between a product's name and its price


class Part(IntEnum):
    """Which of a slot's blocks. A bare <p> may hold both the body and, as the last, an offer of the day."""

    TEXT = 0
    LINKS = 1
    FIRST = 2
    LAST = 3
    DIGITS = 4
    LONE_DIGITS = 5  # of a line that has its slot to itself, however each page words it


class Place(NamedTuple):
    """Blocks that may change by themselves together."""

    slot: int
    part: Part
    form: int = 0  # for DIGITS


class Changed(NamedTuple):
    block: Block
    places: list[Place]
    is_gained: bool  # or else lost
    is_renumbered: bool  # only its digits changed
    is_beside_changed_link: bool  # as a price is, when one product takes another's place in a box


class Difference(NamedTuple):
    before: list[Block]
    now: list[Block]
    changes: list[Changed]


def difference(before: list[Block], now: list[Block]) -> Difference:
    lost, gained = list(range(len(before))), list(range(len(now)))
    for identity in (_in_its_slot, _anywhere):
        lost, gained = (
            _unmatched(before, lost, [now[place] for place in gained], identity),
            _unmatched(now, gained, [before[place] for place in lost], identity),
        )
    lost, gained = _without_restamping(before, lost, now, gained)
    if not lost and not gained and not is_list(now):
        gained = _reordered_prose(before, now)
    forms_lost, forms_gained = _forms(before, lost), _forms(now, gained)
    renumbered = forms_lost & forms_gained
    return Difference(before, now, _changes(now, gained, True, renumbered) + _changes(before, lost, False, renumbered))


def places_of(blocks: list[Block]) -> list[list[Place]]:
    """For each block. A page's name has none, since it never changes by itself."""
    places = [[] if block.marks & Mark.NAME else [_main_place(block)] for block in blocks]
    for part, order in ((Part.FIRST, range(len(blocks))), (Part.LAST, reversed(range(len(blocks))))):
        seen = set()
        for index in order:
            slot = blocks[index].slot
            if places[index] and slot not in seen:
                seen.add(slot)
                places[index].append(Place(slot, part))
    return places


def digits_place(block: Block) -> Place:
    return Place(block.slot, Part.DIGITS, block.form)


def lone_digits_places(blocks: list[Block]) -> set[Place]:
    in_slot = Counter(block.slot for block in blocks)
    lines = [block for block in blocks if block.marks & Mark.DIGITS and block.is_own and in_slot[block.slot] == 1]
    return {Place(block.slot, Part.LONE_DIGITS) for block in lines}


def _main_place(block: Block) -> Place:
    return Place(block.slot, Part.LINKS if block.marks & Mark.LINK else Part.TEXT)


def _in_its_slot(block: Block) -> Hashable:
    return block.slot, block.text, block.form


def _anywhere(block: Block) -> Hashable:
    return block.text, block.form


def _unmatched(
    blocks: list[Block], places: list[int], others: list[Block], identity: Callable[[Block], Hashable]
) -> list[int]:
    available = Counter(map(identity, others))
    left = []
    for place in places:
        key = identity(blocks[place])
        if available[key]:
            available[key] -= 1
        else:
            left.append(place)
    return left


def _without_restamping(
    before: list[Block], lost: list[int], now: list[Block], gained: list[int]
) -> tuple[list[int], list[int]]:
    """A line that gives the date of the last change tells of an edit, or of a touched file, and is none itself."""

    def stamps(blocks: list[Block], places: list[int]) -> list[int]:
        return [place for place in places if blocks[place].marks & Mark.STAMP]

    old, new = stamps(before, lost), stamps(now, gained)
    if sorted(before[place].slot for place in old) != sorted(now[place].slot for place in new):
        return lost, gained
    return sorted(set(lost).difference(old)), sorted(set(gained).difference(new))


def _reordered_prose(before: list[Block], now: list[Block]) -> list[int]:
    """Lists shuffle their entries, but paragraphs change places only in an edit."""

    def prose(blocks: list[Block]) -> set[int]:
        return {block.text for block in blocks if block.is_own and block.words >= PROSE_WORDS}

    # The same text may have more words on one night, as "3 days ago" has over "yesterday".
    paragraphs = prose(before) & prose(now)
    texts_before = [block.text for block in before if block.is_own and block.text in paragraphs]
    places_now = [place for place, block in enumerate(now) if block.is_own and block.text in paragraphs]
    return [place for text, place in zip(texts_before, places_now, strict=False) if now[place].text != text]


def _forms(blocks: list[Block], places: list[int]) -> set[Place]:
    return {digits_place(blocks[place]) for place in places if blocks[place].marks & Mark.DIGITS}


def _changes(blocks: list[Block], changed: list[int], is_gained: bool, renumbered: set[Place]) -> list[Changed]:
    if not changed:
        return []
    places = places_of(blocks)
    changed_links = {
        index for index in changed if blocks[index].marks & Mark.LINK and digits_place(blocks[index]) not in renumbered
    }
    return [
        Changed(
            blocks[index],
            places[index],
            is_gained,
            is_renumbered=digits_place(blocks[index]) in renumbered,
            is_beside_changed_link=not changed_links.isdisjoint(range(index - _NEARBY, index + _NEARBY + 1)),
        )
        for index in changed
    ]
