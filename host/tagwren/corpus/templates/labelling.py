"""Text with its spoken slots marked, as a labelled sentence."""

import sys
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tagwren.corpus.marks.labelling import label_text
from tagwren.corpus.sentence import Sentence, Value
from tagwren.text.spans import Span, to_labels
from tagwren.text.tokeniser import COMMAND_RULES, tokenise


class Mark(NamedTuple):
    """A slot over the characters from `start` up to, but not including, `end`."""

    start: int
    end: int
    slot: str
    value: Value | None


def labelled(text: str, marks: Sequence[Mark], intent: str) -> Sentence:
    """A slot that is part of a word, as in `{device}s`, takes the word: a board sees it whole."""
    lines = tokenise(text, COMMAND_RULES.contractions, format_version=COMMAND_RULES.format_version)
    tokens = [token for line in lines for token in line]
    starts, ends = [token.start for token in tokens], [token.end for token in tokens]
    spans = [Span(bisect_right(ends, m.start), bisect_left(starts, m.end), m.slot) for m in marks]
    marks = [mark for mark, span in zip(marks, spans, strict=True) if span.start < span.end]
    spans = [span for span in spans if span.start < span.end]
    if any(span.end > after.start for span, after in pairwise(spans)):
        # Two slots share a word, so it has to be cut.
        words, labels = label_text(text, [Span(*mark[:3]) for mark in marks], COMMAND_RULES)
    else:
        words, labels = [token.text for token in tokens], to_labels(spans, len(tokens))
    if not text.isascii():
        words = [unicodedata.normalize("NFC", word) for word in words]
    values = tuple(mark.value for mark in marks)
    return Sentence(tuple(map(sys.intern, words)), tuple(map(sys.intern, labels)), intent, values)
