import gzip
import json
import subprocess
import sys
import tracemalloc
import unicodedata
from pathlib import Path

import conllu
import pytest

import tagwren
from support import ROOT, TAGWREN, cli, cli_json, in_ascii_locale, run_sanitised
from tagwren.boards.ports import open_board
from tagwren.corpus.passages import read_passages
from tagwren.corpus.public import catalog
from tagwren.sim.board import SimulatedBoard
from tagwren.tagging.passages import tag_passages
from tagwren.text.passage import MAX_SENTENCE_TOKENS

COMMANDS = "  🦉 Fly to São Paulo tomorrow. Turn on the lights in the living room\r\nStop.\n"


def rows(output):
    return [[line.split("\t") for line in part.split("\n")] for part in output.split("\n\n")[:-1]]


def records(*arguments, stdin):
    output = cli("tag", *arguments, "--output", "json", stdin=stdin).stdout
    return [json.loads(line) for line in output.splitlines()]


def test_raw_text_comes_out_as_columns(penn_model):
    result = cli("tag", penn_model, stdin="Owls hunt at night. I don't")
    assert result.stdout == (
        "Owls\tNNS\nhunt\tVBP\nat\tIN\nnight\tNN\n.\t.\n\nI\tPRP\ndo\tVBP\nn't\tRB\n\n"
    )
    assert result.stderr == ""


def test_the_model_says_whether_contractions_split(slot_model):
    [sentence] = rows(cli("tag", slot_model, stdin="don't stop").stdout)
    assert [token for token, _ in sentence] == ["don't", "stop"]


def test_json_gives_spans_offsets_and_confidence(slot_model):
    found = records(slot_model, stdin=COMMANDS)
    assert found[0]["spans"] == [
        {"type": "city", "text": "São Paulo", "start": 9, "end": 18, "confidence": None},
        {"type": "date", "text": "tomorrow", "start": 19, "end": 27, "confidence": None},
    ]
    assert len(found) == 3
    for record in found:
        text = record["text"]
        assert COMMANDS.replace("\r", "")[record["text_start"] :].startswith(text)
        assert [text[start:end] for start, end in record["offsets"]] == record["tokens"]
        assert len(record["confidence"]) == len(record["tags"]) == len(record["tokens"])
        assert all(0 < confidence <= 1 for confidence in record["confidence"])


def test_a_cascades_spans_have_a_confidence_in_json_and_in_python():
    tagger = tagwren.load("snips/cascade-32KB")
    [record] = records(tagger.name, stdin="play the newest song by Nina Simone on Google Music")
    spans, offsets = tagger.spans(iter(record["tokens"])), record["offsets"]
    assert len(spans) > 1 and all(0 < span.confidence <= 1 for span in spans)
    assert [(s["start"], s["end"], s["type"], s["confidence"]) for s in record["spans"]] == [
        (offsets[s.start][0], offsets[s.end - 1][1], s.type, s.confidence) for s in spans
    ]
    assert record["confidence"] == tagger.tag_with_confidence(record["tokens"])[1]
    assert tagger.spans([]) == []


def test_spans_in_python_from_other_models(slot_model, penn_model):
    assert tagwren.load(slot_model).spans(["Fly", "to", "São", "Paulo"]) == [(2, 4, "city", None)]
    with pytest.raises(tagwren.TagwrenError, match="tags words, not spans"):
        tagwren.load(penn_model).spans(["Owls"])


def test_decomposed_text_gets_the_same_tags_and_its_own_offsets(slot_model):
    decomposed = unicodedata.normalize("NFD", COMMANDS)
    ours, theirs = records(slot_model, stdin=decomposed), records(slot_model, stdin=COMMANDS)
    assert ours[0]["confidence"] == theirs[0]["confidence"]
    assert ours[0]["spans"][0]["end"] == 19


@pytest.mark.parametrize("output", ["columns", "conllu", "json"])
def test_every_output_reads_back_as_the_models_own_tags(slot_model, tmp_path, output):
    path = tmp_path / "tagged"
    path.write_bytes(cli("tag", slot_model, "--output", output, stdin=COMMANDS).stdout_bytes)
    scores = cli_json("eval", slot_model, path)
    assert (scores["tokens"], scores["sentences"], scores["f1"]) == (17, 3, 1)


def test_conllu_output_keeps_the_text(penn_model):
    output = cli("tag", penn_model, "--output", "conllu", stdin="I don't.").stdout
    [sentence] = conllu.parse(output)
    assert sentence.metadata == {"text": "I don't."}
    assert [(word["form"], word["xpos"], bool(word["misc"])) for word in sentence] == [
        ("I", "PRP", False),
        ("do", "VBP", True),
        ("n't", "RB", True),
        (".", ".", False),
    ]


def test_a_treebank_changes_only_in_the_models_column(penn_model):
    def without_xpos(text):
        return [line.split("\t")[:4] + line.split("\t")[5:] for line in text.splitlines()]

    packed = gzip.compress(catalog.resolve("sample:pos").read_bytes())
    output = cli("tag", penn_model, "--output", "conllu", stdin=packed).stdout
    assert without_xpos(output) == without_xpos(catalog.resolve("sample:pos").read_text("utf-8"))


def test_empty_tokens_and_sentences_get_one_tag_a_token(penn_model):
    found = records(penn_model, stdin='["", "owls"]\n[]\n{"tokens": ["a\\tb\\ud800"]}\n')
    assert [len(record["tags"]) for record in found] == [2, 0, 1]
    assert rows(cli("tag", penn_model, stdin='["a\\tb\\n"]').stdout)[0][0][0] == "a b "
    assert cli("tag", penn_model, stdin="").stdout == ""


def test_invalid_utf8_is_tagged_with_a_warning(penn_model):
    result = cli("tag", penn_model, stdin=b"a caf\xe9 \xff\xfe\0 b\xe2\x82\n")
    assert [token for token, _ in rows(result.stdout)[0]][:3] == ["a", "café", "\ufffd\ufffd"]
    assert "--encoding" in result.stderr
    named = cli("tag", penn_model, "--encoding", "cp1251", stdin="совы".encode("cp1251"))
    assert named.stdout.startswith("совы\t")


@pytest.mark.parametrize("format", ["text", "tokens", "columns"])
def test_a_megabyte_token_is_tagged(penn_model, format):
    token = "x" * (1 << 20)
    [[row]] = rows(cli("tag", penn_model, "--format", format, stdin=token).stdout)
    assert row == [token, tagwren.load(penn_model).tag([token])[0]]


@pytest.mark.parametrize(("format", "joiner"), [("text", " "), ("tokens", " "), ("columns", "\n")])
def test_a_sentence_with_no_end_is_tagged_as_a_whole(slot_model, format, joiner):
    words = ["fly", "to", "New", "York", "at", "noon", "and"] * (MAX_SENTENCE_TOKENS // 3)
    arguments = ["tag", slot_model, "--format", format]
    [sentence] = rows(cli(*arguments, stdin=joiner.join(words)).stdout)
    assert [list(pair) for pair in zip(*sentence, strict=True)] == [
        words,
        tagwren.load(slot_model).tag(words),
    ]


def test_an_endless_sentence_keeps_its_numbering_and_says_that_it_goes_on(penn_model):
    text = "go " * (MAX_SENTENCE_TOKENS + 2)
    output = cli("tag", penn_model, "--output", "conllu", stdin=text).stdout
    [sentence] = rows(cli("tag", penn_model, "--output", "conllu", stdin=output).stdout)
    assert [int(row[0]) for row in sentence] == list(range(1, MAX_SENTENCE_TOKENS + 3))
    assert [record.get("continues") for record in records(penn_model, stdin=text)] == [True, None]


def test_memory_does_not_grow_with_a_sentence(penn_model, tmp_path, monkeypatch):
    monkeypatch.setattr("tagwren.text.tokeniser.MAX_SENTENCE_TOKENS", 500)

    def peak(tokens):
        path = tmp_path / "endless"
        path.write_text(("word" * 25 + " ") * tokens)
        tracemalloc.start()
        for _ in tag_passages(tagwren.load(penn_model), read_passages(path, format="text")):
            pass
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(8000) < 1.2 * peak(2000)


def test_a_live_pipe_is_answered_line_by_line_in_any_locale(penn_model):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(**in_ascii_locale("tag", penn_model), **pipes) as process:
        for word in ("Café", "go"):
            process.stdin.write(f"{word}\n".encode())
            process.stdin.flush()
            assert process.stdout.readline().decode().startswith(f"{word}\t")
            assert process.stdout.readline() == b"\n"
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "status", "told"),
    [
        (["Owls hunt at night."], 1, "echo 'Owls hunt at night.' | tagwren tag"),
        (["--port", ""], 2, "It is empty"),
        (["--json", "--output", "conllu"], 2, "not both"),
        (["--word", "2"], 0, "--word has no column"),
    ],
)
def test_a_slip_in_the_arguments_is_named(penn_model, arguments, status, told):
    assert told in cli("tag", penn_model, *arguments, stdin="Hi there.", status=status).stderr


def test_a_closed_pipe_ends_quietly(penn_model, tmp_path):
    (tmp_path / "long").write_text("Owls hunt at night.\n" * 20_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*TAGWREN, "tag", penn_model, tmp_path / "long"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_tagging_does_not_wait_for_numpy(penn_model):
    command = [sys.executable, "-X", "importtime", *TAGWREN[1:], "tag", penn_model]
    result = subprocess.run(command, input=b"Hello", capture_output=True, check=True)
    assert b"tagwren.text.tokeniser" in result.stderr
    assert b"numpy" not in result.stderr


def test_firmware_gets_the_same_words_and_spans_from_a_string(slot_model, tmp_path):
    text = (COMMANDS + "to " + "é" * 200 + " on Monday").replace("\r", "")
    expected = set()
    for record in records(slot_model, stdin=text):
        found = [
            ("word", *at, tag) for at, tag in zip(record["offsets"], record["tags"], strict=True)
        ]
        found += [("span", span["start"], span["end"], span["type"]) for span in record["spans"]]
        for kind, *ends, name in found:
            start, end = (len(text[: record["text_start"] + at].encode()) for at in ends)
            expected.add(f"{kind} {start} {end} {name}")
    sources = [Path(__file__).with_name("tag_text.c"), *(ROOT / "device/runtime").glob("*.c")]
    output = run_sanitised(
        sources, tmp_path, flags=["-O0"], arguments=[slot_model], stdin=text.encode()
    )
    assert set(output.decode().splitlines()) == expected


def test_a_board_gives_the_same_results_and_must_hold_the_model(slot_model, penn_model, tmp_path):
    path = tmp_path / "commands"
    path.write_text("Fly to [Oslo](city)\nplay [some jazz](genre)\n")
    with SimulatedBoard() as simulated:
        with open_board(simulated.port) as board:
            board.flash(tagwren.load(slot_model))
        for command in ("tag", "eval"):
            there = cli(command, slot_model, path, "--port", simulated.port)
            assert there.stdout == cli(command, slot_model, path).stdout
            refusal = cli(command, penn_model, path, "--port", simulated.port, status=1)
            assert tagwren.load(slot_model).info.crc32 in refusal.stderr
            assert refusal.stdout == ""
