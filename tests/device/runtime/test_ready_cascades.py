"""On their test sets, the ready cascades give the reference's answers wherever they run."""

import functools

import pytest

import tagwren
from support import EWT_TEST, data_path
from support.runtimes import Case, run_micropython, run_reference
from tagwren.corpus.reading import read_corpus
from tagwren.power.profile_file import load_profile
from tagwren.sim.simulate import simulate
from tagwren.text.tokens import encode_token

TEST_SETS = {"penn/cascade-64KB": EWT_TEST, "snips/cascade-32KB": "snips-slots/snips-test.bio.gz"}

pytestmark = [
    pytest.mark.parametrize("model", TEST_SETS),
    pytest.mark.parametrize(
        "every", [pytest.param(20, id="sample"), pytest.param(1, id="all", marks=pytest.mark.long)]
    ),
]


@functools.cache
def expectations(model, every):
    """The tagger, its sentences, the same as a board gets them, and the reference's outcome."""
    tagger = tagwren.load(model)
    text = [s.tokens for s in read_corpus(data_path(TEST_SETS[model])).sentences[::every]]
    case = Case(tagger.data, [list(map(encode_token, tokens)) for tokens in text])
    [expected] = run_reference([case])
    assert len(set(expected.tags)) > 20
    return tagger, text, case, expected


def test_the_host(model, every):
    tagger, text, _, expected = expectations(model, every)
    names = [tagger.tags[tag] for tag in expected.tags]
    assert [tag for tags in tagger.tag_many(text) for tag in tags] == names
    chances = [chance for tokens in text for chance in tagger.tag_with_confidence(tokens)[1]]
    assert chances == [percent / 100 for percent in expected.percents]


def test_sanitised_c(c_api, model, every):
    *_, case, expected = expectations(model, every)
    assert c_api([case]) == [expected]


def test_micropython(tmp_path, model, every):
    *_, case, expected = expectations(model, every)
    assert run_micropython(tmp_path, [case], "viper")[0].answers == expected.answers


@pytest.mark.parametrize("board", ["pxa270", "microbit", "cortex-m4"])
def test_emulated_arm(board, model, every):
    tagger, text, _, expected = expectations(model, every)
    found = simulate(tagger, text, load_profile(board)).tags
    assert list(found) == [tagger.tags[tag] for tag in expected.tags]
