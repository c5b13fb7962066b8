"""The splitter for models with intents."""

import itertools
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ROOT, run_sanitised
from support.awkward_text import awkward_text
from support.reference_splitter import split_commands
from tagwren.text.tokeniser import COMMAND_RULES, split_text, tokenise

SOURCES = [
    Path(__file__).with_name("split_text.c"),
    *(ROOT / "device/runtime" / name for name in ("tw_text.c", "tw_chars.c")),
]
FRAGMENTS = [*"aZ_15..--,:/'%+!?é中٣€’。🦉\u2212\u0301\u200d\u00a0\x7f", "word", "20"]
TEXTS = st.lists(st.sampled_from([*FRAGMENTS, *"  \n\r\t\0\u2028"]), max_size=30).map("".join)


def shown(sentences):
    return " | ".join(map(" ".join, sentences))


def split(text):
    sentences = tokenise(text, COMMAND_RULES.contractions, format_version=2)
    return [[token.text for token in tokens] for tokens in sentences]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Lights on. Fan off! Why? No", "Lights on . Fan off ! Why ? No"),
        ("on\noff\r\n\r\nup\rdown", "on | off | up | down"),
        ("on\toff\0up\u00a0down\u2028left", "on off up down left"),
        ("to -5 degrees, \u22122.5, -.5 or .5", "to -5 degrees , \u22122.5 , -.5 or .5"),
        ("temp=-5 (-5) --5 - 5 +5", "temp = -5 ( -5 ) - -5 - 5 + 5"),
        ("1,200.50 7:30:15 1/2 3-4 2024-01-15", "1,200.50 7:30:15 1/2 3-4 2024-01-15"),
        ("to 21. 5, 7: 3- 1..2", "to 21 . 5 , 7 : 3 - 1 . .2"),
        ("50% 5pm 21°C 10min mp3 $5", "50 % 5 pm 21 ° C 10 min mp 3 $ 5"),
        ("twenty-one wi-fi 5-minute lamp-2", "twenty - one wi - fi 5 - minute lamp-2"),
        ("don't Ann’s o´clock p.m.", "don ' t Ann ’ s o ´ clock p . m ."),
        ("living_room R&B ... ?!", "living_room R & B . . . ? !"),
        ("Küche Ku\u0308che свет हिन्दी ٣٤", "Küche Ku\u0308che свет हिन्दी ٣٤"),
        ("打开灯。ホテルの電気", "打 开 灯 。 ホテル の 電 気"),
        ("ok👩\u200d🔧👍🏽", "ok 👩\u200d🔧 👍🏽"),
        (" \n\n\t", ""),
    ],
)
def test_the_rules(text, expected):
    assert shown(split(text)) == expected
    lines = split_commands(text.encode())
    assert shown([token.decode() for token, _ in line] for line in lines) == expected


@given(TEXTS)
def test_only_a_line_break_ends_a_sentence(text):
    lines = [split(line) for line in text.replace("\r", "\n").split("\n")]
    assert all(len(sentences) <= 1 for sentences in lines)
    assert split(text) == list(itertools.chain.from_iterable(lines))


@given(TEXTS, st.integers(1, 9))
def test_the_size_of_pieces_changes_nothing(text, size):
    pieces = [text[start : start + size] for start in range(0, len(text), size)]
    assert list(split_text(pieces, *COMMAND_RULES)) == list(split_text([text], *COMMAND_RULES))


def runs_of_every_length():
    """Short ones take the quick path. Those near the buffer's 114 bytes, or over, are held."""
    rng, runs = random.Random(0), []
    pieces = [*(fragment.encode() for fragment in FRAGMENTS), b"\xff", b"\xe2\x88", b"\x80"]
    for length in [*range(1, 12)] * 150 + [*range(90, 135), 227, 228, 229, 500] * 8:
        few = rng.choices(pieces, k=rng.choice((3, 5, 50, 50)))
        runs.append(b"".join(rng.choices(few, k=length))[:length])
    for length, before in itertools.product(range(92, 118), (b"", b"(", b"5." * 20 + b",")):
        for filler, after in ((b"x", b""), (b"x", b"-5"), (b"7", b".5"), (b"x", b",a" * 9)):
            runs.append(before + filler * length + after)
    return b"".join(run + rng.choice((b" ", b" ", b"\n", b"\r", b"\t")) for run in runs)


@pytest.mark.parametrize("level", ["-O2", pytest.param("-Os", marks=pytest.mark.long)])
def test_both_paths_follow_the_plain_statement_in_any_pieces(tmp_path, level):
    text = runs_of_every_length() + awkward_text(500) + b"no end"
    expected = [[f"{at}+{len(token)}" for token, at in line] for line in split_commands(text)]
    flags = [level, "-ffunction-sections", "-Wl,--gc-sections"]
    for piece in (1, 7, 113, len(text)):
        arguments = [piece, "commands"]
        output = run_sanitised(SOURCES, tmp_path, flags=flags, arguments=arguments, stdin=text)
        assert [line.split() for line in output.decode().split("|")[:-1]] == expected
