"""Classes of words that take the same tags about as often, found by k-means on those shares."""

import numpy as np
from numpy.typing import NDArray

from tagwren.learn.cascade.recipe import Recipe
from tagwren.learn.cascade.words import Table, Tally, as_shares
from tagwren.modelfile.linear import Indices

UNKNOWN, RARE, COMMON = range(3)
"""The kinds of class. Each has its own plan."""

_ROUNDS = 12
_SEED_SMOOTHING = 0.02
_LEAST_SHARE = 1e-6


def coarse(shares: Table) -> Table:
    return np.rint(shares * 2**20) / 2**20


def coarse_log(shares: Table) -> Table:
    """Its products with `coarse` shares add up exactly, and so alike on every machine."""
    return np.rint(np.log(shares + _LEAST_SHARE) * 2**10) / 2**10


def _nearest(shares: Table, centres: Table) -> Indices:
    return (coarse(shares) @ coarse_log(centres).T).argmax(axis=1)


def _cluster(
    shares: Table, weights: NDArray[np.float64], count: int, random: np.random.RandomState
) -> Table:
    """At most `count` centres, seeded as in k-means++, with the KL divergence as the distance."""
    if not len(shares) or not count:
        return shares[:0]
    points = coarse(shares)
    own = (points * coarse_log(shares)).sum(axis=1)
    centres = [(shares * weights[:, None]).sum(axis=0) / weights.sum()]
    distances = np.full(len(shares), np.inf)
    while len(centres) < count:
        distances = np.minimum(distances, own - np.einsum("wt,t", points, coarse_log(centres[-1])))
        chances = np.cumsum(np.where(distances > 0.005, distances, 0) * weights)
        if not chances[-1]:
            break
        seed = shares[np.searchsorted(chances, random.random_sample() * chances[-1])]
        centres.append(seed + _SEED_SMOOTHING * centres[0])
    found = np.array(centres)
    for _ in range(_ROUNDS):
        totals = np.zeros_like(found)
        np.add.at(totals, _nearest(shares, found), shares * weights[:, None])
        found = as_shares(totals[totals.any(axis=1)])
    return found


class Classes:
    """Those of unknown words come first, and class 0 is for a word of which nothing is known."""

    def __init__(self, tally: Tally, recipe: Recipe, seed: int) -> None:
        random, counts = np.random.RandomState(seed), recipe.classes
        self._common_spread = recipe.task.common_spread
        endings, uses = np.concatenate(tally.endings[:-1]), np.concatenate(tally.ending_uses[:-1])
        guessed = _cluster(endings[uses > 1], uses[uses > 1], counts[UNKNOWN] - 1, random)
        common = tally.spread >= recipe.task.common_spread
        rare = (tally.spread > 0) & ~common
        # Flattened, so that the commonest words do not take all the classes.
        flattened = np.sqrt(tally.word_uses * np.sqrt(tally.word_uses))
        groups = [
            np.concatenate([tally.unknown[None], guessed]),
            _cluster(tally.words[rare], tally.word_uses[rare], counts[RARE], random),
            _cluster(tally.words[common], flattened[common], counts[COMMON], random),
        ]
        self.shares = np.concatenate(groups)
        self.logs = coarse_log(self.shares)
        self.kinds = np.repeat([UNKNOWN, RARE, COMMON], list(map(len, groups)))
        self.guessed = len(groups[UNKNOWN])

    def __len__(self) -> int:
        return len(self.shares)

    def of_endings(self, shares: Table) -> Indices:
        return _nearest(shares, self.shares[: self.guessed])

    def of_words(self, tally: Tally) -> Indices:
        """A word goes to its own kind of class if there is one, and to class 0 if there is none."""
        known = np.flatnonzero(self.kinds != UNKNOWN)
        found = np.zeros(len(tally.words), np.int64)
        common = tally.spread >= self._common_spread
        for kind, members in ((RARE, ~common), (COMMON, common)):
            own = np.flatnonzero(self.kinds == kind)
            if len(choices := own if len(own) else known):
                found[members] = choices[_nearest(tally.words[members], self.shares[choices])]
        return found
