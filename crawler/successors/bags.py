"""The features of many pages in flat arrays, weighted by how rare each is."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crawler.successors.features import Features

Pages = NDArray[np.int64]  # their numbers on one side
Numbers = NDArray[np.float64]
Keys = NDArray[np.uint64]  # two numbers of 32 bits in one, to be sorted by the first

_HALF = np.uint64(32)
_LOW_HALF = np.uint64(0xFFFFFFFF)
_FEWEST_FOR_A_TEMPLATE = 3  # what the only two pages of a site share may well be their own
_LEAST_RARITY = 0.01
_AT_ONCE = 500_000  # features in one step, which bounds the memory of a step


class BagWriter:
    def __init__(self) -> None:
        self._features = array("I")
        self._weights = array("f")
        self._starts = array("q", [0])

    def add(self, features: Features) -> None:
        """The next page's."""
        in_order = sorted(features)
        self._features.extend(in_order)
        self._weights.extend([features[feature] for feature in in_order])
        self._starts.append(len(self._features))

    def finish(self) -> "Bags":
        features = np.frombuffer(self._features, np.uint32)
        return Bags(features, np.frombuffer(self._weights, np.float32), np.frombuffer(self._starts, np.int64))


@dataclass(frozen=True)
class Bags:
    """One kind of feature, for each page of one side."""

    features: NDArray[np.uint32]  # page after page, and sorted within each
    weights: NDArray[np.float32]
    starts: Pages  # of each page's features, and then the end of the last

    @property
    def pages(self) -> Pages:
        return np.arange(len(self.starts) - 1)

    def sizes(self, pages: Pages) -> Pages:
        return self.starts[pages + 1] - self.starts[pages]

    def places(self, pages: Pages) -> tuple[Pages, Pages]:
        """For each feature of these pages: which of them it is from, and where it is."""
        return spread(self.starts[pages], self.sizes(pages))

    def totals(self) -> Numbers:
        """The weight of each page."""
        pages = self.pages
        totals = np.zeros(len(pages))
        for part in steps(self.sizes(pages)):
            rows, places = self.places(pages[part])
            totals[part] = np.bincount(rows, self.weights[places], len(pages[part]))
        return totals

    def frequencies(self) -> NDArray[np.uint32]:
        """Beside each feature, how many pages have it."""
        return _occurrences(self.features, np.sort(self.features))


def shared_weight(ones: Bags, others: Bags, one_pages: Pages, other_pages: Pages) -> Numbers:
    """What each pair of pages has in common."""
    shared = np.zeros(len(one_pages))
    for part in steps(ones.sizes(one_pages) + others.sizes(other_pages)):
        rows, places = ones.places(one_pages[part])
        other_rows, other_places = others.places(other_pages[part])
        keys = np.concatenate([joined(rows, ones.features[places]), joined(other_rows, others.features[other_places])])
        order = np.argsort(keys, kind="stable")  # which merges two sorted runs in one pass
        keys = keys[order]
        equal = np.flatnonzero(keys[1:] == keys[:-1])
        here, there = order[equal], order[equal + 1] - len(rows)
        weights = np.minimum(ones.weights[places[here]], others.weights[other_places[there]])
        shared[part] = np.bincount(rows[here], weights, len(one_pages[part]))
    return shared


def weigh_by_rarity(old: Bags, new: Bags) -> None:
    """A feature of one page keeps its weight, and one that every page of a side has keeps next to none."""
    sides = [(np.sort(bags.features), len(bags.pages)) for bags in (old, new)]
    for bags in (old, new):
        for start in range(0, len(bags.features), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            rarities = [rarity(_occurrences(bags.features[part], among), pages) for among, pages in sides]
            bags.weights[part] *= np.minimum(*rarities)


def rarity(frequencies: NDArray[np.integer], pages: int) -> NDArray[np.float32]:
    """The inverse document frequency, from 1 down to nearly 0."""
    by_frequency = 1 - np.log(np.arange(pages + 1).clip(1)) / np.log(max(pages, _FEWEST_FOR_A_TEMPLATE))
    rarities: NDArray[np.float32] = by_frequency.clip(_LEAST_RARITY).astype(np.float32)[frequencies]
    return rarities


def _occurrences(features: NDArray[np.uint32], among_sorted: NDArray[np.uint32]) -> NDArray[np.uint32]:
    order = np.argsort(features)  # a search for sorted values stays in the cache
    sought = features[order]
    counts = np.zeros(len(features), np.uint32)
    counts[order] = among_sorted.searchsorted(sought, "right") - among_sorted.searchsorted(sought)
    return counts


def steps(sizes: Pages) -> Iterator[slice]:
    """Runs of items whose sizes add up to about what one step may take."""
    step_of_item = np.cumsum(sizes) // _AT_ONCE
    _, starts, counts = np.unique(step_of_item, return_index=True, return_counts=True)
    return map(slice, starts, starts + counts)


def spread(starts: Pages, sizes: Pages) -> tuple[Pages, Pages]:
    """Ranges written out: for each place in them, the number of its range and the place itself."""
    rows = np.repeat(np.arange(len(sizes)), sizes)
    return rows, np.arange(len(rows)) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)


def joined(first: NDArray[np.integer], second: NDArray[np.integer]) -> Keys:
    keys: Keys = first.astype(np.uint64) << _HALF | second.astype(np.uint64)
    return keys


def parted(keys: Keys) -> tuple[Pages, Pages]:
    return (keys >> _HALF).astype(np.int64), (keys & _LOW_HALF).astype(np.int64)
