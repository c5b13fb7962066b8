"""Builds for speed have shortcuts, which must split text as the patterns alone do."""

import hashlib
from pathlib import Path

import pytest

from support import ROOT, run_sanitised
from support.awkward_text import awkward_text

SOURCES = [
    Path(__file__).with_name("split_text.c"),
    *(ROOT / "device/runtime" / name for name in ("tw_text.c", "tw_chars.c")),
]
# Stretches of every length around the tokeniser's limits of 96 and 114 bytes.
LONG = b"".join(
    opening + b"x" * length + ending
    for length in range(90, 120)
    for opening in (b"", b"(", b"a-")
    for ending in (b" ", b", ", b".\n", b"n't ")
)
TEXT = awkward_text(60_000) + LONG


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    folders = {level: tmp_path_factory.mktemp("build") for level in ("-O2", "-Os")}

    def run(level, piece):
        flags = [level, "-ffunction-sections", "-Wl,--gc-sections"]
        output = run_sanitised(SOURCES, folders[level], flags=flags, arguments=[piece], stdin=TEXT)
        return [hashlib.sha256(line).hexdigest()[:16] for line in output.splitlines()]

    return run


@pytest.fixture(scope="module")
def by_patterns(split):
    return split("-Os", len(TEXT))


@pytest.mark.parametrize("piece", [1, 7, 113, len(TEXT)])
def test_the_fast_build_splits_as_the_small_one_does(split, by_patterns, piece):
    assert split("-O2", piece) == by_patterns
    assert len(set(by_patterns)) == 4


def test_version_1_splits_as_the_first_release_did(by_patterns):
    """The digests are of that release's output, without English and with it."""
    assert by_patterns[:2] == ["bbecd42fdd75fcb2", "4378cb641ed90998"]
