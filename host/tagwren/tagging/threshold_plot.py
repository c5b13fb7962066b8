"""What each threshold of confidence accepts and rejects."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from tagwren.io.plotting import new_plot
from tagwren.tagging.command_scores import TradeOff


def plot_trade_off(curve: Sequence[TradeOff], threshold: float, data: str) -> Figure:
    """`data` names the sentences that were scored."""
    figure, axes = new_plot(f"Rejection on {data} (measured)", "Threshold, %", "Sentences, %")
    for label, shares in (
        ("In scope, accepted with the right intent", [point.intent_accuracy for point in curve]),
        ("Out of scope, rejected", [point.rejected_recall for point in curve]),
    ):
        percents = [100 * share for share in shares if share is not None]
        if percents:
            axes.plot([100 * point.threshold for point in curve], percents, label=label)
    axes.axvline(100 * threshold, color="#555555", ls="--", label=f"The model's, {threshold:.0%}")
    axes.set(xlim=(0, 100), ylim=(0, 102))
    axes.legend(edgecolor="white", framealpha=1, loc="lower center")
    return figure
