"""Find the entries of a list that has no headings: a link and a few blocks around it, over and over."""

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
        lead_in = _lead_in(slots, places)
        for start, following in pairwise(place - lead_in for place in places):
            length = following - start
            if length <= _LONGEST_ENTRY and slots[start:following] == slots[following : following + length]:
                for block in blocks[start : following + length]:
                    block[-1] |= Mark.TEASER


def _lead_in(slots: list[int], places: list[int]) -> int:
    """How many of an entry's blocks come before its link, as a card's picture and price may.

    They are those that the last link is not followed by, if the first link is preceded by them.
    """
    if len(places) < 2 or places[-1] - places[-2] > _LONGEST_ENTRY:
        return 0
    first, last = places[0], places[-1]
    entry = slots[places[-2] : last]
    after_link = max(length for length in range(1, len(entry) + 1) if slots[last : last + length] == entry[:length])
    missing = entry[after_link:]
    return len(missing) if slots[max(0, first - len(missing)) : first] == missing else 0
