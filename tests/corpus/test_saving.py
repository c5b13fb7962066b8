"""Every format, saved in each way that people save files, gives the same sentences."""

import pytest

from support import formats
from tagwren.corpus.formats import FORMATS
from tagwren.corpus.survey import survey

WRITERS = formats.WRITERS | formats.WITHOUT_SLOTS
ENDS_SENTENCES = ("batch", "conllu", "columns")
"""Here an empty row has a meaning, so more are added only beside those that are there."""


def with_empty_rows(text, name):
    text = (
        text.replace("\n\n", "\n\n\n\n") if name in ENDS_SENTENCES else text.replace("\n", "\n\n")
    )
    return "\n" + text + "\n\n"


SAVINGS = {
    "clean": lambda text, _: text.encode(),
    "byte-order mark": lambda text, _: text.encode("utf-8-sig"),
    "CRLF": lambda text, _: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text, _: text.replace("\n", "\r\n").encode("utf-16"),
    "trailing spaces": lambda text, _: text.replace("\n", "  \n").encode(),
    "empty rows": lambda text, name: with_empty_rows(text, name).encode(),
    "no final newline": lambda text, _: text.rstrip("\n").encode(),
}


def test_every_format_is_tried():
    assert set(WRITERS) == set(FORMATS.names) - {"yaml"}  # Which only refuses.


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", WRITERS)
def test_a_corpus_is_the_same_however_saved(tmp_path, name, saving):
    written = WRITERS[name](formats.COMMANDS)
    path = formats.save(tmp_path, written, lambda text: SAVINGS[saving](text, name))
    found = survey(path, format=name if name == "tokens" else None)
    expected = [formats.rows(pieces) for _, pieces in formats.COMMANDS]
    assert found.format == name
    if name in formats.WRITERS:
        assert [list(zip(s.tokens, s.labels, strict=True)) for s in found.sentences] == expected
    else:
        assert {s.tokens for s in found.sentences} == {tuple(dict(rows)) for rows in expected}
    if getattr(FORMATS[name], "has_intents", False):
        assert {s.intent for s in found.sentences} == {"fly", "wake", "stop"}
