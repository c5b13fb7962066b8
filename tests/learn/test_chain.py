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


def expected_counts(potentials, factors):
    """Of each tag at each token and of each transition, by dense forward-backward in doubles."""
    forward, backward = [factors[0] * potentials[0]], [np.ones(potentials.shape[1])]
    for near, far in zip(potentials[1:], potentials[:0:-1], strict=True):
        forward.append(forward[-1] @ factors[1:] * near)
        backward.insert(0, factors[1:] @ (far * backward[0]))
    forward, backward = np.array(forward) / forward[-1].sum(), np.array(backward)
    marginals = forward * backward
    pairs = forward[:-1].T @ (potentials * backward)[1:] * factors[1:]
    return marginals, np.vstack([marginals[0], pairs])


@pytest.mark.parametrize("unknown", [[], [1, 3, 4]])
@pytest.mark.parametrize("kind", ["plain", "spans"])
def test_sparse_transitions_give_the_dense_gradient_at_255_tags(kind, unknown):
    random = np.random.default_rng(0)
    names = ["O", *(f"{prefix}-{n}" for n in range(127) for prefix in "BI")]
    names = names if kind == "spans" else [name.replace("-", "") for name in names]
    pieces = [names[:1], *(names[n : n + 2] for n in range(1, 255, 2))]
    labels = [
        tuple(tag for n in random.permutation(128)[:6] for tag in pieces[n]) for _ in range(300)
    ]
    sentences = [Sentence(tuple("abcdefghijkl"[: len(row)]), row) for row in labels]
    whole = prepare(sentences, speech=False)
    model = blank_model(
        whole, [View(whole.text, whole.labels)], parse_templates("word tag[-1]"), Beam()
    )
    model = model.with_values(random.normal(0, 2, len(model.weights)))
    assert len(model.tags) == 255 and model.tags.allowed().all() == (kind == "plain")

    one = prepare(sentences[:1], speech=False, tags=model.tags)
    known, weights = one.labels.copy(), model.weights
    known[unknown] = -1
    values, is_word = (
        model.features.value[weights.feature],
        model.features.template[weights.feature] == 0,
    )
    tokens, word_weights = np.nonzero((one.text.words[:, None] == values) & is_word)
    cells = tokens, weights.tag[word_weights]
    steps = values[~is_word] - 1, weights.tag[~is_word]
    scores, transitions = np.zeros((len(known), 255)), np.zeros((256, 255))
    scores[cells], transitions[steps] = weights.value[word_weights], weights.value[~is_word]
    factors = np.exp(transitions) * model.tags.allowed()
    agrees = (known[:, None] < 0) | (known[:, None] == np.arange(255))
    free, held = (expected_counts(np.exp(scores) * mask, factors) for mask in (1, agrees))
    gradient = np.zeros(len(weights))
    gradient[word_weights] = (free[0] - held[0])[cells]
    gradient[~is_word] = (free[1] - held[1])[steps]

    descent = Descent(model)
    descent.epoch(replace(batch_of(model, View(one.text, one.labels), one), labels=known), 1.0)
    moved = descent.model.weights.value - weights.value
    assert (np.abs(moved[~is_word]) > 1e-3).sum() > 100
    np.testing.assert_allclose(moved, -gradient / np.sqrt(0.1 + gradient**2), atol=5e-5)
