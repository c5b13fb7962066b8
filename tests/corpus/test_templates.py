import gzip
import itertools
import re
from collections import Counter

import hassil
import pytest
import yaml

from support import data_path
from tagwren.corpus.slots import Name
from tagwren.corpus.templates.reading import is_templates, read_templates
from tagwren.io import TagwrenError
from tagwren.text.spans import to_spans
from tagwren.text.tokeniser import COMMAND_RULES, split_words

HOME = r"""
language: en
intents:
  Switch:
    data:
      - sentences:
          - "(turn|switch) ({state};[the] light[s];in <room>)"
          - "{state} \\(now\\)"
        slots: {domain: light}
      - sentences: ["open [the] {device} [{@manner}]"]
        requires_context: {domain: cover}
      - sentences: ["start [the] {device}"]
        excludes_context: {domain: [cover]}
  Heat:
    data:
      - sentences: ["<set> <room> to {degrees} degree[s]", "fan speed {10..50,10:speed}"]
      - sentences: ["<set> volume {degrees:level}"]
        expansion_rules: {set: "(make|put)"}
        lists:
          degrees: {range: {from: 0, to: 100, step: 5, multiplier: 0.01}}
      - sentences: ["<set> volume {extreme:level}", "[do] (stop|halt) [heating]"]
        required_keywords: [volume, heating]
  Note:
    data:
      - sentences: ["note {text}", "{text} goes on my list", "write {text} down"]
lists:
  state:
    values: [{in: "(on|up)", out: "on"}, {in: "off", out: "0"}, "dim[med]"]
  manner: {values: [slowly]}
  area: {values: [loft]}
  device:
    values:
      - {in: "blind[s]", out: blind, context: {domain: cover}}
      - {in: "<big> fan", out: fan, context: {domain: fan}}
      - gadget
  degrees: {range: {from: -5, to: 5, fractions: halves}}
  extreme: {values: [{in: max, out: 1}]}
  text: {wildcard: true}
expansion_rules:
  room: "[the] {area}"
  set: "(set|change)"
  big: "(big|large)"
skip_words: [please, could you]
"""

FIXTURES = """
areas: [{name: Attic, id: attic}]
entities:
  - {name: "Desk Lamp", id: light.desk}
  - {name: "Hatch[way]", id: cover.hatch, attributes: {device_class: door}}
  - {name: "Sun Shade", id: cover.shade}
"""

DEVICES = """
language: en
intents:
  On:
    data:
      - sentences: ["light {name} [in the {area}] [for {1..99:minutes} minutes]"]
        requires_context: {domain: light}
      - sentences: ["open {name}"]
        requires_context: {domain: cover, device_class: door}
      - sentences: ["lights on"]
        slots: {domain: light}
        requires_context: {area: {slot: true}}
      - sentences: ["lock {name}"]
        requires_context: {domain: lock}
skip_words: [please]
"""

CASES = """
tests:
  - sentences: ["Please,  light desk lamp in the attic for twenty one minutes!"]
    intent: {name: "On", slots: {name: Desk Lamp, area: Attic, minutes: 21}}
  - sentences: [lights on]
    intent: {name: "On", context: {area: Attic}, slots: {area: Attic, domain: light}}
  - sentences: [brighten the attic]
    intent: {name: "On", slots: {area: Attic}}
  - sentences: [open hatch]
    intent: {name: "On", slots: {name: Trapdoor}}
"""

NOT_A_SPACE = re.compile(
    r"(?<=\w) (['-]) (?=\w)|(?<=\() | (?=\))"
    r"|(?:(?<=\b[CNS]O)|(?<=\b[NO])|(?<=PM)) (?=\d)|(?<=N 2) (?=O)"  # As in CO2 and N2O.
)
"""Gaps that the tokeniser makes, and that hassil's input must not have."""


def templates(*sentences, more=""):
    """The first template is on line 5."""
    lines = "".join(f"      - '{sentence}'\n" for sentence in sentences)
    return f"intents:\n  Do:\n    data:\n    - sentences:\n{lines}{more}"


def spoken(sentence):
    """Each span's slot, words and value."""
    return [
        (slot, " ".join(sentence.tokens[start:end]), value)
        for (start, end, slot), value in zip(
            to_spans(sentence.labels), sentence.values, strict=True
        )
    ]


def texts(sentences):
    return Counter(" ".join(sentence.tokens) for sentence in sentences)


def is_recognised(sentence, intents, **options):
    """Whether hassil can read the sentence with the same intent, spans and values."""
    text = NOT_A_SPACE.sub(r"\1", " ".join(sentence.tokens))
    for result in hassil.recognize_all(text, intents, **options):
        found = [
            (
                entity.name,
                " ".join(split_words(text[slice(*entity.text_span)], *COMMAND_RULES)),
                None if entity.is_wildcard else entity.value,
            )
            for entity in result.entities_list
            if entity.text_span
        ]
        found = [(*x[:2], round(x[2], 9) if isinstance(x[2], float) else x[2]) for x in found]
        found = [(*x[:2], x[2].strip() if isinstance(x[2], str) else x[2]) for x in found]
        if result.intent.name == sentence.intent and found == spoken(sentence):
            return True
    return False


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    (folder / "home.yaml").write_text(HOME)
    (folder / "rooms").write_text("living room\tlounge\nkitchen\n")
    return read_templates(folder, lists={"area": folder / "rooms"})


@pytest.fixture
def project(tmp_path, saved):
    for name in ("sentences", "tests"):
        (tmp_path / name).mkdir()
    saved(DEVICES, "sentences/on.yaml")
    saved(FIXTURES, "tests/_fixtures.yaml")
    saved(CASES, "tests/on.yaml")
    return tmp_path


def test_hassil_recognises_every_sample(home):
    document = yaml.safe_load(HOME)
    document["lists"]["area"]["values"] += ["living room", "kitchen"]
    document["lists"]["area"]["values"] += [{"in": "lounge", "out": "living room"}]
    # To hassil, a name with no context meets no requirement.
    document["lists"]["device"]["values"] += [{"in": "gadget", "context": {"domain": "cover"}}]
    intents = hassil.Intents.from_dict(document)
    assert [s for s in set(home[0]) if not is_recognised(s, intents)] == []


def test_samples_cover_all_that_hassil_would_expand(saved):
    template = "(a|b [c|d]) (e[s];f;(g|h)) [<rule>]"
    source = templates(template, more="expansion_rules: {rule: 'x|y'}\nlanguage: en")
    expanded = hassil.sample_intents(hassil.Intents.from_dict(yaml.safe_load(source)))
    expected = {" ".join(text.split()) for _, text in expanded}
    drawn = [read_templates(saved(source), seed=seed)[0] for seed in range(5)]
    assert set(texts(itertools.chain(*drawn))) == expected


def test_lists_give_their_values_names_and_kinds(home):
    sentences, slots = home
    values = {}
    for slot, _, value in itertools.chain(*map(spoken, sentences)):
        values.setdefault(slot, set()).add(value)
    assert values == {
        "state": {"on", "0", "dim", "dimmed"},
        "area": {"loft", "living room", "kitchen"},
        "device": {"blind", "fan", "gadget"},
        "degrees": {half / 2 for half in range(-10, 12)},
        "speed": {10, 20, 30, 40, 50},
        "level": {percent / 100 for percent in range(0, 101, 5)},
        "text": {None},
    }
    assert slots.lists == {"area": {"area"}}
    assert slots.kinds == dict.fromkeys(["degrees", "speed", "level"], "number") | {"text": "text"}
    assert {Name("lounge", "living room"), Name("loft", "loft")} < set(slots.names["area"])
    assert {Name("big fan", "fan"), Name("large fan", "fan")} < set(slots.names["device"])
    assert slots.names["level"] == [Name("max", 1)]


def test_context_limits_the_names(home):
    devices = (s for s in home[0] if "B-device" in s.labels)
    pairs = {("open" in s.tokens, s.values[0]) for s in devices}
    assert pairs == {(True, "blind"), (True, "gadget"), (False, "fan"), (False, "gadget")}


def test_skip_words_stand_anywhere_outside_a_span(home):
    polite = [(s, s.tokens.index("please")) for s in home[0] if "please" in s.tokens]
    assert 0.03 < len(polite) / len(home[0]) < 0.1
    assert {s.labels[at] for s, at in polite} == {"O"}
    assert not any(label[0] == "I" for s, at in polite for label in s.labels[at + 1 : at + 2])
    assert len({(at == 0, at == len(s.tokens) - 1) for s, at in polite}) == 3


def test_wildcards_hold_varied_words(home):
    filled = [spoken(s)[0][1] for s in home[0] if s.intent == "Note"]
    assert {len(words.split()) for words in filled if "'" not in words} == {1, 2, 3, 4, 5}
    assert len(set(filled)) > 0.7 * len(filled)
    assert any(words.startswith("fan speed") for words in filled)


def test_a_slot_inside_a_word_takes_the_word(saved):
    source = templates("all {kind}s", "{1..1:n}%", more="lists: {kind: {values: [lamp]}}")
    assert {(s.tokens, s.labels, s.values) for s in read_templates(saved(source))[0]} == {
        (("all", "lamps"), ("O", "B-kind"), ("lamp",)),
        (("1", "%"), ("B-n", "O"), (1,)),
    }


def test_shares_are_even_whatever_a_branch_stands_for(saved):
    many = {"data": [{"sentences": [f"many{'x' * n}" for n in range(16)]}]}
    few = {
        "data": [{"sentences": ["(short|long {0..999999999:n}|other)", "big" + " (a|b|c)" * 40]}]
    }
    sentences, _ = read_templates(saved(yaml.safe_dump({"intents": {"Many": many, "Few": few}})))
    first = Counter(sentence.tokens[0] for sentence in sentences)
    intents = Counter(sentence.intent for sentence in sentences)
    assert 5000 < len(sentences) < 6000
    assert intents["Many"] / intents["Few"] == pytest.approx(4, rel=0.02)
    assert len({count for word, count in first.items() if word.startswith("many")}) == 1
    for branch in ("short", "long", "other"):
        assert first[branch] == pytest.approx(first["big"] / 3, abs=1)
    assert len({s for s in sentences if s.tokens[0] == "big"}) == first["big"]


def test_a_value_with_billions_of_forms_keeps_a_sample(saved, caplog):
    value = "(" + ";".join(["(a|b|c)"] * 20) + ")"
    source = templates("say {x}", more=f"lists: {{x: {{values: [{{in: '{value}', out: 7}}]}}}}")
    sentences, slots = read_templates(saved(source))
    assert {Name(*spoken(s)[0][1:]) for s in sentences} == set(slots.names["x"])
    assert len(slots.names["x"]) == 200
    assert "all but 200 ways" in caplog.text


def test_the_seed_and_the_part_decide_the_draw_and_the_encoding_does_not(saved):
    source = templates("café {1..999:n}")
    plain = read_templates(saved(source))
    packed = saved(gzip.compress(source.replace("\n", "\r\n").encode("utf-16")), "a.yaml.gz")
    assert is_templates(packed)
    assert read_templates(packed) == plain
    assert read_templates(packed, seed=1) != plain != read_templates(packed, part="dev")


DOUBLING = "".join(f"  r{n}: '<r{n + 1}><r{n + 1}>'\n" for n in range(40)) + "  r40: '[a]'"
CHAIN = "".join(f"  r{n}: 'a <r{n + 1}>'\n" for n in range(2000))


@pytest.mark.parametrize(
    ("template", "more", "line", "problem"),
    [
        ("turn (on|off", "", 6, "never closed"),
        ("turn on) (it", "", 6, "never opened"),
        ("([on)]", "", 6, "never closed"),
        ("{a(}", "", 6, "never closed"),
        ("(a;b|c)", "", 6, "mixes"),
        ("a []", "", 6, "empty"),
        ("", "", 6, "empty"),
        ("a \\", "", 6, "backslash"),
        ("(" * 5000 + ")" * 5000, "", 6, "nested"),
        ("in {area}", "", 6, "--list area=FILE"),
        ("{9..1:n}", "", 6, "not a range"),
        ("{1..9:}", "", 6, "not one word"),
        ("<romo>", "expansion_rules: {room: a}", 6, "no rule <romo> (there is <room>)"),
        ("<a>", "expansion_rules:\n  a: x [<b>]\n  b: <a>", 9, "recursive (a > b > a)"),
        ("<a>", "expansion_rules:\n  a: x (y", 8, "line 6 uses it"),
        ("<a>", "expansion_rules:\n  a: [the]", 8, "put it in quotes"),
        ("<r0>", "expansion_rules:\n" + DOUBLING, 38, "over 1,000 characters"),
        ("<r0>", "expansion_rules:\n" + CHAIN, 57, "nested"),
        ("{x}", f"lists: {{x: {{values: [{'a' * 1001}]}}}}", 6, "over 1,000 characters"),
        ("{x}", "lists:\n  x: {values: ['a {x}']}", 8, "holds another list"),
        ("{x}", "lists:\n  x: {values: [{out: 1}]}", 8, "`in:` is missing"),
        ("{x}", "lists:\n  x: {values: []}", 6, "or it is empty"),
        ("{x}", "lists:\n  x: {range: {from: 2, to: 1}}", 8, "range is empty"),
        ("{x}", "lists:\n  x: {range: {from: 1, to: ten}}", 8, "should be a number"),
        ("{x}", "lists:\n  x: {wildcard: false}", 8, "no kind"),
        ("(|)", "", 6, "no sentence with a word"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_template_gives_its_line_or_is_dropped(
    saved, caplog, template, more, line, problem
):
    path = saved(templates("fine", template, more=more))
    with pytest.raises(TagwrenError) as error:
        read_templates(path)
    assert str(error.value).startswith(f"{path}, line {line}: ")
    assert problem in str(error.value)
    assert set(texts(read_templates(path, skip_bad=True)[0])) == {"fine"}
    assert "dropped 1 broken template;" in caplog.text


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        (templates("(a"), "no template left"),
        ("lists: {}", "holds no templates"),
        ("intents: [a]", "line 1: this should be lines of"),
        ("intents:\n  A:\n    sentences: [a]", "line 3: `data:` is missing"),
        ("tests:\n- sentences: [a]", "folder named sentences"),
    ],
)
def test_a_file_with_nothing_to_read_is_refused(saved, source, problem):
    with pytest.raises(TagwrenError, match=problem):
        read_templates(saved(source), skip_bad=True)


def test_only_templates_and_their_tests_are_detected(project, saved):
    for name in ("", "sentences", "tests", "sentences/on.yaml", "tests/on.yaml"):
        assert is_templates(project / name)
    assert not is_templates(saved("intents:\n  - greet\n", "domain.yml"))
    assert not is_templates(saved("nlu:\n- intent: greet\n  examples: |\n    - hi\n", "nlu.yml"))
    assert not is_templates(saved("lists: show [mine](owner)\n"))
    assert not any(map(is_templates, [project / "missing", "-", "ewt:train", "x" * 5000]))


def test_one_file_of_a_folder_has_the_common_rules(saved):
    saved("expansion_rules: {hello: hi}", "_common.yaml")
    assert set(texts(read_templates(saved(templates("<hello>"), "a.yaml"))[0])) == {"hi"}


def test_fixtures_supply_the_lists_that_the_user_does_not(project, saved, caplog):
    lists = {"area": saved("Porch\n"), "aera": saved("Porch\n")}
    sentences, slots = read_templates(project, lists=lists)
    said = {(s.tokens[s.tokens[0] == "please"], x[1]) for s in sentences for x in spoken(s)}
    assert {pair for pair in said if not pair[1].isdigit()} == {
        *(("light", "Desk Lamp"), ("light", "Porch"), ("open", "Hatch"), ("open", "Hatchway"))
    }
    assert slots.lists == {"name": {"name"}, "area": {"area"}}
    assert Name("Sun Shade", "Sun Shade") in slots.names["name"]
    for notice in ("took {name} from", "no template uses {aera}", "not spoken (domain)"):
        assert notice in caplog.text
    assert re.search(r"left out 1 of the templates.*on.yaml, line 13", caplog.text)


def test_every_test_sentence_is_kept_with_its_spoken_slots(project, caplog):
    sentences, _ = read_templates(project, part="test")
    assert {sentence.intent for sentence in sentences} == {"On"}
    assert list(map(spoken, sentences)) == [
        [
            ("name", "desk lamp", "Desk Lamp"),
            ("area", "attic", "Attic"),
            ("minutes", "twenty one", 21),
        ],
        [],
        [("area", "attic", "Attic")],
        [("name", "hatch", "Trapdoor")],
    ]
    assert re.search(r"in 1 of them no template.*line 7", caplog.text)
    assert re.search(r"in 1 of them the templates give other values.*line 9", caplog.text)


@pytest.mark.long
def test_home_assistants_tests_all_match(caplog):
    sentences, _ = read_templates(data_path("home-assistant-en"), part="test")
    assert len(sentences) == 1024
    assert [record for record in caplog.records if record.levelname == "WARNING"] == []


@pytest.mark.long
def test_hassil_recognises_samples_of_home_assistants_templates():
    folder = data_path("home-assistant-en")
    sentences, _ = read_templates(folder)
    assert 38_000 < len(sentences) < 42_000
    intents = hassil.Intents.from_files(sorted(folder.glob("sentences/*.yaml")))
    home = yaml.safe_load((folder / "tests/_fixtures.yaml").read_text())
    lists = {
        name: hassil.TextSlotList.from_strings(place["name"] for place in home[f"{name}s"])
        for name in ("area", "floor")
    }
    lists["name"] = hassil.TextSlotList.from_tuples(
        (item["name"], None, {"domain": item["id"].split(".")[0], **item.get("attributes", {})})
        for item in home["entities"]
    )
    # One template has no name, yet requires the context of a sensor, which only a caller can give.
    contexts = [{"area": "Kitchen"}, {"domain": "binary_sensor", "device_class": "vibration"}]
    for sentence in sentences[:3000]:
        assert any(
            is_recognised(sentence, intents, slot_lists=lists, intent_context=context)
            for context in contexts
        ), sentence
