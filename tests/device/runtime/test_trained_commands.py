"""Trained models with intents give the reference's answers on the host and on emulated ARM."""

import functools

import pytest

import tagwren
from support import data_path
from support.command_answers import assert_the_host_agrees
from support.commands import READY, STORED, UTTERANCES
from support.random_commands import random_commands, random_utterances
from support.reference_splitter import split_commands
from support.runtimes import Case, read_reference, reference_outcome, run_arm
from tagwren.corpus.templates.reading import read_templates


@pytest.mark.parametrize("name", [STORED, READY], ids=["stored", "ready"])
def test_the_host(name):
    tagger = tagwren.load(name)
    assert read_reference(tagger.data).is_specified()
    for one in (tagger, tagger.with_threshold(0)):
        assert_the_host_agrees(one, UTTERANCES)


def test_the_host_with_random_models():
    for seed in range(20):
        texts = [b" ".join(tokens).decode(errors="ignore") for tokens in random_utterances(seed, 6)]
        assert_the_host_agrees(tagwren.Tagger(random_commands(seed)), texts)


@pytest.mark.parametrize("name", [STORED, READY], ids=["stored", "ready"])
def test_c_with_awkward_tokens(any_c, name):
    model = tagwren.load(name).with_threshold(0).data
    starts = [text.encode().split()[:6] for text in UTTERANCES] * 3
    tokens = [a + b for a, b in zip(starts, random_utterances(0, len(starts)), strict=True)]
    case = Case(model, tokens)
    assert any_c([case]) == [reference_outcome(model, case.placed_tokens())]


def test_an_emulated_pico():
    """The tests on every core are long ones."""
    case = Case(STORED.read_bytes(), text="\n".join(UTTERANCES).encode())
    assert run_arm("pico", [case]) == [reference_outcome(case.model, split_commands(case.text))]


@functools.cache
def home_assistant():
    """The ready model, its test sentences, the same as a board gets them, and the answers."""
    tagger = tagwren.load(READY)
    sentences, _ = read_templates(data_path("home-assistant-en"), part="test")
    texts = [" ".join(sentence.tokens) for sentence in sentences]
    case = Case(tagger.data, text="\n".join(texts).encode())
    expected = reference_outcome(tagger.data, split_commands(case.text))
    assert len(expected.commands) == len(texts) > 1000 and len(expected.spans) > 1000
    return tagger, texts, case, expected


@pytest.mark.long
def test_every_home_assistant_sentence_on_the_host():
    assert_the_host_agrees(*home_assistant()[:2])


@pytest.mark.long
def test_every_home_assistant_sentence_in_c(any_c):
    *_, case, expected = home_assistant()
    assert any_c([case]) == [expected]
