"""Offsets as other tools count them. Those written in Java or JavaScript count an emoji twice."""

import functools
import re
from bisect import bisect_left

from tagwren.corpus.marks.labelling import is_inside_word
from tagwren.corpus.tables.table import shorten
from tagwren.text.spans import Span

REPAIRED = "spans whose offsets count UTF-16 units were repaired"

_MOST_SPACES = 200
_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


@functools.lru_cache(maxsize=8)
def _second_units(text: str) -> list[int]:
    return [found.start() + count for count, found in enumerate(_TWO_UNITS.finditer(text), 1)]


def _from_units(text: str, offset: int) -> int:
    return offset - bisect_left(_second_units(text), offset)


def find_quoted(text: str, start: int, end: int, quoted: str | None) -> tuple[int, int] | None:
    """The offsets in characters, for a span that gives its own text too. None if they miss it."""
    if quoted is None:
        return (start, end) if 0 <= start < end <= len(text) else None
    # Label Studio writes a line break in a span's text as a backslash and an n.
    wanted = (quoted.split(), quoted.replace("\\n", " ").split())
    for first, after in (start, end), (_from_units(text, start), _from_units(text, end)):
        is_near = after - first <= 2 * len(quoted) + _MOST_SPACES
        if 0 <= first < after <= len(text) and is_near and text[first:after].split() in wanted:
            return first, after
    return None


def require_quoted(text: str, start: int, end: int, quoted: str | None) -> tuple[int, int]:
    if (found := find_quoted(text, start, end, quoted)) is None:
        raise misplaced(text, start, end, quoted)
    return found


def misplaced(text: str, start: int, end: int, quoted: str | None) -> ValueError:
    said = "a span" if quoted is None else f"the span {shorten(quoted)}"
    there = shorten(text[max(start, 0) : max(min(end, start + 50), 0)])
    return ValueError(f"{said} has the offsets {start} to {end}, where the text has {there}")


def in_characters(text: str, spans: list[Span], remarks: list[str]) -> list[Span]:
    """For spans that give no text: their offsets are UTF-16 units if those fit the words better."""
    if text.isascii() or not _second_units(text):
        return spans
    moved = [Span(_from_units(text, a), _from_units(text, b), kind) for a, b, kind in spans]
    best = min(spans, moved, key=lambda these: sum(_misses(text, span) for span in these))
    remarks += [REPAIRED for before, after in zip(spans, best, strict=True) if before != after]
    return best


def _misses(text: str, span: Span) -> bool:
    start, end, _ = span
    cuts = is_inside_word(text, start) or is_inside_word(text, end)
    return cuts or end > len(text) or text[start:end] != text[start:end].strip()
