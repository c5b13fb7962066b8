"""The learner of which `maxent` and `crf` are two settings."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from tagwren.learn.descent import Descent
from tagwren.learn.examples import Examples
from tagwren.learn.features import View, find
from tagwren.learn.learner import Report, Templates
from tagwren.learn.limit import Limit, bare
from tagwren.learn.linear import Fitted, LinearLearner
from tagwren.learn.log_linear import candidates
from tagwren.learn.log_linear.fitting import Training
from tagwren.learn.log_linear.lexicon import choose_lexicon
from tagwren.learn.log_linear.recipe import Recipe
from tagwren.learn.predicting import predict
from tagwren.modelfile.header import MAX_TAGS
from tagwren.modelfile.linear import Indices, LinearModel
from tagwren.modelfile.templates import CLASS, PREVIOUS_TAG, reads

RICH_TEMPLATES = """
    word word[-1] word[+1] word[-2] word[+2]
    shape+first shape[-1]+first[-1] shape[+1]+first[+1]
    suffix1 suffix2 suffix3 suffix4 prefix1 prefix2 prefix3
    suffix2[-1] suffix2[+1] word[-1]+word word+word[+1]
    class class[-1] class[+1] class[-2] class[+2]
"""

_MIN_LEXICON_WORDS = 30
_RIVAL_MIN_COUNT, _RIVAL_TAGS = 30, 20
_REFIT_L2, _REFIT_RATE, _REFIT_RIVAL_COUNT = 0.1, 0.25, 4
_REFIT_EPOCHS, _WARM_EPOCHS = 12, 5
_WARM_TOKENS = 300_000  # Visits that are enough, however large the corpus.


class LogLinear(LinearLearner):
    lexicon_share: ClassVar[float]
    """The share of the budget that goes to the lexicon."""
    cycle_weight: ClassVar[float] = 1.0
    """Scales `Recipe.bytes_per_cycle`."""

    def fit(self, limit: Limit, report: Report) -> Fitted:
        count = len(self.examples)
        fits = [
            self._fit_one(examples, limit, lambda share: report((done + share) / count))  # noqa: B023
            for done, examples in enumerate(self.examples)
        ]
        return Fitted(*fits[0], final=fits[-1][1])

    def _fit_one(
        self, examples: Examples, limit: Limit, report: Report
    ) -> tuple[LinearModel, LinearModel]:
        """The best model within `limit`, before and after its weights are rounded."""
        empty = candidates.blank_model(examples, [View(examples.text)], (PREVIOUS_TAG,), self.beam)
        spare_bytes = limit.spare_bytes(replace(empty, metadata=self.metadata))
        recipe = Recipe(spare_bytes, len(examples.text), self.lexicon_share, self.cycle_weight)
        report(0)
        model, views = self._start(examples, recipe)
        training = Training(model, examples, views, recipe, self.seed)
        training.train(1)
        report(0.2)
        if not self.beam:
            # When tagging, the earlier tags are the model's own, so it trains on those.
            training.use_views([replace(v, tags=predict(training.model, v).tags) for v in views])
        training.train(2)
        for share in training.prune_to(limit):
            report(0.4 + 0.45 * share)
        for rate_scale in (1.0, 0.75, 0.5, 0.25):
            training.train(1, rate_scale)
        unrounded = training.model
        report(0.9)
        training.round()
        rounded = _trimmed(training.model, limit)
        report(1)
        return unrounded, rounded

    def _start(self, examples: Examples, recipe: Recipe) -> tuple[LinearModel, list[View]]:
        views, lexicon = [View(examples.text, examples.labels)], None
        uses_classes = any(reads(template, CLASS) for template in self.templates)
        if uses_classes and recipe.lexicon_words >= _MIN_LEXICON_WORDS:
            lexicon, views = choose_lexicon(examples, recipe, self.seed)
        model = candidates.blank_model(examples, views, self.templates, self.beam)
        model = candidates.without_useless_features(model, len(examples.text))
        model = candidates.with_rival_tags(model, examples.labels, _RIVAL_MIN_COUNT, _RIVAL_TAGS)
        return replace(model, lexicon=lexicon, narrow=recipe.narrow, metadata=self.metadata), views

    @classmethod
    def refit(
        cls, examples: Examples, templates: Templates, earlier: LinearModel | None, seed: int
    ) -> LinearModel:
        view = View(examples.text, examples.labels)
        model = candidates.blank_model(examples, [view], templates, cls.beam)
        model = candidates.with_rival_tags(model, examples.labels, _REFIT_RIVAL_COUNT, MAX_TAGS)
        warm_epochs = min(_WARM_EPOCHS, -(-_WARM_TOKENS // len(examples.text)))
        epochs = warm_epochs if earlier else _REFIT_EPOCHS
        descent = Descent(_warm_start(model, earlier), _REFIT_L2, seed)
        batch = candidates.batch_of(model, view, examples)
        for epoch in range(epochs):
            descent.epoch(batch, _REFIT_RATE * (1 - epoch / epochs))
        return descent.model


def _trimmed(model: LinearModel, limit: Limit) -> LinearModel:
    """Rounding can move a table by a few bytes: drops the smallest weights until it fits again."""
    while not limit.admits(model):
        sizes = np.abs(model.weights.value)
        if not len(sizes):
            return bare(model)
        model = model.keeping(np.arange(len(sizes)) != sizes.argmin())
    return model


def _warm_start(model: LinearModel, earlier: LinearModel | None) -> LinearModel:
    if earlier is None:
        return model
    # Both are ordered by template, value and tag.
    found = find(_keys(earlier), _keys(model))
    return replace(model.with_values(np.append(earlier.weights.value, 0)[found]), bias=earlier.bias)


def _keys(model: LinearModel) -> Indices:
    features = model.features.template << 32 | model.features.value
    return features[model.weights.feature] << 8 | model.weights.tag
