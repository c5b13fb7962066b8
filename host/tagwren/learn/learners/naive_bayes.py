"""Bernoulli Naive Bayes over the features with the most information gain (Lin et al.)."""

import bisect
import functools
import logging
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from tagwren.io import TagwrenError
from tagwren.learn.examples import Examples
from tagwren.learn.features import Labels, View, count_pairs
from tagwren.learn.learner import Report, Templates
from tagwren.learn.limit import Limit
from tagwren.learn.linear import Fitted, LinearLearner
from tagwren.learn.predicting import fit_temperature, predict
from tagwren.modelfile.linear import Features, Floats, LinearModel, Weights
from tagwren.modelfile.templates import CAPITAL, CLASS, FIRST, NUMBER, TAG, reads

DEFAULT_SMOOTHING = 0.3

_SMOOTHINGS = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
_DEFAULT_FEATURES = 11_000
_CALIBRATION_FOLD = 5
_UNSEEN_TAG_PRIOR = -1e3

_Totals = NDArray[np.float64]  # The number of tokens with each tag.
_log = logging.getLogger(__name__)


class NaiveBayes(LinearLearner):
    rich_templates = "word word[-1] word[+1] suffix3 shape+first capital[+1] word[-2]"
    default_limit = Limit(features=_DEFAULT_FEATURES)
    layouts = ("packed", "dense")

    @classmethod
    def adapt_templates(cls, templates: Templates) -> Templates:
        if any(reads(template, TAG) or reads(template, CLASS) for template in templates):
            raise TagwrenError("Templates with `tag` or `class` need --learner maxent.")
        return templates

    @functools.cached_property
    def _counts(self) -> list["FeatureCounts"]:
        return [FeatureCounts(examples, self.templates) for examples in self.examples]

    def fit(self, limit: Limit, report: Report) -> Fitted:
        """Chooses the smoothing and the weights' width on the dev set."""

        def build(counts: FeatureCounts, size: int, smoothing: float, narrow: bool) -> LinearModel:
            return replace(counts.model(size, smoothing), metadata=self.metadata, narrow=narrow)

        def largest(counts: FeatureCounts, smoothing: float, narrow: bool) -> int:
            return limit.features or bisect.bisect_left(
                range(1, min(len(counts), limit.budget or 0) + 1),
                True,
                key=lambda n: not limit.admits(build(counts, n, smoothing, narrow), self.layout),
            )

        first, last = self._counts[0], self._counts[-1]
        # Refuses a budget that is too small for any model.
        limit.spare_bytes(build(first, 0, DEFAULT_SMOOTHING, False), self.layout)
        smoothings = _SMOOTHINGS if self.dev else (DEFAULT_SMOOTHING,)
        # Under a budget, 4-bit weights make room for more features.
        widths = (False, True) if limit.budget and self.layout == "packed" else (False,)
        trials: list[tuple[float, float, bool]] = []
        for narrow in widths:
            size = largest(first, DEFAULT_SMOOTHING, narrow)
            for smoothing in smoothings:
                report(len(trials) / (len(widths) * len(smoothings)))
                model = build(first, size, smoothing, narrow)
                trials.append((self.dev.file_score(model) or 0, smoothing, narrow))
        _, smoothing, narrow = max(trials, key=lambda trial: trial[0])

        models = [build(c, largest(c, smoothing, narrow), smoothing, narrow) for c in self._counts]
        if limit.features and limit.features > len(last):
            _log.info("The corpus has only %s features: all are kept.", f"{len(last):,}")
        # Naive Bayes counts the same evidence many times, so its confidence needs calibrating.
        models[-1] = replace(models[-1], temperature=self.dev.temperature(models[0]))
        report(1)
        return Fitted(models[0], models[0], models[-1], {"smoothing": smoothing})

    @classmethod
    def refit(
        cls, examples: Examples, templates: Templates, earlier: LinearModel | None, seed: int
    ) -> LinearModel:
        """Calibrated on a fifth of the sentences, by a model of the others."""

        def model_of(labels: Labels) -> LinearModel:
            counts = FeatureCounts(replace(examples, labels=labels), templates)
            return counts.model(_DEFAULT_FEATURES, DEFAULT_SMOOTHING)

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


class FeatureCounts:
    """A corpus counted once, so that a model of any size and smoothing is quick to build."""

    def __init__(self, examples: Examples, templates: Templates) -> None:
        self._tags, self._templates = examples.tags, templates
        labels = examples.labels
        self._totals = np.bincount(labels[labels >= 0], minlength=len(self._tags)).astype(float)
        features, pairs = count_pairs([View(examples.text)], labels, templates)
        features, pairs = _without_complements(features, pairs, templates)
        # Rounded, so that equal gains tie on every machine.
        gain = np.round(_information_gain(features, pairs, self._totals), 11)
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
        weights, bias = _estimate(pairs, self._totals, smoothing)
        return LinearModel(self._tags, self._templates, features, weights, bias)


def _without_complements(
    features: Features, pairs: Weights, templates: Templates
) -> tuple[Features, Weights]:
    """A yes-or-no property is one binary feature: its "no" would count the same evidence twice."""
    binary = np.array([len(t) == 1 and t[0].slot in (CAPITAL, FIRST) for t in templates])
    kept = ~binary[features.template] | (features.value != NUMBER)
    pairs = pairs.take(kept[pairs.feature])
    return features.take(kept), replace(pairs, feature=(np.cumsum(kept) - 1)[pairs.feature])


def _estimate(pairs: Weights, totals: _Totals, smoothing: float) -> tuple[Weights, Floats]:
    """The weight of each pair of a feature and a tag, from its count, and each tag's bias.

    With s = smoothing × P(tag), P(feature | tag) = (count + s) / (tokens of the tag + 2s). An
    unseen pair then has the same probability under every tag, so its weight is exactly zero.
    """
    pseudo = smoothing * totals / totals.sum()
    tag, count = pairs.tag, pairs.value.astype(np.float64)
    # Both are relative to an unseen pair, which shifts every tag alike.
    present = np.log1p(count / pseudo[tag])
    absent = np.log1p(-count / (totals + pseudo)[tag])
    prior = np.log(totals, out=np.full(len(totals), _UNSEEN_TAG_PRIOR), where=totals > 0)
    bias = prior + np.bincount(tag, absent, len(totals))
    return replace(pairs, value=(present - absent).astype(np.float32)), bias.astype(np.float32)


def _information_gain(features: Features, pairs: Weights, totals: _Totals) -> NDArray[np.float64]:
    """H(tag) − H(tag | feature), in nats."""

    def n_log_n(counts: NDArray[np.number]) -> NDArray[np.float64]:
        return xlogy(counts, counts)

    tokens, together = totals.sum(), pairs.value.astype(np.float64)
    within = n_log_n(together) + n_log_n(totals[pairs.tag] - together) - n_log_n(totals)[pairs.tag]
    between = n_log_n(features.count) + n_log_n(tokens - features.count) - n_log_n(tokens)
    return (np.bincount(pairs.feature, within, len(features)) - between) / tokens
