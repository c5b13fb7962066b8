"""Training a model with intents, and what the commands say of it."""

import json

import pytest

import tagwren
from support import cli, cli_json
from support.commands import RASA, STORED, TRAINING
from tagwren import Sentence, TagwrenError
from tagwren.tagging.manifest import read_models

INTENTS_ALONE = """\
text,intent
hello there,greet
good morning,greet
hello again,greet
goodbye now,leave
see you later,leave
goodbye for today,leave
"""
OVEN = """\
language: en
intents:
  Heat: {data: [{sentences: ["(heat|set) [the] oven to {50..250:temp} [degrees]"]}]}
  Cook: {data: [{sentences: ["{mode} [the] {dish} [at {50..250:temp}] [for {1..9:t} minutes]"]}]}
  Stop: {data: [{sentences: ["(stop|cancel) [cooking|the oven]", "turn (off;the oven)"]}]}
  Light: {data: [{sentences: ["[turn] [the] light {state}", "turn {state} the light"]}]}
  Done: {data: [{sentences: ["how (long|much time) is left", "is [the] {dish} (done|ready)"]}]}
lists:
  mode: {values: [bake, grill, roast]}
  state: {values: [on, off]}
  dish: {values: [roast chicken, pizza, bread, fish]}
"""


@pytest.fixture(scope="module")
def rasa(tmp_path_factory):
    path = tmp_path_factory.mktemp("rasa") / "nlu.yml"
    path.write_text(RASA, "utf-8")
    return path


@pytest.fixture
def sheet(tmp_path):
    (tmp_path / "a.csv").write_text(INTENTS_ALONE)
    return tmp_path / "a.csv"


def heard(model, text):
    lines = cli("tag", model, "--output", "json", stdin=text).stdout.splitlines()
    records = map(json.loads, lines)
    return [(r["intent"], {s["type"]: s["value"] for s in r["spans"]}) for r in records]


def test_a_model_is_within_its_limits_repeatable_and_understands(rasa, tmp_path):
    options = (rasa, *TRAINING, "--dev", rasa, "--budget", "6KB", "--ram", "1KB")
    report = cli_json("train", *options, "-o", tmp_path / "a", "--plot", tmp_path / "a.png")
    cli("train", *options, "-o", tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert 5500 < report["bytes"] <= 6144 and report["ram_bytes"] <= 1024
    assert (report["format_version"], report["reject"]) == (2, "chatter")
    assert "chatter" not in report["intents"]
    assert report["dev_score"] == cli_json("eval", tmp_path / "a", rasa)["command_accuracy"] > 0.9
    text = "Set the lounge to twenty three degrees\nwake me at 6:45\nthe train was late\n"
    assert heard(tmp_path / "a", text) == [
        ("set_heat", {"room": "Living room", "degrees": 23}),
        ("alarm", {"when": 24300}),
        (None, {}),
    ]


def test_an_intent_has_only_its_own_slots():
    tagger = tagwren.load(STORED).with_threshold(0)
    command = tagger.understand("wake me up at six, set an alarm, kitchen")
    assert (command.intent, {slot.type for slot in command.slots}) == ("alarm", {"when"})


def test_a_line_is_one_utterance():
    assert [intent for intent, _ in heard(STORED, "Stop. Stop that now.\n\nCancel it")] == [
        "stop"
    ] * 2


def test_intents_alone_reject_with_no_examples_of_it(sheet, tmp_path):
    report = cli_json("train", sheet, "--intents", "-o", tmp_path / "m")
    assert report["tags"] == ["O"] and 0 < report["threshold"] <= 0.5
    assert heard(tmp_path / "m", "hello\ngoodbye\nowls hunt mice by night") == [
        ("greet", {}),
        ("leave", {}),
        (None, {}),
    ]


def test_a_batchs_question_mark_is_no_intent(tmp_path):
    (tmp_path / "a").write_text("# intent = ?\nstop\tO\n\n# intent = go\ngo\tO\nnow\tO\n")
    corpus = tagwren.read_corpus(tmp_path / "a", intents=True)
    assert [sentence.intent for sentence in corpus.sentences] == [None, "go"]


def test_a_large_dev_set_is_sampled_throughout():
    said = [Sentence((word,), ("O",), word) for word in ("go", "none")]
    dev = said[:1] * 6000 + said[1:] * 100
    trained = tagwren.train(said, dev=dev, intents=True, reject="none")
    assert trained.settings["dev"]["rejected_recall"] == 1


@pytest.mark.parametrize("seed", [pytest.param(6, marks=pytest.mark.long), 11])
def test_a_small_grammar_loses_no_slot(tmp_path, seed):
    (tmp_path / "a.yaml").write_text(OVEN)
    command = ("train", tmp_path / "a.yaml", "--intents", "--seed", seed, "-o", tmp_path / "m")
    assert cli_json(*command)["dev_score"] > 0.99


@pytest.mark.long
def test_a_small_grammar_gets_no_word_right_by_a_tie(tmp_path):
    # With this seed, the fewest weights leave Light none for its words, and yet score 100%.
    (tmp_path / "a.yaml").write_text(OVEN)
    cli("train", tmp_path / "a.yaml", "--intents", "--seed", 4, "-o", tmp_path / "m")
    tagger = tagwren.load(tmp_path / "m")
    tags, confidence = tagger.tag_with_confidence(["turn", "on", "the", "light"])
    assert tags == ["O", "B-state", "O", "O"] and min(confidence) > 0.9


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"intents": True, "learner": "crf"}, "learner does not go with intents"),
        ({"intents": True, "unlabelled": [["go"]]}, "unlabelled does not go with intents"),
        ({"numbers": "fr"}, "numbers is for a model with intents"),
        ({"threshold": 0}, "threshold is for a model with intents"),
    ],
)
def test_an_argument_that_would_be_ignored_is_refused(arguments, cause):
    with pytest.raises(TagwrenError, match=cause):
        tagwren.train([Sentence(("go",), ("O",), "go")], **arguments)


def test_the_smallest_budget_that_is_named_works(sheet, tmp_path):
    command = ("train", sheet, "--intents", "-o", tmp_path / "m", "--budget")
    least = int(cli(*command, 500, status=1).stderr.partition("works is ")[2].split()[0])
    assert cli_json(*command, least)["bytes"] <= least
    cli(*command, least - 1, status=1)


def test_fewer_cycles_are_met_or_refused_with_the_least(rasa, tmp_path):
    command = ("train", rasa, *TRAINING, "--dev", rasa, "-o", tmp_path / "m", "--cycles")
    usual = cli_json(*command, 10**6)["settings"]["simulated_cycles"]
    least = int(cli(*command, 10, status=1).stderr.partition("--cycles ")[2].split(".")[0])
    assert cli_json(*command, least)["settings"]["simulated_cycles"] <= least < 0.7 * usual


def test_a_sweep(rasa, tmp_path):
    cli("sweep", rasa, *TRAINING, "--dev", rasa, "--budget", "4KB,8KB", "-o", tmp_path)
    small, large = read_models(tmp_path).models
    assert small.bytes <= 4096 < large.bytes <= 8192
    assert small.metric == "command_accuracy"


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--intents", "--reject", "chater"], 1, "The nearest is 'chatter'"),
        (["--intents", "--value", "lenght=duration"], 1, "The slots are degrees, length"),
        (["--intents", "--value", "length=long"], 2, "text, number, duration, time"),
        (["--intents", "--list", "room"], 2, "room=rooms.txt"),
        (["--intents", "--list", "room=absent.txt"], 1, "absent.txt"),
        (["--intents", "--features", "100"], 1, "--budget"),
        (["--intents", "--learner", "crf"], 2, "learner of its own"),
        (["--intents", "--ram", "300"], 1, "--ram"),
        (["--reject", "chatter"], 2, "Give --intents too"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(rasa, tmp_path, options, status, cause):
    assert cause in cli("train", rasa, *options, "-o", tmp_path / "m", status=status).stderr
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("sentences", "cause"),
    [
        ([Sentence(("a",), ("O",), str(n)) for n in range(256)], "256 intents"),
        ([Sentence(("a",), (f"B-{n}",), "x") for n in range(128)], "128 slots"),
        ([Sentence(("a",), ("NOUN",), "x")], "like B-city"),
        ([Sentence(("a",), ("O",))], "No sentence has an intent"),
        ([Sentence(("?",), ("O",), "x")], "an intent and words"),
        ([Sentence(("a",) * 300, ("O",) * 300, "x")], "No sentence has from 1"),
    ],
)
def test_sentences_that_make_no_model(sentences, cause):
    with pytest.raises(TagwrenError, match=cause):
        tagwren.train(sentences, intents=True)
