"""Find the entries of a list that has no headings: a link and a few blocks after it, over and over."""

from collections import defaultdict
from itertools import pairwise

from crawler.core.blocks import Mark

_LONGEST_ENTRY = 6  # in blocks


def mark_repeated_entries(blocks: list[list[int]], led_by_link: list[int]) -> None:
    """Each block is a list of a Block's fields. `led_by_link` are the places of those that start with a link."""
    slots = [block[0] for block in blocks]
    places_by_slot = defaultdict(list)
    for place in led_by_link:
        places_by_slot[slots[place]].append(place)
    for places in places_by_slot.values():
        for start, following in pairwise(places):
            length = following - start
            if length <= _LONGEST_ENTRY and slots[start:following] == slots[following : following + length]:
                for block in blocks[start : following + length]:
                    block[-1] |= Mark.TEASER
