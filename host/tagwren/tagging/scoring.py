"""Token accuracy, and for spans precision, recall and F1 as conlleval counts them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from tagwren.io import TagwrenError
from tagwren.text.spans import Span, is_span_labels, to_spans

METRIC_NAMES = {"f1": "F1", "accuracy": "accuracy", "command_accuracy": "command accuracy"}
METRIC_TITLES = {"f1": "F1", "accuracy": "Accuracy", "command_accuracy": "Command accuracy"}


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


class Confusion(NamedTuple):
    gold: str
    predicted: str
    tokens: int


@dataclass(frozen=True)
class SpanCounts:
    """A predicted span is correct if its type and both of its ends are."""

    gold: int
    predicted: int
    correct: int

    @property
    def precision(self) -> float:
        return _ratio(self.correct, self.predicted)

    @property
    def recall(self) -> float:
        return _ratio(self.correct, self.gold)

    @property
    def f1(self) -> float:
        return _ratio(2 * self.correct, self.gold + self.predicted)

    def to_json(self) -> dict[str, Any]:
        return {
            "precision": self.precision,
            "recall": self.recall,
            "f1": self.f1,
            "gold_spans": self.gold,
            "predicted_spans": self.predicted,
            "correct_spans": self.correct,
        }


@dataclass(frozen=True)
class Scores:
    """Fractions from 0 to 1. The span scores are None unless the labels mark spans."""

    tokens: int
    accuracy: float
    confusions: tuple[Confusion, ...]
    """Every kind of mistake, the commonest first."""
    spans: SpanCounts | None
    by_type: dict[str, SpanCounts]

    @property
    def precision(self) -> float | None:
        return self.spans.precision if self.spans else None

    @property
    def recall(self) -> float | None:
        return self.spans.recall if self.spans else None

    @property
    def f1(self) -> float | None:
        return self.spans.f1 if self.spans else None

    @property
    def metric(self) -> str:
        """Which score `main` is."""
        return "f1" if self.spans else "accuracy"

    @property
    def main(self) -> float:
        return self.spans.f1 if self.spans else self.accuracy

    def to_json(self) -> dict[str, Any]:
        result: dict[str, Any] = {"tokens": self.tokens, "accuracy": self.accuracy}
        if self.spans:
            result |= self.spans.to_json()
            result["by_type"] = {kind: counts.to_json() for kind, counts in self.by_type.items()}
        return result | {"confusions": [confusion._asdict() for confusion in self.confusions]}


def score(
    gold: Iterable[Sequence[str | None]],
    predicted: Iterable[Sequence[str]],
    *,
    spans: bool | None = None,
) -> Scores:
    """Compares labels sentence by sentence, leaving out the tokens whose gold label is None.

    Spans are scored if `spans` says so, or by default if all the labels are span labels.
    """
    gold, predicted = list(gold), list(predicted)
    if list(map(len, gold)) != list(map(len, predicted)):
        raise TagwrenError("Cannot score: there must be one predicted label for each gold label.")
    pairs = Counter(zip(chain.from_iterable(gold), chain.from_iterable(predicted), strict=True))
    counts = [Confusion(g, p, n) for (g, p), n in pairs.items() if g is not None]
    tokens = sum(count.tokens for count in counts)
    mistakes = sorted((c for c in counts if c.gold != c.predicted), key=lambda c: (-c.tokens, c))
    accuracy = _ratio(tokens - sum(mistake.tokens for mistake in mistakes), tokens)
    if not (is_span_labels(chain.from_iterable(pairs)) if spans is None else spans):
        return Scores(tokens, accuracy, tuple(mistakes), None, {})
    return Scores(tokens, accuracy, tuple(mistakes), *_count_spans(gold, predicted))


def _count_spans(
    gold: Sequence[Sequence[str | None]], predicted: Sequence[Sequence[str]]
) -> tuple[SpanCounts, dict[str, SpanCounts]]:
    wanted: list[Span] = []
    found: list[Span] = []
    right: list[Span] = []
    for truth, guess in zip(gold, predicted, strict=True):
        expected = to_spans(truth)
        if None in truth:
            seen = to_spans([None if t is None else g for t, g in zip(truth, guess, strict=True)])
        else:
            seen = expected if tuple(truth) == tuple(guess) else to_spans(guess)
        wanted += expected
        found += seen
        right += seen if seen is expected else set(seen).intersection(expected)
    types = [Counter(span.type for span in spans) for spans in (wanted, found, right)]
    by_type = {
        kind: SpanCounts(*(counts[kind] for counts in types))
        for kind in sorted(types[0] | types[1])
    }
    return SpanCounts(len(wanted), len(found), len(right)), by_type
