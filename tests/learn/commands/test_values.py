"""Values, from training to `understand`. The cases are the tables of docs/values.md."""

import re

import pytest
import yaml

import tagwren
from support import ROOT
from support.manual import blocks
from tagwren import Sentence, TagwrenError

PAGE = ROOT / "docs/values.md"
ROWS = re.findall(
    r"^\|(?: `(\w\w)` \|)? `(number|duration|time)` \| (.*) \| (.*) \|$", PAGE.read_text(), re.M
)


def values_heard(phrases, **options):
    """From a model that is taught where each phrase of each kind stands, but not its value."""
    sentences = []
    for kind, said in phrases:
        [tokens] = tagwren.tokenise(said, "commands", format_version=2)
        labels = ("O", f"B-{kind}", *[f"I-{kind}"] * (len(tokens) - 1))
        sentences.append(Sentence((f"my{kind}", *(t.text for t in tokens)), labels, kind))
    options |= {"values": {kind: kind for kind, _ in phrases}, "dev": sentences, "threshold": 0}
    tagger = tagwren.train(sentences * 2, intents=True, **options).tagger
    slots = {said: tagger.understand(f"my{kind} {said}").slots for kind, said in phrases}
    assert {said: [slot.text for slot in slots[said]] for said in slots} == {s: [s] for s in slots}
    return {said: slot.value for said, [slot] in slots.items()}


@pytest.mark.parametrize("language", ["en", "es", "fr"])
def test_the_manuals_phrases(language):
    rows = [row[1:] for row in ROWS if (row[0] or "en") == language]
    expected = {said: said if value == "Its text" else float(value) for _, said, value in rows}
    assert len(expected) >= 2
    assert values_heard([row[:2] for row in rows], numbers=language) == expected


def test_a_language_of_ones_own(tmp_path):
    (tmp_path / "de.toml").write_text(blocks(PAGE, "toml")[0])
    phrases = [("number", "minus zwei komma eins"), ("duration", "einundzwanzig Minuten")]
    heard = values_heard([*phrases, ("number", "1.200,5")], numbers=tmp_path / "de.toml")
    assert list(heard.values()) == [-2.1, 1260, 1200.5]


def test_the_stored_file_of_number_words_still_reads():
    phrases = [("number", "min twee honderd en twintig komma vijf"), ("duration", "vijf minuten")]
    phrases += [("time", "kwart voor vijf avonds"), ("time", "twee over middernacht")]
    heard = values_heard(phrases, numbers=ROOT / "tests/stored/numbers-v1.toml")
    assert list(heard.values()) == [-220.5, 300, 60300, 120]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "en, es, fr, or a TOML"),
        ("[numbers]\neins = 'one'", "eins"),
        ("[nombres]", "nombres"),
        ("format_version = 2", "reads up to version 1. Upgrade"),
        ("[numbers]\n'ein und zwanzig' = 21", "'ein und zwanzig' is not one word"),
    ],
)
def test_a_bad_file_of_number_words(tmp_path, text, cause):
    if text:
        (tmp_path / "de.toml").write_text(text)
    with pytest.raises(TagwrenError, match=cause):
        values_heard([("number", "eins")], numbers=tmp_path / "de.toml")


def from_templates(folder, sentences, lists, **options):
    blocks = {name: {"data": [{"sentences": each}]} for name, each in sentences.items()}
    (folder / "a.yaml").write_text(yaml.dump({"language": "en", "intents": blocks, "lists": lists}))
    corpus = tagwren.read_corpus(folder / "a.yaml", intents=True)
    return tagwren.train(corpus.sentences, slots=corpus.slots, intents=True, **options)


def assert_values(tagger, expected):
    found = {said: [slot.value for slot in tagger.understand(said).slots] for said in expected}
    assert found == {said: [value] for said, value in expected.items()}


def test_a_listed_number_keeps_its_sign(tmp_path):
    lists = {"floor": {"values": [-2, -1, 0, 1, 2]}, "room": {"values": ["Level -1", "Level 1"]}}
    trained = from_templates(tmp_path, {"Go": ["go to floor {floor}", "light {room}"]}, lists)
    floors = {"go to floor -1": -1, "go to floor \u22122": -2, "go to floor 1": 1}
    assert_values(
        trained.tagger, floors | {"light level -1": "Level -1", "light level-1": "Level 1"}
    )


def test_a_few_examples_teach_durations_and_times(tmp_path):
    lists = {"length": {"values": ["10 minutes", "an hour"]}, "when": {"values": ["7:30", "noon"]}}
    sentences = {"Timer": ["[set a] timer for {length} [now]"], "Start": ["start at {when} [then]"]}
    trained = from_templates(
        tmp_path, sentences, lists, values={"length": "duration", "when": "time"}
    )
    assert trained.dev_score == 1
    lengths = {"timer for 10 minutes": 600, "timer for an hour and a half now": 5400}
    times = {"start at 7:30": 27000, "start at 7:45 pm": 71100, "start at seven pm then": 68400}
    assert_values(trained.tagger, lengths | times)


def test_what_a_template_cannot_give_is_named(tmp_path, caplog):
    sentences, days = {"Wait": ["wait {n} days"]}, {"from": 1, "to": 9}
    with pytest.raises(TagwrenError, match=r"line \d+: a multiplier is at most"):
        from_templates(tmp_path, sentences, {"n": {"range": days | {"multiplier": 86400}}})
    from_templates(tmp_path, sentences, {"n": {"range": days}}, values={"n": "duration"})
    assert "No example of n holds a unit" in caplog.text


def test_a_value_in_figures_is_a_number_among_numbers(tmp_path):
    marks = ["[twenty](n:20)", "[20](n)", "[7](n)", "[-5](n:-5)", "[5](n)"]
    (tmp_path / "a").write_text("text,intent\n" + "".join(f"heat to {m},heat\n" for m in marks))
    corpus = tagwren.read_corpus(tmp_path / "a", intents=True)
    tagger = tagwren.train(corpus.sentences, slots=corpus.slots, intents=True).tagger
    assert_values(
        tagger, {"heat to twenty": 20, "heat to 20": 20, "heat to 5": 5, "heat to -5": -5}
    )


def test_templates_give_ranges_multipliers_and_values_by_context(tmp_path):
    (tmp_path / "a.yaml").write_text("""
language: en
intents:
  Volume:
    data:
      - sentences: ["volume up by {up:step}", "volume down by {down:step}"]
  Ask:
    data:
      - sentences: ["is the door {door:state}", "is the blind {blind:state}"]
lists:
  up: {range: {from: 1, to: 50}}
  down: {range: {from: 1, to: 50, multiplier: -0.5}}
  door: {values: [{in: open, out: "on"}]}
  blind: {values: [{in: open, out: 100}]}
""")
    corpus = tagwren.read_corpus(tmp_path / "a.yaml", intents=True)
    tagger = tagwren.train(corpus.sentences, slots=corpus.slots, intents=True).tagger
    expected = {
        "volume up by forty two": 42,
        "volume down by seven": -3.5,
        "is the door open": "on",
        "is the blind open": 100,
    }
    assert {said: tagger.understand(said).slots[0].value for said in expected} == expected
