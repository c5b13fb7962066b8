"""From raw text, the MicroPython port and the C runtime find the same words and spans."""

import itertools
import json
import random
import re

import pytest

from support import EWT_TEST, ROOT, data_path, micropython
from support.awkward_text import awkward_text
from support.random_cascades import random_cascade
from support.random_models import random_model
from support.reference import CONTRACTIONS
from support.runtimes import NOWHERE, Case, reference_outcome, run_micropython
from tagwren.io.textfile import read_text
from tagwren.text.tokeniser import tokenise

SPELLINGS = (
    "Owls owl OWL I i a A t n't 's 're can not do nt e re - -- . ... ! ? , ; : ) ( \" ' ’ ” 」 。 "
    "। 5 12 2024 555 pm www. :// @ # & / = $ < _ % mr etc U.S e.g É e\u0301 Ж 東 あ हिन्दी 🦉 "
    "\u200d \ufe0f € « \u00a0 \u3000"
)
PIECES = [
    *SPELLINGS.encode().split(),
    *[b" "] * 20,
    *(b"\n", b"\r\n", b"\t", b"\0", b"\x7f", b"\xff", b"\xe2\x82", b"x" * 60, b"ab/" * 30),
]


def assert_the_same(c_builds, folder, cases):
    expected = c_builds["c"](cases)
    for case, port, c in zip(cases, run_micropython(folder, cases, "viper"), expected, strict=True):
        assert (port.tags, port.spans) == (c.tags, c.spans), case.text
        # C gives no place for a token that a speech model leaves unread.
        assert all(
            p == w[:3] or w[1:3] == NOWHERE for p, w in zip(port.words, c.words, strict=True)
        )
    assert sum(len(outcome.spans) for outcome in expected) > 100


def test_awkward_text(c_builds, tmp_path):
    texts = [b"".join(random.Random(seed).choices(PIECES, k=seed * 5)) for seed in range(60)]
    cases = [Case(random_model(seed, spans=True), text=text) for seed, text in enumerate(texts)]
    assert_the_same(c_builds, tmp_path, cases)


@pytest.mark.parametrize("english", [False, True])
def test_web_text(c_builds, tmp_path, english):
    lines = read_text(data_path(EWT_TEST)).splitlines()
    texts = [line[9:] for line in lines if line.startswith("# text = ")]
    text = " ".join(texts[english::6]).encode()
    models = (random_model(seed, decoder="greedy", spans=True) for seed in range(2, 99))
    model = next(model for model in models if bool(model[6] & 2) == english and model[32] > 9)
    assert_the_same(c_builds, tmp_path, [Case(model, text=text)])


def placed_tokens(text, model):
    """As the host splits text for a version 2 model, with offsets in bytes."""
    contractions = "english" if model[6] & CONTRACTIONS else "none"
    return [
        [(token.text.encode(), len(text[: token.start].encode())) for token in tokens]
        for tokens in tokenise(text, contractions, format_version=2)
    ]


def test_cascades_give_the_references_words_spans_and_confidences(runtime):
    cases, expected = [], []
    for seed in range(32):
        text = awkward_text(4, seed).decode(errors="ignore") + "Owls don´t hunt am 3. Mai in Oslo!"
        model = random_cascade(seed, spans=seed % 4 > 0)
        cases.append(Case(model, text=text.encode()))
        expected.append(reference_outcome(model, placed_tokens(text, model)))
    for seed, (found, reference) in enumerate(zip(runtime(cases), expected, strict=True)):
        assert found.answers == reference.answers, f"seed {seed}"
        assert (found.spans, found.span_percents) == (reference.spans, reference.span_percents)
        for word, whole in zip(found.words, reference.words, strict=True):
            assert word == whole[: len(word)] or whole[1:3] == NOWHERE
    assert sum(len(outcome.spans) for outcome in expected) > 100


SPLIT_IN_PORT = """
from tagwren.text import split
for english in (False, True):
    print([list(map(int, token)) for token in split(open("text", "rb").read(), english, 2)])
"""


def test_the_rules_of_version_2(tmp_path):
    text = awkward_text(1500).decode(errors="ignore") + "am 3. Mai, der 21. Juni don´t gehtʼs"
    (micropython.install(tmp_path) / "text").write_bytes(text.encode())
    in_bytes = [0, *itertools.accumulate(len(character.encode()) for character in text)]
    lines = micropython.run(tmp_path, SPLIT_IN_PORT, heap="8M").splitlines()
    for contractions, line in zip(("none", "english"), lines, strict=True):
        assert json.loads(line) == [
            [in_bytes[token.start], in_bytes[token.end], number == 0]
            for tokens in tokenise(text, contractions, format_version=2)
            for number, token in enumerate(tokens)
        ]


def test_both_hold_the_same_patterns():
    def patterns(path, first, end):
        source = (ROOT / "device" / path).read_text()
        lists = source[source.index(first) :].partition(end)[0]
        return "".join(re.findall(r'"((?:[^"\\\n]|\\.)*)"', lists)).split()

    in_c = patterns("runtime/text/tw_patterns.h", "#define PREFIXES", "/* What a character")
    assert in_c == patterns("micropython/tagwren/text.py", "_PREFIXES =", "# What a character")
    assert len(in_c) > 60
