"""Fitting the weights of intents and slots together, and pruning them to a size."""

import ctypes
import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tagwren.io import TagwrenError
from tagwren.learn.commands.examples import Examples
from tagwren.learn.learner import Report
from tagwren.modelfile.commands.model import (
    LEVELS,
    MAX_FEATURE_BYTES,
    SHORT_COUNT,
    CommandModel,
    Weights,
)
from tagwren.toolchain.native import CommandPass, CommandWeights, library

P = dict(rate=.3, g0=.3, drop=.25, wdrop=.2, rounds=7, first=3, mid=1, last=4, iw=1., floor=1., charge=0., kpb=2.5, scale=.8, mdrop=0.03, visits=1e9)

_INTENT, _FAR, _OWN, _NEXT, _NEAR = 0x01, 0xC0, 0x08, 0x1C, 0x3E
# For each kind of key in tw_features.h: the roles that its weights may take.
ROLES = [
    _INTENT | _FAR | _NEAR,
    _INTENT | _FAR | _NEAR,
    _INTENT | _NEAR,
    _INTENT | 0x1E,
    _INTENT | _NEXT,
    _INTENT | _FAR | _NEAR,
    _INTENT | _OWN,
    _INTENT | _OWN,
    _INTENT | _OWN,
    0x40,
    _NEXT,
]
_CODES = 4096
_FIRST_SLOT_CODE = 512
_EIGHTHS_OF_A_BIT = 8 / math.log(2)


def fit(model: CommandModel, examples: Examples, room: int, seed: int, report: Report) -> Weights:
    """Weights whose two sections take at most `room` bytes."""
    room = min(room, MAX_FEATURE_BYTES)
    descent = _Descent(model, examples, seed)
    descent.run(P["first"])
    rounds = P["rounds"]
    for done in range(rounds):
        report((done + 2) / (rounds + 3))
        descent.prune(room, share=(rounds - 1 - done) / (rounds - done))
        descent.run(P["mid"] if done < rounds - 1 else P["last"])
    return descent.quantised(room)


class _Descent:
    def __init__(self, model: CommandModel, examples: Examples, seed: int) -> None:
        self._model, self._examples, self._epochs = model, examples, 0
        self._random = np.random.RandomState(seed)
        self._allowed = np.array([kind for kinds in model.allowed for kind in kinds], np.uint8)
        self._allowed_starts = np.cumsum([0, *map(len, model.allowed), 0], dtype=np.int32)
        d, w = P["drop"], P["wdrop"]
        self._dropout = np.array([w, w, 0, d, 0.05, P["mdrop"], d, d, d, 0, d], np.float32)
        self._features, self._codes = np.zeros(0, np.int64), np.zeros(0, np.uint16)
        self._weights, self._squares = np.zeros(0, np.float32), np.zeros(0, np.float32)
        seen = np.zeros(len(examples.keys) * _CODES // 64, "<u8")
        roles = np.array(ROLES, np.uint8)
        self._call(library().twl_command_candidates, roles.ctypes, seen.ctypes)
        groups = np.flatnonzero(seen)
        rows, bits = np.nonzero(np.unpackbits(seen[groups].view(np.uint8).reshape(-1, 8), 1, bitorder="little"))
        self._features, codes = np.divmod(groups[rows] * 64 + bits, _CODES)
        self._codes = codes.astype(np.uint16)
        self._weights = np.zeros(len(codes), np.float32)
        self._squares = np.full(len(codes), P["g0"], np.float32)

    def run(self, epochs: int) -> None:
        for _ in range(epochs):
            self._epochs += 1
            if not self._call(library().twl_command_pass):
                raise TagwrenError("There is too little memory to train. Close other programs.")

    def _call(self, function, *more):
        examples, model = self._examples, self._model
        starts = np.searchsorted(self._features, np.arange(len(examples.keys) + 1)).astype(np.int32)
        order = self._random.permutation(len(examples.intents)).astype(np.int64)
        held = starts, self._codes, self._weights, self._squares, self._allowed_starts, self._allowed
        weights = CommandWeights(
            *(array.ctypes.data for array in held), len(model.intents), len(model.types), examples.unknown
        )
        read = examples.features, examples.kinds, examples.word_starts, examples.utterance_starts
        read += order, examples.labels, examples.intents, self._dropout
        visit = CommandPass(
            *(array.ctypes.data for array in read), len(order), self._random.randint(2**31), P["rate"]
        )
        return function(ctypes.byref(weights), ctypes.byref(visit), *more)

    def prune(self, room: int, share: float) -> None:
        """Keeps the weights that matter most. `share` is how much of the excess may stay for now."""
        examples = self._examples
        saliency = self._weights.astype(float) ** 2 * (self._squares - P["g0"])
        saliency *= np.where(self._codes < _FIRST_SLOT_CODE, P["iw"], 1)
        uses = examples.uses[self._features] / len(examples.labels)
        by_speed = np.argsort(-saliency / uses, kind="stable")
        visits = np.cumsum(uses[by_speed])
        excess = max(visits[-1] / P["visits"], 1)
        saliency[by_speed[visits > P["visits"] * excess**share]] = 0
        ranked = np.argsort(-saliency, kind="stable")
        ranked = ranked[saliency[ranked] > P["floor"] * (0.01 if share else 1) * .01]
        by_feature = np.argsort(self._features[ranked], kind="stable")
        sorted_features = self._features[ranked][by_feature]
        place = np.empty(len(ranked), np.int64)
        place[by_feature] = np.arange(len(ranked)) - np.searchsorted(sorted_features, sorted_features)
        sizes = np.cumsum(2 + (place == 0) * (2 + 2 / P["kpb"]) + 2 * (place == SHORT_COUNT))
        spare = max(room - 12, 1)
        excess = min(max(sizes[-1] / spare, 1), 16) if len(sizes) else 1
        kept = np.sort(ranked[sizes <= spare * excess**share])
        self._features, self._codes = self._features[kept], self._codes[kept]
        self._weights, self._squares = self._weights[kept], self._squares[kept]

    def quantised(self, room: int) -> Weights:
        scores = self._weights.astype(float) * _EIGHTHS_OF_A_BIT * P["scale"]
        halves, tables = self._codes << 4, b""
        for own in (self._codes < _FIRST_SLOT_CODE, self._codes >= _FIRST_SLOT_CODE):
            levels = _levels(scores[own], np.sqrt(self._squares[own].astype(float)))
            halves[own] |= np.abs(scores[own, None] - levels).argmin(axis=1).astype(np.uint16)
            tables += levels.astype(np.int8).tobytes()
        _, counts = np.unique(self._features, return_counts=True)
        used = 2 * (len(halves) + len(counts) + int((counts > SHORT_COUNT).sum()))
        # Bytes left over go to more buckets, which are quicker to search.
        buckets = min(max((room - used) // 2 - 4, 1), 2 * len(counts) + 1, 0xFFFF)
        keys, uses = self._examples.keys[self._features], self._examples.uses[self._features]
        return Weights(keys, halves, uses, tables, buckets)


def _levels(scores: NDArray[np.float64], worth: NDArray[np.float64]) -> NDArray[np.float64]:
    """The whole numbers that stand for the scores best, by Lloyd's algorithm."""
    levels = np.linspace(scores.min(initial=-1), scores.max(initial=1), LEVELS)
    for _ in range(40):
        nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, scores)
        mass = np.bincount(nearest, worth, LEVELS)
        levels = np.where(mass, np.bincount(nearest, worth * scores, LEVELS) / (mass + 1e-30), levels)
    return levels.round().clip(-127, 127)
