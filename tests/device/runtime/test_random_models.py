"""Every runtime gives the reference's tags, for models that mix all that the format allows."""

import functools
import random

from support.random_models import WORDS, random_model, random_sentences
from support.runtimes import Case, run_reference

BROKEN = (
    *(b"\xff", b"\x80", b"\xc3", b"\xe2\x82", b"\xf0\x9f\xa6", b"\0"),
    *(b"\xc0\xaf", b"\xe0\x9f\xbf", b"\xf0\x8f\xbf\xbf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"),
)


def odd_token(rng):
    pieces = [*BROKEN, *(word.encode() for word in WORDS)]
    return b"".join(rng.choices(pieces, k=rng.randint(1, 3)))


@functools.cache
def expectations():
    cases = []
    for seed in range(120):
        rng = random.Random(seed)
        odd = [odd_token(rng) for _ in range(8)]
        cases.append(Case(random_model(seed), [*random_sentences(seed, 6), odd, ["", "owls"], []]))
    return cases, run_reference(cases)


def test_tags_are_the_references(runtime):
    cases, expected = expectations()
    for seed, (outcome, reference) in enumerate(zip(runtime(cases), expected, strict=True)):
        assert (outcome.status, outcome.tags) == ("ok", reference.tags), f"seed {seed}"


def test_the_models_are_lively_enough_to_show_a_difference():
    _, expected = expectations()
    assert sum(len(set(outcome.tags)) >= 3 for outcome in expected) > len(expected) / 2


def test_a_token_of_a_megabyte_counts_as_its_first_96_bytes(runtime):
    token = "Жук".encode() * 175_000
    cases = [Case(random_model(seed), [[b"the", token, b"owl"]]) for seed in (3, 5)]
    cut = [Case(case.model, [[b"the", token[:96], b"owl"]]) for case in cases]
    assert [o.tags for o in runtime(cases)] == [o.tags for o in run_reference(cut)]
