"""A damaged model gets the same specific refusal from every runtime, and never a wild read."""

import functools
import random
import struct

import pytest

from support.random_models import random_model, random_sentences, sealed
from support.reference import Reference, RefusedError
from support.runtimes import Case, run_reference

DECODERS = ("greedy", "viterbi", "dense")


@functools.cache
def small_model(decoder, at_least=300):
    models = (random_model(seed, decoder=decoder, spans=True) for seed in range(1000))
    return next(model for model in models if at_least < len(model) < at_least + 400)


def flipped(model, bit):
    data = bytearray(model)
    data[bit // 8] ^= 1 << bit % 8
    return bytes(data)


def statuses(runtime, models):
    return [outcome.status for outcome in runtime([Case(model) for model in models])]


def test_a_model_cut_at_any_length(runtime):
    model = small_model("greedy")
    assert statuses(runtime, [model[:n] for n in range(len(model))]) == ["truncated"] * len(model)


def test_one_flipped_bit(runtime):
    model = small_model("greedy")
    damaged = [flipped(model, bit) for bit in [*range(128), *range(128, 8 * len(model), 37)]]
    found = statuses(runtime, damaged)
    assert found == statuses(run_reference, damaged)
    assert set(found) == {"magic", "version", "truncated", "checksum"}


def test_a_text_file_a_newer_format_and_trailing_bytes(runtime):
    model = small_model("greedy")
    newer = sealed(model[:4] + struct.pack("<H", 3) + model[6:])
    files = [b"The\tDT\nowl\tNN\n" * 20, b"hi", newer, model + b"\xff" * 99]
    assert statuses(runtime, files) == ["magic", "magic", "version", "ok"]


@functools.cache
def resealed_cases(decoder):
    """Models changed in a few bytes, mostly of their header and groups, under a right checksum."""
    rng, cases = random.Random(0), []
    for _ in range(300):
        data = bytearray(small_model(decoder, rng.choice((300, 700))))
        for _ in range(rng.choice((1, 1, 2))):
            at = rng.randrange(16, rng.choice((44, 140, len(data))))
            data[at] = rng.choice((0, 1, 127, data[at] + 1 & 255, data[at] - 1 & 255, 128, 255))
        if rng.random() < 0.1:
            del data[rng.randrange(60, len(data)) :]
        if names_are_text(data):
            cases.append(Case(sealed(data), random_sentences(1, 2)))
    return cases, statuses(run_reference, [case.model for case in cases])


def names_are_text(data):
    """C hands names on as bytes, where Python must refuse those that are not UTF-8."""
    try:
        return all(name.decode() is not None for name in Reference(sealed(data)).names)
    except RefusedError:
        return True
    except UnicodeDecodeError:
        return False


@pytest.mark.parametrize("decoder", DECODERS)
def test_a_right_checksum_over_wrong_contents(runtime, decoder):
    cases, expected = resealed_cases(decoder)
    outcomes = runtime(cases)
    assert [outcome.status for outcome in outcomes] == expected
    assert min(expected.count("ok"), expected.count("malformed")) > 40
    tokens = sum(map(len, cases[0].sentences))
    assert {len(outcome.tags) for outcome in outcomes if outcome.status == "ok"} == {tokens}
