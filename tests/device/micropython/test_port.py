"""The port as a program on the board uses it."""

import json
import shutil
import subprocess
import zlib
from pathlib import Path

import pytest

import tagwren
from support import ROOT, micropython, program, reference
from support.random_models import random_model
from tagwren.corpus.reading import read_corpus
from tagwren.tagging.passages import rules_of
from tagwren.text.spans import to_spans
from tagwren.text.tokeniser import tokenise


@pytest.fixture
def folder(tmp_path):
    return micropython.install(tmp_path)


def test_words_and_spans_index_the_text_that_was_given(folder):
    tagger = tagwren.train(read_corpus("sample:slots").sentences, learner="maxent").tagger
    (folder / "slots.twm").write_bytes(tagger.data)
    text = "🦉 é. " + "\n".join(
        " ".join(s.tokens) for s in read_corpus("sample:slots").sentences[:9]
    )
    script = f"""
import json, tagwren
tagger, text = tagwren.load("slots.twm"), {text!r}
in_bytes = [words.decode() for words, _, _, _ in tagger.spans(text.encode())]
print(json.dumps([list(tagger.words(text)), list(tagger.spans(text)), in_bytes]))
"""
    words, spans = [], []
    for tokens in tokenise(text, **rules_of(tagger)):
        tags = tagger.tag([token.text for token in tokens])
        words += [[t.text, tag, t.start, t.end] for t, tag in zip(tokens, tags, strict=True)]
        for span in to_spans(tags):
            start, end = tokens[span.start].start, tokens[span.end - 1].end
            spans.append([text[start:end], span.type, start, end])
    assert json.loads(micropython.run(folder, script)) == [words, spans, [s[0] for s in spans]]
    assert len(spans) > 5


def test_clear_refusals(folder):
    (folder / "words.twm").write_bytes(random_model(0, spans=False))
    script = """
import tagwren
for attempt in (
    tagwren.load,
    lambda: tagwren.load("script.py"),
    lambda: list(tagwren.load("words.twm").spans("a")),
    lambda: tagwren.load("words.twm").tag("a string"),
):
    try:
        attempt()
    except (ValueError, TypeError) as error:
        print(type(error).__name__, error)
"""
    none, text, spans, string = micropython.run(folder, script).splitlines()
    assert none.startswith("ModelError This board holds no model")
    assert text.startswith("ModelError This is not a Tagwren model")
    assert "call words()" in spans and "call words()" in string


def test_a_sentence_with_no_end_fits_a_small_heap(folder):
    (folder / "m.twm").write_bytes(random_model(4, decoder="viterbi"))
    script = """
import tagwren
print(sum(1 for _ in tagwren.load("m.twm").numbers("owl%d" % n for n in range(20000))))
"""
    assert micropython.run(folder, script, heap="150K") == "20000\n"


def test_power_cuts_leave_a_whole_model(folder):
    for number in range(3):
        (folder / f"{number}.twm").write_bytes(random_model(number, padding=9000))
    script = Path(__file__).with_name("power_cuts.py").read_text()
    upload_cuts, rollback_cuts = map(int, micropython.run(folder, script).split())
    assert upload_cuts > 20 and rollback_cuts > 0


def test_every_character_is_classified_as_the_format_says(folder):
    edges = {
        edge + step
        for low, high, _ in reference.RANGES
        for edge in (low, high)
        for step in (-1, 0, 1)
    }
    chars = sorted((edges | set(range(0x2200))) - {-1, 0x110000})
    script = f"from tagwren.chars import classify\nprint([classify(c) for c in {tuple(chars)}])"
    kinds = ["space", "punctuation", "symbol", "digit", "upper", "lower", "mark", "uncased"]
    found = [(chr(n >> 3), kinds[n & 7]) for n in json.loads(micropython.run(folder, script))]
    assert found == [reference.classify(chr(char)) for char in chars]


@pytest.mark.parametrize("architecture", ["armv6m", "armv7emsp", "xtensawin", "rv32imc"])
def test_it_compiles_for_boards(tmp_path, architecture):
    for module in (micropython.PORT / "tagwren").glob("*.py"):
        output = tmp_path / f"{module.stem}.mpy"
        subprocess.run(
            [program("mpy-cross"), f"-march={architecture}", module, "-o", output], check=True
        )
    assert (tmp_path / "kernel.mpy").read_bytes()[2] >> 2, "the header names no machine code"


def test_stored_slots_still_open_and_newer_ones_are_refused(folder):
    shutil.copytree(ROOT / "tests/stored/micropython-v1", folder / "tagwren_models")
    script = "import tagwren\nprint('%08x' % tagwren.load().crc32)"
    expected = tagwren.load(folder / "tagwren_models/b.twm").info.crc32
    assert micropython.run(folder, script).strip() == expected

    record = b"\2" + (folder / "tagwren_models/b.gen").read_bytes()[1:-4]
    (folder / "tagwren_models/b.gen").write_bytes(record + zlib.crc32(record).to_bytes(4, "little"))
    script = "import tagwren\ntry: tagwren.load()\nexcept tagwren.ModelError as error: print(error)"
    assert "A newer Tagwren" in micropython.run(folder, script)
