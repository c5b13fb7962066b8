"""Every learner, through `tagwren.train`."""

import itertools
import pickle
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pycrfsuite
import pytest

import tagwren
from support import data_path
from tagwren import Sentence, TagwrenError
from tagwren.tagging.scoring import score

LINEAR = ["nb", "maxent", "crf"]
LEARNERS = [*LINEAR, "cascade"]


def train(sentences, **options):
    return tagwren.train(sentences, dev=sentences[:20], **options)


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_larger_budget_fits_and_buys_accuracy(sample, learner):
    scores = []
    for budget in (900 if learner == "cascade" else 700, 2000, 6000):
        tagger = train(sample, learner=learner, budget=budget).tagger
        assert 0.8 * budget < len(tagger.data) <= budget
        scores.append(tagwren.evaluate(tagger, sample).accuracy)
    assert scores == sorted(scores)
    assert scores[-1] > 0.85


@pytest.mark.parametrize(
    "options", [*({"learner": learner} for learner in LEARNERS), {"layout": "dense"}]
)
def test_a_budget_too_small_is_refused_with_the_smallest_that_works(sample, options):
    with pytest.raises(TagwrenError, match="smallest") as refusal:
        train(sample, budget=100, **options)
    smallest = int(re.search(r"works is (\d+) bytes", str(refusal.value))[1])
    assert len(train(sample, budget=smallest, **options).tagger.data) == smallest
    with pytest.raises(TagwrenError, match="smallest"):
        train(sample, budget=smallest - 1, **options)


@pytest.mark.parametrize("learner", LINEAR)
def test_features_sets_the_count(sample, learner):
    assert 180 <= train(sample, learner=learner, features=200).tagger.info.features <= 200


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_same_seed_gives_the_same_bytes(sample, learner):
    first, again, other = (
        tagwren.train(sample[:60], learner=learner, budget="3KB", seed=seed) for seed in (1, 1, 2)
    )
    assert first.tagger.data == again.tagger.data
    assert first.dev_score == again.dev_score != other.dev_score


@pytest.mark.parametrize("learner", LEARNERS)
def test_span_models_give_only_valid_sequences(commands, learner):
    tagger = train(commands, learner=learner, budget="6KB").tagger
    assert tagwren.evaluate(tagger, commands).f1 > 0.6
    words = [token for sentence in commands for token in sentence.tokens]
    draw = random.Random(0)
    insides = 0
    for tags in tagger.tag_many(draw.choices(words, k=30) for _ in range(200)):
        for previous, tag in itertools.pairwise(["O", *tags]):
            insides += tag.startswith("I-")
            assert not tag.startswith("I-") or previous[2:] == tag[2:]
    assert insides > 20


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_speech_model_ignores_case_and_punctuation(commands, learner):
    tagger = train(commands, learner=learner, budget="6KB", normalise="speech").tagger
    for sentence in commands:
        spoken = [re.sub(r"[\W_]", "", token.lower()) for token in sentence.tokens]
        tags = tagger.tag(["¿", *map(str.upper, sentence.tokens), "!"])
        heard = [tag for tag, word in zip(tags[1:-1], spoken, strict=True) if word]
        assert heard == tagger.tag([word for word in spoken if word])
        assert tags[0] == tags[-1] == "O"


@pytest.mark.parametrize("learner", ["maxent", "crf", "cascade"])
def test_earlier_tags_carry_what_no_word_can(learner):
    """Only the first word tells the parity, and it soon leaves the window."""
    draw = random.Random(0)
    sentences = []
    for _ in range(80):
        start, length = draw.randrange(2), draw.randrange(6, 14)
        labels = tuple("AB"[(start + place) % 2] for place in range(length))
        sentences.append(Sentence(("ab"[start], *["x"] * (length - 1)), labels))
    tagger = train(sentences, learner=learner).tagger
    assert tagger.tag(["b", *["x"] * 30]) == list("BA" * 16)[:31]


@pytest.mark.parametrize("learner", LEARNERS)
def test_unlabelled_tokens_are_context_and_never_a_tag(learner):
    sentences = [Sentence((first, "x"), (None, first.upper())) for first in "abc" * 10]
    tagger = train(sentences, learner=learner).tagger
    assert sorted(tagger.tags) == ["A", "B", "C"]
    assert [tagger.tag([first, "x"])[1] for first in "abc"] == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("learner", "count"),
    [*itertools.product(LEARNERS, [1, 130]), ("maxent", 255), ("cascade", 255)],
)
def test_from_one_tag_to_the_most(learner, count):
    sentences = [Sentence((f"w{n}", f"v{n}"), (f"t{n}",) * 2) for n in range(count)] * 3
    tagger = train(sentences, learner=learner).tagger
    assert len(tagger.tags) == count
    assert tagwren.evaluate(tagger, sentences).accuracy > 0.98


def test_the_learner_is_as_good_in_another_script(sample):
    cyrillic = "абвгдежзийклмнопрстуфхцчшщ"
    latin = "abcdefghijklmnopqrstuvwxyz"
    table = str.maketrans(latin + latin.upper(), cyrillic + cyrillic.upper())
    ciphered = [Sentence(tuple(t.translate(table) for t in s.tokens), s.labels) for s in sample]
    scores = [
        tagwren.train(text[30:], dev=text[:30], learner="maxent").dev_score
        for text in (sample, ciphered)
    ]
    assert scores[0] > 0.7
    assert scores[1] == pytest.approx(scores[0], abs=0.03)


@pytest.mark.parametrize(
    ("sentences", "options", "cause"),
    [
        ([], {}, "no labelled token"),
        ([Sentence(("a",), (None,))], {}, "no labelled token"),
        ([Sentence(("a", "b"), ("X",))], {}, "2 tokens and 1 labels"),
        ([Sentence(("a",), (f"t{n}",)) for n in range(256)], {}, "256 tags"),
        ([Sentence(("a",), ("X\0",))], {}, "NUL"),
        ([Sentence(("?",), ("X",))], {"normalise": "speech"}, "all are punctuation"),
        ([Sentence(("a",), ("X",))], {"learner": "svm"}, "one of nb, maxent, crf"),
        ([Sentence(("a",), ("X",))], {"features": 5, "budget": 900}, "not both"),
        ([Sentence(("a",), ("X",))], {"learner": "crf", "layout": "dense"}, "--layout packed"),
        ([Sentence(("a",), ("X",))], {"templates": "word,colour"}, "'colour' is not a template"),
        ([Sentence(("a",), ("X",))], {"templates": "word[9]"}, "±4"),
        ([Sentence(("a",), ("X",))], {"templates": "tag[-1]"}, "maxent"),
        ([Sentence(("a",), ("X",))], {"templates": "tag", "learner": "maxent"}, "earlier tags"),
    ],
)
def test_what_cannot_be_trained_is_refused(sentences, options, cause):
    with pytest.raises(TagwrenError, match=cause):
        tagwren.train(sentences, **options)


def test_a_tagger_serves_threads_streams_and_other_processes(sample):
    tagger = train(sample, learner="crf", budget="6KB").tagger
    sentences = [sentence.tokens for sentence in sample]
    expected = [tagger.tag(tokens) for tokens in sentences]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tagger.tag_many, [sentences] * 8)) == [expected] * 8
    assert pickle.loads(pickle.dumps(tagger)).tag_many(iter(sentences)) == expected
    stream = tagger.stream()
    for tokens, tags in zip(sentences, expected, strict=True):
        assert [
            tag for token in tokens for tag in stream.push(token)
        ] + stream.end_sentence() == tags
    with pytest.raises(TypeError, match="list of tokens"):
        tagger.tag("not split")


def test_the_crf_is_as_accurate_as_crfsuite(tmp_path):
    """Both learn from the same features, with no budget to speak of."""
    learn, held = (
        tagwren.read_corpus(data_path(f"snips-slots/snips-{part}.bio.gz")).sentences
        for part in ("train", "test")
    )

    def features(tokens):
        words = ["<s>", *map(str.lower, tokens), "</s>"]
        return [
            [f"p={before}", f"w={word}", f"n={after}", f"s={word[-2:]}", f"c={token[0].isupper()}"]
            for token, before, word, after in zip(tokens, words, words[1:], words[2:], strict=False)
        ]

    trainer = pycrfsuite.Trainer(params={"c2": 0.1, "max_iterations": 50}, verbose=False)
    for sentence in learn[::20]:
        trainer.append(features(sentence.tokens), sentence.labels)
    trainer.train(str(tmp_path / "peer"))
    peer = pycrfsuite.Tagger()
    peer.open(str(tmp_path / "peer"))
    theirs = score([s.labels for s in held], [peer.tag(features(s.tokens)) for s in held]).f1

    same = "word word[-1] word[+1] suffix2 capital"
    ours = tagwren.train(learn[::20], dev=held, learner="crf", templates=same)
    assert theirs > 0.7
    assert ours.dev_score == pytest.approx(theirs, abs=0.02)
