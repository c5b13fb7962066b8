from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagwren.active.selection.costs import ASSUMED, CostModel, Work, fit_costs, work_done
from tagwren.active.selection.layout import Layout
from tagwren.active.selection.scheme import Scheme, flatten, stray_insides, without_clashes
from tagwren.text.spans import to_iob2, to_spans

SCHEME = Scheme(("PER", "LOC"), spans=True)
sentences = st.lists(
    st.lists(st.tuples(st.sampled_from(SCHEME.tags), st.booleans()), min_size=1, max_size=8),
    min_size=1,
    max_size=4,
)


@given(sentences)
def test_the_charge_is_for_tokens_asked_their_neighbours_and_the_entities_touched(rows):
    expected = []
    for row in rows:
        labels, asked = zip(*row, strict=True)
        read = sum(any(asked[max(n - 1, 0) : n + 2]) for n in range(len(row)))
        entities = sum(any(asked[span.start : span.end]) for span in to_spans(labels))
        expected.append(1 + 0.15 * read + 1.5 * entities)
    tags = flatten(SCHEME.numbers(label for label, _ in row) for row in rows)
    asked = np.array([one for row in rows for _, one in row])
    work = work_done(tags, tags, asked, Layout(map(len, rows)), spans=True)
    assert ASSUMED.seconds(work) == pytest.approx(expected)


def test_a_corrected_suggestion_costs_what_an_entity_does():
    tags, suggested = np.array([0, 1, 2, 1, 0]), np.array([0, 2, 2, 0, 1])
    asked = np.array([True, True, False, False, False])
    work = work_done(tags, suggested, asked, Layout([5]), spans=False)
    assert ASSUMED.seconds(work) == pytest.approx([1 + 3 * 0.15 + 1.5])


@given(sentences, st.data())
def test_the_models_labels_give_way_to_a_persons(rows, data):
    layout = Layout(map(len, rows))
    gold = flatten(SCHEME.numbers(to_iob2([label for label, _ in row])) for row in rows)
    own = np.array([one for row in rows for _, one in row])
    guesses = data.draw(st.lists(st.integers(0, 4), min_size=len(own), max_size=len(own)))
    merged = without_clashes(np.where(own, gold, guesses), own, layout)
    assert (merged[own] == gold[own]).all()
    assert not stray_insides(merged, layout).any()


def annotator(true, seed):
    """200 times with a fifth of noise; one in twenty has a break, and one in fifty is a slip."""
    rng = np.random.default_rng(seed)
    read = np.ceil(rng.gamma(1.5, 9, 200))
    work = Work(read, rng.poisson(read / 14).astype(float))
    seconds = true.seconds(work) * rng.lognormal(-0.02, 0.2, 200)
    seconds[rng.choice(200, 10)] += rng.uniform(30, 900, 10)
    seconds[rng.choice(200, 4)] = 0.2
    return work, seconds


@pytest.mark.parametrize("true", [ASSUMED, CostModel(3.0, 0.25, 4.0), CostModel(2.0, 0.4, 5.0)])
def test_the_fit_recovers_an_annotator_within_15_percent_from_200_sentences(true):
    fits = np.array([astuple(fit_costs(*annotator(true, seed))) for seed in range(20)])
    errors = np.abs(fits / astuple(true) - 1).max(axis=1)
    assert (errors < 0.15).sum() >= 18
    assert fits.mean(axis=0) == pytest.approx(astuple(true), rel=0.04)


def test_few_times_leave_the_assumed_model_and_like_ones_still_fit():
    assert fit_costs(Work(np.ones(2), np.ones(2)), np.array([50.0, 60.0])) == ASSUMED
    alike = Work(np.full(30, 10.0), np.zeros(30))
    model = fit_costs(alike, np.full(30, 5.0))
    assert model.seconds(alike) == pytest.approx(5.0)
    assert astuple(model) == pytest.approx((2.0, 0.3, 3.0), rel=0.01)
