"""Choosing the weights to keep, by their saliency against their cost in bytes and cycles."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tagwren.learn.features import find
from tagwren.modelfile.linear import LinearModel, Mask
from tagwren.modelfile.table import BUCKET_LOAD
from tagwren.modelfile.writer import arrangement_of

# Costs on the simulated XScale, rounded. They only rank weights against each other.
_WEIGHT_CYCLES = 9
_LOOK_UP_CYCLES, _DIRECT_CYCLES = 170, 60
_GROUP_BYTES = 16
_MIN_PENALTY, _MAX_PENALTY = 1e-5, 1e5


class Pruner:
    """Keeps each weight whose saliency exceeds a penalty, in nats per byte, times its cost.

    A weight costs bytes and cycles, and so do the entry and the group that hold it. The penalty is
    bisected until the model fits. `bytes_per_cycle` converts a cycle per word into bytes.
    """

    def __init__(
        self,
        model: LinearModel,
        saliency: NDArray[np.floating],
        tokens: int,
        bytes_per_cycle: float,
    ) -> None:
        features, groups = model.features, arrangement_of(model).all_groups
        group_of_template = np.zeros(len(model.templates), np.int64)
        for number, group in enumerate(groups):
            group_of_template[list(group.rows)] = number
        keys = group_of_template[features.template] << 32 | features.value
        entries, entry_of_feature = np.unique(keys, return_inverse=True)
        self._entry, self._group = entry_of_feature[model.weights.feature], entries >> 32
        self._saliency = saliency.astype(np.float64)

        self._weight_bytes = 1.5 if model.narrow else 2.0
        direct = np.array([group.direct for group in groups], bool)[self._group]
        self._entry_bytes = np.where(direct, 0.25, (2.25 if model.narrow else 3) + 2 / BUCKET_LOAD)
        uses = features.count / tokens
        self._weight_cost = self._weight_bytes + (
            bytes_per_cycle * _WEIGHT_CYCLES * uses[model.weights.feature]
        )
        affixed = 1.0
        if model.lexicon:
            lexicon = model.lexicon
            in_lexicon = (self._group == 0) & (find(lexicon.words, entries & 0xFFFFFFFF) >= 0)
            self._entry_bytes[in_lexicon] = 0.25
            affixed -= lexicon.counts[lexicon.classes >= lexicon.affix_below].sum() / tokens
        rates = np.array([affixed if group.needs_affixes else 1.0 for group in groups])
        cycles = np.array([_DIRECT_CYCLES if g.direct else _LOOK_UP_CYCLES for g in groups])
        self._group_cost = _GROUP_BYTES + bytes_per_cycle * cycles * rates
        if model.lexicon:
            self._group_cost[0] = 0  # It is searched for the class anyway.

    def _kept_at(self, penalty: float, allowed: Mask) -> tuple[Mask, Mask]:
        """The weights kept from the groups `allowed`, and the groups that hold any."""
        surplus = np.maximum(self._saliency - penalty * self._weight_cost, 0)
        entries = np.bincount(self._entry, surplus, len(self._group)) - penalty * self._entry_bytes
        groups = np.bincount(self._group, np.maximum(entries, 0), len(self._group_cost))
        used_groups = allowed & (groups > penalty * self._group_cost)
        return (surplus > 0) & ((entries > 0) & used_groups[self._group])[self._entry], used_groups

    @property
    def total_bytes(self) -> float:
        return self._estimate_bytes(np.ones(len(self._saliency), bool))

    def _estimate_bytes(self, kept: Mask) -> float:
        """Of the weights and their entries alone."""
        entries = np.bincount(self._entry[kept], minlength=len(self._group)) > 0
        return float(self._weight_bytes * kept.sum() + self._entry_bytes[entries].sum())

    def keep_about(self, size: float) -> Mask:
        """The best weights that take about `size` bytes."""
        everything = np.ones(len(self._group_cost), bool)
        return self._bisect(lambda kept: self._estimate_bytes(kept) <= size, everything, 11)[0]

    def keep_best(self, fits: Callable[[Mask], bool]) -> Mask:
        """The best weights that fit; none, if none do."""
        _, used_groups = self._bisect(fits, np.ones(len(self._group_cost), bool), 12)
        # A whole group that just failed to fit leaves a gap, which the others can fill.
        return self._bisect(fits, used_groups, 17)[0]

    def _bisect(
        self, fits: Callable[[Mask], bool], allowed: Mask, bisections: int
    ) -> tuple[Mask, Mask]:
        low, high = _MIN_PENALTY, _MAX_PENALTY
        best = np.zeros(len(self._saliency), bool), allowed
        for _ in range(bisections):
            penalty = float(np.sqrt(low * high))
            kept = self._kept_at(penalty, allowed)
            if fits(kept[0]):
                best, high = kept, penalty
            else:
                low = penalty
        return best
