"""Which weights earn their bytes and their cycles."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tagwren.learn.text import find
from tagwren.modelfile.linear import LinearModel, Mask
from tagwren.modelfile.table import BUCKET_LOAD
from tagwren.modelfile.writer import arrangement_of

# Costs on the simulated XScale, rounded. They only rank weights against each other.
_WEIGHT_CYCLES = 9
_LOOK_UP_CYCLES, _DIRECT_CYCLES = 170, 60
_GROUP_BYTES = 16
_LOWEST_PRICE, _HIGHEST_PRICE = 1e-5, 1e5


class Market:
    """Weights for sale. At a price in nats a byte, those worth more than they cost are bought.

    A weight costs its bytes and its share of cycles, and it needs an entry and a group, which
    cost their own. `bytes_a_cycle` converts one cycle a word into bytes.
    """

    def __init__(
        self, model: LinearModel, worth: NDArray[np.floating], tokens: int, bytes_a_cycle: float
    ) -> None:
        features, groups = model.features, arrangement_of(model).all_groups
        group_of_template = np.zeros(len(model.templates), np.int64)
        for number, group in enumerate(groups):
            group_of_template[list(group.rows)] = number
        keys = group_of_template[features.template] << 32 | features.value
        entries, entry_of_feature = np.unique(keys, return_inverse=True)
        self._entry, self._group = entry_of_feature[model.weights.feature], entries >> 32
        self._worth = worth.astype(np.float64)

        self._weight_bytes = 1.5 if model.narrow else 2.0
        direct = np.array([group.direct for group in groups], bool)[self._group]
        self._entry_bytes = np.where(direct, 0.25, (2.25 if model.narrow else 3) + 2 / BUCKET_LOAD)
        uses = features.count / tokens
        self._weight_cost = self._weight_bytes + (
            bytes_a_cycle * _WEIGHT_CYCLES * uses[model.weights.feature]
        )
        affixed = 1.0
        if model.lexicon:
            lexicon = model.lexicon
            in_lexicon = (self._group == 0) & (find(lexicon.words, entries & 0xFFFFFFFF) >= 0)
            self._entry_bytes[in_lexicon] = 0.25
            affixed -= lexicon.counts[lexicon.classes >= lexicon.affix_below].sum() / tokens
        rates = np.array([affixed if group.needs_affixes else 1.0 for group in groups])
        cycles = np.array([_DIRECT_CYCLES if g.direct else _LOOK_UP_CYCLES for g in groups])
        self._group_cost = _GROUP_BYTES + bytes_a_cycle * cycles * rates
        if model.lexicon:
            self._group_cost[0] = 0  # It is searched for the class anyway.

    def _bought(self, price: float, offered: Mask) -> tuple[Mask, Mask]:
        """The weights bought from the groups `offered`, and the groups that they keep open."""
        surplus = np.maximum(self._worth - price * self._weight_cost, 0)
        entries = np.bincount(self._entry, surplus, len(self._group)) - price * self._entry_bytes
        groups = np.bincount(self._group, np.maximum(entries, 0), len(self._group_cost))
        open_groups = offered & (groups > price * self._group_cost)
        return (surplus > 0) & ((entries > 0) & open_groups[self._group])[self._entry], open_groups

    @property
    def total_bytes(self) -> float:
        return self._estimate_bytes(np.ones(len(self._worth), bool))

    def _estimate_bytes(self, kept: Mask) -> float:
        """Of the weights and their entries alone."""
        entries = np.bincount(self._entry[kept], minlength=len(self._group)) > 0
        return float(self._weight_bytes * kept.sum() + self._entry_bytes[entries].sum())

    def about(self, size: float) -> Mask:
        """The best weights that take about `size` bytes."""
        everything = np.ones(len(self._group_cost), bool)
        return self._cheapest(lambda kept: self._estimate_bytes(kept) <= size, everything, 11)[0]

    def best(self, fits: Callable[[Mask], bool]) -> Mask:
        """The best weights that fit; none, if none do."""
        _, open_groups = self._cheapest(fits, np.ones(len(self._group_cost), bool), 12)
        # A whole group that just failed to fit leaves a gap, which the others can fill.
        return self._cheapest(fits, open_groups, 17)[0]

    def _cheapest(
        self, fits: Callable[[Mask], bool], offered: Mask, bisections: int
    ) -> tuple[Mask, Mask]:
        low, high = _LOWEST_PRICE, _HIGHEST_PRICE
        best = np.zeros(len(self._worth), bool), offered
        for _ in range(bisections):
            price = float(np.sqrt(low * high))
            bought = self._bought(price, offered)
            if fits(bought[0]):
                best, high = bought, price
            else:
                low = price
        return best
