"""A damaged model gets the same specific refusal from every runtime, and never a wild read."""

import functools
import random
import struct

import pytest

from support import cli
from support.random_cascades import random_cascade
from support.random_models import random_model, random_sentences, sealed
from support.reference import RefusedError
from support.runtimes import HOST_REFUSALS, Case, read_reference, run_reference

CASCADES = ("cascade", "span-cascade")
DECODERS = ("greedy", "viterbi", "dense", *CASCADES)
each_version = pytest.mark.parametrize("decoder", ["greedy", "span-cascade"])


@functools.cache
def small_model(decoder, at_least=300):
    if decoder in CASCADES:
        return random_cascade(at_least, spans=decoder == "span-cascade", plain=True)
    models = (random_model(seed, decoder=decoder, spans=True) for seed in range(1000))
    return next(model for model in models if at_least < len(model) < at_least + 400)


def flipped(model, bit):
    data = bytearray(model)
    data[bit // 8] ^= 1 << bit % 8
    return bytes(data)


def statuses(runtime, models):
    return [outcome.status for outcome in runtime([Case(model) for model in models])]


@each_version
def test_a_model_cut_at_any_length(runtime, decoder):
    model = small_model(decoder)
    assert statuses(runtime, [model[:n] for n in range(len(model))]) == ["truncated"] * len(model)


@each_version
def test_one_flipped_bit(runtime, decoder):
    model = small_model(decoder)
    damaged = [flipped(model, bit) for bit in [*range(128), *range(128, 8 * len(model), 37)]]
    found = statuses(runtime, damaged)
    assert found == statuses(run_reference, damaged)
    assert set(found) == {"magic", "version", "truncated", "checksum"}


@each_version
def test_a_text_file_a_newer_format_and_trailing_bytes(runtime, decoder):
    model = small_model(decoder)
    newer = sealed(model[:4] + struct.pack("<H", 3) + model[6:])
    files = [b"The\tDT\nowl\tNN\n" * 20, b"hi", newer, model + b"\xff" * 99]
    assert statuses(runtime, files) == ["magic", "magic", "version", "ok"]


@functools.cache
def resealed_cases(decoder):
    """Models changed in a few bytes, mostly of their header and tables, under a right checksum."""
    rng, cases = random.Random(0), []
    first_parts = (170, 400) if decoder in CASCADES else (44, 140)
    for _ in range(300):
        data = bytearray(small_model(decoder, rng.choice((300, 700))))
        for _ in range(rng.choice((1, 1, 2))):
            at = rng.randrange(16, rng.choice((*first_parts, len(data))))
            data[at] = rng.choice((0, 1, 127, data[at] + 1 & 255, data[at] - 1 & 255, 128, 255))
        if rng.random() < 0.1:
            del data[rng.randrange(60, len(data)) :]
        if names_are_text(data):
            cases.append(Case(sealed(data), random_sentences(1, 2)))
    return cases, statuses(run_reference, [case.model for case in cases])


def names_are_text(data):
    """C hands names on as bytes, where Python must refuse those that are not UTF-8."""
    try:
        return all(name.decode() is not None for name in read_reference(sealed(data)).names)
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


@pytest.mark.parametrize("decoder", CASCADES)
def test_a_changed_cascade_that_keeps_the_rules_gives_the_references_answers(runtime, decoder):
    cases = [
        case
        for case, status in zip(*resealed_cases(decoder), strict=True)
        if status == "ok" and read_reference(case.model).is_specified()
    ]
    assert len(cases) > 40
    assert [o.answers for o in runtime(cases)] == [o.answers for o in run_reference(cases)]


@pytest.mark.parametrize("decoder", CASCADES)
def test_the_commands_take_whatever_the_loader_does(tmp_path, decoder):
    path, text = tmp_path / "m.twm", "Owls don't hunt, at 5, in Oslo. The owl hunts!"
    odd = [random_cascade(seed, spans=decoder == "span-cascade") for seed in range(20)]
    models = [*(case.model for case in resealed_cases(decoder)[0][:100]), *odd]
    for model, status in zip(models, statuses(run_reference, models), strict=True):
        path.write_bytes(model)
        if status != "ok":
            assert HOST_REFUSALS[status] in cli("inspect", path, status=1).output
            continue
        assert "version 2" in cli("inspect", path).output
        for output in ("columns", "conllu", "json"):
            assert "Oslo" in cli("tag", path, "--output", output, stdin=text).stdout
