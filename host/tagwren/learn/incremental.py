"""A learner that is retrained as labels arrive, and says how sure it is. For active learning."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tagwren.learn import naive_bayes
from tagwren.learn.candidates import batch_of, blank_model, widened
from tagwren.learn.descent import Descent
from tagwren.learn.examples import Examples
from tagwren.learn.predicting import fit_temperature, predict
from tagwren.learn.presets import resolve_templates
from tagwren.learn.text import Labels, Text, View, find, read_text
from tagwren.modelfile.linear import Floats, Indices, LinearModel
from tagwren.modelfile.tagset import order_tags
from tagwren.modelfile.templates import CLASS, reads

Encoded = Text

_L2, _RATE = 0.1, 0.25
_EPOCHS, _WARM_EPOCHS = 12, 5
_COMMON = 4
_NB_FEATURES = 11_000
_CALIBRATION_FOLD = 5


@dataclass(frozen=True)
class Prediction:
    """Each token's tag, that tag's marginal, and the gap between the two largest marginals.

    `log_probability` is that of each sentence's tags together.
    """

    tags: NDArray[np.int32]
    confidence: Floats
    margin: Floats
    log_probability: NDArray[np.float64]


class Learner:
    """Tags are numbered as in `tags`. Nothing is pruned or quantised, and there is no lexicon."""

    def __init__(
        self, kind: str, tags: Sequence[str], *, templates: str = "rich", seed: int = 0
    ) -> None:
        self._kind, self._seed = kind, seed
        self._templates = tuple(
            t for t in resolve_templates(templates, kind) if not reads(t, CLASS)
        )
        self._tags = order_tags(Counter(tags))
        self._inner = np.array([*map(self._tags.names.index, tags), -1], np.int32)
        self._model: LinearModel | None = None

    def encode(self, sentences: Sequence[Sequence[str]]) -> Encoded:
        return read_text(sentences)

    def fit(self, encoded: Encoded, labels: NDArray[np.integer]) -> None:
        """Learns from these sentences alone, starting from the last fit. -1 is unlabelled."""
        examples = Examples(encoded, self._inner[labels], self._tags)
        if self._kind == "nb":
            self._model = self._naive_bayes(examples)
            return
        view = View(encoded, examples.labels)
        model = blank_model(self._kind, examples, [view], self._templates)
        model = widened(model, examples.labels, _COMMON, len(self._tags))
        epochs = _WARM_EPOCHS if self._model else _EPOCHS
        descent = Descent(_warmed(model, self._model), _L2, self._seed)
        batch = batch_of(model, view, examples)
        for epoch in range(epochs):
            descent.epoch(batch, _RATE * (1 - epoch / epochs))
        self._model = descent.model

    def predict(self, encoded: Encoded) -> Prediction:
        if self._model is None:
            raise RuntimeError("fit() comes before predict().")
        decoded = predict(self._model, encoded)
        chosen = np.arange(len(decoded.tags)), decoded.tags
        marginals = decoded.marginals
        confidence = marginals[chosen]
        likeliest = chosen[0], marginals.argmax(axis=1)
        margin = marginals[likeliest]
        marginals[likeliest] = 0
        margin -= marginals[chosen[0], marginals.argmax(axis=1)]
        tags = np.argsort(self._inner[:-1]).astype(np.int32)[decoded.tags]
        return Prediction(tags, confidence, margin, decoded.log_probability)

    def _naive_bayes(self, examples: Examples) -> LinearModel:
        """Calibrated on a fifth of the sentences, by a model of the others."""

        def model_of(labels: Labels) -> LinearModel:
            counts = naive_bayes.Counts(replace(examples, labels=labels), self._templates)
            return counts.model(_NB_FEATURES, naive_bayes.DEFAULT_SMOOTHING)

        text = examples.text
        sentences = np.arange(len(text.offsets) - 1)
        held = np.repeat(sentences % _CALIBRATION_FOLD == 1, np.diff(text.offsets))
        others = np.where(held, -1, examples.labels)
        temperature = 1.0
        if (others >= 0).any():
            fold = text.take(sentences[1::_CALIBRATION_FOLD])
            marginals = predict(model_of(others), fold).marginals
            temperature = fit_temperature(np.log(marginals), examples.labels[held])
        return replace(model_of(examples.labels), temperature=temperature)


def _warmed(model: LinearModel, earlier: LinearModel | None) -> LinearModel:
    if earlier is None:
        return model
    # Both are ordered by template, value and tag.
    found = find(_keys(earlier), _keys(model))
    return replace(model.with_values(np.append(earlier.weights.value, 0)[found]), bias=earlier.bias)


def _keys(model: LinearModel) -> Indices:
    features = model.features.template << 32 | model.features.value
    return features[model.weights.feature] << 8 | model.weights.tag
