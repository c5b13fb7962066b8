"""Choosing the confidence below which an utterance is rejected."""

from collections.abc import Sequence

from tagwren.tagging.command_scores import TradeOff

WITHOUT_DEV = 30
_GIVEN_UP, _GIVEN_UP_BLIND = 0.015, 0.003
"""The most accuracy in scope to lose, with sentences out of scope to judge by, and without."""
_LEAST_BLIND, _MOST_BLIND = 10, 50


def choose_threshold(curve: Sequence[TradeOff]) -> int:
    """In percent, from the dev set's scores at each."""
    accuracies = [point.intent_accuracy or 0 for point in curve]
    if curve[0].intent_accuracy is None:
        return WITHOUT_DEV
    if curve[0].rejected_recall is None:
        cheap = sum(accuracies[0] - accuracy <= _GIVEN_UP_BLIND for accuracy in accuracies)
        return min(max(cheap - 1, _LEAST_BLIND), _MOST_BLIND)
    worth = [
        (point.rejected_recall, accuracy)
        for point, accuracy in zip(curve, accuracies, strict=True)
        if accuracies[0] - accuracy <= _GIVEN_UP
    ]
    best = [percent for percent, scores in enumerate(worth) if scores == max(worth)]
    return best[len(best) // 2]
