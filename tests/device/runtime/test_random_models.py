"""Every runtime gives the reference's answers, for models that mix all that the format allows."""

import functools
import random

import pytest

from support.random_cascades import random_cascade
from support.random_models import WORDS, random_model, random_sentences
from support.runtimes import Case, run_reference

BROKEN = (
    *(b"\xff", b"\x80", b"\xc3", b"\xe2\x82", b"\xf0\x9f\xa6", b"\0"),
    *(b"\xc0\xaf", b"\xe0\x9f\xbf", b"\xf0\x8f\xbf\xbf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"),
)
APOSTROPHES = ("don't", "don´t", "donʼt", "’", "´", "ʼ")


def odd_token(rng):
    pieces = [*BROKEN, *(word.encode() for word in (*WORDS, *APOSTROPHES))]
    return b"".join(rng.choices(pieces, k=rng.randint(1, 3)))


def near_letters(rng):
    """The fast path reads a to z, so this has their neighbours, and lengths around its limits."""
    token = rng.choices("amz", k=rng.choice((1, 1, 2, 5, 6, 7, 96, 97)))
    token[rng.choice((0, 0, -1))] = rng.choice("a@AZ[`{,-./09\u0fff\u1000")
    return "".join(token)


@functools.cache
def expectations(version):
    cases = []
    for seed in range(120 if version == 1 else 240):
        rng = random.Random(seed)
        odd = [odd_token(rng) for _ in range(8)]
        edges = [*(near_letters(rng) for _ in range(6)), rng.choice(APOSTROPHES)]
        sentences = [*random_sentences(seed, 6), odd, ["", "owls"], [], ["!?", "."], edges]
        cases.append(Case((random_model if version == 1 else random_cascade)(seed), sentences))
    return cases, run_reference(cases)


@pytest.mark.parametrize("version", [1, 2])
def test_tags_and_confidences_are_the_references(runtime, version):
    cases, expected = (some[:120] for some in expectations(version))  # MicroPython is slow.
    for seed, (outcome, reference) in enumerate(zip(runtime(cases), expected, strict=True)):
        assert outcome.status == "ok" and outcome.answers == reference.answers, f"seed {seed}"


@pytest.mark.parametrize("version", [1, 2])
def test_c_also_gives_the_references_places_and_spans(c_api, version):
    cases, expected = expectations(version)
    for seed, (outcome, reference) in enumerate(zip(c_api(cases), expected, strict=True)):
        assert outcome == reference, f"seed {seed}"


@pytest.mark.parametrize("version", [1, 2])
def test_the_models_are_lively_enough_to_show_a_difference(version):
    _, expected = expectations(version)
    assert sum(len(set(outcome.tags)) >= 3 for outcome in expected) > len(expected) / 2


def test_a_token_of_a_megabyte_counts_as_its_first_96_bytes(runtime):
    token = "Жук".encode() * 175_000
    models = random_model(3), random_model(5), random_cascade(3), random_cascade(5)
    cases = [Case(model, [[b"the", token, b"owl"]]) for model in models]
    cut = [Case(case.model, [[b"the", token[:96], b"owl"]]) for case in cases]
    assert [o.answers for o in runtime(cases)] == [o.answers for o in run_reference(cut)]
