"""`tagwren data show` and `tagwren data convert`."""

import json

import conllu
import pytest

from support import cli, cli_json, formats
from tagwren import read_corpus

TREEBANK = (
    "# newpar\n# text = a = b\n1-2\tab\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\ta\tlemma\tX\tFW\t_\t0\troot\t_\t_\n2\tb\t_\t_\tFW\t_\t1\tdep\t_\t_\n\n"
)


def test_show_tells_what_was_understood(saved):
    path = saved("1\tOslo\tB-ORG\tB-LOC\n2\tBank\tI-ORG\tO\n3\tnow\t_\tO\n\n1\tbroken\n")
    assert cli_json("data", "show", path, "--skip-bad") == {
        "format": "columns",
        "columns": ["1", "2", "3", "4"],
        "word": "2",
        "label": "3",
        "sentences": 1,
        "tokens": 3,
        "unlabelled_tokens": 1,
        "labels": {"B-ORG": 1, "I-ORG": 1},
        "spans": {"ORG": 1},
        "intents": {},
        "left_out": {"broken sentences": 1},
        "first_sentences": [
            {"tokens": ["Oslo", "Bank", "now"], "labels": ["B-ORG", "I-ORG", None], "intent": None}
        ],
    }
    printed = cli("data", "show", path, "--skip-bad").stdout
    for part in "2 (words), 3 (labels)", "broken sentences (1)", "Oslo/B-ORG Bank/I-ORG now":
        assert part in printed
    assert "line 5" in cli("data", "show", path, status=1).stderr


@pytest.mark.parametrize(
    ("text", "format", "tokens", "intents"),
    [
        ("Item one:\tthe owls hunt at night.\n", "text", 9, {}),
        ("<unk> <unk> owls\n", "text", 7, {}),
        ("id,text\n1,turn it on\n2,turn it off\n", "csv", 6, {}),
        ("1\tturn it on\n2\tturn it off\n", "columns", 6, {}),
        ("text,intent\nturn it on,on\nturn it off,off\n", "intent-csv", 6, {"on": 1, "off": 1}),
        ('{"text": "stop it", "intent": "halt"}\n', "intent-jsonl", 2, {"halt": 1}),
        ("# intent = halt\nstop\tO\nit\tO\n", "columns", 2, {"halt": 1}),
    ],
)
def test_show_takes_text_or_intents_alone_even_from_a_pipe(text, format, tokens, intents):
    found = cli_json("data", "show", "-", stdin=text)
    assert (found["format"], found["tokens"], found["intents"]) == (format, tokens, intents)
    assert set(found["labels"]) <= {"O"}


def test_show_counts_the_parts_and_keys_that_it_does_not_read(saved):
    parts = {"train": [["a", "x"]], "val": [["b", "x"]] * 2, "test": [["c", "x"]] * 3}
    path = saved(json.dumps(parts))
    left_out = {"sentences of the test part": 3, "sentences of the dev part": 2}
    assert cli_json("data", "show", path)["left_out"] == left_out
    assert cli_json("data", "show", path, "--part", "test")["sentences"] == 3
    unknown = saved('{"text": "in Oslo", "marks": [{"from": 3}]}')
    assert cli_json("data", "show", unknown)["left_out"] == {"`marks` keys": 1}


@pytest.mark.parametrize("name", ["out.conllu", "out.tsv", "out.jsonl"])
@pytest.mark.parametrize("format", ["brat", "penn", "rasa-yaml", "intent-csv", "clinc"])
def test_what_is_converted_reads_back_the_same(tmp_path, format, name):
    write = (formats.WRITERS | formats.WITHOUT_SLOTS)[format]
    path, out = formats.save(tmp_path / "in", write(formats.COMMANDS)), tmp_path / name
    report = cli_json("data", "convert", path, "-o", out)
    assert (report["format"], report["sentences"], report["tokens"]) == (format, 4, 14)
    intents = bool(report["intents"])
    assert (
        read_corpus(out, intents=intents).sentences == read_corpus(path, intents=intents).sentences
    )
    assert cli_json("data", "show", out)["format"] == report["output_format"]


def test_converted_conllu_is_what_another_parser_reads():
    text = cli("data", "convert", "-", "-o", "-", "--to", "conllu", stdin="a/NN b/VB\n").stdout
    assert [(t["form"], t["xpos"]) for t in conllu.parse(text)[0]] == [("a", "NN"), ("b", "VB")]


def test_conllu_stays_whole_and_raw_text_gains_no_labels(saved, tmp_path):
    cli("data", "convert", saved(TREEBANK), "-o", tmp_path / "a.conllu")
    assert (tmp_path / "a.conllu").read_text() == TREEBANK
    assert cli("data", "convert", saved("Don't go."), "-o", "-").stdout == (
        "Do\t_\nn't\t_\ngo\t_\n.\t_\n\n"
    )


def test_convert_loses_nothing_in_silence(saved, tmp_path):
    path, kept = (
        saved("nlu:\n- intent: go\n  examples: |\n    - to [NYC](city:New York)\n"),
        "a\tX\n",
    )
    assert "values (1)" in cli("data", "convert", path, "-o", tmp_path / "new.tsv").stderr
    for out in path, saved(kept, "kept.tsv"), tmp_path / "sheet.csv":
        cli("data", "convert", path, "-o", out, status=1)
    assert (tmp_path / "kept.tsv").read_text() == kept
    assert not (tmp_path / "sheet.csv").exists()
    cli("data", "convert", path, "-o", tmp_path / "kept.tsv", "--force")
    assert "NYC\tB-city" in (tmp_path / "kept.tsv").read_text()


def test_templates_that_need_a_list_are_counted_or_explained(saved):
    start = "language: en\nintents:\n  Go:\n    data:\n      - sentences: [stop, 'go <to>']\n"
    path = saved(start + "expansion_rules:\n  to: to {area}\n", "go.yaml")
    assert cli_json("data", "show", path, "--skip-bad")["left_out"] == {"broken templates": 1}
    listed = cli_json("data", "show", path, "--list", f"area={saved('Oslo')}")
    assert list(listed["spans"]) == ["area"]
    refusal = cli("tag", "home-assistant/commands-32KB", path, status=1).stderr
    assert "line 7: there is no list {area}, or it is empty. Only train" in refusal


@pytest.mark.parametrize(
    ("tokens", "tags", "works"),
    [
        (["Word", "is"], ["POS", "VB"], True),
        (["5", "9"], ["a", "b"], True),
        (["", "a"], ["X", "X"], False),
    ],
)
def test_columns_that_would_be_misread_get_a_header_or_are_refused(
    saved, tmp_path, tokens, tags, works
):
    path, out = saved(json.dumps({"tokens": tokens, "tags": tags})), tmp_path / "out.tsv"
    cli("data", "convert", path, "-o", out, status=0 if works else 1)
    assert read_corpus(out).sentences == read_corpus(path).sentences if works else not out.exists()


@pytest.mark.parametrize("name", ["out.conllu", "out.tsv"])
def test_an_intent_with_a_line_break_is_converted_to_one_comment(saved, tmp_path, name):
    rows = (f'{n},in,O,"go\nthere"\n{n},Oslo,B-LOC,\n' for n in (1, 2))
    path = saved("sentence,word,tag,intent\n" + "".join(rows), "a.csv")
    cli("data", "convert", path, "--intents", "-o", tmp_path / name)
    found = read_corpus(tmp_path / name, intents=True).sentences
    assert [(s.tokens, s.intent) for s in found] == [(("in", "Oslo"), "go there")] * 2
