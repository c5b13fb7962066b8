"""One model's training: epochs, pruning in steps, and rounding the weights as it goes on."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tagwren.learn.descent import Batch, Descent
from tagwren.learn.examples import Examples
from tagwren.learn.features import View
from tagwren.learn.limit import Limit
from tagwren.learn.log_linear.candidates import batch_of
from tagwren.learn.log_linear.lexicon import BLOCKS
from tagwren.learn.log_linear.pruning import Pruner
from tagwren.learn.log_linear.recipe import LEXICON_ENTRY_BYTES, Recipe
from tagwren.modelfile.linear import Indices, LinearModel, Mask
from tagwren.modelfile.quantise import nearest, quantise

_FEATURE_DROPOUT = 0.05
_SPREAD_DISCOUNT = 0.95
_ROUNDED_SHARES = (0.5, 0.8, 0.95, 1.0)


class Training:
    """One model's training, over several views of the corpus in turn."""

    def __init__(
        self, model: LinearModel, examples: Examples, views: list[View], recipe: Recipe, seed: int
    ) -> None:
        self._descent = Descent(model, recipe.l2, seed)
        self._examples, self._recipe = examples, recipe
        self._epoch = 0
        self._batches: list[Batch] = []
        self.use_views(views)
        self._spread = self._count_blocks()

    @property
    def model(self) -> LinearModel:
        return self._descent.model

    def use_views(self, views: list[View]) -> None:
        model = self.model
        self._batches.clear()
        self._batches += [batch_of(model, view, self._examples) for view in views]

    def train(self, epochs: int, rate_scale: float = 1.0) -> None:
        rate = self._recipe.rate * rate_scale
        for _ in range(epochs * self._recipe.repeats):
            self._descent.epoch(self._next_batch(), rate, _FEATURE_DROPOUT)

    def prune_to(self, limit: Limit) -> Iterator[float]:
        """Halves the model, and near the goal takes a quarter at a time. Yields its progress."""
        lexicon, pruner = self.model.lexicon, self._pruner()
        lexicon_bytes = len(lexicon.words) * LEXICON_ENTRY_BYTES if lexicon else 0
        goal = max(self._recipe.spare_bytes - lexicon_bytes, 200)
        first = size = pruner.total_bytes
        while (target := size * (0.5 if size > 5 * goal else 0.75)) > goal:
            self._keep(pruner.keep_about(target))
            self.train(1)
            yield math.log(first / target) / math.log(first / goal)
            pruner = self._pruner()
            size = pruner.total_bytes
        model = self.model
        self._keep(pruner.keep_best(lambda kept: limit.admits(model.keeping(kept))))

    def round(self) -> None:
        """Fixes 4-bit weights at their levels, the nearest first, and retrains the others."""
        model = self.model
        if not model.narrow:
            return
        quantised = quantise(model)
        levels = quantised.levels / quantised.scale
        free = np.arange(len(model.weights))
        for share in _ROUNDED_SHARES:
            values = self.model.weights.value[free]
            targets = levels[nearest(levels, values)]
            order = np.argsort(np.abs(targets - values), kind="stable")
            fixed = order[: len(free) - round((1 - share) * len(model.weights))]
            self._descent.freeze(free[fixed], targets[fixed])
            free = np.delete(free, fixed)
            self.train(1, rate_scale=0.4)

    def _next_batch(self) -> Batch:
        self._epoch += 1
        return self._batches[self._epoch % len(self._batches)]

    def _count_blocks(self) -> Indices:
        """In how many blocks of the corpus each feature occurs. A transition uses its count."""
        features, blocks = self.model.features, self._examples.text.blocks(BLOCKS)
        spread = np.zeros(len(features) + 1, np.int64)
        for block in np.split(self._batches[0].features, np.flatnonzero(np.diff(blocks)) + 1):
            spread[block] += 1
        return np.where(spread[:-1], spread[:-1], features.count)

    def _pruner(self) -> Pruner:
        model = self.model
        # Saliency on the training tokens overstates it on new text, most for rare features.
        discount = 1 - _SPREAD_DISCOUNT / self._spread[model.weights.feature]
        saliency = self._descent.saliency(self._next_batch()) * discount
        return Pruner(model, saliency, len(self._examples.text), self._recipe.bytes_per_cycle)

    def _keep(self, kept: Mask) -> None:
        numbers = self._descent.keep(kept)
        self._spread = self._spread[numbers[:-1] >= 0]
        for index, batch in enumerate(self._batches):
            features = numbers[batch.features]
            in_use = np.ascontiguousarray(features[:, features.max(axis=0) >= 0])
            self._batches[index] = replace(batch, features=in_use)
