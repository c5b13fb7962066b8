"""AdaGrad on a sparse model, and the saliency of each of its weights. The loops are in C."""

import ctypes
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tagwren.learn.features import FeatureIndex, Labels
from tagwren.modelfile.linear import Floats, Indices, LinearModel, Mask
from tagwren.modelfile.templates import BOUNDARY, PREVIOUS_TAG
from tagwren.tagging.chain import FORBIDDEN
from tagwren.toolchain.native import SparseModel, TrainingPass, library

_INITIAL_SQUARES = 0.1  # AdaGrad's sum of squared gradients, before the first step.


@dataclass(frozen=True)
class Batch:
    """A row of feature numbers for each token, with -1 for none. CRF transitions are left out."""

    features: NDArray[np.int32]
    labels: Labels
    offsets: Indices


def transition_features(model: LinearModel) -> NDArray[np.int32]:
    """The `tag[-1]` feature of the start and then of each tag, or -1."""
    values = np.arange(BOUNDARY, BOUNDARY + len(model.tags) + 1, dtype=np.uint32)
    index = FeatureIndex(model.features, model.templates)
    return index.numbers(model.templates.index(PREVIOUS_TAG), values)


class Descent:
    """A model in training. The bias is held as one more feature, after the others."""

    def __init__(self, model: LinearModel, l2: float = 0.0, seed: int = 0) -> None:
        self._l2, self._random = l2, np.random.RandomState(seed)
        self._load(model, np.full(len(model.weights) + len(model.tags), _INITIAL_SQUARES))

    def _load(self, model: LinearModel, squares: NDArray[np.floating]) -> None:
        tags, features = len(model.tags), len(model.features)
        self._shape = model
        self._weight = np.append(model.weights.value, model.bias).astype(np.float32)
        self._squares = squares.astype(np.float32)
        lengths = np.append(np.bincount(model.weights.feature, minlength=features), tags)
        self._arrays = (
            np.append(0, np.cumsum(lengths)).astype(np.int32),
            np.append(model.weights.tag, range(tags)).astype(np.uint8),
            self._weight,
            self._squares,
            np.append(self._l2 / np.maximum(model.features.count, 1), 0).astype(np.float32),
            np.where(model.tags.allowed(), 0, FORBIDDEN).astype(np.float32),
            transition_features(model) if model.beam else None,
        )
        pointers = (None if array is None else array.ctypes.data for array in self._arrays)
        self._model = SparseModel(*pointers, tags, features)

    @property
    def model(self) -> LinearModel:
        weights, bias = np.split(self._weight, [len(self._shape.weights)])
        return replace(self._shape.with_values(weights), bias=bias.copy())

    def epoch(self, batch: Batch, rate: float, dropout: float = 0.0) -> None:
        """Visits the sentences in a random order, leaving each feature out with `dropout`."""
        order = self._random.permutation(len(batch.offsets) - 1)
        self._run(batch, order, rate, dropout, None)

    def saliency(self, batch: Batch) -> Floats:
        """How many nats the batch's loss would rise if each weight alone were zero."""
        saliency = np.zeros(len(self._weight), np.float32)
        self._run(batch, np.arange(len(batch.offsets) - 1), 0.0, 0.0, saliency.ctypes.data)
        return saliency[: len(self._shape.weights)]

    def keep(self, kept: Mask) -> NDArray[np.int32]:
        """Drops the other weights. Gives each old feature's new number, and -1 for -1."""
        model = self.model
        used = np.bincount(model.weights.feature[kept], minlength=len(model.features)) > 0
        with_bias = np.append(kept, np.ones(len(model.tags), bool))
        self._load(model.keeping(kept), self._squares[with_bias])
        return np.append(np.where(used, np.cumsum(used) - 1, -1), -1).astype(np.int32)

    def freeze(self, which: Indices, values: NDArray[np.floating]) -> None:
        self._weight[which] = values
        self._squares[which] = np.inf

    def add_rows(self, scores: Floats, features: NDArray[np.int32]) -> None:
        """Adds to each row of `scores` the weights of that row of `features`."""
        features = np.ascontiguousarray(features, np.int32)
        library().twl_add_rows(
            ctypes.byref(self._model), features.ctypes.data, *features.shape, scores.ctypes.data
        )

    def _run(
        self, batch: Batch, order: Indices, rate: float, dropout: float, saliency: int | None
    ) -> None:
        arrays = (
            np.ascontiguousarray(batch.features, np.int32),
            np.ascontiguousarray(batch.labels, np.int32),
            np.ascontiguousarray(batch.offsets, np.int64),
            np.ascontiguousarray(order, np.int64),
        )
        sizes = (len(batch.offsets) - 1, len(order), batch.features.shape[1])
        seed = int(self._random.randint(2**31))
        work = TrainingPass(
            *(array.ctypes.data for array in arrays), *sizes, seed, rate, dropout, saliency
        )
        if not library().twl_pass(ctypes.byref(self._model), ctypes.byref(work)):
            raise MemoryError
