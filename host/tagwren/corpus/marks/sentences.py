"""Making an example learnable: its spans must not overlap, and a document is many sentences."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tagwren.corpus.example import Example, Mark
from tagwren.corpus.marks.labelling import UNKNOWN
from tagwren.text.tokeniser import tokenise

OVERLAPS = "spans that overlap a longer one"


def without_overlaps(marks: Iterable[Mark]) -> tuple[list[Mark], int]:
    """The marks in order, and how many were dropped. A word has one label, so the longest stay."""
    ranked = sorted(dict.fromkeys(marks), key=lambda m: (m.type == UNKNOWN, m.start - m.end))
    taken = bytearray(max((mark.end for mark in ranked), default=0))
    kept, dropped = [], 0
    for mark in ranked:
        if taken.find(1, mark.start, mark.end) < 0:
            taken[mark.start : mark.end] = b"\1" * (mark.end - mark.start)
            kept.append(mark)
        elif mark.type != UNKNOWN:
            dropped += 1
    return sorted(kept, key=lambda mark: mark.start), dropped


def sentence_bounds(text: str, marks: list[Mark]) -> list[tuple[int, int]]:
    """Where tagging would start and end each sentence, except that none ends inside a span."""
    starts, bounds = [mark.start for mark in marks], [0]
    for tokens in tokenise(text, "none")[1:]:
        before = bisect_left(starts, start := tokens[0].start) - 1
        if before < 0 or marks[before].end <= start:
            bounds.append(start)
    return list(zip(bounds, [*bounds[1:], len(text)], strict=True))


def sentences(example: Example, bounds: Iterable[tuple[int, int]]) -> Iterator[Example]:
    starts = [mark.start for mark in example.marks]
    for start, end in bounds:
        inside = example.marks[bisect_left(starts, start) : bisect_left(starts, end)]
        marks = [mark._replace(start=mark.start - start, end=mark.end - start) for mark in inside]
        yield replace(example, text=example.text[start:end], marks=marks, offset=start)
