"""The `maxent` and `crf` learners: train, prune in steps, and round the weights while training."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from tagwren.learn.candidates import batch_of, blank_model, widened, without_hopeless
from tagwren.learn.descent import Batch, Descent
from tagwren.learn.examples import Examples
from tagwren.learn.lexicon import BLOCKS, choose_vocabulary
from tagwren.learn.limit import Limit, bare
from tagwren.learn.predicting import predict
from tagwren.learn.pruning import Market
from tagwren.learn.recipe import LEXICON_ENTRY_BYTES, Recipe, recipe_for
from tagwren.learn.text import View
from tagwren.modelfile.linear import Indices, LinearModel, Mask, Reading
from tagwren.modelfile.quantise import choose_scale, nearest, quantise
from tagwren.modelfile.templates import CLASS, PREVIOUS_TAG, Template, reads

_FEATURE_DROPOUT = 0.05
_VIEWS = 3
_LEAST_LEXICON = 30
_RIVAL_COUNT, _RIVAL_TAGS = 30, 20
_SPREAD_DISCOUNT = 0.95
_ROUNDED_SHARES = (0.5, 0.8, 0.95, 1.0)


@dataclass(frozen=True)
class Fitted:
    """`exact` has the same weights as `rounded`, as they were before rounding began."""

    exact: LinearModel
    rounded: LinearModel


def fit(
    learner: str,
    examples: Examples,
    templates: tuple[Template, ...],
    limit: Limit,
    reading: Reading,
    seed: int,
    report: Callable[[float], None] = lambda share: None,
) -> Fitted:
    """The best model within `limit`. `report` hears what share of the work is done."""
    empty = blank_model(learner, examples, [View(examples.text)], (PREVIOUS_TAG,))
    recipe = recipe_for(
        learner, limit.spare_bytes(replace(empty, reading=reading)), len(examples.text)
    )
    report(0)
    model, views = _start(learner, examples, templates, recipe, seed)
    run = _Run(replace(model, reading=reading), examples, views, recipe, seed)
    run.train(1)
    report(0.2)
    if learner == "maxent":
        # In use the earlier tags are the model's own, mistakes included, so it learns from those.
        run.look_through([replace(view, tags=predict(run.model, view).tags) for view in views])
    run.train(2)
    for share in run.prune_to(limit):
        report(0.4 + 0.45 * share)
    for heat in (1.0, 0.75, 0.5, 0.25):
        run.train(1, heat)
    exact = run.model
    report(0.9)
    run.round()
    rounded = _trimmed(run.model, limit)
    report(1)
    return Fitted(exact, rounded)


def _start(
    learner: str, examples: Examples, templates: tuple[Template, ...], recipe: Recipe, seed: int
) -> tuple[LinearModel, list[View]]:
    views, lexicon = [View(examples.text, examples.labels)], None
    if recipe.words >= _LEAST_LEXICON and any(reads(template, CLASS) for template in templates):
        vocabulary, random = choose_vocabulary(examples, recipe), np.random.RandomState(seed)
        views = [vocabulary.view(examples, recipe, random) for _ in range(_VIEWS)]
        lexicon = vocabulary.lexicon
    model = without_hopeless(blank_model(learner, examples, views, templates), len(examples.text))
    model = widened(model, examples.labels, _RIVAL_COUNT, _RIVAL_TAGS)
    return replace(model, lexicon=lexicon, narrow=recipe.narrow), views


def _trimmed(model: LinearModel, limit: Limit) -> LinearModel:
    """Rounding can move a table by a few bytes: drops the smallest weights until it fits again."""
    while not limit.admits(model):
        sizes = np.abs(model.weights.value)
        model = (
            model.keeping(np.arange(len(sizes)) != sizes.argmin()) if len(sizes) else bare(model)
        )
    return model


class _Run:
    """One model's training, over several views of the corpus in turn."""

    def __init__(
        self, model: LinearModel, examples: Examples, views: list[View], recipe: Recipe, seed: int
    ) -> None:
        self._descent = Descent(model, recipe.l2, seed)
        self._examples, self._recipe = examples, recipe
        self._turn = 0
        self._batches: list[Batch] = []
        self.look_through(views)
        self._spread = self._count_blocks()

    @property
    def model(self) -> LinearModel:
        return self._descent.model

    def look_through(self, views: list[View]) -> None:
        model = self.model
        self._batches.clear()
        self._batches += [batch_of(model, view, self._examples) for view in views]

    def train(self, epochs: int, heat: float = 1.0) -> None:
        for _ in range(epochs * self._recipe.repeats):
            self._descent.epoch(self._next_batch(), self._recipe.rate * heat, _FEATURE_DROPOUT)

    def prune_to(self, limit: Limit) -> Iterator[float]:
        """Halves the model, and near the goal takes a quarter at a time. Yields its progress."""
        lexicon, market = self.model.lexicon, self._market()
        goal = max(
            self._recipe.spare_bytes - len(lexicon.words if lexicon else ()) * LEXICON_ENTRY_BYTES,
            200,
        )
        first = size = market.total_bytes
        while (target := size * (0.5 if size > 5 * goal else 0.75)) > goal:
            self._keep(market.about(target))
            self.train(1)
            yield math.log(first / target) / math.log(first / goal)
            market = self._market()
            size = market.total_bytes
        model = self.model
        self._keep(market.best(lambda kept: limit.admits(model.keeping(kept))))

    def round(self) -> None:
        """Fixes 4-bit weights at their levels, the nearest first, while the rest make up for it."""
        model = self.model
        if not model.narrow:
            return
        scale = choose_scale(model.weights.value)
        levels = quantise(model, scale).levels / scale
        free = np.arange(len(model.weights))
        for share in _ROUNDED_SHARES:
            values = self.model.weights.value[free]
            targets = levels[nearest(levels, values)]
            order = np.argsort(np.abs(targets - values), kind="stable")
            fixed = order[: len(free) - round((1 - share) * len(model.weights))]
            self._descent.freeze(free[fixed], targets[fixed])
            free = np.delete(free, fixed)
            self.train(1, heat=0.4)

    def _next_batch(self) -> Batch:
        self._turn += 1
        return self._batches[self._turn % len(self._batches)]

    def _count_blocks(self) -> Indices:
        """In how many blocks of the corpus each feature occurs. A transition's count stands in."""
        features, blocks = self.model.features, self._examples.text.blocks(BLOCKS)
        spread = np.zeros(len(features) + 1, np.int64)
        for block in np.split(self._batches[0].features, np.flatnonzero(np.diff(blocks)) + 1):
            spread[block] += 1
        return np.where(spread[:-1], spread[:-1], features.count)

    def _market(self) -> Market:
        model = self.model
        # What a weight saves on the tokens that taught it overstates what it will on new ones.
        trust = 1 - _SPREAD_DISCOUNT / self._spread[model.weights.feature]
        worth = self._descent.worth(self._next_batch()) * trust
        return Market(model, worth, len(self._examples.text), self._recipe.bytes_a_cycle)

    def _keep(self, kept: Mask) -> None:
        numbers = self._descent.keep(kept)
        self._spread = self._spread[numbers[:-1] >= 0]
        for index, batch in enumerate(self._batches):
            features = numbers[batch.features]
            in_use = np.ascontiguousarray(features[:, features.max(axis=0) >= 0])
            self._batches[index] = replace(batch, features=in_use)
