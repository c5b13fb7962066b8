"""Cascades of one corpus within one budget, at any price of a cycle."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tagwren.learn.cascade.candidates import Candidates
from tagwren.learn.cascade.descent import Descent
from tagwren.learn.cascade.lexicon import FOLDS, Words
from tagwren.learn.cascade.recipe import Recipe
from tagwren.learn.cascade.words import Table, Vocabulary
from tagwren.modelfile.cascade.model import (
    CURVE_POINTS,
    MAX_ROWS,
    PLANS,
    SURE,
    Cascade,
    Cells,
    Lexicon,
    Plans,
    Search,
    row_words,
    write_cascade,
)
from tagwren.modelfile.cascade.perfect_hash import PerfectHash
from tagwren.modelfile.cascade.records import reach_of
from tagwren.modelfile.linear import Floats, Mask, Metadata
from tagwren.modelfile.tagset import TagSet
from tagwren.modelfile.templates import Template

_EPOCHS = 10
_HELD_FOLDS = 2
_SPARE_ROWS = 256


def smallest(tags: TagSet, metadata: Metadata, search: Search) -> Cascade:
    """A cascade that gives every word the commonest tag."""
    table = PerfectHash(np.zeros(1, np.uint8), np.zeros(1, np.uint16))
    zeros, sure = np.zeros(2, np.int64), np.full(2, SURE, np.uint8)
    return Cascade(
        tags=tags,
        metadata=metadata,
        lexicon=Lexicon(table, 1, 0, ()),
        cells=Cells(zeros, sure, zeros, np.arange(3, dtype=np.int32), np.zeros(2, np.uint8)),
        plans=((),) * PLANS,
        search=search,
        biases=np.zeros(2, np.uint8),
        weights=np.zeros(8 * row_words(tags), np.uint8),
        continuing=np.zeros(len(tags), np.int8),
        curves=np.zeros((PLANS + 1, CURVE_POINTS), np.uint8),
    )


class Fitting:
    def __init__(self, vocabulary: Vocabulary, blank: Cascade, budget: int, seed: int) -> None:
        self._budget, self._seed = budget, seed
        self._tokens = len(vocabulary.blocks)
        self.recipe = Recipe(budget - len(write_cascade(blank)), self._tokens, blank.tags.spans)
        self._words = Words(vocabulary, self.recipe, seed)
        self._candidates = Candidates(self._words, self.recipe)
        order, labels = self._candidates.order, vocabulary.examples.labels
        numbers = np.append(np.argsort(order), -1).astype(np.int32)
        self._labels = numbers[labels]
        self._blank = replace(
            blank,
            tags=replace(blank.tags, names=tuple(blank.tags.names[tag] for tag in order)),
            metadata=replace(blank.metadata, filler_tag=int(numbers[blank.metadata.filler_tag])),
            lexicon=self._words.lexicon,
        )

    def fit(self, plans: Plans, price: float) -> Cascade:
        """Trained on the whole corpus. Templates that leave no room for weights are left out."""
        model, biases = self._shape(plans, price)
        while self._rows(model) < 1 and any(plans):
            plans = tuple(plan[:-2] for plan in plans)
            model, biases = self._shape(plans, price)
        everything = np.ones(self._tokens, bool)
        return self._train(model, biases, _EPOCHS, everything)[0]

    def audition(self, plans: Plans, extras: Sequence[Template]) -> tuple[Table, Table]:
        """The nats that each extra template would save in each plan, and the tokens each scored."""
        model, biases = self._shape(plans, self.recipe.price)
        task, most_splits = self.recipe.task, FOLDS // _HELD_FOLDS
        view = self._words.views[0]
        worth, scored = np.zeros((len(plans), len(extras))), np.zeros(len(plans))
        splits = math.ceil(task.trial_tokens * most_splits / self._tokens)
        for split in range(min(splits, most_splits)):
            # Other folds in each round, so that no one fold's accidents decide.
            held = view.folds // _HELD_FOLDS == (split + max(map(len, plans))) % most_splits
            descent = self._train(model, biases, task.trial_epochs, ~held)[1]
            saved, counts = descent.audition(extras, view, held)
            worth, scored = worth + saved, scored + counts
        return worth, np.maximum(scored, 1)

    def _shape(self, plans: Plans, price: float) -> tuple[Cascade, Floats]:
        cells, biases = self._candidates.cells(price)
        reach = max((reach_of(template) for plan in plans for template in plan), default=0)
        search = replace(
            self._blank.search, reach=reach, exit_margin=self.recipe.exit_margin(price)
        )
        zeros = np.zeros(len(biases), np.uint8)
        return replace(self._blank, cells=cells, plans=plans, search=search, biases=zeros), biases

    def _rows(self, model: Cascade) -> int:
        """As many as fill the budget, but no more than the corpus can train."""
        room = 1 + (self._budget - len(write_cascade(model))) // 4
        return min(room, self._tokens + _SPARE_ROWS, MAX_ROWS)

    def _train(
        self, model: Cascade, biases: Floats, epochs: int, tokens: Mask
    ) -> tuple[Cascade, Descent]:
        recipe, cells, rows = self.recipe, model.cells, max(self._rows(model), 1)
        descent = Descent(
            self._words, self._labels, cells, biases, model.plans, rows, recipe, self._seed
        )
        descent.train(epochs * recipe.repeats, tokens)
        steps = descent.biases / recipe.step
        if not recipe.spans:
            steps -= np.repeat(np.minimum.reduceat(steps, cells.starts[:-1]), np.diff(cells.starts))
        continuing = np.clip(np.rint(descent.continuing / recipe.step), -128, 127).astype(np.int8)
        whole = np.clip(np.rint(steps), 0, 255).astype(np.uint8)
        return replace(model, biases=whole, weights=descent.levels, continuing=continuing), descent
