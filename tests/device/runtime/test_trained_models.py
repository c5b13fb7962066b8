"""For what the learners really make, every runtime gives the reference's tags."""

import functools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tagwren
from support import EWT_DEV, EWT_TEST, data_path
from support.random_cascades import random_cascade
from support.random_models import WORDS, random_model, random_sentences
from support.runtimes import HOST_REFUSALS, Case, read_reference, run_reference
from tagwren.corpus.reading import read_corpus
from tagwren.power.profile_file import load_profile
from tagwren.sim.simulate import simulate
from tagwren.tagging.tagger import ModelError, Tagger
from tagwren.text.tokens import encode_token

RECIPES = {
    "nb": ("sample:pos", {"templates": "paper"}),
    "nb-dense": ("sample:pos", {"layout": "dense", "features": 150}),
    "nb-spans": ("sample:slots", {}),
    "maxent": ("sample:pos", {"learner": "maxent", "budget": 3000}),
    "maxent-speech": ("sample:slots", {"learner": "maxent", "normalise": "speech"}),
    "crf": ("sample:pos", {"learner": "crf"}),
    "crf-speech": ("sample:slots", {"learner": "crf", "normalise": "speech", "budget": 3000}),
    "cascade": ("sample:pos", {"learner": "cascade", "budget": 3000}),
    "cascade-speech": (
        "sample:slots",
        {"learner": "cascade", "normalise": "speech", "budget": 3000},
    ),
}


@functools.cache
def trained(name):
    """A tagger, and sentences of its own kind among odd ones."""
    corpus, options = RECIPES[name]
    sentences = read_corpus(corpus).sentences[:80]
    text = [list(sentence.tokens) for sentence in sentences[55:]]
    return tagwren.train(sentences[:60], **options).tagger, [*text, *random_sentences(0, 6)]


def flat_tags(tagger, sentences):
    return [tag for tokens in sentences for tag in read_reference(tagger.data).tag(tokens)]


def test_c_and_micropython(runtime):
    cases = [Case(tagger.data, text) for tagger, text in map(trained, RECIPES)]
    assert [o.answers for o in runtime(cases)] == [o.answers for o in run_reference(cases)]


@pytest.mark.parametrize("board", ["pxa270", "microbit", "cortex-m4"])
def test_emulated_arm(board):
    models = [(Tagger(random_model(seed)), random_sentences(seed, 4)) for seed in range(12)]
    models += [(Tagger(random_cascade(seed)), random_sentences(seed, 4)) for seed in range(16)]
    for tagger, text in [*map(trained, RECIPES), *models]:
        if tagger.info.ram_bytes < 8000:
            found = simulate(tagger, text, load_profile(board)).tags
            assert list(found) == flat_tags(tagger, text)


invalid_utf8 = st.binary(max_size=9).map(lambda data: data.decode(errors="surrogateescape"))
tokens = st.sampled_from(WORDS) | st.text(max_size=8) | st.text(min_size=40) | invalid_utf8


@settings(max_examples=25)
@pytest.mark.parametrize("name", RECIPES)
@given(odd=st.lists(st.lists(tokens, max_size=8), max_size=4))
def test_the_host_on_any_text(name, odd):
    tagger, text = trained(name)
    sentences = [*odd, text[len(odd)]]
    encoded = [[encode_token(token) for token in sentence] for sentence in sentences]
    assert tagger.tag_many(sentences) == list(map(read_reference(tagger.data).tag, encoded))


def test_the_host_on_random_models():
    for seed in range(40):
        tagger, text = Tagger(random_model(seed)), random_sentences(seed, 4)
        assert tagger.tag_many(text) == list(map(read_reference(tagger.data).tag, text)), (
            f"seed {seed}"
        )


def test_the_hosts_confidences_on_random_cascades():
    for seed in range(40):
        tagger = Tagger(random_cascade(seed))
        for tokens in random_sentences(seed, 4):
            reference = read_reference(tagger.data)
            chances = [percent / 100 for percent in reference.answer(tokens).percents]
            assert tagger.tag_with_confidence(tokens) == (reference.tag(tokens), chances), seed


@pytest.mark.parametrize("name", ["maxent", "cascade"])
def test_the_host_refuses_what_the_reference_does(name):
    model = trained(name)[0].data
    cut = [model[:size] for size in range(1, len(model))]
    flipped = [model[:at] + bytes([model[at] ^ 16]) + model[at + 1 :] for at in range(len(model))]
    files = [*cut, *flipped, b"Owls\tNNS\n" * 9]
    for data, outcome in zip(files, run_reference(map(Case, files)), strict=True):
        with pytest.raises(ModelError, match=HOST_REFUSALS[outcome.status]):
            Tagger(data)


@pytest.mark.long
def test_all_of_ewt_test_on_the_host_the_xscale_and_the_reference():
    training, test = (
        read_corpus(data_path(p), label="xpos").sentences for p in (EWT_DEV, EWT_TEST)
    )
    tagger = tagwren.train(training, features=11_000).tagger
    text = [sentence.tokens for sentence in test]
    expected = flat_tags(tagger, text)
    assert [tag for tags in tagger.tag_many(text) for tag in tags] == expected
    assert list(simulate(tagger, text, load_profile("pxa270")).tags) == expected
