"""Tagging with a model's floating-point weights: the yardstick for what quantising costs."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tagwren.learn.descent import Descent, transition_features
from tagwren.learn.features import FeatureIndex, Labels, Text, View, view_through
from tagwren.modelfile import hashing
from tagwren.modelfile.linear import Floats, Indices, LinearModel, Mask
from tagwren.modelfile.templates import NUMBER, TAG, reads
from tagwren.tagging import chain

AddHistory = Callable[[Floats, Indices, Labels], None]
"""Adds to the scores of the tokens at some places what the tags decided so far say of them."""


def predict(model: LinearModel, text: Text | View) -> chain.Decoded:
    """A text is seen through the model's lexicon; a view brings its own classes."""
    weights, index = Descent(model), FeatureIndex(model.features, model.templates)
    view = replace(text, tags=None) if isinstance(text, View) else view_through(model.lexicon, text)
    text = view.text
    dynamic = [n for n, template in enumerate(model.templates) if reads(template, TAG)]
    scores = np.tile(model.bias.astype(np.float32), (len(text), 1))
    static = [n for n in range(len(model.templates)) if n not in dynamic]
    weights.add_rows(scores, index.matrix(view, static))
    if model.beam:
        transitions = np.zeros((len(model.tags) + 1, len(model.tags)), np.float32)
        weights.add_rows(transitions, transition_features(model)[:, None])
        return chain.decode(scores, text.offsets, transitions, model.tags.allowed())
    history = _history(model, dynamic, view, index, weights) if dynamic else None
    scores /= np.float32(model.temperature)
    return decode_greedily(scores, text.offsets, model.tags.allowed(), history)


def decode_greedily(
    scores: Floats, offsets: Indices, allowed: Mask, add_history: AddHistory | None = None
) -> chain.Decoded:
    """Left to right, in all the sentences at once. Marginals are given the tags before."""
    tags = np.full(len(scores), -1, np.int32)
    marginals = np.empty_like(scores)
    if add_history is None and allowed.all():
        marginals = chain.softmax(scores)
        tags[:] = scores.argmax(axis=1)
    else:
        for position, places in enumerate(_by_position(offsets)):
            rows = scores[places]
            if add_history:
                add_history(rows, places, tags)
            marginals[places] = chain.softmax(
                rows, allowed[(tags[places - 1] + 1) * (position > 0)]
            )
            tags[places] = marginals[places].argmax(axis=1)
    running = np.append(0, np.cumsum(np.log(marginals[np.arange(len(tags)), tags], dtype=float)))
    return chain.Decoded(tags, marginals, np.diff(running[offsets]))


def _by_position(offsets: Indices) -> Iterator[Indices]:
    places, ends = offsets[:-1], offsets[1:]
    while (inside := places < ends).any():
        places, ends = places[inside], ends[inside]
        yield places
        places = places + 1


def _history(
    model: LinearModel, dynamic: list[int], view: View, index: FeatureIndex, weights: Descent
) -> AddHistory:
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

    def add_history(rows: Floats, places: Indices, tags: Labels) -> None:
        weights.add_rows(rows, np.column_stack([features(n, places, tags) for n in dynamic]))

    return add_history


def float_tags(model: LinearModel, text: Text, lengths: list[int]) -> list[list[str]]:
    """The tags of sentences of these lengths, with those of the tokens that were not read."""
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
