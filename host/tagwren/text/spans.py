"""Span labels, such as `B-city`, and the spans that they stand for."""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

OUTSIDE = "O"
# The prefixes of IOB, BIOES, BMES and BILOU, and those that always open or close a span.
_PREFIXES, _OPENING, _CLOSING = set("BIMELSU"), set("BSU"), set("ELSU")


class Span(NamedTuple):
    """A name or slot from `start` up to, but not including, `end`."""

    start: int
    end: int
    type: str


@functools.lru_cache(maxsize=4096)
def _parse(label: str | None) -> tuple[str, bool, bool] | None:
    """The type, and whether the label opens and closes a span. Only the first hyphen splits."""
    prefix, _, kind = (label or "").partition("-")
    is_valid = kind and prefix in _PREFIXES
    return (kind, prefix in _OPENING, prefix in _CLOSING) if is_valid else None


def is_span_label(label: str) -> bool:
    return label == OUTSIDE or _parse(label) is not None


def is_span_labels(labels: Iterable[str | None]) -> bool:
    """Whether every label is `O` or like `B-city`, and not all are `O`. None is ignored."""
    others = set(labels) - {None, OUTSIDE}
    return bool(others) and all(map(_parse, others))


def to_spans(labels: Sequence[str | None]) -> list[Span]:
    """The spans over tokens, in any scheme. As in conlleval, a stray `I-` opens a span."""
    spans: list[Span] = []
    open_type = None
    for index, label in enumerate(labels):
        if label == OUTSIDE or not (parsed := _parse(label)):
            open_type = None
            continue
        kind, opens, closes = parsed
        start = spans.pop().start if kind == open_type and not opens else index
        spans.append(Span(start, index + 1, kind))
        open_type = None if closes else kind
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
    for start, end, kind in to_spans(labels):
        converted[start:end] = to_labels([Span(0, end - start, kind)], end - start)
        if start and labels[start - 1] is None and (labels[start] or "")[0] in "IMEL":
            converted[start] = f"I-{kind}"
    return tuple(converted)
