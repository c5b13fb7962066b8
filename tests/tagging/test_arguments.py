"""What callers really pass to the Python API."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tagwren
from tagwren import Sentence

TOKENS = ["Play", "some", "jazz", "on", "Spotify"]
TAGGER = tagwren.load("snips/crf-speech-32KB")
CORPUS = tagwren.read_corpus("sample:slots").sentences


@pytest.mark.parametrize("form", [tuple, iter, np.array, lambda t: np.array(t, dtype=object)])
def test_any_iterable_of_tokens_is_a_sentence(form):
    assert TAGGER.tag(form(TOKENS)) == TAGGER.tag(TOKENS)
    assert TAGGER.tag_many(form(TOKENS) for _ in range(2)) == [TAGGER.tag(TOKENS)] * 2
    assert TAGGER.tag_with_confidence(form(TOKENS)) == TAGGER.tag_with_confidence(TOKENS)


@pytest.mark.parametrize("text", ["Play jazz", np.str_("Play jazz"), b"Play jazz"])
def test_a_string_is_not_a_sentence(text):
    for call in (
        TAGGER.tag,
        TAGGER.tag_with_confidence,
        lambda text: TAGGER.tag_many(np.array([text])),
        lambda text: tagwren.train([Sentence(text, ["O"] * len(text))]),
        lambda text: tagwren.evaluate(TAGGER, [Sentence(text, ["O"] * len(text))]),
    ):
        with pytest.raises(TypeError, match="list of tokens"):
            call(text)


def test_generators_and_numpy_train_the_same_model():
    def arrays():
        return (Sentence(np.array(s.tokens), np.array(s.labels)) for s in CORPUS)

    plain = tagwren.train(CORPUS, dev=CORPUS, budget=2000, seed=1)
    other = tagwren.train(arrays(), dev=arrays(), budget=np.float32(2000), seed=np.int64(1))
    assert (other.tagger.data, other.dev_score) == (plain.tagger.data, plain.dev_score)
    assert pickle.dumps(other.settings) == pickle.dumps(plain.settings)
    assert tagwren.evaluate(plain.tagger, arrays()) == tagwren.evaluate(plain.tagger, CORPUS)


@pytest.mark.parametrize("name", ["budget", "features", "seed"])
@pytest.mark.parametrize("value", [float("nan"), -1, [1]])
def test_a_size_or_seed_that_is_no_number_is_refused(name, value):
    with pytest.raises(tagwren.TagwrenError, match=f"{name} must be a number"):
        tagwren.train(CORPUS, **{name: value})


def test_an_infinite_budget_keeps_every_feature():
    unlimited = tagwren.train(CORPUS, budget=float("inf"))
    assert unlimited.tagger.data == tagwren.train(CORPUS, budget="10MB").tagger.data


def test_labels_that_are_not_text_and_rows_that_are_not_sentences_are_refused():
    with pytest.raises(TypeError, match="sentence 1 has another"):
        tagwren.train([Sentence(("a", "b"), (1, 2))])
    with pytest.raises(TypeError, match="Sentence"):
        tagwren.train([(("a",), ("X",))])


def test_threads_that_share_a_stream_get_one_tag_for_each_token():
    stream = TAGGER.stream()

    def push_many(_):
        return sum(len(stream.push(token)) for token in TOKENS * 2000)

    with ThreadPoolExecutor(4) as pool:
        settled = sum(pool.map(push_many, range(4)))
    assert settled + len(stream.end_sentence()) == 4 * len(TOKENS) * 2000
