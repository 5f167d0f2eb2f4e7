"""Pages that share a value, or nearly share their text. Neither compares all pairs."""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawler.audit.facts import Snapshot
from crawler.store import audited
from crawler.store.audited import AlikeGroup, Likeness

MIN_WORDS = 50  # below this, a sketch has too few shingles to go by
_PAGE_NUMBER = re.compile(r"(?:/page)?/\d{1,3}/?$|[?&]paged?=\d+$")
_PAIRS = 8_000  # compared at once

Sketches = NDArray[np.uint8]  # one in each row; a byte holds two bins of four bits


class NearCopy(NamedTuple):
    url_id: int
    other_url: str
    share: float  # of its text that the other has too


@dataclass
class _Texts:
    """The site's distinct texts, and the pages that have each."""

    page_ids: "array[int]" = field(default_factory=lambda: array("I"))
    text_of_page: "array[int]" = field(default_factory=lambda: array("I"))  # beside page_ids: the number of its text
    first_page_ids: "array[int]" = field(default_factory=lambda: array("I"))  # by the number of the text
    sketches: bytearray = field(default_factory=bytearray)  # likewise, end to end


def sharing(site: Snapshot, likeness: Likeness) -> Iterator[tuple[int, str]]:
    """Each page that has this in common with another, with words that name the others."""
    for group in audited.content_alike(site.db, likeness):
        if _are_translations(site, group.ids) or (likeness is Likeness.H1 and _are_parts_of_one(site, group)):
            continue
        unnamed = len(group.ids) - 2
        more = f" and {unnamed:,} more" if unnamed else ""
        for url_id in group.ids:
            other = group.second_url if url_id == group.first_id else group.first_url
            yield url_id, other + more


def _are_parts_of_one(site: Snapshot, group: AlikeGroup) -> bool:
    """The numbered pages of a long article or a list rightly have the heading of its first."""
    first = group.first_url.rstrip("/")
    later = (site.page(url_id) for url_id in group.ids if url_id != group.first_id)
    return all(page and _PAGE_NUMBER.sub("", page.url).rstrip("/") == first for page in later)


def _are_translations(site: Snapshot, ids: list[int]) -> bool:
    """Regional versions that name each other with hreflang may well be alike."""
    first = site.page(ids[0])
    if first is None:
        return False
    named = {url for _, url in first.detail.get("hreflang", ())}
    if len(named) < len(ids):
        return False
    return all(page is not None and page.url in named for page in map(site.page, ids))


def nearly_same(site: Snapshot, least_share: float) -> Iterator[NearCopy]:
    """Each page that shares at least this much of its text with another, which is not an exact copy."""
    texts = _distinct_texts(site)
    if len(texts.first_page_ids) < 2:
        return
    sketches = np.frombuffer(texts.sketches, np.uint8).reshape(len(texts.first_page_ids), -1)
    shares, nearest = _nearest_texts(sketches)
    is_near_copy = shares >= max(least_share, 0.01)
    for place in np.flatnonzero(is_near_copy[np.frombuffer(texts.text_of_page, np.uint32)]):
        url_id = texts.page_ids[place]
        text = texts.text_of_page[place]
        other = site.page(texts.first_page_ids[nearest[text]])
        if other and not _are_translations(site, [url_id, other.id]):
            yield NearCopy(url_id, other.url, min(0.99, float(shares[text])))


def nearly_same_as_lost(site: Snapshot, lost_sketches: Iterable[bytes], least_share: float) -> set[int]:
    """The pages whose nearest text is one of these, which the site no longer has."""
    lost = b"".join(lost_sketches)
    if not lost:
        return set()
    texts = _distinct_texts(site)
    kept = len(texts.first_page_ids)
    if not kept:
        return set()
    sketches = np.frombuffer(texts.sketches + lost, np.uint8).reshape(-1, len(texts.sketches) // kept)
    shares, nearest = _nearest_texts(sketches)
    is_like_lost = (shares >= least_share) & (nearest >= kept)
    return {url_id for url_id, text in zip(texts.page_ids, texts.text_of_page, strict=True) if is_like_lost[text]}


def _distinct_texts(site: Snapshot) -> _Texts:
    """One page stands for its exact copies. Going by the text's hash makes the result the same in any crawl order."""
    texts = _Texts()
    last_hash = None
    for page in audited.content_sketches(site.db, MIN_WORDS):
        if page.text_hash != last_hash:
            last_hash = page.text_hash
            texts.first_page_ids.append(page.url_id)
            texts.sketches += page.sketch
        texts.page_ids.append(page.url_id)
        texts.text_of_page.append(len(texts.first_page_ids) - 1)
    return texts


def _nearest_texts(sketches: Sketches) -> tuple[NDArray[np.float32], NDArray[np.uint32]]:
    """For each text, the most that it shares with another, and which that is.

    Sketches are sorted by one band after another, and only neighbours with an equal band are compared.
    """
    best = np.zeros(len(sketches), np.float32)
    nearest = np.zeros(len(sketches), np.uint32)
    for band in sketches.view(np.uint32).T:
        order = np.argsort(band, kind="stable")
        keys = band[order]
        equal = np.flatnonzero(keys[1:] == keys[:-1])
        for start in range(0, len(equal), _PAIRS):
            places = equal[start : start + _PAIRS]
            left, right = order[places], order[places + 1]
            share = _shares(sketches[left] ^ sketches[right])
            for one, other in ((left, right), (right, left)):
                is_better = share > best[one]
                best[one[is_better]] = share[is_better]
                nearest[one[is_better]] = other[is_better]
    return best, nearest


def _shares(differences: Sketches) -> NDArray[np.float32]:
    """How much text each pair has in common, from the exclusive or of their sketches."""
    equal_high_bins = (differences < 16).mean(axis=1)
    equal_low_bins = ((differences & 15) == 0).mean(axis=1)
    equal_bins = (equal_high_bins + equal_low_bins) / 2
    jaccard = np.maximum(0, (16 * equal_bins - 1) / 15)  # one bin in sixteen is equal by chance
    shares: NDArray[np.float32] = (2 * jaccard / (1 + jaccard)).astype(np.float32)
    return shares
