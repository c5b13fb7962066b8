"""The CRF's probabilities and gradients, against summing over every path."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagwren import Sentence
from tagwren.learn.descent import Descent
from tagwren.learn.examples import prepare
from tagwren.learn.features import View
from tagwren.learn.log_linear.candidates import batch_of, blank_model
from tagwren.learn.predicting import predict
from tagwren.modelfile.linear import Beam
from tagwren.modelfile.tagset import order_tags
from tagwren.modelfile.templates import parse_templates
from tagwren.tagging import chain

SPANS = order_tags({"O": 3, "B-a": 2, "I-a": 1, "B-b": 1})
PLAIN = order_tags({"x": 3, "y": 2, "z": 1})


def path_probabilities(scores, transitions, allowed):
    weights = {}
    for path in itertools.product(range(scores.shape[1]), repeat=len(scores)):
        steps = (np.array([-1, *path[:-1]]) + 1, np.array(path))
        if allowed[steps].all():
            weights[path] = np.exp(transitions[steps].sum() + scores[range(len(path)), path].sum())
    total = sum(weights.values())
    return {path: weight / total for path, weight in weights.items()}


@given(st.integers(0, 10**6), st.integers(1, 5), st.sampled_from([SPANS, PLAIN]))
def test_marginals_best_path_and_its_probability(seed, length, tags):
    random = np.random.default_rng(seed)
    scores = random.normal(0, 3, (length, len(tags)))
    transitions = random.normal(0, 2, (len(tags) + 1, len(tags)))
    paths = path_probabilities(scores, transitions, tags.allowed())
    marginals = np.zeros_like(scores)
    for path, probability in paths.items():
        marginals[range(length), path] += probability

    decoded = chain.decode(scores, np.array([0, length]), transitions, tags.allowed())
    best = max(paths, key=paths.get)
    assert tuple(decoded.tags) == best
    assert decoded.log_probability[0] == pytest.approx(np.log(paths[best]), abs=1e-4)
    np.testing.assert_allclose(decoded.marginals, marginals, atol=1e-4)


def test_a_long_sentence_does_not_underflow():
    scores = np.tile([0.0, 25.0, -25.0], (20_000, 1))
    decoded = chain.decode(scores, np.array([0, len(scores)]), np.zeros((4, 3)), PLAIN.allowed())
    assert (decoded.tags == 1).all()
    np.testing.assert_allclose(decoded.marginals[:, 1], 1, atol=1e-5)


@pytest.mark.parametrize("labels", [("O", "B-a", "I-a", "B-b"), ("O", None, "I-a", None)])
def test_a_step_follows_the_gradient_of_the_labels_that_are_known(labels):
    tokens = ("p", "q", "r", "p")
    whole = prepare([Sentence(tokens, ("O", "B-a", "I-a", "B-b"))], speech=False, tags=SPANS)
    view = View(whole.text, whole.labels)
    model = blank_model(whole, [view], parse_templates("word tag[-1]"), Beam())
    model = model.with_values(np.random.default_rng(0).normal(0, 1, len(model.weights)))
    known = np.array([-1 if label is None else SPANS.names.index(label) for label in labels])

    def loss(values):
        scores, transitions = np.zeros((4, 4)), np.zeros((5, 4))
        for feature, tag, value in zip(
            model.weights.feature, model.weights.tag, values, strict=True
        ):
            if model.features.template[feature] == 0:
                scores[whole.text.words == model.features.value[feature], tag] += value
            else:
                transitions[model.features.value[feature] - 1, tag] += value
        paths = path_probabilities(scores, transitions, SPANS.allowed())
        return -np.log(sum(p for path, p in paths.items() if ((known < 0) | (known == path)).all()))

    before = model.weights.value.astype(float)
    nudges = np.eye(len(before)) * 1e-5
    gradient = np.array([(loss(before + d) - loss(before - d)) / 2e-5 for d in nudges])
    descent, rate = Descent(model), 0.01
    descent.epoch(replace(batch_of(model, view, whole), labels=known), rate)
    expected = -rate * gradient / np.sqrt(0.1 + gradient**2)
    # The word "p" occurs twice, and so takes two steps.
    once = (model.features.count[model.weights.feature] == 1) & (np.abs(gradient) > 0.02)
    assert once.sum() >= 4
    moved = descent.model.weights.value - before
    np.testing.assert_allclose(moved[once], expected[once], atol=2e-4)

    warm = descent.model
    assert not np.array_equal(
        predict(warm, whole.text).marginals, predict(model, whole.text).marginals
    )
    assert loss(warm.weights.value) < loss(before)
