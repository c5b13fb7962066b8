"""Commands with intents, in other tools' formats."""

import gzip
import json

import pytest

from tagwren.corpus.passages import read_passages, read_raw_text
from tagwren.corpus.reading import read_corpus
from tagwren.corpus.sentence import Sentence
from tagwren.corpus.slots import Name
from tagwren.io import TagwrenError

FLY = Sentence(
    ("fly", "to", "São", "Paulo", "now"), ("O", "O", "B-my city", "I-my city", "O"), "go/by air"
)
NO = Sentence(("no",), ("O",), "on")
TEXTS = ["fly to São Paulo now", "no"]
SPAN = {"start": 7, "end": 16, "entity": "my city"}
RECORDS = [
    {"text": TEXTS[0], "intent": FLY.intent, "entities": [SPAN | {"value": "São Paulo"}]},
    {"text": "no", "intent": "on"},
]


def chunks(**slot):
    first = [{"text": "fly to "}, {"text": "São Paulo", **slot}, {"text": " now"}]
    return {FLY.intent: [{"data": first}], "on": [{"data": [{"text": "no"}]}]}


def json_lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def rasa(*examples, rest=""):
    listed = "".join(f"    - {example}\n" for example in examples)
    return f"nlu:\n- intent: go\n  examples: |\n{listed}{rest}"


def snips(*utterances, rest=""):
    listed = "".join(f"  - {utterance}\n" for utterance in utterances)
    return f"type: intent\nname: go\nutterances:\n{listed}{rest}"


MARKED, ANNOTATED = "fly to [São Paulo](my city) now", "fly to [my city : São Paulo] now"
RASA_YAML = (
    f"nlu:\n- examples: |\n    - {MARKED}\n  intent: go/by air\n"
    "- intent: on\n  examples:\n  - text: no\n    metadata: {mood: sad}\n"
)
SNIPS_INTENTS = {
    name: {"utterances": utterances}
    for name, utterances in chunks(slot_name="my city", entity="place").items()
}
DOCUMENTS = {
    "Rasa YAML": 'version: "3.1"\n' + RASA_YAML,
    "Rasa YAML, late": "responses:\n"
    + "".join(f"  utter_{n}:\n  - text: {'la ' * 300}\n" for n in range(100))
    + RASA_YAML,
    "Rasa JSON": json.dumps({"rasa_nlu_data": {"common_examples": RECORDS}}, indent=1),
    "Rasa JSON, one line": json.dumps({"rasa_nlu_data": {"common_examples": RECORDS}}),
    "Rasa Markdown": f"<!-- a\nb -->\n## intent:go/by air\n- {MARKED}\n\n## intent:on\n* no\n",
    "Snips YAML": "# Mine\n---\nname: go/by air\ntype: intent\nutterances:\n"
    "  - fly to [my city:place](São Paulo) now\n---\ntype: intent\nname: on\nutterances: [no]\n",
    "Snips JSON, late": json.dumps(
        {"about": ["la " * 300] * 100, "entities": {}, "intents": SNIPS_INTENTS}, indent=1
    ),
    "Snips' benchmark": json.dumps(chunks(entity="my city"), indent=1),
    "MASSIVE": json_lines(
        {"partition": "test", "intent": FLY.intent, "annot_utt": ANNOTATED},
        {"partition": "test", "intent": "on", "annot_utt": "no"},
    ),
    "SLURP": json_lines(
        {"sentence_annotation": ANNOTATED, "intent": FLY.intent, "tokens": [{"surface": "fly"}]},
        {"sentence_annotation": "no", "intent": "on"},
    ),
    "CSV": f'text,intent\n"{MARKED}",go/by air\nno,on\n',
    "TSV": f"id\tCategory\tUtterance\n1\tgo/by air\t{ANNOTATED}\n2\ton\tno\n",
}
COLUMNS = "".join(
    f"# intent = {s.intent}\n" + "".join(map("{}\t{}\n".format, s.tokens, s.labels)) + "\n"
    for s in (FLY, NO)
)
TABLES = {
    "JSON Lines": json_lines(*RECORDS),
    "JSON Lines of tokens": json_lines(
        *({"tokens": s.tokens, "tags": s.labels, "intent": s.intent} for s in (FLY, NO))
    ),
    "columns": COLUMNS,
    "CoNLL-U": "".join(
        f"# intent = {s.intent}\n"
        + "".join(
            f"{n}\t{token}\t_\tX\t_\t_\t_\t_\t_\tNER={label}\n"
            for n, (token, label) in enumerate(zip(s.tokens, s.labels, strict=True), 1)
        )
        + "\n"
        for s in (FLY, NO)
    ),
    "a token a row": "sentence,word,tag,intent\n"
    + "".join(
        f"{n},{token},{label},{s.intent}\n"
        for n, s in enumerate((FLY, NO))
        for token, label in zip(s.tokens, s.labels, strict=True)
    ),
}


def commands(path, **options):
    return read_corpus(path, intents=True, **options)


def said(sentences):
    return [(" ".join(sentence.tokens), sentence.intent) for sentence in sentences]


@pytest.mark.parametrize("name", DOCUMENTS | TABLES)
def test_every_format_however_saved_gives_the_same_commands(saved, name):
    text = (DOCUMENTS | TABLES)[name]
    notepad = text.replace("\n", "\r\n").encode("utf-16")
    for data in (text, notepad, gzip.compress(text.rstrip().encode("utf-8-sig"))):
        assert commands(saved(data)).sentences == [FLY, NO]


@pytest.mark.parametrize("name", DOCUMENTS)
def test_without_intents_a_document_gives_its_slots_or_its_text(saved, caplog, name):
    path = saved(DOCUMENTS[name])
    assert read_corpus(path).sentences == [Sentence(s.tokens, s.labels) for s in (FLY, NO)]
    assert "intents were left out. --intents learns them" in caplog.text
    for rules in ({}, {"contractions": "commands", "format_version": 2}):
        passages = list(read_passages(path, **rules))
        assert [(p.text, p.starts[-1]) for p in passages] == [(TEXTS[0], 17), ("no", 0)]
        assert "".join(read_raw_text(path, **rules)).splitlines() == TEXTS


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('sentence;label\n"Set -5.\nGo";a\nfan off;b\n', {}),
        ("Set -5. Go\ta\nfan off\tb\n", {}),
        ("said,meant\nSet -5. Go,a\nfan off,b\n", {"word": "said", "label": "meant"}),
        ("text,intent\nSet -5. Go,a\nfan off,b\n", {"format": "csv"}),
        ('{"train": [["Set -5. Go", "a"], ["fan off", "b"]]}', {}),
        (
            json_lines({"text": "Set -5. Go", "label": "a"}, {"text": "fan off", "label": "b"}),
            {},
        ),
    ],
)
def test_intents_alone_are_a_corpus_split_as_commands(saved, text, options):
    sentences = commands(saved(text), **options).sentences
    assert said(sentences) == [("Set -5 . Go", "a"), ("fan off", "b")]
    assert {label for sentence in sentences for label in sentence.labels} == {"O"}


@pytest.mark.parametrize(
    "text", ["play ABBA\ncall NASA\n", "stop\nplay\n\nnext\n", "On. Off.\nb\n"]
)
def test_raw_text_is_a_command_on_each_line(saved, text):
    passages = read_passages(saved(text), contractions="commands", format_version=2)
    assert [passage.text for passage in passages] == list(filter(None, text.split("\n")))


def test_rasas_synonyms_tables_and_roles_hold_across_files(saved, caplog, tmp_path):
    first = rasa(
        'from [nyc](city) to [LA]{"entity": "city", "role": "to", "value": "Los Angeles"}',
        '[two]{"entity": "seats", "value": 2, "group": "1"} at [cheap](price) for [Oslo](city)',
    )
    second = (
        "nlu:\n- synonym: New York\n  examples: |\n    - NYC\n"
        "- synonym: 1.50\n  examples: |\n    - cheap\n"
        "- lookup: city\n  examples: |\n    - Oslo\n    - no\n"
        "- regex: zip\n  examples: |\n    - [0-9]+\n"
        "stories:\n- story: a\n"
    )
    paths = [saved(first, "a.yml"), saved(second, "b.yml")]
    corpus = commands(paths)
    assert corpus == commands(tmp_path)
    assert corpus.sentences[0].labels == ("O", "B-city", "O", "B-city.to")
    assert [s.values for s in corpus.sentences] == [("New York", "Los Angeles"), (2, "1.50", None)]
    assert corpus.slots.lists == {"city": {"city", "city.to"}}
    cities = [("Oslo", "Oslo"), ("no", "no"), ("New York", "New York"), ("NYC", "New York")]
    assert corpus.slots.names["city"] == cities
    assert corpus.slots.names["city.to"] == [*cities, ("LA", "Los Angeles")]
    assert corpus.slots.names["seats"] == [("two", 2)]
    assert all(f"{what} (1)" in caplog.text for what in ("groups", "regexes", "stories"))
    assert read_corpus(paths).sentences[0].labels == ("O", "B-city", "O", "B-city")


@pytest.mark.parametrize(
    "text",
    [
        "## intent:go\n- to [NYC](city)\n## synonym:New York\n- NYC\n## lookup:cities\n- NYC\n",
        '{"rasa_nlu_data": {"entity_synonyms": [{"value": "New York", "synonyms": ["NYC"]}],'
        '"lookup_tables": [{"name": "cities", "elements": ["NYC"]}], "common_examples": [{"text":'
        '"to NYC", "intent": "go", "entities": [{"start": 3, "end": 6, "entity": "city"}]}]}}',
        '{"entities": {"cities": {"data": [{"value": "New York", "synonyms": ["NYC"]}]}},'
        '"intents": {"go": {"utterances": [{"data": [{"text": "to "},'
        '{"text": "NYC", "entity": "cities", "slot_name": "city"}]}]}}}',
    ],
)
def test_synonyms_and_lists_in_the_other_formats(saved, text):
    corpus = commands(saved(text))
    assert corpus.sentences == [Sentence(("to", "NYC"), ("O", "B-city"), "go", ("New York",))]
    assert corpus.slots.lists == {"cities": {"city"}}
    assert set(corpus.slots.names["city"]) == {("NYC", "New York"), ("New York", "New York")}


def test_snips_entities_fill_slots_and_give_their_kinds(saved):
    intent = snips(
        "to [end:city](big apple)",
        "[start] to [end] in [wait]".join('""'),
        rest="slots:\n- {name: start, entity: city}\n- {name: wait, entity: snips/duration}\n",
    )
    entity = "type: entity\nname: city\nvalues:\n  - no\n  - [New York, big apple]\n"
    paths = [saved(intent, "a"), saved(entity, "b")]
    corpus = commands(paths, lists={"city": saved("Oslo\tChristiania\n")})
    assert [text for text, _ in said(corpus.sentences)] == [
        "to big apple",
        "no to New York in ten minutes",
    ]
    assert [s.values for s in corpus.sentences] == [("New York",), ()]
    assert corpus.slots.kinds == {"wait": "duration"}
    assert corpus.slots.lists == {"city": {"start", "end"}}
    assert {Name("no", "no"), Name("Christiania", "Oslo")} < set(corpus.slots.names["start"])


def test_a_list_is_open_in_any_format(saved):
    slots = commands(saved(COLUMNS), lists={"my city": saved("Oslo\n", "list")}).slots
    assert (slots.lists, slots.names) == ({"my city": {"my city"}}, {"my city": [("Oslo", "Oslo")]})


def write_seq(folder, text, slots, label):
    folder.mkdir(exist_ok=True)
    for name, content in (("seq.in", text), ("seq.out", slots), ("label", label)):
        (folder / name).write_text(content)
    return folder


@pytest.mark.parametrize("kind", ["clinc", "massive", "seq", "files"])
def test_the_part_asked_for_is_read(saved, tmp_path, caplog, kind):
    parts = {"test": "c", "train": "a", "valid": "b"}
    path = tmp_path
    if kind == "clinc":
        path = saved(json.dumps({part: [[word, "go"]] for part, word in parts.items()}))
    elif kind == "massive":
        records = ({"partition": p, "annot_utt": w, "intent": "go"} for p, w in parts.items())
        path = saved(json_lines(*records))
    for part, word in parts.items():
        if kind == "seq":
            write_seq(tmp_path / part, word, "O", "go")
        elif kind == "files":
            saved(rasa(word), f"nlu-{part}.yml")
    for part, word, dev in (("train", "a", [("b", "go")]), ("dev", "b", []), ("test", "c", [])):
        corpus = commands(path, part=part)
        assert (said(corpus.sentences), said(corpus.dev)) == ([(word, "go")], dev)
        assert f"reading its {part} part" in caplog.text


def test_out_of_scope_sentences_join_their_part(saved):
    pairs = {"oos_test": [["x", "oos"]], "train": [["a", "go"]], "test": [["c", "go"]]}
    path = saved(json.dumps(pairs))
    assert said(commands(path, part="test").sentences) == [("x", "oos"), ("c", "go")]
    with pytest.raises(TagwrenError, match="no dev part, only test and train"):
        commands(path, part="dev")


def test_a_seq_folder_is_read_line_by_line(tmp_path):
    write_seq(tmp_path, "to  Oslo \nstop it\n", "O S-city\nO\n", "go\nhalt\n")
    with pytest.raises(TagwrenError, match=r"seq\.in, line 2: there are 2 tokens here, and 1"):
        commands(tmp_path)
    corpus = commands(tmp_path, skip_bad=True)
    assert corpus.sentences == [Sentence(("to", "Oslo"), ("O", "B-city"), "go")]
    (tmp_path / "label").write_text("go\n")
    with pytest.raises(TagwrenError, match=r"label, line 2: .* has 1 lines and seq\.in has 2"):
        commands(tmp_path, skip_bad=True)


def test_templates_are_drawn_from_with_their_lists(saved):
    text = "language: en\nintents:\n  Go:\n    data:\n      - sentences:\n          - to {area}\n"
    corpus = commands(saved(text), lists={"area": saved("hall\n", "list")})
    assert set(said(corpus.sentences)) >= {("to hall", "Go")}
    assert corpus.slots.names["area"] == [("hall", "hall")]


def rasa_json(*records):
    return json.dumps({"rasa_nlu_data": {"common_examples": records}}, indent=1, ensure_ascii=False)


GOOD = {"text": "ok", "intent": "go"}
HALVES = "\ud83e\udd89".encode("utf-8", "surrogatepass")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (rasa("ok", "to [Oslo](city"), "line 5: near"),
        (rasa("ok", "to [Oslo]{city}"), "line 5: .* is not JSON"),
        ("## intent:go\n<!--\n-->\n- ok\n- [](city)\n", "line 5: .* holds no word"),
        (snips("ok", "to [city](Oslo"), "line 5: near"),
        (snips("ok", "to [city]"), r"line 5: \[city\] has no text"),
        (snips("ok", "note: this"), "line 5: put quotes"),
        (rasa_json(GOOD, GOOD | {"entities": [SPAN]}), "record 2 of common_examples: the span"),
        (rasa_json(GOOD, 7), "record 2 of common_examples: .*text"),
        (rasa_json(GOOD, {"text": "a X"}).encode().replace(b"X", HALVES), "record 2.*line 9.*🦉"),
        (rasa_json(GOOD, {"text": "café"}).encode("latin-1"), "record 2.*'caf'.*--encoding"),
        ('{"train": [["ok", "go"], ["no"]]}', "record 2 of train"),
        ('{"annot_utt": "ok", "intent": "go"}\n{"annot_utt": "[a b]"}\n', "line 2: near"),
        ('{"annot_utt": "ok", "intent": "go"}\n{"annot_u', "line 2: JSON Lines"),
        ("text,intent\nok,go\nyes, please,go\n", "line 3: this row needs 2 cells, not 3"),
    ],
    ids=range(14),
)
def test_a_broken_example_is_placed_or_dropped(saved, text, cause):
    with pytest.raises(TagwrenError, match=f"corpus, {cause}.*--skip-bad"):
        commands(saved(text))
    corpus = commands(saved(text), skip_bad=True)
    assert (said(corpus.sentences), corpus.dropped) == ([("ok", "go")], 1)


ALIASES = "a0: &a0 [xxxx]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("to\tO\nOslo\tB-city\n", "No sentence in .* has an intent"),
        ("phrases:\n  - fly to [Oslo](city)\n", "is YAML, but not Rasa's"),
        (rasa("ok", rest="- intent: a: b\n"), "line 5: this is not valid YAML"),
        (rasa("ok", rest="- examples: hi\n"), "line 5: an item of `nlu` needs"),
        (rasa("ok", rest="  examples: again\n"), "line 5: the key 'examples' is here twice"),
        (rasa("ok", rest=ALIASES), "aliases expand"),
        (rasa("ok", rest="a: " + "[" * 200 + "]" * 200), "line 5"),
        (rasa("café").encode("latin-1"), "line 4: .*--encoding"),
        (snips("ok", rest="---\ntype: slot\n"), "line 6: each document needs"),
        (rasa_json(GOOD)[:-9], r"line \d, column \d+: this is not valid JSON"),
        ('{"rasa_nlu_data": {"lookup_tables": [7]}}', "record 1 of lookup_tables"),
    ],
    ids=range(11),
)
def test_a_broken_document_is_refused(saved, text, cause):
    with pytest.raises(TagwrenError, match=cause):
        commands(saved(text), skip_bad=True)


def test_plain_tags_are_not_slots(saved, caplog):
    path = saved("# intent = go\nOwls\tNNS\nhunt\tVBP\n")
    assert commands(path).sentences == [Sentence(("Owls", "hunt"), ("O", "O"), "go")]
    assert "No column holds slots" in caplog.text
    with pytest.raises(TagwrenError, match="needs slots like B-city"):
        commands(path, label=2)


def test_json_lines_keep_slots_roles_marks_and_parts(saved, caplog):
    to_oslo = {"start": 3, "end": 7, "slot": "city", "role": "to"}
    path = saved(
        json_lines(
            {"text": "to Oslo", "intent": "go", "slots": [to_oslo], "votes": [1]},
            {"text": "to [Oslo](city)", "intent": "go", "split": "train"},
            {"text": "unseen", "intent": "go", "split": "test"},
        )
    )
    assert [s.labels for s in commands(path).sentences] == [("O", "B-city.to"), ("O", "B-city")]
    assert "left out `votes` keys (1)" in caplog.text


@pytest.mark.parametrize(
    ("text", "intents"),
    [
        ("What was said,Intent\nfan on,a\nfan off,b\n", ["a", "b"]),
        ("fan on,a\nfan off,b\nquestion,category\nfan up,a\n", ["a", "b", "category", "a"]),
    ],
)
def test_a_sheets_header_is_told_from_its_rows(saved, text, intents):
    assert [sentence.intent for sentence in commands(saved(text)).sentences] == intents


def test_a_mistyped_key_of_snips_is_named(saved, caplog):
    commands(saved(snips("to [city](Oslo)", rest="---\ntype: entity\nname: city\nvalue: [Rome]\n")))
    assert "left out `value` keys" in caplog.text


def test_tokens_and_tags_win_over_an_annotation_beside_them(saved):
    path = saved(json_lines({"annot_utt": "a", "tokens": ["a"], "tags": ["X"]}))
    assert read_corpus(path).sentences == [Sentence(("a",), ("X",))]


def test_yaml_tags_are_ignored(saved):
    assert said(commands(saved(snips("!!python/name:os.getcwd 1.50"))).sentences) == [
        ("1.50", "go")
    ]
