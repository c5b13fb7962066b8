"""Choosing the words and endings that a cascade knows, and views of the corpus to train on.

An unknown word's class is guessed from its ending, so the lexicon holds only the words for which
that guess would be a poor one.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tagwren.learn.cascade.classes import Classes, coarse
from tagwren.learn.cascade.recipe import BLOCKS, Recipe
from tagwren.learn.cascade.words import Tally, Vocabulary
from tagwren.modelfile.cascade.model import Lexicon
from tagwren.modelfile.cascade.perfect_hash import build_table
from tagwren.modelfile.linear import Indices, Mask, Values

FOLDS = 10

_VIEWS = 2
_ENDINGS = ((2,), (3,), (1, 2), (1, 3), (2, 3), (2, 4), (3, 4))
_PROBE_NATS = 0.03  # What trying a second ending must gain.
_ENDING_VALUE = 0.7  # Templates make up for a poor guess.
_CONTEXT_VALUE = 0.1  # Even a word that is easy to guess helps its neighbours.
_LOW_PRICE, _HIGH_PRICE = 1e-3, 1e4
_FULL_LOAD, _LOOSE_LOAD = 0.97, 0.85  # Of the slots: where bytes are short, and where they are not.


@dataclass(frozen=True)
class Choice:
    """The keys worth their place, and what they make of each type of token."""

    keys: Values
    numbers: Indices
    worth: NDArray[np.float64]
    classes: Indices
    guesses: Indices
    """The classes that the types would have if their words were unknown."""


@dataclass(frozen=True)
class View:
    """Each token's fold, and its class and guess by a lexicon made from the other folds."""

    folds: Indices
    classes: Indices
    guesses: Indices


class _Chooser:
    def __init__(self, vocabulary: Vocabulary, classes: Classes, tally: Tally) -> None:
        self._vocabulary, self._classes = vocabulary, classes
        self._tally = tally
        self._word_classes = classes.of_words(tally)
        self._ending_classes = [classes.of_endings(table) for table in tally.endings]
        self._words = coarse(tally.words)

    def choose(self, endings: tuple[int, ...], price: float) -> Choice:
        """Keeps each key that saves more than `price` nats."""
        vocabulary, tally, logs = self._vocabulary, self._tally, self._classes.logs
        parts, guesses = [], np.zeros(len(vocabulary.spellings), np.int64)
        for letters in (0, *endings):
            keys, own = vocabulary.endings[letters], self._ending_classes[letters]
            otherwise = np.zeros(len(keys), np.int64)
            otherwise[keys.of_type] = guesses
            gain = (coarse(tally.endings[letters]) * (logs[own] - logs[otherwise])).sum(axis=1)
            uses = tally.ending_uses[letters]
            worth = gain * (np.maximum(uses - 1, 0) * _ENDING_VALUE if letters else uses * 10)
            guesses = np.where(worth > price, own, otherwise)[keys.of_type]
            parts.append((keys.values, own, worth))

        words, own = vocabulary.words.of_type, self._word_classes
        gain = (self._words[words] * (logs[own[words]] - logs[guesses])).sum(axis=1)
        counts = np.maximum(np.bincount(words, tally.type_counts), 1)
        mean_gain = np.bincount(words, gain * tally.type_counts) / counts
        worth = (mean_gain + _CONTEXT_VALUE) * tally.word_uses * (own > 0)
        parts.append((vocabulary.words.values, own - self._classes.guessed, worth))
        values, numbers, worths = map(np.concatenate, zip(*parts, strict=True))
        kept, classes = worths > price, np.where((worth > price)[words], own[words], guesses)
        return Choice(values[kept], numbers[kept], worths[kept], classes, guesses)

    def price_for(self, endings: tuple[int, ...], slots: int) -> float:
        low, high = _LOW_PRICE, _HIGH_PRICE
        for _ in range(13):
            price = float(np.sqrt(low * high))
            fits = len(self.choose(endings, price).keys) <= slots
            low, high = (low, price) if fits else (price, high)
        return high


class Words:
    """A corpus's classes, its lexicon, and the views that show how the lexicon does on new text."""

    def __init__(self, vocabulary: Vocabulary, recipe: Recipe, seed: int) -> None:
        self.vocabulary, self._word_prior = vocabulary, recipe.task.word_prior
        tally = vocabulary.tally(np.ones(len(vocabulary.blocks), bool), self._word_prior)
        self.classes = Classes(tally, recipe, seed)
        random = np.random.RandomState(seed)
        folds = [random.permutation(BLOCKS)[vocabulary.blocks] % FOLDS for _ in range(_VIEWS)]

        whole = _Chooser(vocabulary, self.classes, tally)
        endings = self._best_endings(folds[0] < FOLDS // 3, whole.price_for((2,), recipe.slots))
        price = whole.price_for(endings, max(1, int(recipe.slots * _FULL_LOAD)))
        choice = whole.choose(endings, price)
        slots = min(1 + int(len(choice.keys) / _LOOSE_LOAD), recipe.slots)
        table = build_table(choice.keys, choice.numbers, choice.worth, slots)
        known = len(self.classes) - self.classes.guessed
        self.lexicon = Lexicon(table, self.classes.guessed, known, (*reversed(endings), 0))
        self.own_classes = choice.classes[vocabulary.examples.text.types]
        self.views = [self._view(each, endings, price * (1 - 1 / FOLDS)) for each in folds]

    def _chooser_without(self, held: Mask) -> _Chooser:
        return _Chooser(
            self.vocabulary, self.classes, self.vocabulary.tally(~held, self._word_prior)
        )

    def _best_endings(self, held: Mask, price: float) -> tuple[int, ...]:
        """The lengths of ending that best guess the unknown words of a held-out part."""
        examples = self.vocabulary.examples
        chooser = self._chooser_without(held)
        held = held & (examples.labels >= 0)
        types, labels = examples.text.types[held], examples.labels[held]
        unknown = chooser.choose((2,), price).classes[types] < self.classes.guessed

        def cost(endings: tuple[int, ...]) -> float:
            guesses = chooser.choose(endings, price).guesses[types[unknown]]
            loss = -self.classes.logs[guesses, labels[unknown]].sum()
            return float(loss + _PROBE_NATS * len(endings) * unknown.sum())

        return min(_ENDINGS, key=cost)

    def _view(self, folds: Indices, endings: tuple[int, ...], price: float) -> View:
        types = self.vocabulary.examples.text.types
        classes, guesses = np.zeros_like(folds), np.zeros_like(folds)
        for fold in np.unique(folds):
            held = folds == fold
            choice = self._chooser_without(held).choose(endings, price)
            classes[held], guesses[held] = choice.classes[types[held]], choice.guesses[types[held]]
        return View(folds, classes, guesses)
