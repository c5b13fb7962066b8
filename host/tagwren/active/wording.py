"""Words and tables that the terminal, the plots and the pages share."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tagwren.active.compare import Comparison

METRIC_NAMES = {"f1": "F1", "accuracy": "Accuracy"}


def format_time(seconds: float) -> str:
    """Labelling time, as `45 s`, `12.5 min` or `2 h`."""
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{round(seconds / 60, 1):g} min" if seconds < 3600 else f"{seconds / 3600:.3g} h"


def comparison_table(comparison: "Comparison") -> tuple[list[str], list[list[str]]]:
    """Headers and rows: each strategy's cost to the target, and its saving over `random`."""

    def cell(value: float | None, form: str) -> str:
        return "-" if value is None else format(value, form)

    rows = []
    for name in comparison.names:
        outcome = comparison.outcome(name)
        spread = outcome.seconds_saved_interval
        rows.append(
            [
                name,
                f"{outcome.runs_reached}/{len(comparison.runs)}",
                cell(outcome.seconds, ",.0f"),
                cell(outcome.seconds_saved, ".1%"),
                f"{spread[0]:.0%} to {spread[1]:.0%}" if spread else "-",
                cell(outcome.tokens, ",.0f"),
                cell(outcome.tokens_saved, ".1%"),
            ]
        )
    return ["Strategy", "Reached", "Seconds", "Saved", "95% interval", "Tokens", "Saved"], rows
