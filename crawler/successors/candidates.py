"""For each page, the few pages of the other side that are worth comparing with it. No step looks at all pairs."""

import numpy as np

from crawler.successors.bags import Bags, Keys, Numbers, Pages, joined, parted, spread, steps

_FEATURES_ASKED = 12  # of one page: the rarest that the other side has
_PAGES_PER_FEATURE = 12
_CANDIDATES = 3


def candidates(ones: Bags, others: Bags, pages: Pages) -> Keys:
    """Pairs of one of `pages` and a page of `others`. Each rare feature that they share is a vote for the pair."""
    index = _index_of(others)
    found = [np.zeros(0, np.uint64)]
    for part in steps(ones.sizes(pages) + _FEATURES_ASKED * _PAGES_PER_FEATURE):
        rows, places = ones.places(pages[part])
        starts, counts = _look_up(index, ones, places)
        is_known = counts > 0
        rows, starts, counts = rows[is_known], starts[is_known], counts[is_known]
        votes = ones.weights[places[is_known]] / counts
        asked = best_of_each(rows, votes, _FEATURES_ASKED)
        voters, entries = spread(starts[asked], np.minimum(counts[asked], _PAGES_PER_FEATURE))
        _, other_pages = parted(index[entries])
        pairs, pair_of_vote = np.unique(joined(pages[part][rows[asked]][voters], other_pages), return_inverse=True)
        tally = np.bincount(pair_of_vote, votes[asked][voters]).astype(np.float64)
        found.append(pairs[best_of_each(parted(pairs)[0], tally, _CANDIDATES)])
    return np.concatenate(found)


def best_of_each(groups: Pages, merits: Numbers, most: int) -> Pages:
    """The places of the highest merits in each group, group after group. No merit is negative."""
    falling = ~merits.astype(np.float32).view(np.uint32)  # the bits of such numbers sort as they do
    order = np.argsort(joined(groups, falling), kind="stable")
    in_order = groups[order]
    is_kept = np.ones(len(order), bool)
    is_kept[most:] = in_order[most:] != in_order[:-most]
    return order[is_kept]


def _index_of(bags: Bags) -> Keys:
    """Each feature with its page, sorted."""
    index = np.empty(len(bags.features), np.uint64)
    pages = bags.pages
    for part in steps(bags.sizes(pages)):
        rows, places = bags.places(pages[part])
        index[places] = joined(bags.features[places], pages[part][rows])
    index.sort()
    return index


def _look_up(index: Keys, bags: Bags, places: Pages) -> tuple[Pages, Pages]:
    """For each feature: where its entries start, and how many there are."""
    order = np.argsort(bags.features[places])  # a search for sorted values stays in the cache
    features = bags.features[places[order]]
    starts, ends = np.empty((2, len(places)), np.int64)
    starts[order] = index.searchsorted(joined(features, np.zeros(1, np.uint32)))
    ends[order] = index.searchsorted(joined(features, ~np.zeros(1, np.uint32)))
    return starts, ends - starts
