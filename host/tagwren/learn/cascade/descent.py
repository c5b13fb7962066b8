"""AdaGrad on a cascade's weights, and auditions of further templates. The loops are in C."""

import ctypes
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tagwren.learn.cascade.classes import RARE, UNKNOWN
from tagwren.learn.cascade.lexicon import View, Words
from tagwren.learn.cascade.recipe import Recipe
from tagwren.learn.features import Labels
from tagwren.modelfile.cascade import records
from tagwren.modelfile.cascade.model import SURE, Cells, Plans, row_words
from tagwren.modelfile.header import MAX_TAGS
from tagwren.modelfile.linear import Floats, Indices, Mask
from tagwren.modelfile.templates import Template
from tagwren.toolchain.native import CascadeModel, CascadePass, library

_RATE, _EXTRA_RATE, _DROPOUT = 0.1, 0.2, 0.1
_FIRST_SQUARES = 1.0  # AdaGrad's sum of squared gradients, before the first step.
_ROUNDED_SHARE = 0.4  # Of the epochs.
_REMEMBERED = 0.1  # How often a word is shown with its class in the final lexicon.
_GAP = max(records.MAX_BACK, records.MAX_REACH)


class Descent:
    """A cascade's weights in training, in nats."""

    def __init__(
        self,
        words: Words,
        labels: Labels,
        cells: Cells,
        biases: Floats,
        plans: Plans,
        rows: int,
        recipe: Recipe,
        seed: int,
    ) -> None:
        self._words, self._cells, self._plans, self._recipe = words, cells, plans, recipe
        self._random = np.random.RandomState(seed)
        examples = words.vocabulary.examples
        tags, text = examples.tags, examples.text
        gaps = _GAP * np.arange(1, len(text.offsets))
        self._firsts, self._ends = text.offsets[:-1] + gaps, text.offsets[1:] + gaps
        self._places = np.arange(len(text)) + np.repeat(gaps, np.diff(text.offsets))
        self._labels = np.full(self._ends[-1] + _GAP, -1, np.int32)
        self._labels[self._places] = labels

        self.biases = biases.copy()
        self._weights = np.zeros(8 * (rows + row_words(tags) - 1), np.float32)
        self._shown = self._weights.copy()
        self.continuing = np.zeros(len(tags), np.float32)
        self._arrays: tuple[NDArray[Any] | None, ...] = (
            records.pack_templates(list(chain(*plans))),
            np.array([0, *accumulate(map(len, plans)), 0], np.int32),
            *(cells.plans, cells.starts, cells.tags),
            *(self.biases, np.ones_like(biases)),
            *(self._weights, np.full_like(self._weights, _FIRST_SQUARES), self._shown),
            *((self.continuing, np.ones_like(self.continuing)) if tags.spans else (None, None)),
        )
        pointers = (None if array is None else array.ctypes.data for array in self._arrays)
        self._model = CascadeModel(
            *pointers, len(tags), tags.first_inside, rows, recipe.task.weight_limit, 0
        )

    @property
    def levels(self) -> NDArray[np.uint8]:
        """Each weight as the file holds it."""
        return (self._weights / np.float32(self._recipe.step) + np.float32(8.5)).astype(np.uint8)

    def train(self, epochs: int, tokens: Mask) -> None:
        """Learns from the sentences of `tokens`. The last epochs score with the rounded weights."""
        words, sentences = self._words, self._sentences(tokens)
        for epoch in range(epochs):
            if 1 - epoch / epochs <= _ROUNDED_SHARE:
                self._model.step = self._recipe.step
                self._shown[:] = (self.levels - np.float32(8)) * np.float32(self._recipe.step)
            else:
                self._weights *= np.float32(1 - self._recipe.task.shrink)
                self._shown[:] = self._weights
            view = words.views[epoch % len(words.views)]
            chance = self._random.random_sample(len(view.classes))
            forgotten = (chance < self._recipe.task.forgotten) & (
                words.classes.kinds[view.classes] == RARE
            )
            classes = np.where(chance > 1 - _REMEMBERED, words.own_classes, view.classes)
            order, rate = (
                self._random.permutation(sentences),
                _RATE * min(1, 2 - 2 * epoch / epochs),
            )
            self._run(np.where(forgotten, view.guesses, classes), order, rate)

    def audition(
        self, extras: Sequence[Template], view: View, held: Mask
    ) -> tuple[NDArray[np.float64], Indices]:
        """For each plan, the nats that each extra template would save on `held`, and its tokens."""
        rows = 1 + int(self._model.rows * self._recipe.task.extra_rows)
        weights = np.zeros((len(extras), 8 * rows + MAX_TAGS + 1), np.float32)
        worth = np.zeros((len(self._plans), len(extras)))
        arrays = (
            records.pack_templates(extras),
            weights,
            np.full_like(weights, _FIRST_SQUARES),
            worth,
        )
        templates, *others = (array.ctypes.data for array in arrays)
        trial = templates, len(extras), rows, *others
        for _ in range(self._recipe.repeats):
            self._run(
                view.classes, self._random.permutation(self._sentences(~held)), _EXTRA_RATE, trial
            )
        worth[:] = 0
        self._run(view.classes, self._sentences(held), 0, trial)
        scored = self._cells.plans[self._words.vocabulary.cells(view.classes)][held]
        return worth, np.bincount(scored, minlength=SURE + 1)[:SURE]

    def _sentences(self, tokens: Mask) -> Indices:
        offsets = self._words.vocabulary.examples.text.offsets
        return np.flatnonzero(np.append(tokens, False)[offsets[:-1]] & (np.diff(offsets) > 0))

    def _records(self, classes: Indices) -> NDArray[np.uint32]:
        """As the runtime would fill them, with blanks between sentences."""
        vocabulary = self._words.vocabulary
        text = vocabulary.examples.text
        filled = vocabulary.spellings[text.types]
        known = self._words.classes.kinds[classes] != UNKNOWN
        words = np.where(known, records.fold(filled[:, records.HASH]) & 0xFFFF, classes + 1)
        shapes = filled[:, records.SHAPE] + (text.before == 0) * records.STARTS_SENTENCE
        guesses = self._cells.guesses[vocabulary.cells(classes)]
        filled[:, records.WORDS] = words | words[np.arange(len(text)) - text.before] << 16
        filled[:, records.KINDS] = classes + 1 | guesses + 1 << 8 | shapes << 16
        filled[known, records.BEGINNING] = 0
        spaced = np.zeros((len(self._labels), 4), np.uint32)
        spaced[self._places] = filled
        return spaced

    def _run(
        self, classes: Indices, order: Indices, rate: float, trial: tuple[int, ...] = ()
    ) -> None:
        arrays = self._records(classes), self._labels, self._firsts, self._ends, order
        seed, dropout = int(self._random.randint(2**31)), 0 if trial else _DROPOUT
        work = CascadePass(
            *(a.ctypes.data for a in arrays),
            len(order),
            seed,
            rate,
            dropout,
            0 if trial else self._recipe.task.handicap,
            *trial,
        )
        if not library().twl_cascade_pass(ctypes.byref(self._model), ctypes.byref(work)):
            raise MemoryError
