"""Choosing the confidence below which an utterance is rejected."""

from collections.abc import Sequence

from tagwren.tagging.command_scores import TradeOff

_WITHOUT_DEV = 30
_GIVEN_UP, _GIVEN_UP_BLIND = 0.015, 0.003
"""The most accuracy in scope to lose, with sentences out of scope to judge by, and without."""
_LEAST_BLIND, _MOST_BLIND, _MOST_UNSURE = 10, 80, 50


def choose_threshold(curve: Sequence[TradeOff], is_lifelike: bool) -> int:
    """In percent, from the dev set's scores at each.

    A dev set that is small, or drawn from the templates, is easier than what people will say.
    """
    accuracies = [point.intent_accuracy or 0 for point in curve]
    if curve[0].intent_accuracy is None:
        return _WITHOUT_DEV
    if curve[0].rejected_recall is None:
        cheap = sum(accuracies[0] - accuracy <= _GIVEN_UP_BLIND for accuracy in accuracies)
        return min(max(cheap - 1, _LEAST_BLIND), _MOST_BLIND if is_lifelike else _MOST_UNSURE)
    worth = [
        (point.rejected_recall, accuracy)
        for point, accuracy in zip(curve, accuracies, strict=True)
        if accuracies[0] - accuracy <= _GIVEN_UP
    ]
    best = [percent for percent, scores in enumerate(worth) if scores == max(worth)]
    return best[len(best) // 2]
