"""Sentences laid end to end, so that work on every token is one array operation."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
_Value = TypeVar("_Value")


class Layout:
    """Where each sentence starts in arrays of one value per token. No sentence is empty."""

    def __init__(self, lengths: Iterable[int]) -> None:
        self.lengths: Ints = np.fromiter(lengths, dtype=np.int64)
        self.offsets: Ints = np.concatenate([[0], np.cumsum(self.lengths)])
        self.tokens = int(self.offsets[-1])

    def of(self, sentence: int) -> slice:
        return slice(int(self.offsets[sentence]), int(self.offsets[sentence + 1]))

    def rows(self, values: Sequence[_Value]) -> list[Sequence[_Value]]:
        """Each sentence's values."""
        return [values[start:end] for start, end in itertools.pairwise(self.offsets.tolist())]

    def sum(self, values: NDArray[Any]) -> Floats:
        """One total per sentence."""
        return np.add.reduceat(values, self.offsets[:-1], dtype=np.float64)

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Each sentence's value, at each of its tokens."""
        return np.repeat(values, self.lengths)

    def previous(self, values: NDArray[Any], edge: object) -> NDArray[Any]:
        """The value one token back, or `edge` at a sentence's start."""
        shifted = np.roll(values, 1)
        shifted[self.offsets[:-1]] = edge
        return shifted

    def following(self, values: NDArray[Any], edge: object) -> NDArray[Any]:
        """The value one token on, or `edge` at a sentence's end."""
        shifted = np.roll(values, -1)
        shifted[self.offsets[1:] - 1] = edge
        return shifted

    def take(self, sentences: Ints) -> tuple["Layout", Ints]:
        """The layout of some sentences, and where their tokens lie in this one."""
        part = Layout(self.lengths[sentences])
        shift = self.offsets[sentences] - part.offsets[:-1]
        return part, np.arange(part.tokens) + part.spread(shift)
