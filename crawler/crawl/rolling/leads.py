"""What tonight's lists tell of the pages that they link to."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

from crawler.core.blocks import Mark, entry_key, unpack
from crawler.core.urls import target_of
from crawler.store.rolling import ListVersion

Versions = list[tuple[ListVersion, ListVersion]]  # of each list that changed: as it was, and as it is


class _Teaser(NamedTuple):
    key: int
    texts: tuple[int, ...]


def relinked(lists: Versions) -> tuple[set[int], set[int]]:
    """The ids of what went, and of what came. An entry that only slid to the next page did neither."""
    before = {target_id for was, _ in lists for target_id in was.target_ids}
    now = {target_id for _, shown in lists for target_id in shown.target_ids}
    return before - now, now - before


def reworded(lists: Versions, urls: Mapping[int, str], list_ids: Set[int]) -> set[int]:
    """The ids of the pages whose teasers changed. `urls` are those that the lists link to now."""
    ids = {entry_key(target_of(url)): url_id for url_id, url in urls.items() if url_id not in list_ids}
    before = [teaser for was, _ in lists for teaser in _teasers(was, ids.keys())]
    now = [teaser for _, shown in lists for teaser in _teasers(shown, ids.keys())]
    # Where one teaser ends is a guess, so a text that has only gone from one to its neighbour proves nothing.
    texts_before, texts_now = _texts(was for was, _ in lists), _texts(shown for _, shown in lists)
    came, went = texts_now - texts_before, texts_before - texts_now
    gaining = {teaser.key for teaser in set(now).difference(before) if any(text in came for text in teaser.texts)}
    losing = {teaser.key for teaser in set(before).difference(now) if any(text in went for text in teaser.texts)}
    with_other_words = {teaser.key for teaser in set(now).symmetric_difference(before)}
    return {ids[key] for key in with_other_words & (gaining | losing)}


def _texts(lists: Iterable[ListVersion]) -> Counter[int]:
    return Counter(block.text for shown in lists for block in unpack(shown.blocks) if block.marks & Mark.TEASER)


def _teasers(shown: ListVersion, keys: Set[int]) -> list[_Teaser]:
    """A teaser runs up to the next one. It begins as far before its link as the first one does."""
    blocks = unpack(shown.blocks)
    links: list[tuple[int, int]] = []
    for place, key in shown.entries:
        if not links or links[-1][1] != key:
            links.append((place, key))
    if not links:
        return []
    lead_in = 0
    while lead_in < links[0][0] and blocks[links[0][0] - lead_in - 1].marks & Mark.TEASER:
        lead_in += 1
    ends = [place - lead_in for place, _ in links[1:]] + [len(blocks)]
    return [
        _Teaser(key, tuple(block.text for block in blocks[place - lead_in : end] if block.marks & Mark.TEASER))
        for (place, key), end in zip(links, ends, strict=True)
        if key in keys
    ]
