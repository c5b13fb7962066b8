"""The C API's own contract, under ASan and UBSan, with workspaces of the exact size."""

import itertools

import pytest

from support.random_models import WORDS, random_model, random_sentences
from support.reference import SPEECH, Reference, characters
from support.runtimes import STATUSES, Case, run_c, run_reference

DECODERS = ("greedy", "viterbi", "dense")


def expected_reports(case):
    """The words and spans that the reference's tags imply. An unread word has no range."""
    reference = Reference(case.model)
    speech, words, spans, offset = reference.flags & SPEECH, [], [], 0
    for tokens in case.tokens():
        for index, (token, tag) in enumerate(
            zip(tokens, reference.tag_numbers(tokens), strict=True)
        ):
            place = offset, offset + len(token)
            offset += len(token) + 1
            unread = speech and not characters(token, speech)
            words.append((tag, None if unread else place, index == 0))
            if tag >= reference.first_inside and not unread:
                spans[-1] = spans[-1][0], place[1], spans[-1][2]
            elif tag and not unread:
                spans.append((*place, reference.names[tag][2:]))
    return words, spans


@pytest.mark.parametrize("speech", [False, True])
@pytest.mark.parametrize("decoder", DECODERS)
def test_words_and_spans_come_with_their_byte_offsets(c_api, decoder, speech):
    cases = [
        Case(
            random_model(seed, decoder=decoder, spans=True, speech=speech),
            [*random_sentences(seed, 6), [".", "!?"], ["«", "owl", "--", "Oslo", "."], ["in"]],
        )
        for seed in range(12)
    ]
    outcomes = c_api(cases)
    for case, outcome in zip(cases, outcomes, strict=True):
        words = [
            (tag, None if speech and start == end else (start, end), opens)
            for tag, start, end, opens in outcome.words
        ]
        assert (words, outcome.spans) == expected_reports(case)
    assert sum(len(outcome.spans) for outcome in outcomes) > 50


def test_either_callback_may_be_absent(c_api):
    model, sentences = random_model(2, spans=True, speech=True), random_sentences(2)
    choices = itertools.product((True, False), repeat=2)
    both, words, spans, neither = c_api([Case(model, sentences, callbacks=c) for c in choices])
    assert both.words and both.spans
    assert (words.words, words.spans) == (both.words, [])
    assert (spans.words, spans.spans) == ([], both.spans)
    assert (neither.status, neither.words, neither.spans) == ("ok", [], [])


def test_a_model_without_spans_reports_none(c_api):
    [outcome] = c_api([Case(random_model(2, spans=False), random_sentences(2))])
    assert any(outcome.tags) and not outcome.spans


@pytest.mark.parametrize("decoder", DECODERS)
def test_small_or_misaligned_buffers_are_refused(c_api, decoder):
    [outcome] = c_api([Case(random_model(0, decoder=decoder), misuse=True)])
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


def test_a_build_without_the_dense_kernel(tmp_path):
    cases = [Case(random_model(1, decoder=decoder), random_sentences(1)) for decoder in DECODERS]
    *packed, dense = run_c(tmp_path, cases, flags=["-DTW_NO_DENSE", "-Os"])
    assert [o.tags for o in packed] == [o.tags for o in run_reference(cases[:2])]
    assert dense.status == "no dense"


@pytest.mark.parametrize("decoder", DECODERS)
def test_a_sentence_with_no_end_fits_the_same_workspace(c_api, decoder):
    """It is longer than a 16-bit counter, as is its stretch of tokens that speech leaves unread."""
    model = random_model(4, decoder=decoder, speech=True)
    tokens = [*WORDS[:10] * 6600, *["."] * 66_000, "owl"]
    [outcome] = c_api([Case(model, [tokens])])
    assert len(outcome.tags) == len(tokens)
    assert sum(opens for *_, opens in outcome.words) == 1
    assert outcome.tags[:100] == Reference(model).tag_numbers(tokens[:200])[:100]
