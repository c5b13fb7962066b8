"""The C gives the reference's answers, for models with intents that mix all the format allows."""

import collections
import functools
import random
from fractions import Fraction

import pytest

from support.random_commands import (
    DIGITS,
    Commands,
    number_phrase,
    random_commands,
    random_utterances,
    table,
)
from support.reference_commands import name_hash
from support.runtimes import Case, read_reference, run_reference

SIZES = [pytest.param(1, id="few"), pytest.param(6, id="many", marks=pytest.mark.long)]


def assert_the_same(outcomes, expected):
    for seed, (outcome, reference) in enumerate(zip(outcomes, expected, strict=True)):
        assert outcome.commands == reference.commands, f"seed {seed}"
        assert outcome.status == "ok" and outcome == reference, f"seed {seed}"


def values_in(outcomes):
    return [slot[-1] for outcome in outcomes for heard in outcome.commands for slot in heard.slots]


@functools.cache
def mixed(size):
    cases = [Case(random_commands(seed), random_utterances(seed)) for seed in range(60 * size)]
    return cases, run_reference(cases)


@functools.cache
def numbers(size):
    cases = []
    for seed in range(18 * size):
        rng = random.Random(seed)
        phrases = [number_phrase(rng) for _ in range(80)] + [[one] for one in DIGITS] * (seed < 9)
        cases.append(Case(random_commands(seed, reading=1 + seed % 3), phrases))
    return cases, run_reference(cases)


@pytest.mark.parametrize("size", SIZES)
def test_words_spans_intents_and_values(any_c, size):
    cases, expected = mixed(size)
    assert_the_same(any_c(cases), expected)


@pytest.mark.parametrize("size", SIZES)
def test_number_words_and_digits_in_any_order(any_c, size):
    cases, expected = numbers(size)
    assert_the_same(any_c(cases), expected)


def test_the_models_are_lively_enough_to_show_a_difference():
    _, expected = mixed(1)
    assert len({heard.percent for outcome in expected for heard in outcome.commands}) > 60
    kinds = collections.Counter(map(type, values_in(expected)))
    assert min(kinds[kind] for kind in (bytes, Fraction, type(None))) > 20
    for reading in range(3):
        assert len(set(values_in(numbers(1)[1][reading::3]))) > 30


def test_the_limits_of_an_utterance(any_c):
    cases = []
    for most in (1, 2, 40, 255):
        model = Commands(most, plain=True)
        model.most_words = most
        words, marks = ["owl"] * most, ["."] * 255
        fitting = [words, [*marks, "owl"], ["owl", *marks], [*marks, *words, "", "?"]]
        refused = [[*words, "a"], [*words, ",", "a", "!", "a", "."], [*marks, "", "a"]]
        refused += [["owl", *marks, "!"], marks, marks * 3, [""]]
        cases.append(Case(model.file(), [*fitting, *refused, ["owl"]]))
    outcomes = any_c(cases)
    assert_the_same(outcomes, run_reference(cases))
    for outcome in outcomes:
        rejected = [heard == (None, 0, []) for heard in outcome.commands]
        assert rejected == [False] * 4 + [True] * 7 + [False]


def test_more_than_16_matches(any_c):
    cases = []
    for seed in range(6):
        model = Commands(seed, plain=True)
        names = [(name_hash(["a"] * n), s << 25 | 3 << 23) for s, n in enumerate((1, 2, 1 + seed))]
        model.sections |= {"listed": table(sorted(names)), "filter": b"\xff" * 4}
        cases.append(Case(model.file(), [["a"] * length for length in (5, 6, 7, 9, 17, 30)]))
        reference = read_reference(cases[-1].model)
        assert len(reference.matches_in(reference.words_in([b"a"] * 30))) == 16
    assert_the_same(any_c(cases), run_reference(cases))


def test_a_token_of_a_megabyte_counts_as_its_first_96_bytes(c_api):
    model = random_commands(0, reading=1)
    [outcome] = c_api([Case(model, [[b"0" * 95 + b"7" + b"x" * (1 << 20)]])])
    [expected] = run_reference([Case(model, [[b"7"]])])
    assert values_in([outcome]) == values_in([expected]) != [None]
