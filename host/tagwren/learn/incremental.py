"""A learner that is retrained as labels arrive, and gives confidences. For active learning."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tagwren.learn.examples import Examples
from tagwren.learn.features import Text
from tagwren.learn.learner import Templates
from tagwren.learn.learners import LEARNERS
from tagwren.learn.linear import LinearLearner
from tagwren.learn.predicting import predict
from tagwren.learn.presets import resolve_templates
from tagwren.modelfile.linear import Floats, LinearModel
from tagwren.modelfile.tagset import order_tags
from tagwren.modelfile.templates import CLASS, reads
from tagwren.tagging.chain import Decoded
from tagwren.text.spans import is_span_labels


@dataclass(frozen=True)
class Prediction:
    """Each token's tag, that tag's marginal, and the gap between the two largest marginals.

    `log_probability` is that of each sentence's tags together.
    """

    tags: NDArray[np.int32]
    confidence: Floats
    margin: Floats
    log_probability: NDArray[np.float64]
    worth: Floats | None = None
    """From a model that has seen the pool: how much each token's label would teach."""

    def take(self, tokens: NDArray[np.integer], sentences: NDArray[np.integer]) -> "Prediction":
        each = self.tags[tokens], self.confidence[tokens], self.margin[tokens]
        worth = None if self.worth is None else self.worth[tokens]
        return Prediction(*each, self.log_probability[sentences], worth)


class ActiveLearner:
    """Tags are numbered as in `tags`. Nothing is pruned or quantised, and there is no lexicon."""

    def __init__(
        self, kind: str, tags: Sequence[str], *, seed: int = 0, extra: Templates = ()
    ) -> None:
        """`extra` are further templates."""
        learner = LEARNERS[LEARNERS[kind].stand_in(is_span_labels(tags)) or kind]
        assert issubclass(learner, LinearLearner)
        self._learner, self._seed = learner, seed
        self._templates = extra + tuple(
            t for t in resolve_templates("rich", self._learner) if not reads(t, CLASS)
        )
        self._tags = order_tags(Counter(tags))
        self._model_tag_of = np.array([*map(self._tags.names.index, tags), -1], np.int32)
        self._model: LinearModel | None = None

    def fit(self, encoded: Text, labels: NDArray[np.integer]) -> None:
        """Learns from these sentences alone, starting from the last fit. -1 is unlabelled."""
        examples = Examples(encoded, self._model_tag_of[labels], self._tags)
        self._model = self._learner.refit(examples, self._templates, self._model, self._seed)

    def _decode(self, encoded: Text) -> Decoded:
        if self._model is None:
            raise RuntimeError("fit() comes before predict().")
        return predict(self._model, encoded)

    def marginals(self, encoded: Text) -> Floats:
        """Each token's probability of each tag."""
        return self._decode(encoded).marginals[:, self._model_tag_of[:-1]]

    def predict(self, encoded: Text) -> Prediction:
        decoded = self._decode(encoded)
        chosen = np.arange(len(decoded.tags)), decoded.tags
        marginals = decoded.marginals
        confidence = marginals[chosen]
        likeliest = chosen[0], marginals.argmax(axis=1)
        margin = marginals[likeliest]
        marginals[likeliest] = 0
        margin -= marginals[chosen[0], marginals.argmax(axis=1)]
        tags = np.argsort(self._model_tag_of[:-1]).astype(np.int32)[decoded.tags]
        return Prediction(tags, confidence, margin, decoded.log_probability)
