"""Exact probabilities over a chain of tags, in floating point."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagwren.modelfile.linear import Floats, Indices, Mask
from tagwren.toolchain.native import library

FORBIDDEN = -1e4


class Decoded(NamedTuple):
    """The best tags, each token's distribution, and each sentence's best path's log-probability."""

    tags: NDArray[np.int32]
    marginals: Floats
    log_probability: NDArray[np.float64]


def softmax(scores: NDArray[np.floating], allowed: Mask | bool = True) -> Floats:
    """Each row as probabilities over the tags that are `allowed`."""
    rows = np.where(allowed, scores, FORBIDDEN).astype(np.float32, order="C")
    library().twl_softmax_rows(rows.ctypes.data, *rows.shape)
    return rows


def decode(
    scores: NDArray[np.floating], offsets: Indices, transitions: NDArray[np.floating], allowed: Mask
) -> Decoded:
    """Sentence i is rows offsets[i] to offsets[i + 1]. Transitions from the start come first."""
    marginals = np.array(scores, np.float32, order="C")
    offsets = np.ascontiguousarray(offsets, np.int64)
    table = np.where(allowed, transitions, FORBIDDEN).astype(np.float32, order="C")
    tags, log_probability = np.zeros(len(scores), np.int32), np.zeros(len(offsets) - 1)
    arrays = (marginals, offsets, table, tags, log_probability)
    if not library().twl_decode(
        *(array.ctypes.data for array in arrays), len(log_probability), scores.shape[1]
    ):
        raise MemoryError
    return Decoded(tags, marginals, log_probability)
