"""Fitting the weights of intents and slots together, and pruning them to a size and a speed."""

import ctypes
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tagwren.io import TagwrenError
from tagwren.learn.commands.examples import Examples
from tagwren.learn.learner import Report
from tagwren.modelfile.commands.model import (
    FIRST_WORD_CODE,
    LEVELS,
    MAX_FEATURE_BYTES,
    SHORT_COUNT,
    CommandModel,
    Weights,
)
from tagwren.toolchain.native import CommandPass, CommandWeights, library


@dataclass(frozen=True)
class Recipe:
    is_rich: bool
    visits: float
    """The most weights that a word's features have, on average. Cycles follow from it."""
    dropout: float
    word_dropout: float
    """A word that is dropped counts as unknown, which teaches the model about those."""
    rate: float
    rounds: int
    keys_per_bucket: float
    margin: float
    """The lead, in nats, that training asks of the right intent."""


# A bit for each role that a weight may take, as learn_commands.c numbers them.
_INTENT, _OWN, _LATER, _ANYWHERE = 1, 1 << 3, 1 << 6, 1 << 7
_NEXT, _BEFORE, _NEAR = 0b11100, 0b11110, 0b111110
_ALL = _INTENT | _NEAR | _LATER | _ANYWHERE
# For each kind of feature in tw_features.h: its roles, and how much of the dropout it takes.
_KINDS = {
    "word": (_ALL, None),
    "word in a name": (_ALL, None),
    "fixed": (_INTENT | _NEAR, 0),
    "pair": (_INTENT | _BEFORE, 1),
    "shape": (_INTENT | _NEXT, 0.2),
    "match": (_ALL, 0.1),
    "prefix3": (_INTENT | _OWN, 1),
    "prefix5": (_INTENT | _OWN, 1),
    "suffix3": (_INTENT | _OWN, 1),
    "intent": (_LATER, 0),
    "intent and word": (_NEXT, 1),
}
_WORD_KIND = 0
_CODES = 4096
_FIRST_EPOCHS, _ROUND_EPOCHS, _LAST_EPOCHS = (1, 1, 0.5), (0.7,), (1, 0.7, 0.4, 0.2)
"""The rate of each, as a share of the recipe's."""
_FIRST_SQUARES = 0.3
_LEAST_SALIENCY = 0.01
_MOST_EXCESS = 16
# Scores are in eighths of a bit. Dropout makes weights too large by about a quarter.
_SCORE_UNIT = 0.8 * 8 / math.log(2)


def fit(
    model: CommandModel, examples: Examples, recipe: Recipe, room: int, seed: int, report: Report
) -> Weights:
    """Weights that add at most `room` bytes to the file."""
    room = min(room, MAX_FEATURE_BYTES)
    descent = _Descent(model, examples, recipe, seed)
    descent.run(_FIRST_EPOCHS)
    for left in reversed(range(recipe.rounds)):
        report(1 - 0.7 * (left + 1) / recipe.rounds)
        descent.prune(room, excess_kept=left / (left + 1))
        descent.run(_ROUND_EPOCHS if left else _LAST_EPOCHS)
    return descent.quantised(room)


class _Descent:
    """It starts with a weight for each feature and each label that the two are seen with."""

    def __init__(self, model: CommandModel, examples: Examples, recipe: Recipe, seed: int) -> None:
        self._model, self._examples, self._recipe = model, examples, recipe
        self._random = np.random.RandomState(seed)
        self._allowed = np.array([kind for kinds in model.allowed for kind in kinds], np.uint8)
        self._allowed_starts = np.cumsum([0, *map(len, model.allowed), 0], dtype=np.int32)
        roles, shares = zip(*_KINDS.values(), strict=True)
        dropout = [recipe.word_dropout if n is None else n * recipe.dropout for n in shares]
        self._dropout = np.array(dropout, np.float32)
        self._start(np.zeros(0, np.int64))
        seen, allowed_roles = np.zeros(len(examples.keys) * _CODES // 64, "<u8"), bytes(roles)
        self._call(library().twl_command_candidates, allowed_roles, seen.ctypes)
        groups = np.flatnonzero(seen)
        bits = np.flatnonzero(np.unpackbits(seen[groups].view(np.uint8), bitorder="little"))
        self._start(groups[bits // 64] * 64 + bits % 64)

    def _start(self, places: NDArray[np.int64]) -> None:
        self._features, self._codes = places // _CODES, (places % _CODES).astype(np.uint16)
        self._weights = np.zeros(len(places), np.float32)
        self._squares = np.full(len(places), _FIRST_SQUARES, np.float32)

    def run(self, epochs: Sequence[float]) -> None:
        for share in epochs:
            if not self._call(library().twl_command_pass, rate=share * self._recipe.rate):
                raise TagwrenError("There is too little memory to train. Close other programs.")

    def _call(self, function: Any, *more: Any, rate: float = 0) -> Any:
        seen, model = self._examples, self._model
        starts = np.searchsorted(self._features, np.arange(len(seen.keys) + 1)).astype(np.int32)
        order = self._random.permutation(len(seen.intents)).astype(np.int64)
        weights = CommandWeights(
            *_addresses(starts, self._codes, self._weights, self._squares),
            *_addresses(self._allowed_starts, self._allowed),
            *(len(model.intents), len(model.types), seen.unknown),
        )
        epoch = CommandPass(
            *_addresses(seen.features, seen.kinds, seen.word_starts, seen.utterance_starts),
            *_addresses(order, seen.labels, seen.intents, self._dropout),
            *(len(order), self._random.randint(2**31), rate, self._recipe.margin),
        )
        return function(ctypes.byref(weights), ctypes.byref(epoch), *more)

    def prune(self, room: int, excess_kept: float) -> None:
        """Keeps the most salient weights, and a power of the excess over each limit for now."""
        saliency = self._weights.astype(float) ** 2 * (self._squares - _FIRST_SQUARES)
        uses = self._uses() / len(self._examples.labels)
        by_speed = np.argsort(-saliency / uses, kind="stable")
        ranked = by_speed[_within(uses[by_speed], self._recipe.visits, excess_kept)]
        ranked = ranked[saliency[ranked] > _LEAST_SALIENCY * (0.01 if excess_kept else 1)]
        ranked = ranked[np.argsort(-saliency[ranked], kind="stable")]
        earlier = _count_earlier(self._features[ranked])
        per_key = 2 + 2 / self._recipe.keys_per_bucket
        sizes = 2 + per_key * (earlier == 0) + 2 * (earlier == SHORT_COUNT)
        kept = np.sort(ranked[_within(sizes, max(room - 12, 1), excess_kept)])
        self._features, self._codes = self._features[kept], self._codes[kept]
        self._weights, self._squares = self._weights[kept], self._squares[kept]

    def _uses(self) -> NDArray[np.int64]:
        """Of each weight's feature. A word that has lost its weights is a use of the unknown."""
        seen, uses = self._examples, self._examples.uses.copy()
        kept = np.unique(self._features)
        known = uses[kept[seen.keys[kept] & 15 == _WORD_KIND]].sum()
        uses[seen.unknown] += np.count_nonzero(seen.kinds == _WORD_KIND) - known
        return uses[self._features]

    def quantised(self, room: int) -> Weights:
        scores = self._weights.astype(float) * _SCORE_UNIT
        halves, tables = self._codes << np.uint16(4), b""
        for own in (self._codes < FIRST_WORD_CODE, self._codes >= FIRST_WORD_CODE):
            levels = _levels(scores[own], np.sqrt(self._squares[own].astype(float)))
            halves[own] |= np.abs(scores[own, None] - levels).argmin(axis=1).astype(np.uint16)
            tables += levels.astype(np.int8).tobytes()
        _, counts = np.unique(self._features, return_counts=True)
        used = 2 * (len(halves) + len(counts) + int((counts > SHORT_COUNT).sum()))
        # Bytes left over go to more buckets, which are quicker to search.
        buckets = min(max((room - used) // 2 - 4, 1), len(counts) + 1, 0xFFFF)
        return Weights(self._examples.keys[self._features], halves, self._uses(), tables, buckets)


def _addresses(*arrays: NDArray[Any]) -> list[int]:
    return [array.ctypes.data for array in arrays]


def _within(costs: NDArray[np.float64], limit: float, excess_kept: float) -> NDArray[np.bool_]:
    excess = min(max(costs.sum() / limit, 1), _MOST_EXCESS)
    return np.cumsum(costs) <= limit * excess**excess_kept


def _count_earlier(items: NDArray[np.int64]) -> NDArray[np.int64]:
    """How many times each has come before."""
    order, earlier = np.argsort(items, kind="stable"), np.empty_like(items)
    earlier[order] = np.arange(len(items)) - np.searchsorted(items[order], items[order])
    return earlier


def _levels(scores: NDArray[np.float64], worth: NDArray[np.float64]) -> NDArray[np.float64]:
    """The whole numbers that stand for the scores best, by Lloyd's algorithm."""
    levels = np.linspace(scores.min(initial=-1), scores.max(initial=1), LEVELS)
    for _ in range(40):
        nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, scores)
        mass, moment = (np.bincount(nearest, each, LEVELS) for each in (worth, worth * scores))
        levels = np.divide(moment, mass, out=levels, where=mass > 0)
    return levels.round().clip(-127, 127)
