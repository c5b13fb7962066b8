"""What only a cascade does, and the budget of RAM that every learner keeps to."""

import random
import re

import numpy as np
import pytest

import tagwren
from support import cli, cli_json, data_path
from tagwren import Sentence, TagwrenError
from tagwren.active.project.project import open_project
from tagwren.text.spans import to_spans


def train(sentences, **options):
    options = {"learner": "cascade", "budget": "6KB", "dev": sentences[::3]} | options
    return tagwren.train([s for n, s in enumerate(sentences) if n % 3], **options)


def least_in(refusal, option):
    return int(re.search(rf"least that works is {option} (\d+)", str(refusal.value))[1])


def test_cycles_are_kept_to_and_the_least_is_named(sample, tmp_path):
    with pytest.raises(TagwrenError) as refusal:
        train(sample, cycles=50)
    least = least_in(refusal, "--cycles")
    with pytest.raises(TagwrenError, match="least"):
        train(sample, cycles=least - 1)
    dev = tmp_path / "dev.txt"
    dev.write_text("".join("\n".join(f"{t}\tX" for t in s.tokens) + "\n\n" for s in sample[::3]))
    found = []
    for cycles in (least, least + 400):
        trained = train(sample, cycles=cycles)
        trained.save(tmp_path / "m.twm")
        counted = cli_json("simulate", tmp_path / "m.twm", dev)["mean_cycles_per_word"]
        assert round(counted) == trained.settings["simulated_cycles"] <= cycles
        found.append((counted, trained.dev_score))
    assert found[1][0] > found[0][0] + 200
    assert found[1][1] > found[0][1]


@pytest.mark.parametrize("learner", ["nb", "maxent", "crf", "cascade"])
@pytest.mark.parametrize("corpus", ["sample", "commands"])
def test_ram_is_kept_to_and_the_least_is_named(request, corpus, learner):
    sentences = request.getfixturevalue(corpus)[:45]
    with pytest.raises(TagwrenError) as refusal:
        train(sentences, learner=learner, ram=100)
    least = least_in(refusal, "--ram")
    with pytest.raises(TagwrenError, match="least"):
        train(sentences, learner=learner, ram=least - 1)
    for ram in (least, least + 150):
        assert train(sentences, learner=learner, ram=ram).tagger.info.ram_bytes <= ram


def test_ram_to_spare_changes_nothing(commands):
    assert train(commands, ram="8KB").tagger.data == train(commands).tagger.data


@pytest.mark.parametrize("length", [1, 3, 5])
@pytest.mark.parametrize("end", ["prefix", "suffix"])
def test_the_affix_that_decides_the_tag_is_found(end, length):
    """Only the letter that far from one end of a word tells its tag, and no word comes twice."""
    draw = random.Random(0)
    words = ["".join(draw.choices("abc" if length > 3 else "abcdef", k=14)) for _ in range(3000)]
    place = length - 1 if end == "prefix" else -length
    sentences = [Sentence((word,), (word[place],)) for word in words]
    assert train(sentences, budget="16KB").dev_score > 0.9


def test_own_templates_are_the_only_ones(sample, tmp_path):
    own = ["word", "tag[-1]+guess[+1]", "prefix5", "shape[-4]+first[-4]", "opener+suffix2[+3]"]
    options = "--label", "xpos", "--learner", "cascade", "--templates", " ".join(own)
    facts = cli_json("train", "sample:pos", *options, "--ram", "1KB", "-o", tmp_path / "m.twm")
    assert (facts["format_version"], facts["layout"], facts["label"]) == (2, "cascade", "xpos")
    kept = {frozenset(re.split(r"(?<!\[)\+", template)) for template in facts["templates"]}
    assert kept and kept <= {frozenset(re.split(r"(?<!\[)\+", template)) for template in own}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--learner cascade --features 100", "Give a --budget"),
        ("--learner cascade --layout dense", "--learner nb"),
        ("--learner cascade --templates word[+4]", "up to +3"),
        ("--learner cascade --templates word+word[-1]+word[+1]", "Join two"),
        ("--learner maxent --templates guess", "not a template"),
        ("--learner maxent --cycles 900", "--learner cascade"),
    ],
)
def test_what_a_learner_cannot_do_is_refused(tmp_path, options, cause):
    command = "train", "sample:slots", "-o", tmp_path / "m.twm", *options.split()
    assert cause in cli(*command, status=1).stderr


@pytest.mark.parametrize(
    "sentences",
    [
        [Sentence(("a",), ("X",))],
        [Sentence(("a", "b"), ("B-x", "I-x"))],
        [Sentence(("", "…", "b"), ("O", None, "B-x"))] * 12,
        [Sentence(tuple("ab" * 700), tuple("XY" * 700))],
    ],
)
def test_the_least_corpora_are_learned(sentences):
    tagger = tagwren.train(sentences, learner="cascade").tagger
    assert tagwren.evaluate(tagger, sentences).accuracy == 1


def share_right_near(level, confidences, right):
    near = np.abs(np.array(confidences) - level) <= 0.03
    assert near.sum() > 100
    return np.array(right)[near].mean()


@pytest.mark.parametrize("name", ["penn/cascade-16KB", "penn/cascade-64KB"])
def test_a_words_confidence_is_its_chance_of_being_right(ewt, name):
    tagger, confidences, right = tagwren.load(name), [], []
    for sentence in ewt[2]:
        tags, own = tagger.tag_with_confidence(sentence.tokens)
        confidences += own
        right += [tag == label for tag, label in zip(tags, sentence.labels, strict=True)]
    for level, tolerance in ((0.6, 0.06), (0.9, 0.03), (0.97, 0.015)):
        assert share_right_near(level, confidences, right) == pytest.approx(level, abs=tolerance)


def test_a_spans_confidence_is_its_chance_of_being_right():
    tagger, percents, right = tagwren.load("snips/cascade-32KB"), [], []
    for sentence in tagwren.read_corpus(data_path("snips-slots/snips-test.bio.gz")).sentences:
        tags, _, own, _ = tagger.stream().feed_with_percents(sentence.tokens)
        percents += own
        right += [span in to_spans(sentence.labels) for span in to_spans(tags)]
    doubtful = np.array(percents) < 95
    assert doubtful.sum() > 100
    for part, tolerance in ((doubtful, 0.08), (~doubtful, 0.015)):
        claimed = np.array(percents)[part].mean() / 100
        assert np.array(right)[part].mean() == pytest.approx(claimed, abs=tolerance)


def test_a_short_dev_set_does_not_count_as_a_short_job(sample):
    with pytest.raises(TagwrenError) as refusal:
        train(sample, dev=sample[:1], cycles=50)
    assert least_in(refusal, "--cycles") < 650


def test_templates_left_out_for_ram_are_named(tmp_path):
    options = "--label", "xpos", "--templates", "word,word[+2],word[-2]", "--ram", "300"
    result = cli("train", "sample:pos", *options, "--features", "200", "-o", tmp_path / "m.twm")
    assert "left out: word[+2] word[-2]." in result.stderr


def test_a_cascades_project_is_split_as_its_model_will_split(tmp_path):
    (tmp_path / "de.txt").write_text("Wir treffen uns am 3. Mai in Berlin.\n")
    options = "--spans", "DATE", "--learner", "cascade", "--contractions", "none"
    result = cli("active", "init", tmp_path / "de.db", tmp_path / "de.txt", *options)
    assert "split otherwise" not in result.stderr
    with open_project(tmp_path / "de.db") as project:
        assert [one.tokens[4:6] for one in project.sample()] == [("3.", "Mai")]
