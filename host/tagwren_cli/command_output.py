"""Showing the scores of a model with intents."""

from collections.abc import Mapping, Sequence
from typing import Any

from tagwren.io import Output
from tagwren.tagging.command_scores import TradeOff
from tagwren.tagging.tagger import Tagger

_TITLES = {
    "intent_accuracy": "Intent accuracy",
    "rejected_recall": "Out of scope rejected",
    "f1": "Slot F1",
    "command_accuracy": "Command accuracy",
}


def command_facts(scores: Mapping[str, Any]) -> list[tuple[str, str]]:
    given = {title: scores.get(key) for key, title in _TITLES.items()}
    return [(title, f"{score:.2%}") for title, score in given.items() if score is not None]


def draw_trade_off(curve: Sequence[TradeOff], tagger: Tagger, data: str, out: Output) -> None:
    from tagwren.io.plotting import save_plot
    from tagwren.tagging.threshold_plot import plot_trade_off

    save_plot(plot_trade_off(curve, tagger.info.threshold or 0, data), out)
