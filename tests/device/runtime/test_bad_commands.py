"""A damaged model with intents gets the reference's refusal, and never a wild read."""

import functools
import random

import pytest

from support import cli
from support.random_commands import random_commands, random_utterances
from support.random_models import sealed
from support.runtimes import HOST_REFUSALS, Case, read_reference, run_reference

MODELS = [random_commands(seed, plain=True) for seed in range(4)]


def test_a_model_cut_or_with_a_bit_flipped(c_api):
    model = MODELS[0]
    damaged = [model[:size] for size in range(0, len(model), 7)]
    for bit in [*range(128), *range(128, 8 * len(model), 97)]:
        damaged.append(bytearray(model))
        damaged[-1][bit // 8] ^= 1 << bit % 8
    cases = [Case(bytes(data)) for data in damaged]
    outcomes = c_api(cases)
    assert outcomes == run_reference(cases)
    assert {one.status for one in outcomes} == {"magic", "version", "truncated", "checksum"}


@functools.cache
def resealed_cases(count):
    """Models changed in a few bytes, mostly of their tables, under a right checksum."""
    rng, cases = random.Random(0), []
    for seed in range(count):
        data = bytearray(rng.choice(MODELS))
        for _ in range(rng.choice((1, 1, 2))):
            at = rng.randrange(16, rng.choice((160, 300, len(data), len(data))))
            data[at] = rng.choice((0, 1, 127, data[at] + 1 & 255, data[at] - 1 & 255, 128, 255))
        cases.append(Case(sealed(data), random_utterances(seed, 2)))
    return cases, run_reference(cases)


@pytest.mark.parametrize("count", [200, pytest.param(2000, marks=pytest.mark.long)])
def test_a_right_checksum_over_wrong_contents(c_api, count):
    cases, expected = resealed_cases(count)
    compared = 0
    for seed, (case, outcome, reference) in enumerate(
        zip(cases, c_api(cases), expected, strict=True)
    ):
        assert (outcome.status, len(outcome.tags)) == (reference.status, len(reference.tags))
        if outcome.status == "ok" and read_reference(case.model).is_specified():
            assert outcome == reference, f"seed {seed}"
            compared += 1
    assert count / 5 < compared < count * 4 / 5


@pytest.mark.parametrize("count", [15, pytest.param(100, marks=pytest.mark.long)])
def test_the_commands_take_whatever_the_loader_does(tmp_path, count):
    path, text = tmp_path / "m.twm", "The owl hunts in Oslo at 7:30, twenty one times."
    odd = [Case(random_commands(seed)) for seed in range(count)]
    cases = [*resealed_cases(max(count, 200))[0][:count], *odd]
    for case, outcome in zip(cases, run_reference(cases), strict=True):
        path.write_bytes(case.model)
        if outcome.status != "ok":
            assert HOST_REFUSALS[outcome.status] in cli("inspect", path, status=1).output
            continue
        assert "version 2" in cli("inspect", path).output
        for output in ("columns", "conllu", "json"):
            assert "Oslo" in cli("tag", path, "--output", output, stdin=text).stdout
