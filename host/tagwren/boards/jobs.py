"""A job's text and a repeat's timing, in the form that every kind of firmware takes them."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tagwren.boards.board import BoardError, encode_sentences
from tagwren.boards.protocol import END_OF_SENTENCE, text_items
from tagwren.io import format_size
from tagwren.text.raw import RawJob

_MAX_UINT32 = 2**32 - 1


class RepeatTicks(NamedTuple):
    shortest: int
    spread: int
    """Each period is longer than `shortest` by a random number below this."""
    batch: int


def job_items(sentences: Iterable[Sequence[str]], room: int, port: str) -> tuple[list[bytes], int]:
    """The text, in pieces that a request may not split, and how many tokens it has."""
    if isinstance(sentences, RawJob):
        items, tokens = [bytes([byte]) for byte in sentences.data], sum(map(len, sentences))
    else:
        items = text_items(encode_sentences(sentences))
        tokens = len(items) - items.count(END_OF_SENTENCE)
    if not tokens:
        raise BoardError("A job needs at least one word.")
    if (needed := sum(map(len, items)) + tokens) > room:
        raise BoardError(
            f"A job of {tokens} words takes {format_size(needed)}, but the board at "
            f"{port} has {format_size(room)} for one. Use fewer words."
        )
    return items, tokens


def read_job_tags(read_from: Callable[[int], bytes], full_reply: int, port: str) -> bytes:
    """In a raw job only the board knows the count, so a short reply marks the end."""
    tags = more = read_from(0)
    while len(more) == full_reply:
        tags += (more := read_from(len(tags)))
    if not tags:
        raise BoardError(f"The board at {port} has not run its job yet.")
    return tags


def repeat_ticks(
    ticks: float, batch: int, dither: float, *, cold: bool = False, rests: bool = False
) -> RepeatTicks:
    """`ticks` is the mean period, by the board's timer."""
    spread = 2 * dither * ticks
    least_batch = 0 if rests and ticks - spread / 2 >= 2 else 1
    if not (0 <= ticks < 2**63 and 0 <= dither <= 1 and least_batch <= batch <= _MAX_UINT32):
        raise BoardError(
            "A repeat needs a period of 0 s or more, a dither from 0 to 1, and a batch of at "
            "least one job. A batch of none needs a rest, and periods above 0 s."
        )
    if not ticks and not cold:
        batch = _MAX_UINT32  # With no pause between batches, one long batch is the same.
    spread_ticks = min(math.ceil(spread), _MAX_UINT32)
    return RepeatTicks(max(round(ticks - spread_ticks / 2), 0), spread_ticks, batch)
