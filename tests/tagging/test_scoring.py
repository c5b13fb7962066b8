import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.chunk import conlltags2tree
from nltk.chunk.util import ChunkScore

from tagwren.io import TagwrenError
from tagwren.tagging.scoring import Confusion, SpanCounts, score
from tagwren.text.spans import Span, is_span_labels, to_iob2, to_labels, to_spans

IOB = st.sampled_from(["O", "B-a", "I-a", "B-b-c", "I-b-c"])
ANY_SCHEME = st.sampled_from(["O"] + [f"{p}-{t}" for p in "BIESLU" for t in "ab"])


def test_only_the_first_hyphen_splits():
    scores = score([["B-CITY-FROM"]], [["B-PORT-FROM"]])
    assert (scores.f1, list(scores.by_type)) == (0, ["CITY-FROM", "PORT-FROM"])


def test_plain_tags_have_no_span_scores():
    scores = score([["NOUN", "NOUN", "VERB"]], [["NOUN", "VERB", "VERB"]])
    assert (scores.metric, scores.main, scores.f1) == ("accuracy", pytest.approx(2 / 3), None)
    assert scores.confusions == (Confusion("NOUN", "VERB", 1),)
    assert "f1" not in scores.to_json()


def test_a_span_must_match_at_both_ends():
    gold = [["B-a", "I-a", "O", "B-b"], ["B-a"]]
    scores = score(gold, [["B-a", "O", "B-b", "B-b"], ["I-a"]])
    assert (scores.metric, scores.precision, scores.recall) == ("f1", 2 / 4, 2 / 3)
    assert scores.main == pytest.approx(4 / 7)
    assert scores.by_type == {"a": SpanCounts(2, 2, 1), "b": SpanCounts(1, 2, 1)}


def test_unlabelled_tokens_are_not_scored():
    scores = score([["B-a", None, "O"]], [["B-a", "B-b", "O"]])
    assert (scores.tokens, scores.accuracy, scores.f1) == (2, 1, 1)


def test_lengths_must_agree():
    with pytest.raises(TagwrenError, match="one predicted label"):
        score([["a"], ["b"]], [["a", "b"], []])


@given(st.lists(st.lists(st.tuples(IOB, IOB), min_size=1, max_size=8), min_size=1, max_size=4))
def test_span_scores_agree_with_nltk(sentences):
    gold, predicted = ([[pair[side] for pair in s] for s in sentences] for side in (0, 1))
    reference = ChunkScore()
    for pair in zip(gold, predicted, strict=True):
        reference.score(*(conlltags2tree([("w", "X", x) for x in labels]) for labels in pair))
    scores = score(gold, predicted, spans=True)
    expected = (reference.precision(), reference.recall(), reference.f_measure())
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected)


@given(st.lists(ANY_SCHEME, max_size=8))
def test_iob2_keeps_the_spans(labels):
    spans = to_spans(labels)
    assert list(to_iob2(labels)) == to_labels(spans, len(labels))
    assert to_spans(to_iob2(labels)) == spans


def test_spans_end_where_their_scheme_says():
    assert to_spans(["B-a", "E-a", "I-a", "S-a"]) == [
        Span(0, 2, "a"),
        Span(2, 3, "a"),
        Span(3, 4, "a"),
    ]
    assert to_iob2([None, "E-a", "O", "I-a"]) == (None, "I-a", "O", "B-a")


@pytest.mark.parametrize("labels", [["O"], [], ["B-a", "NN"], ["-LRB-"], ["B", "I", "O"], ["B-"]])
def test_other_labels_are_not_span_labels(labels):
    assert not is_span_labels(labels)
    assert is_span_labels(["O", None, "U-a"])
