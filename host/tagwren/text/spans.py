"""Span labels, such as `B-city`, and the spans that they stand for."""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

OUTSIDE = "O"
# For each prefix of IOB, BIOES, BMES and BILOU: whether it must open a span, and must close one.
_PREFIXES = {
    "B": (True, False),
    "I": (False, False),
    "M": (False, False),
    "E": (False, True),
    "L": (False, True),
    "S": (True, True),
    "U": (True, True),
}


class Span(NamedTuple):
    """A name or slot from `start` up to, but without, `end`."""

    start: int
    end: int
    type: str


@functools.lru_cache(maxsize=4096)
def _parse(label: str | None) -> tuple[str, bool, bool] | None:
    """The type, and whether the label opens and closes a span. Only the first hyphen splits."""
    prefix, _, kind = (label or "").partition("-")
    return (kind, *_PREFIXES[prefix]) if kind and prefix in _PREFIXES else None


def is_span_label(label: str) -> bool:
    return label == OUTSIDE or _parse(label) is not None


def is_span_labels(labels: Iterable[str | None]) -> bool:
    """Whether every label is `O` or like `B-city`, and not all are `O`. None is ignored."""
    marking = set(labels) - {None, OUTSIDE}
    return bool(marking) and all(map(_parse, marking))


def to_spans(labels: Sequence[str | None]) -> list[Span]:
    """The spans over tokens, in any scheme. As in conlleval, a stray `I-` opens a span."""
    spans = []
    start, current = 0, None
    for index, label in enumerate(labels):
        parsed = None if label == OUTSIDE else _parse(label)
        if current is not None and (parsed is None or parsed[1] or parsed[0] != current):
            spans.append(Span(start, index, current))
            current = None
        if parsed is not None:
            if current is None:
                start, current = index, parsed[0]
            if parsed[2]:
                spans.append(Span(start, index + 1, current))
                current = None
    if current is not None:
        spans.append(Span(start, len(labels), current))
    return spans


def to_labels(spans: Iterable[Span], length: int) -> list[str]:
    """IOB2 labels for a sentence of `length` tokens."""
    labels = [OUTSIDE] * length
    for start, end, kind in spans:
        labels[start:end] = [f"B-{kind}"] + [f"I-{kind}"] * (end - start - 1)
    return labels


def to_iob2(labels: Sequence[str | None]) -> tuple[str | None, ...]:
    """The same spans in IOB2. Unlabelled tokens stay so, and a span may have begun in one."""
    converted = list(labels)
    for span in to_spans(labels):
        start, end, kind = span
        converted[start:end] = to_labels([Span(0, end - start, kind)], end - start)
        if start and labels[start - 1] is None and (labels[start] or "")[0] in "IMEL":
            converted[start] = f"I-{kind}"
    return tuple(converted)
