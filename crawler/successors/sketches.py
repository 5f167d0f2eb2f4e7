"""Compare texts by their MinHash sketches, which take no notice of how a theme cuts a text into blocks."""

import numpy as np
from numpy.typing import NDArray

from crawler.core.records import SKETCH_BINS
from crawler.successors.bags import Bags, Numbers, Pages, rarity, steps

SKETCH_BYTES = SKETCH_BINS // 2
NO_SKETCH = bytes(SKETCH_BYTES)

Sketches = NDArray[np.uint8]  # one in each row; a byte holds two bins of four bits

_VALUES = 16  # that a bin can have
_BANDS = 32  # of four bins
_BINS = np.arange(SKETCH_BINS)
_CHANCE = 0.2  # unrelated texts have a sixteenth of their bins in common, and short ones often three times that


def bands(sketches: Sketches) -> Bags:
    """Features by which to look for like texts. A band's bins lie apart, since a short text repeats its neighbours."""
    has_sketch = sketches.any(axis=1)
    halves = sketches[has_sketch].astype(np.uint32)
    features = np.arange(_BANDS, dtype=np.uint32) << 16 | halves[:, :_BANDS] << 8 | halves[:, _BANDS:]
    starts = np.concatenate([[0], np.cumsum(has_sketch * _BANDS)])
    return Bags(features.astype(np.uint32, copy=False).ravel(), np.ones(features.size, np.float32), starts)


def bin_weights(old: Sketches, new: Sketches) -> NDArray[np.float32]:
    """By bin and value. A value that most pages of a side have comes from its template, and counts for little."""
    return np.minimum(_rarities(old), _rarities(new))


def shared_text(old: Sketches, new: Sketches, weights: NDArray[np.float32], olds: Pages, news: Pages) -> Numbers:
    """For each pair, the share of their text that both have."""
    shares = np.zeros(len(olds))
    for part in steps(np.full(len(olds), SKETCH_BINS)):
        ones, others = _bins(old[olds[part]]), _bins(new[news[part]])
        one_weights, other_weights = weights[_BINS, ones], weights[_BINS, others]
        equal = (one_weights * (ones == others)).sum(axis=1) / np.maximum(one_weights, other_weights).sum(axis=1)
        jaccard = ((equal - _CHANCE) / (1 - _CHANCE)).clip(0, 1) * ones.any(axis=1)
        shares[part] = 2 * jaccard / (1 + jaccard)
    return shares


def _rarities(sketches: Sketches) -> NDArray[np.float32]:
    bins = _bins(sketches[sketches.any(axis=1)])
    counts = np.array([np.bincount(values, minlength=_VALUES) for values in bins.T])
    return rarity(counts, len(bins))


def _bins(sketches: Sketches) -> Sketches:
    return np.hstack([sketches >> 4, sketches & 15])
