"""Tagging with a model's floating-point weights, before they are quantised."""

import functools
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tagwren.learn.descent import Descent, transition_features
from tagwren.learn.features import FeatureIndex, Labels, Text, View, view_through
from tagwren.modelfile import hashing
from tagwren.modelfile.linear import Indices, LinearModel
from tagwren.modelfile.templates import NUMBER, TAG, reads
from tagwren.tagging import chain


def predict(model: LinearModel, text: Text | View) -> chain.Decoded:
    """A `Text` gets its word classes from the model's lexicon; a `View` has its own."""
    weights, index = Descent(model), FeatureIndex(model.features, model.templates)
    view = replace(text, tags=None) if isinstance(text, View) else view_through(model.lexicon, text)
    text = view.text
    dynamic = [n for n, template in enumerate(model.templates) if reads(template, TAG)]
    static = [n for n in range(len(model.templates)) if n not in dynamic]
    scores = np.tile(model.bias.astype(np.float32), (len(text), 1))
    weights.add_rows(scores, index.matrix(view, static))
    if model.beam:
        transitions = np.zeros((len(model.tags) + 1, len(model.tags)), np.float32)
        weights.add_rows(transitions, transition_features(model)[:, None])
        return chain.decode(scores, text.offsets, transitions, model.tags.allowed())

    scores /= np.float32(model.temperature)
    allowed = model.tags.allowed()
    if not dynamic and allowed.all():
        tags, marginals = scores.argmax(axis=1).astype(np.int32), chain.softmax(scores)
    else:
        # Left to right, in all the sentences at once. Marginals are given the tags before.
        tags, marginals = np.full(len(text), -1, np.int32), np.empty_like(scores)
        features = _tag_features(model, dynamic, view, index)
        places = np.flatnonzero(text.before == 0)
        while len(places):
            rows = scores[places]
            for template in dynamic:
                weights.add_rows(rows, features(template, places, tags)[:, None])
            previous = np.where(text.before[places] > 0, tags[places - 1], -1)
            marginals[places] = chain.softmax(rows, allowed[previous + 1])
            tags[places] = marginals[places].argmax(axis=1)
            places = places[text.after[places] > 0] + 1
    running = np.append(0, np.cumsum(np.log(marginals[np.arange(len(tags)), tags], dtype=float)))
    return chain.Decoded(tags, marginals, np.diff(running[text.offsets]))


def _tag_features(
    model: LinearModel, dynamic: list[int], view: View, index: FeatureIndex
) -> Callable[[int, Indices, Labels], NDArray[np.int32]]:
    """A function that gives a template's feature at some tokens, from the tags chosen so far."""
    # With no tags in the view, a tag's atom holds just the boundary, where that applies.
    columns = {atom: view.atom(atom) for number in dynamic for atom in model.templates[number]}

    def features(number: int, places: Indices, tags: Labels) -> NDArray[np.int32]:
        parts = []
        for atom in model.templates[number]:
            values = columns[atom][places]
            if atom.slot == TAG:
                inside = view.text.before[places] >= -atom.offset
                values[inside] = tags[places[inside] + atom.offset] + NUMBER
            parts.append(values)
        return index.numbers(number, functools.reduce(hashing.join, parts))

    return features


def float_tags(model: LinearModel, text: Text, lengths: list[int]) -> list[list[str]]:
    """The tags of sentences of these lengths, including tokens that a speech model skips."""
    tags = np.full(len(text.read), -1)
    tags[text.read] = predict(model, text).tags
    for place in np.flatnonzero(~text.read)[::-1]:
        continues = place + 1 < len(tags) and tags[place + 1] >= model.tags.first_inside
        tags[place] = tags[place + 1] if continues else model.metadata.filler_tag
    names = iter([model.tags.names[tag] for tag in tags])
    return [[next(names) for _ in range(length)] for length in lengths]


def fit_temperature(log_odds: NDArray[np.floating], labels: Labels) -> float:
    """The divisor of the scores under which the labels are likeliest, to two figures."""
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    rows, gold = log_odds[labels >= 0], labels[labels >= 0]
    if not len(gold):
        return 1.0

    def loss(temperature: float) -> float:
        return float(-log_softmax(rows / temperature, axis=1)[np.arange(len(gold)), gold].mean())

    best = minimize_scalar(loss, bounds=(1, 30), method="bounded", options={"xatol": 0.02})
    return float(f"{best.x:.2g}")
