"""Values, from training to `understand`. The cases are the tables of docs/values.md."""

import re

import pytest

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


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "en, es, fr, or a TOML"),
        ("[numbers]\neins = 'one'", "eins"),
        ("[nombres]", "nombres"),
        ("format_version = 2", "format_version"),
        ("[numbers]\n'ein und zwanzig' = 21", "'ein und zwanzig' is not one word"),
    ],
)
def test_a_bad_file_of_number_words(tmp_path, text, cause):
    if text:
        (tmp_path / "de.toml").write_text(text)
    with pytest.raises(TagwrenError, match=cause):
        values_heard([("number", "eins")], numbers=tmp_path / "de.toml")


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
