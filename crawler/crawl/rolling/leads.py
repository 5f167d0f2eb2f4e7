"""What tonight's lists tell of the pages that they link to."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Set
from typing import NamedTuple

from crawler.core.blocks import PROSE_WORDS, Block, Mark, entry_key, unpack
from crawler.core.urls import target_of
from crawler.store.rolling import ListVersion

Versions = list[tuple[ListVersion, ListVersion]]  # of each list that changed: as it was, and as it is
TextOf = Callable[[Block], int | None]  # what is compared of a block, if anything


class _Teaser(NamedTuple):
    key: int
    texts: tuple[int, ...]


def relinked(lists: Versions) -> tuple[set[int], set[int]]:
    """The ids of what went, and of what came. An entry that only slid to the next page did neither."""
    before = {target_id for was, _ in lists for target_id in was.target_ids}
    now = {target_id for _, shown in lists for target_id in shown.target_ids}
    return before - now, now - before


def repriced(lists: Versions, urls: Mapping[int, str], list_ids: Set[int]) -> set[int]:
    """The ids of the pages whose teasers give another price. `urls` are those that the lists link to now."""
    return _with_other_teasers(lists, urls, list_ids, _price_of)


def reworded(lists: Versions, urls: Mapping[int, str], list_ids: Set[int]) -> set[int]:
    """Likewise for any change to a teaser, but for one to the digits of a counter."""
    return _with_other_teasers(lists, urls, list_ids, _wording_of)


def _price_of(block: Block) -> int | None:
    return block.text if block.marks & Mark.PRICE else None


def _wording_of(block: Block) -> int:
    may_be_counter = block.marks & Mark.DIGITS and not block.marks & (Mark.PRICE | Mark.LINK)
    return block.form if may_be_counter and block.words < PROSE_WORDS else block.text


def _with_other_teasers(lists: Versions, urls: Mapping[int, str], list_ids: Set[int], text_of: TextOf) -> set[int]:
    ids = {entry_key(target_of(url)): url_id for url_id, url in urls.items() if url_id not in list_ids}
    before = [teaser for was, _ in lists for teaser in _teasers(was, ids.keys(), text_of)]
    now = [teaser for _, shown in lists for teaser in _teasers(shown, ids.keys(), text_of)]
    # Where one teaser ends is a guess, so a text that has only gone from one to its neighbour proves nothing.
    texts_before = Counter(text for was, _ in lists for text in _texts(unpack(was.blocks), text_of))
    texts_now = Counter(text for _, shown in lists for text in _texts(unpack(shown.blocks), text_of))
    came, went = texts_now - texts_before, texts_before - texts_now
    gaining = {teaser.key for teaser in set(now).difference(before) if any(text in came for text in teaser.texts)}
    losing = {teaser.key for teaser in set(before).difference(now) if any(text in went for text in teaser.texts)}
    with_other_words = {teaser.key for teaser in set(now).symmetric_difference(before)}
    return {ids[key] for key in with_other_words & (gaining | losing)}


def _texts(blocks: Iterable[Block], text_of: TextOf) -> tuple[int, ...]:
    texts = (text_of(block) for block in blocks if block.marks & Mark.TEASER)
    return tuple(text for text in texts if text is not None)


def _teasers(shown: ListVersion, keys: Set[int], text_of: TextOf) -> list[_Teaser]:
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
        _Teaser(key, _texts(blocks[place - lead_in : end], text_of))
        for (place, key), end in zip(links, ends, strict=True)
        if key in keys
    ]
