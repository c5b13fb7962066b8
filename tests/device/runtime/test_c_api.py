"""The C API's own contract, under ASan and UBSan, with workspaces of the exact size."""

import itertools
from dataclasses import replace

import pytest

from support.random_cascades import DECODERS, either_version
from support.random_commands import random_commands
from support.random_models import WORDS, random_model, random_sentences
from support.runtimes import STATUSES, Case, Outcome, read_reference, run_c, run_reference

KERNELS = {
    "PACKED": [("greedy", False), ("viterbi", True)],
    "DENSE": [("dense", False), ("dense", True)],
    "CASCADE": [("cascade", False)],
    "SPAN_CASCADE": [("cascade", True)],
    "COMMANDS": [("commands", True)],
}
KINDS = [
    ("greedy", True),
    ("viterbi", True),
    ("dense", True),
    ("cascade", True),
    ("cascade", False),
]
PUNCTUATED = [[".", "!?"], ["«", "owl", "--", "Oslo", "."], ["in"]]


@pytest.mark.parametrize("speech", [False, True])
@pytest.mark.parametrize("decoder", DECODERS)
def test_words_and_spans_come_with_their_byte_offsets(c_api, decoder, speech):
    cases = [
        Case(
            either_version(seed, decoder, spans=True, speech=speech),
            [*random_sentences(seed, 6), *PUNCTUATED],
        )
        for seed in range(12)
    ]
    outcomes = c_api(cases)
    assert outcomes == run_reference(cases)
    assert sum(len(outcome.spans) for outcome in outcomes) > 50


@pytest.mark.parametrize(("decoder", "spans"), KINDS)
def test_either_callback_may_be_absent(c_api, decoder, spans):
    model = either_version(6, decoder, spans=spans, speech=True)
    sentences = [*random_sentences(2), *PUNCTUATED]
    choices = itertools.product((True, False), repeat=2)
    both, words, only_spans, neither = c_api([Case(model, sentences, callbacks=c) for c in choices])
    assert both.words and bool(both.spans) == spans
    assert words == replace(both, spans=[], span_percents=[])
    assert only_spans == replace(both, words=[], percents=[])
    assert neither == Outcome("ok")


def test_a_model_without_spans_reports_none(c_api):
    [outcome] = c_api([Case(random_model(2, spans=False), random_sentences(2))])
    assert any(outcome.tags) and not outcome.spans


@pytest.mark.parametrize(("decoder", "spans"), KINDS)
def test_small_or_misaligned_buffers_are_refused(c_api, decoder, spans):
    [outcome] = c_api([Case(either_version(0, decoder, spans=spans), misuse=True)])
    *statuses, no_such_tag = outcome.misuse
    assert [STATUSES[s] for s in statuses] == ["workspace", "workspace", "alignment", "alignment"]
    assert no_such_tag


@pytest.mark.parametrize("seed", range(6))
def test_dense_windows_never_change_a_word_or_span(c_api, seed):
    model, sentences = random_model(seed, decoder="dense", spans=True), random_sentences(seed)
    windows = [(0, 0), (1, 1), (2, 65535), (7, 3), (1024, 50)]
    first, *others = c_api([Case(model, sentences, windows=pair) for pair in windows])
    assert first.tags == run_reference([Case(model, sentences)])[0].tags
    assert all(other == first for other in others)


def test_too_wide_a_window_is_refused(c_api):
    assert c_api([Case(random_model(0, decoder="dense"), windows=(1025, 0))])[0].status == "window"


@pytest.mark.parametrize("optimise", ["-Os", pytest.param("-O2", marks=pytest.mark.long)])
@pytest.mark.parametrize("kept", KERNELS)
def test_a_build_with_one_kernel(tmp_path, kept, optimise):
    cases, expected = [], []
    for kernel, kinds in KERNELS.items():
        for (decoder, spans), seed in itertools.product(kinds, range(20 if kernel == kept else 1)):
            is_commands = decoder == "commands"
            model = (
                random_commands(seed) if is_commands else either_version(seed, decoder, spans=spans)
            )
            cases.append(Case(model, [*random_sentences(seed, 4), *PUNCTUATED]))
            refusal = "no dense" if (kernel, kept) == ("DENSE", "PACKED") else "no kernel"
            expected += run_reference(cases[-1:]) if kernel == kept else [Outcome(refusal)]
    flags = [optimise, *(f"-DTW_NO_{kernel}" for kernel in KERNELS if kernel != kept)]
    assert run_c(tmp_path, cases, flags) == expected


@pytest.mark.parametrize(("decoder", "spans"), KINDS)
def test_a_sentence_with_no_end_fits_the_same_workspace(c_builds, decoder, spans):
    """It is longer than a 16-bit counter, as is its stretch of tokens that speech leaves unread."""
    model = either_version(4, decoder, spans=spans, speech=True)
    tokens = [*WORDS[:10] * 6600, *["."] * 66_000, "owl"]
    [outcome] = c_builds["c"]([Case(model, [tokens])])
    assert len(outcome.tags) == len(tokens)
    assert sum(opens for *_, opens in outcome.words) == 1
    assert outcome.tags[:100] == read_reference(model).tag_numbers(tokens[:200])[:100]
