"""Choose a successor for each lost page, and say how far it can be trusted."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from crawler.core.suggestions import REVIEW_SCORE, Band, Suggestion
from crawler.store.portraits import Portrait
from crawler.successors.bags import Numbers, Pages
from crawler.successors.candidates import best_of_each
from crawler.successors.gallery import Gallery
from crawler.successors.mergers import shares_taken_over
from crawler.successors.scores import Pairs, Scorer

_SURE_SCORE = 0.8
_SURE_LEAD = 2.0  # a rival pair must leave this many times the doubt
_MERGED_SHARE = 0.7


class Evidence(NamedTuple):
    """For one lost page and the new page that is most like it."""

    doubt: float
    rival_doubt: float  # of the best pair that either of the two makes with another page
    is_merger: bool  # the new page alone has taken over the old one's prose


def band_of(evidence: Evidence) -> Band:
    score = 1 - evidence.doubt
    if evidence.is_merger or (score >= _SURE_SCORE and evidence.rival_doubt >= _SURE_LEAD * evidence.doubt):
        return Band.SURE
    return Band.REVIEW if score >= REVIEW_SCORE else Band.NONE


def successors(lost: Sequence[str], old_pages: Iterable[Portrait], new_pages: Iterable[Portrait]) -> list[Suggestion]:
    """One for each of the lost URLs, in their order.

    `old_pages` has the pages that survive too: they show which words are the template's, and which new page only
    continues a sibling. `new_pages` has only those that may be proposed.
    """
    if not lost:
        return []
    old, new = Gallery(old_pages), Gallery(new_pages)
    lost_urls = set(lost)
    olds = np.flatnonzero([url in lost_urls for url in old.urls])
    found = {}
    for old_page, new_page, evidence in _best_pairs(old, new, olds):
        url = old.urls[old_page]
        band = band_of(evidence)
        found[url] = Suggestion(
            url, None if band is Band.NONE else new.urls[new_page], round(1 - evidence.doubt, 3), band
        )
    return [found.get(url) or Suggestion(url, None, 0.0, Band.NONE) for url in lost]


def _best_pairs(old: Gallery, new: Gallery, olds: Pages) -> Iterable[tuple[int, int, Evidence]]:
    scorer = Scorer(old, new)
    pairs = scorer.possible_successors(olds)
    doubts = scorer.doubts(pairs)
    taken_over = shares_taken_over(old.prose, new.prose, pairs)
    has_taken_over = taken_over >= _MERGED_SHARE
    doubts = np.where(has_taken_over, np.minimum(doubts, 1 - _SURE_SCORE * taken_over), doubts)

    best = best_of_each(pairs.olds, 1 - doubts, 1)
    chosen = Pairs(pairs.olds[best], pairs.news[best])
    next_successors = np.ones(len(old.urls))
    np.minimum.at(next_successors, np.delete(pairs.olds, best), np.delete(doubts, best))
    rival_doubts = np.minimum(next_successors[chosen.olds], _other_predecessors(scorer, old, chosen))
    takers = np.bincount(pairs.olds[has_taken_over], minlength=len(old.urls))
    is_merger = has_taken_over[best] & (takers[chosen.olds] == 1)
    evidence = map(Evidence, doubts[best].tolist(), rival_doubts.tolist(), is_merger.tolist())
    return zip(chosen.olds.tolist(), chosen.news.tolist(), evidence, strict=True)


def _other_predecessors(scorer: Scorer, old: Gallery, chosen: Pairs) -> Numbers:
    """For each pair, the least doubt that its new page leaves with another old page. An exact copy is no other."""
    news, new_of_chosen = np.unique(chosen.news, return_inverse=True)
    pairs = scorer.possible_predecessors(news)
    doubts = scorer.doubts(pairs)
    new_of_pair = news.searchsorted(pairs.news)
    fingerprints = old.fingerprints[pairs.olds]

    best = best_of_each(new_of_pair, 1 - doubts, 1)
    least, second_least = np.ones((2, len(news)))
    least[new_of_pair[best]] = doubts[best]
    best_fingerprints = np.zeros(len(news), np.int64)
    best_fingerprints[new_of_pair[best]] = fingerprints[best]
    is_other = fingerprints != best_fingerprints[new_of_pair]
    np.minimum.at(second_least, new_of_pair[is_other], doubts[is_other])
    is_best = old.fingerprints[chosen.olds] == best_fingerprints[new_of_chosen]
    return np.where(is_best, second_least[new_of_chosen], least[new_of_chosen])
