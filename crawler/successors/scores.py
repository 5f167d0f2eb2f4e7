"""Score pairs of an old page and a new one."""

from typing import NamedTuple

import numpy as np

from crawler.successors import sketches
from crawler.successors.bags import Bags, Numbers, Pages, parted, shared_weight, weigh_by_rarity
from crawler.successors.candidates import candidates
from crawler.successors.gallery import Gallery

# How much of the doubt about a pair each kind of evidence can remove by itself.
_TEXT_TRUST = 0.95
_WORDING_TRUST = 0.85
_NAME_TRUST = 0.7
_ADDRESS_TRUST = 0.5
# What weighs less than this is too slight to earn that trust in full: a paragraph, a sentence, one rare word.
_FULL_TEXT = 5.0
_FULL_TERMS = 10.0
_FULL_NAME = 1.5


class Pairs(NamedTuple):
    olds: Pages
    news: Pages


class _Overlap:
    """One kind of feature on both sides."""

    def __init__(self, old: Bags, new: Bags, full_weight: float) -> None:
        weigh_by_rarity(old, new)
        self.old = old
        self.new = new
        self._old_totals = old.totals()
        self._new_totals = new.totals()
        self._full_weight = full_weight

    def share(self, pairs: Pairs) -> Numbers:
        """Dice's coefficient."""
        mean_weight = (self._old_totals[pairs.olds] + self._new_totals[pairs.news]) / 2
        return shared_weight(self.old, self.new, *pairs) / np.maximum(mean_weight, self._full_weight)


class Scorer:
    def __init__(self, old: Gallery, new: Gallery) -> None:
        self._old = old
        self._new = new
        self._text = _Overlap(old.text, new.text, _FULL_TEXT)
        self._terms = _Overlap(old.terms, new.terms, _FULL_TERMS)
        self._name = _Overlap(old.name, new.name, _FULL_NAME)
        self._address = _Overlap(old.address, new.address, _FULL_NAME)
        self._bin_weights = sketches.bin_weights(old.sketches, new.sketches)
        self._searched = [(kind.old, kind.new) for kind in (self._text, self._terms, self._name, self._address)]
        self._searched.append((sketches.bands(old.sketches), sketches.bands(new.sketches)))

    def possible_successors(self, olds: Pages) -> Pairs:
        found = [candidates(old, new, olds) for old, new in self._searched]
        return Pairs(*parted(np.unique(np.concatenate(found))))

    def possible_predecessors(self, news: Pages) -> Pairs:
        found = [candidates(new, old, news) for old, new in self._searched]
        news, olds = parted(np.unique(np.concatenate(found)))
        return Pairs(olds, news)

    def doubts(self, pairs: Pairs) -> Numbers:
        """From 1, where a pair has nothing in common, towards 0. What differs removes no doubt, and adds none."""
        sketched = sketches.shared_text(self._old.sketches, self._new.sketches, self._bin_weights, *pairs)
        wording = np.maximum(sketched, self._terms.share(pairs))  # two measures of one thing
        by_text = (1 - _TEXT_TRUST * self._text.share(pairs)) * (1 - _WORDING_TRUST * wording)
        by_name = (1 - _NAME_TRUST * self._name.share(pairs)) * (1 - _ADDRESS_TRUST * self._address.share(pairs))
        # A translation often keeps its name and its slug, so there they count for half.
        old_languages, new_languages = self._old.languages[pairs.olds], self._new.languages[pairs.news]
        is_translated = (old_languages != new_languages) & (old_languages != "") & (new_languages != "")
        doubts: Numbers = by_text * np.where(is_translated, (1 + by_name) / 2, by_name)
        return doubts
