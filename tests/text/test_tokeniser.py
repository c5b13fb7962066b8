import itertools
import random
import runpy
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import EWT_TEST, ROOT, data_path, run_sanitised
from tagwren.io import TagwrenError
from tagwren.io.textfile import MAX_LINE_CHARACTERS
from tagwren.text.passage import MAX_SENTENCE_TOKENS
from tagwren.text.tokeniser import split_text, tokenise

FRAGMENTS = [
    *"aInt5.'-@/:,!\") \n\té中🦉\u200d\u0301\u00a0’",
    *["n't", "'s", "www.", "://", "Dr.", "pm", "x" * 50, "é" * 30],
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)


def shown(text, contractions="english", **rules):
    return " | ".join(" ".join(t.text for t in s) for s in tokenise(text, contractions, **rules))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don't know; it's Ann’s.", "I do n't know ; it 's Ann ’s ."),
        ("We CAN'T, cannot, shouldn't've", "We CA N'T , can not , should n't 've"),
        ("ng'ombe o'clock dogs' 'quoted'", "ng'ombe o'clock dogs ' ' quoted '"),
        ("a well-known e-mail", "a well - known e-mail"),
        ("$1,200.50 (3.5%) at 7:30 or 5pm", "$ 1,200.50 ( 3.5 % ) at 7:30 or 5 pm"),
        ("on 2024-01-15, 1/2/24, 555-123-4567", "on 2024-01-15 , 1/2/24 , 555-123-4567"),
        ("(https://a.org/b?c=1), Jo.Li@a.org.", "( https://a.org/b?c=1 ) , Jo.Li@a.org ."),
        ("@ann #tag AT&T a_b :-) --- what?!", "@ann #tag AT&T a_b :-) --- what ?!"),
        (
            "Dr. J. Li left the U.S. on time. So did I. Yes",
            "Dr. J. Li left the U.S. on time . | So did I . | Yes",
        ),
        ("lights on. fan off\nplan B.", "lights on . | fan off | plan B ."),
        ('"Why?" she asked. "Go!" He went.', '" Why ? " she asked . | " Go ! " | He went .'),
        ("Well... maybe... No", "Well ... maybe ... | No"),
        ("हिन्दी बोलो। Ọ̀yọ́", "हिन्दी बोलो । | Ọ̀yọ́"),
        ("«Да», сказал он. Γειά σου!", "« Да » , сказал он . | Γειά σου !"),
        ("¿Qué? ¡Sí!", "¿ Qué ? | ¡ Sí !"),
        ("أين أنت؟ هنا", "أين أنت ؟ | هنا"),
        ("他说：“好。”我在Oslo。", "他 说 ： “ 好 。 ” | 我 在 Oslo 。"),
        ("東京のホテル 서울에", "東 京 の ホテル 서울에"),
        ("ok👩\u200d🔧👍🏽\u00a0x", "ok 👩\u200d🔧 👍🏽 x"),
        (" \n\n\t", ""),
    ],
)
def test_the_rules(text, expected):
    assert shown(text) == expected


def test_without_english_contractions_and_hyphens_stay_whole():
    assert shown("I'd don't кто-то l'eau 5pm.", "none") == "I'd don't кто-то l'eau 5pm ."


@pytest.mark.parametrize(
    ("contractions", "text", "first", "second"),
    [
        (
            "none",
            "am 3. Mai. Der 21. Juni",
            "am 3 . | Mai . | Der 21 . | Juni",
            "am 3. Mai . | Der 21. Juni",
        ),
        (
            "none",
            "seit 1999. Um 7:30. Es sind 3.\nJa",
            *["seit 1999 . | Um 7:30 . | Es sind 3 . | Ja"] * 2,
        ),
        ("english", "I am 21. Then", *["I am 21 . | Then"] * 2),
        ("english", "don´t, itʼs", "don ´ t , itʼs", "do n´t , it ʼs"),
        ("none", "geht´s ʼsoʼ", "geht ´ s ʼsoʼ", "geht´s ʼ so ʼ"),
    ],
)
def test_the_rules_of_each_format_version(contractions, text, first, second):
    assert shown(text, contractions) == first
    assert shown(text, contractions, format_version=2) == second


def test_an_unknown_format_version_is_refused():
    with pytest.raises(TagwrenError, match="1 or 2, not 3"):
        tokenise("Owls", format_version=3)


@given(TEXTS, st.sampled_from(["english", "none"]))
def test_tokens_cover_all_but_the_spaces(text, contractions):
    sentences = tokenise(text, contractions)
    tokens = [token for sentence in sentences for token in sentence]
    assert all(sentences)
    assert all(text[token.start : token.end] == token.text != "" for token in tokens)
    assert "".join("".join(token.text for token in tokens).split()) == "".join(text.split())


@given(TEXTS, st.integers(1, 9))
def test_the_size_of_pieces_changes_nothing(text, size):
    pieces = [text[start : start + size] for start in range(0, len(text), size)]
    assert list(split_text(pieces, "english")) == list(split_text([text], "english"))


def test_accents_split_the_same_composed_or_not():
    text = "É. Zolá's ré-élu é-a Ọ̀yọ́ d́r. Ñ.Ñ. 한국"
    decomposed = shown(unicodedata.normalize("NFD", text))
    assert unicodedata.normalize("NFC", decomposed) == shown(unicodedata.normalize("NFC", text))


def test_a_megabyte_is_one_token():
    token = "é" * (1 << 19)
    assert shown(f"a ({token} b") == f"a ( {token} b"


def test_text_with_no_spaces_is_still_split():
    assert [len(sentence) for sentence in tokenise("我在这里。" * 100)] == [5] * 100


@pytest.mark.parametrize("filler", ["x", " "])
def test_a_token_or_gap_with_no_end_is_not_held(filler):
    text = "a " + filler * (2 * MAX_LINE_CHARACTERS + 99_999) + " b"
    tokens = [token for sentence in tokenise(text) for token in sentence]
    assert max(len(token.text) for token in tokens) < 1.1 * MAX_LINE_CHARACTERS
    assert "".join(token.text for token in tokens) == text.replace(" ", "")
    assert tokens[-1] == ("b", len(text) - 1, len(text))


def test_a_sentence_with_no_end_comes_in_parts():
    parts = list(split_text(["go " * (MAX_SENTENCE_TOKENS + 1)], "none"))
    assert [(len(p.tokens), p.continues) for p in parts] == [
        (MAX_SENTENCE_TOKENS, True),
        (1, False),
    ]


def test_any_bytes_are_safe_and_in_order(tmp_path):
    fragments = [fragment.encode() for fragment in FRAGMENTS]
    fragments += [b"\xff", b"\xe2\x80", b"\xf0", b"\x80", b"\0"]
    chooser = random.Random(0)
    unspaced = [fragment for fragment in fragments if fragment[0] > 32]
    data = b"".join(chooser.choices(fragments, k=40_000) + chooser.choices(unspaced, k=3000))
    sources = [Path(__file__).with_name("split_text.c")]
    sources += [ROOT / "device/runtime" / name for name in ("tw_text.c", "tw_chars.c")]
    flags = ["-ffunction-sections", "-Wl,--gc-sections"]
    outputs = {
        run_sanitised(sources, tmp_path, flags=flags, arguments=[size], stdin=data)
        for size in (1, 4096)
    }
    [output] = outputs
    for line in output.decode().splitlines():
        ranges = [tuple(map(int, item.split("+"))) for item in line.split() if item != "|"]
        assert len(ranges) > 10_000
        for (start, length), (following, _) in itertools.pairwise([*ranges, (len(data), 0)]):
            assert start < start + length <= following
            assert not data[start + length : following].decode().replace("\0", "").strip()


def test_token_f1_on_web_text():
    benchmark = runpy.run_path(ROOT / "benchmarks/tokeniser.py")
    lines = benchmark["labelled_lines"](data_path(EWT_TEST))
    assert len(lines) == 2077
    assert benchmark["token_f1"](lines) >= 0.985
