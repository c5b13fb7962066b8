"""A quick classifier of intents: a softmax over words, pairs of words and affixes."""

import zlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagwren.active.selection.layout import Floats, Ints, Layout
from tagwren.learn.features import Text

_LIKELIEST = 5
_PENALTY = 0.0002  # Any more, and the confidences fall far below the share that is right.
_ITERATIONS = 20
_AFFIXES = (slice(3), slice(4), slice(-3, None))


class IntentPrediction(NamedTuple):
    """For each sentence: its likeliest intents, the first one's chance, and that one's lead."""

    likeliest: Ints
    confidence: Floats
    margin: Floats


class IntentClassifier:
    """Learns `intents`, which number each sentence's out of `count`."""

    def __init__(self, encoded: Text, intents: Ints, count: int) -> None:
        from scipy.optimize import minimize
        from scipy.special import log_softmax

        self._keys, uses = np.unique(_keys_of(encoded), return_counts=True)
        self._rarity = np.log1p(len(intents) / np.append(uses, 1)).astype(np.float32)
        features, right = self._features(encoded), (np.arange(len(intents)), intents)

        def loss(flat: Floats) -> tuple[float, Floats]:
            weights = flat.reshape(-1, count)
            logs = log_softmax(features @ weights, axis=1)
            errors = np.exp(logs)
            errors[right] -= 1
            gradient = features.T @ errors + _PENALTY * weights
            return _PENALTY / 2 * float(flat @ flat) - float(logs[right].sum()), gradient.ravel()

        # L-BFGS would keep some twenty copies of the weights, which are many with 150 intents.
        start = np.zeros(len(self._keys) * count)
        found = minimize(loss, start, jac=True, method="CG", options={"maxiter": _ITERATIONS})
        self._weights = found.x.reshape(-1, count).astype(np.float32)

    def _features(self, encoded: Text) -> Any:
        """A row for each sentence. Its unknown features shrink the rest, and so add doubt."""
        from scipy.sparse import csr_array

        keys, layout = _keys_of(encoded), Layout(np.diff(encoded.offsets))
        columns = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        known = self._keys[columns] == keys
        values = self._rarity[np.where(known, columns, -1)]
        values *= known / layout.spread(np.sqrt(layout.sum((values**2).sum(axis=1))))[:, None]
        parts = values.ravel(), columns.ravel(), layout.offsets * keys.shape[1]
        return csr_array(parts, shape=(len(layout.lengths), len(self._keys)))

    def predict(self, encoded: Text) -> IntentPrediction:
        from scipy.special import softmax

        chances = softmax(self._features(encoded) @ self._weights, axis=1)
        likeliest = np.argsort(-chances, axis=1, kind="stable")[:, :_LIKELIEST]
        best = np.take_along_axis(chances, likeliest, axis=1)
        return IntentPrediction(likeliest, best[:, 0], best[:, 0] - best[:, 1:2].sum(axis=1))


def _keys_of(encoded: Text) -> NDArray[np.uint64]:
    """For each token, hashes of its word, its affixes, and its word with the one before."""
    parts = (slice(None), *_AFFIXES)
    words = (word.casefold() for word in encoded.spellings)
    hashes = [
        [zlib.crc32(word[part].encode(errors="replace"), n) for n, part in enumerate(parts)]
        for word in words
    ]
    own = np.array(hashes, np.uint64)[encoded.types]
    before = Layout(np.diff(encoded.offsets)).previous(own[:, 0], 1)
    bias = np.zeros_like(before)  # So that unknown words get the commonest intent.
    return np.column_stack([own, before << np.uint64(32) | own[:, 0], bias])
