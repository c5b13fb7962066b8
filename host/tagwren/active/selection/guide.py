"""The guide: the model that suggests tags and intents, and whose doubts choose the sentences."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from tagwren.active.selection.intents import IntentClassifier, IntentPrediction
from tagwren.active.selection.layout import Ints
from tagwren.active.selection.scheme import UNLABELLED, Scheme
from tagwren.active.selection.strategies import Strategy
from tagwren.learn.features import Text
from tagwren.learn.incremental import ActiveLearner, Prediction
from tagwren.learn.pool.clusters import Clusters
from tagwren.learn.pool.helper import Helper

CLUSTERED_SENTENCES = 20_000
"""More of a pool than this would take longer to cluster, and add little."""


class Guide:
    """A tagger and, if the scheme has intents, their classifier."""

    def __init__(
        self,
        strategy: Strategy,
        learner: str,
        scheme: Scheme,
        clusters: Callable[[], Clusters],
        seed: int = 0,
    ) -> None:
        self._scheme = scheme
        self._tagger: ActiveLearner | None = None
        self._classifier: IntentClassifier | None = None
        self._suggests_tags = False
        if len(scheme.tags) > 1 and strategy.pool:
            self._tagger = Helper(scheme.tags, clusters(), seed=seed)
        elif len(scheme.tags) > 1:
            self._tagger = ActiveLearner(learner, scheme.tags, seed=seed)

    def fit(self, encoded: Text, tags: Ints, intents: Sequence[int | None]) -> None:
        """`tags` has a number for each token, and `intents` has one or None for each sentence."""
        # Commands with no slot so far would only teach that there never is one.
        self._suggests_tags = not self._scheme.intents or len(set(tags) - {UNLABELLED}) > 1
        if self._tagger and self._suggests_tags:
            self._tagger.fit(encoded, tags)
        if given := [n for n, intent in enumerate(intents) if intent is not None]:
            numbers, count = np.array([intents[n] for n in given]), len(self._scheme.intents)
            self._classifier = IntentClassifier(encoded.take(given), numbers, count)

    def predict(self, encoded: Text) -> tuple[Prediction, IntentPrediction | None]:
        intents = self._classifier.predict(encoded) if self._classifier else None
        if self._tagger and self._suggests_tags:
            return self._tagger.predict(encoded), intents
        # With no confidence every token is asked, and with a full margin none adds to the utility.
        none, zeros = np.full(len(encoded), UNLABELLED, np.int32), np.zeros(len(encoded), "f")
        return Prediction(none, zeros, zeros + 1, np.zeros(len(encoded.offsets) - 1)), intents


def can_guide(labels: Iterable[object], intents: Iterable[object]) -> bool:
    """Whether the answers so far hold two labels, or two intents, to tell apart."""
    return any(len(set(used) - {None, UNLABELLED}) > 1 for used in (labels, intents))
