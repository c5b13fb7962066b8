"""Tokens and labels for text with spans over its characters."""

import re
import unicodedata
from collections.abc import Sequence

from tagwren.corpus.tables.table import Block, Cut, shorten
from tagwren.text.spans import OUTSIDE, Span
from tagwren.text.tokeniser import Rules, split_words

UNKNOWN = ""
"""The type of a stretch whose words are left unlabelled."""

# Here a run of letters is a phrase, or a word with its particles, so spans often end inside one.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff]"
)
_NEAR = 40


def label_text(text: str, spans: Sequence[Span], rules: Rules) -> tuple[list[str], list[str]]:
    """The labels are IOB2. The spans are in order, and each of their edges ends a token."""
    _check(text, spans)
    tokens: list[str] = []
    labels: list[str] = []
    done = 0
    for start, end, kind in spans:
        before, inside = split_words(text[done:start], *rules), split_words(text[start:end], *rules)
        if kind != UNKNOWN and not inside:
            raise ValueError(f"a span of {shorten(kind)} holds no word")
        tokens += before + inside
        labels += [OUTSIDE] * len(before)
        labels += [f"{'I' if n else 'B'}-{kind}" if kind else "_" for n in range(len(inside))]
        done = end
    rest = split_words(text[done:], *rules)
    return tokens + rest, labels + [OUTSIDE] * len(rest)


def label_block(
    block: Block, text: str, spans: Sequence[Span], rules: Rules, *, by_offsets: bool
) -> tuple[list[str], list[str]]:
    """The same, noting in `block` the spans that cut a word.

    Offsets can be wrong, so a span given by them takes the whole of a word that it cuts. A mark
    typed into the text is taken to be where it was meant.
    """
    _check(text, spans)
    spans = list(spans)
    for index, span in enumerate(spans):
        marked = text[span.start : span.end]
        if by_offsets and (whole := _widened(text, spans, index)) != span:
            spans[index] = whole
            block.cuts.append(Cut(span.start, marked, text[whole.start : whole.end], True))
        elif span.type and (word := _split_token(text, span, rules)):
            block.cuts.append(Cut(span.start, marked, word, False))
    if by_offsets:
        block.offset_spans = [text[start:end] for start, end, kind in spans if kind != UNKNOWN]
    return label_text(text, spans, rules)


def _check(text: str, spans: Sequence[Span]) -> None:
    done = 0
    for start, end, _ in spans:
        if not 0 <= start <= end <= len(text):
            raise ValueError(
                f"the span with offsets {start} to {end} leaves the text, which has "
                f"{len(text):,} characters"
            )
        if start < done:
            raise ValueError(f"the span with offsets {start} to {end} overlaps another")
        done = end


def is_inside_word(text: str, place: int) -> bool:
    """Between two letters or two digits. A span may well end at the 6 of `6pm`."""
    pair = text[max(place - 1, 0) : place + 1]
    kinds = "".join(unicodedata.category(character)[0] for character in pair)
    return kinds in ("LL", "LM", "ML", "MM", "NN") and not _UNSPACED.search(pair)


def _widened(text: str, spans: Sequence[Span], index: int) -> Span:
    """A word that two spans share stays cut."""
    start, end, kind = span = spans[index]
    low = spans[index - 1].end if index else 0
    high = spans[index + 1].start if index + 1 < len(spans) else len(text)
    while start > low and is_inside_word(text, start):
        start -= 1
    while end < high and is_inside_word(text, end):
        end += 1
    is_shared = is_inside_word(text, start) or is_inside_word(text, end)
    return span if is_shared or kind == UNKNOWN else Span(start, end, kind)


def _split_token(text: str, span: Span, rules: Rules) -> str:
    """The word that one of the span's edges splits where the tokeniser would not, or else ""."""
    for edge in span[:2]:
        if 0 < edge < len(text) and not (text[edge - 1].isspace() or text[edge].isspace()):
            left = text[max(edge - _NEAR, 0) : edge].split()[-1]
            right = text[edge : edge + _NEAR].split()[0]
            apart = split_words(left, *rules) + split_words(right, *rules)
            if len(apart) > len(split_words(left + right, *rules)):
                return left + right
    return ""
