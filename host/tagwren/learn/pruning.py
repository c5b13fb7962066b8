"""Which weights earn their bytes and their cycles."""

from collections.abc import Callable

import numpy as np

from tagwren.learn.text import find
from tagwren.modelfile.linear import Floats, LinearModel, Mask
from tagwren.modelfile.table import BUCKET_LOAD
from tagwren.modelfile.writer import arrangement_of

# Costs on the simulated XScale, rounded. They only rank weights against each other.
_WEIGHT_CYCLES = 9
_LOOK_UP_CYCLES, _DIRECT_CYCLES = 170, 60
_GROUP_BYTES = 16
_BISECTIONS = 22


class Market:
    """Weights for sale. At a price in nats a byte, those worth more than they cost are bought.

    A weight costs its bytes and its share of cycles, and it needs an entry and a group, which
    cost their own. `bytes_a_cycle` converts one cycle a word into bytes.
    """

    def __init__(
        self, model: LinearModel, worth: Floats, tokens: int, bytes_a_cycle: float
    ) -> None:
        features, groups = model.features, arrangement_of(model).all_groups
        group_of_template = np.zeros(len(model.templates), np.int64)
        for number, group in enumerate(groups):
            group_of_template[list(group.rows)] = number
        keys = group_of_template[features.template] << 32 | features.value
        entries, entry_of_feature = np.unique(keys, return_inverse=True)
        self._entry, self._group = entry_of_feature[model.weights.feature], entries >> 32
        self._worth = worth.astype(np.float64)

        long = model.long_fingerprints
        self._weight_bytes = np.where(model.narrow_weights(), 1.5, 2.0)
        direct = np.array([group.direct for group in groups], bool)[self._group]
        self._entry_bytes = np.where(direct, 0.25, 2.25 + long + 2 / BUCKET_LOAD)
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

    def bought(self, price: float) -> Mask:
        surplus = np.maximum(self._worth - price * self._weight_cost, 0)
        entries = np.bincount(self._entry, surplus, len(self._group)) - price * self._entry_bytes
        groups = np.bincount(self._group, np.maximum(entries, 0), len(self._group_cost))
        open_groups = groups > price * self._group_cost
        return (surplus > 0) & ((entries > 0) & open_groups[self._group])[self._entry]

    def estimate_bytes(self, kept: Mask) -> float:
        """Of the weights and their entries alone."""
        entries = np.bincount(self._entry[kept], minlength=len(self._group)) > 0
        return float(self._weight_bytes[kept].sum() + self._entry_bytes[entries].sum())

    def best(self, fits: Callable[[Mask], bool], bisections: int = _BISECTIONS) -> Mask:
        """What is bought at the lowest price at which it fits; nothing, if nothing does."""
        low, high = 1e-4, 1e6
        best = np.zeros(len(self._worth), bool)
        for _ in range(bisections):
            price = float(np.sqrt(low * high))
            kept = self.bought(price)
            if fits(kept):
                best, high = kept, price
            else:
                low = price
        return best
