"""The weights that a log-linear model starts with, all zero, and the corpus as their features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tagwren.learn.descent import Batch
from tagwren.learn.examples import Examples
from tagwren.learn.features import FeatureIndex, Labels, View, count_pairs
from tagwren.learn.learner import Templates
from tagwren.learn.log_linear.recipe import LARGE_CORPUS
from tagwren.modelfile.linear import Beam, LinearModel, Weights
from tagwren.modelfile.templates import CAPITAL, FIRST, PREVIOUS_TAG, SHAPE, WORD, reads


def blank_model(
    examples: Examples, views: Sequence[View], templates: Templates, beam: Beam | None = None
) -> LinearModel:
    """A weight for each pair of a feature and a tag that the views hold."""
    features, pairs = count_pairs(views, examples.labels, templates)
    features = replace(features, count=-(-features.count // len(views)))
    weights = replace(pairs, value=np.zeros(len(pairs), np.float32))
    bias = np.zeros(len(examples.tags), np.float32)
    return LinearModel(examples.tags, templates, features, weights, bias, beam=beam)


def without_useless_features(model: LinearModel, tokens: int) -> LinearModel:
    """Drops the features that never help enough to justify their bytes and cycles."""
    features = model.features
    joins_words = np.array([len(t) > 1 and reads(t, WORD) for t in model.templates])
    singletons = joins_words[features.template] & (features.count < 2) & (tokens > LARGE_CORPUS)
    # The shape that most tokens have adds nothing to the bias, and its row is long.
    is_shape = np.array(
        [all(a.slot in (SHAPE, CAPITAL, FIRST) for a in t) for t in model.templates]
    )
    usual = is_shape[features.template] & (features.count > tokens / 2)
    return model.keeping(~(singletons | usual)[model.weights.feature])


def with_rival_tags(model: LinearModel, labels: Labels, min_count: int, tags: int) -> LinearModel:
    """Adds weights for the commonest `tags` tags to each feature seen `min_count` times."""
    uses = np.bincount(labels[labels >= 0], minlength=len(model.tags))
    rivals = np.argsort(-uses, kind="stable")[:tags]
    held = np.zeros((len(model.features), len(model.tags)), bool)
    held[model.weights.feature, model.weights.tag] = True
    held[np.ix_(model.features.count >= min_count, rivals)] = True
    feature, tag = np.nonzero(held)
    weights = Weights(feature, tag.astype(np.uint8), np.zeros(len(tag), np.float32))
    return replace(model, weights=weights)


def batch_of(model: LinearModel, view: View, examples: Examples) -> Batch:
    columns = [n for n, t in enumerate(model.templates) if not (model.beam and t == PREVIOUS_TAG)]
    matrix = FeatureIndex(model.features, model.templates).matrix(view, columns)
    return Batch(matrix, examples.labels, examples.text.offsets)
