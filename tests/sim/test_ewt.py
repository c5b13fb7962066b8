"""The figures that the simulator is there to show, on the English Web Treebank."""

import pytest

import tagwren
from support import EWT_DEV, EWT_TEST, EWT_TRAIN, data_path
from tagwren.corpus.reading import read_corpus
from tagwren.power.profile_file import load_profile
from tagwren.sim.job import first_words
from tagwren.sim.simulate import simulate
from tagwren.tagging.manifest import read_models

PXA270 = load_profile("pxa270")


@pytest.mark.parametrize("words", [2000, pytest.param(None, marks=pytest.mark.long)])
def test_the_papers_model_on_xscale(words):
    train, dev, test = (
        read_corpus(data_path(part), label="xpos").sentences
        for part in (EWT_TRAIN, EWT_DEV, EWT_TEST)
    )
    packed, dense = (
        tagwren.train(train, dev=dev, templates="paper", features=11000, layout=layout).tagger
        for layout in ("packed", "dense")
    )
    text = [sentence.tokens for sentence in test]
    text = first_words(text, words) if words else text
    host = [tag for tags in packed.tag_many(text) for tag in tags]
    assert simulate(packed, text, PXA270).tags == host
    assert simulate(packed, first_words(text, 200), PXA270).cycles_per_word <= 1500

    short = first_words(text, 20)
    for wwin, fwin in [(1, 10), (10, 50), (50, 1)]:
        result = simulate(dense, short, PXA270, wwin=wwin, fwin=fwin)
        assert result.tags == [tag for tags in packed.tag_many(short) for tag in tags]


@pytest.mark.parametrize(
    ("board", "words"),
    [
        ("pxa270", 2000),
        ("microbit", 2000),
        ("cortex-m4", 2000),
        pytest.param("pxa270", None, marks=pytest.mark.long),
    ],
)
def test_the_best_ready_model_that_fits_gives_the_hosts_tags(board, words):
    profile = load_profile(board)
    fitting = [m for m in read_models("penn").models if m.bytes <= profile.core.flash_bytes]
    tagger = tagwren.load(max(fitting, key=lambda entry: entry.dev_score).path)
    text = [sentence.tokens for sentence in read_corpus(data_path(EWT_TEST)).sentences]
    text = first_words(text, words) if words else text
    assert simulate(tagger, text, profile).tags == [
        t for tags in tagger.tag_many(text) for t in tags
    ]
