"""Choosing the confidence below which an utterance is rejected."""

from collections.abc import Sequence

from tagwren.tagging.command_scores import TradeOff

_GIVEN_UP, _GIVEN_UP_BLIND = 0.015, 0.003
"""The most accuracy in scope to lose, with sentences out of scope to judge by, and without."""
_LEAST_BLIND, _LEAST_UNSURE, _MOST_UNSURE = 10, 30, 50
"""Above a half, a command that is merely torn between two intents is rejected too."""


def choose_threshold(curve: Sequence[TradeOff], is_lifelike: bool) -> int:
    """In percent, from the dev set's scores at each.

    A dev set that is small, or drawn from the templates, is easier than what people will say.
    """
    accuracies = [point.intent_accuracy or 0 for point in curve]
    if curve[0].intent_accuracy is None:
        return _MOST_UNSURE
    is_blind = curve[0].rejected_recall is None
    allowance = _GIVEN_UP_BLIND if is_blind else _GIVEN_UP
    highest = sum(accuracies[0] - accuracy <= allowance for accuracy in accuracies) - 1
    if is_blind or not is_lifelike:
        return min(max(highest, _LEAST_BLIND if is_lifelike else _LEAST_UNSURE), _MOST_UNSURE)
    # Once all are rejected, a higher threshold only adds a margin.
    enough = next((n for n in range(highest) if curve[n].rejected_recall == 1), highest)
    return (enough + highest) // 2
