"""Find the old pages that live on as a part of a larger one."""

import numpy as np

from crawler.successors.bags import Bags, Numbers, shared_weight
from crawler.successors.scores import Pairs

_FEWEST_WORDS = 40


def shares_taken_over(old_prose: Bags, new_prose: Bags, pairs: Pairs) -> Numbers:
    """For each pair, the share of the old page's prose that the new page has, and that no other old page had.

    What a sibling or an archive had before shows nothing, since they keep it when the page is dropped.
    """
    unshared = Bags(old_prose.features, old_prose.weights * (old_prose.frequencies() == 1), old_prose.starts)
    words = shared_weight(unshared, new_prose, *pairs)
    return np.where(words >= _FEWEST_WORDS, words / old_prose.totals()[pairs.olds].clip(1), 0)
