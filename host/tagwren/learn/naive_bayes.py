"""Bernoulli Naive Bayes over the features with the most information gain (Lin et al.)."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from tagwren.learn.counting import count_pairs
from tagwren.learn.examples import Examples
from tagwren.learn.text import View
from tagwren.modelfile.linear import Features, Indices, LinearModel, Weights
from tagwren.modelfile.templates import CAPITAL, FIRST, NUMBER, Template

DEFAULT_SMOOTHING = 0.3
_NEVER = -1e3


class Counts:
    """A corpus counted once, from which a model of any size and smoothing follows at once."""

    def __init__(self, examples: Examples, templates: tuple[Template, ...]) -> None:
        self._tags, self._templates = examples.tags, templates
        labels = examples.labels
        self._totals = np.bincount(labels[labels >= 0], minlength=len(self._tags)).astype(float)
        features, pairs = count_pairs([View(examples.text)], labels, templates)
        features, pairs = _without_complements(features, pairs, templates)
        # Rounded, so that equal gains tie on every machine.
        gain = np.round(information_gain(features, pairs, self._totals), 11)
        ranking = np.argsort(-gain, kind="stable")
        rank = np.argsort(ranking)[pairs.feature]
        self._features = features.take(ranking)
        self._pairs = replace(pairs, feature=rank).take(np.argsort(rank, kind="stable"))

    def __len__(self) -> int:
        return len(self._features)

    def model(self, size: int, smoothing: float) -> LinearModel:
        """The model of the best `size` features."""
        features = self._features.take(np.arange(min(size, len(self))))
        pairs = self._pairs.take(np.arange(np.searchsorted(self._pairs.feature, size)))
        values, bias = estimate(pairs.tag, pairs.value, self._totals, smoothing)
        weights = replace(pairs, value=values)
        return LinearModel("nb", self._tags, self._templates, features, weights, bias)


def _without_complements(
    features: Features, pairs: Weights, templates: tuple[Template, ...]
) -> tuple[Features, Weights]:
    """A yes-or-no property is one binary feature: its "no" would count the same evidence twice."""
    binary = np.array([len(t) == 1 and t[0].slot in (CAPITAL, FIRST) for t in templates])
    kept = ~binary[features.template] | (features.value != NUMBER)
    pairs = pairs.take(kept[pairs.feature])
    return features.take(kept), replace(pairs, feature=(np.cumsum(kept) - 1)[pairs.feature])


def estimate(
    tag: NDArray[np.uint8] | Indices,
    count: NDArray[np.number],
    totals: NDArray[np.float64],
    smoothing: float,
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The weight of each pair that was seen `count` times with `tag`, and each tag's bias.

    With s = smoothing × P(tag), P(feature | tag) = (count + s) / (tokens of the tag + 2s). An
    unseen pair then has the same probability under every tag, so its weight is exactly zero.
    """
    pseudo = smoothing * totals / totals.sum()
    count = count.astype(np.float64)
    # Both are relative to an unseen pair, which shifts every tag alike.
    present = np.log1p(count / pseudo[tag])
    absent = np.log1p(-count / (totals + pseudo)[tag])
    prior = np.log(totals, out=np.full(len(totals), _NEVER), where=totals > 0)
    bias = prior + np.bincount(tag, absent, len(totals))
    return (present - absent).astype(np.float32), bias.astype(np.float32)


def information_gain(
    features: Features, pairs: Weights, totals: NDArray[np.float64]
) -> NDArray[np.float64]:
    """H(tag) − H(tag | feature), in nats."""

    def n_log_n(counts: NDArray[np.number]) -> NDArray[np.float64]:
        return xlogy(counts, counts)

    tokens, together = totals.sum(), pairs.value.astype(np.float64)
    within = n_log_n(together) + n_log_n(totals[pairs.tag] - together) - n_log_n(totals)[pairs.tag]
    between = n_log_n(features.count) + n_log_n(tokens - features.count) - n_log_n(tokens)
    return (np.bincount(pairs.feature, within, len(features)) - between) / tokens
