"""What a document is parsed into: examples of raw text, and notes on everything else."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tagwren.corpus.sentence import Value
from tagwren.corpus.slots import Slots
from tagwren.text.tokens import composed

_SURROGATE = re.compile("[\ud800-\udfff]")


class Mark(NamedTuple):
    """A span over characters."""

    start: int
    end: int
    type: str
    value: Value | None = None
    entity: str = ""
    """What fills the slot, where the file tells the two apart: a city, for a destination."""


@dataclass
class Example:
    text: str = ""
    marks: list[Mark] = field(default_factory=list)
    intent: str | None = None
    part: str = ""
    """`train`, `dev` or `test`, if the document says."""
    rows: Sequence[Sequence[str]] = ()
    """Each token and its label, in place of marks, where the file has split the text."""
    place: str = ""
    """The file, and the line or record."""
    fault: str = ""
    by_offsets: bool = False
    """Whether the file gives the marks as numbers, which may be wrong, and not in the text."""
    offset: int = 0
    """Where the text starts, in the document that it is a sentence of."""
    left_out: str = ""
    """If the record is not to be learned from, its kind, in the plural."""

    @property
    def number(self) -> int:
        """Of its line or record."""
        numbers = re.findall(r", (?:line|record) (\d+)", self.place)
        return int(numbers[-1]) if numbers else 0

    def spoken(self, mark: Mark) -> str:
        return composed(" ".join(self.text[mark.start : mark.end].split()))

    def values(self) -> tuple[Value | None, ...]:
        """Each span's value where it differs from the words, or nothing if none does."""
        marks = sorted(self.marks, key=lambda mark: mark[:2])
        values = tuple(None if m.value == self.spoken(m) else m.value for m in marks)
        return values if any(value is not None for value in values) else ()


@dataclass
class Notes:
    """What a reader finds beside the examples."""

    slots: Slots = field(default_factory=Slots)
    fills: dict[str, set[str]] = field(default_factory=dict)
    """The slots that each entity fills."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many there were of each kind of thing, named in the plural."""
    remarks: Counter[str] = field(default_factory=Counter)
    """How often each guess or repair was made."""


def joined(pieces: Iterable[str | tuple[str, Mark]], intent: str | None) -> Example:
    """An example from its text in pieces. The piece that a mark comes with sets its offsets."""
    texts, marks, length = [], [], 0
    for piece in pieces:
        text, mark = (piece, None) if isinstance(piece, str) else piece
        if mark:
            marks.append(mark._replace(start=length, end=length + len(text)))
        texts.append(text)
        length += len(text)
    return Example("".join(texts), marks, intent)


def as_name(name: object, what: str) -> str:
    """The name of an intent, a slot or an entry, on one line. A ValueError if it is none."""
    if isinstance(name, bool) or not isinstance(name, str | int | float) or not str(name).strip():
        raise ValueError(f"{what} is missing, or is not text")
    if _SURROGATE.search(str(name)):
        raise ValueError(f"{what} is not UTF-8 (for another encoding, give --encoding)")
    return composed(" ".join(str(name).split()))


def as_value(value: object) -> Value | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return None if value in (None, "") else as_name(value, "a slot's value")


def as_list(items: object, what: str) -> list[object]:
    """A list that may be absent."""
    if items and not isinstance(items, list):
        raise ValueError(f"{what} should be a list")
    return items if isinstance(items, list) else []
