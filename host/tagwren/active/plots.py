"""Drawing learning curves."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tagwren.active.compare import Comparison
from tagwren.active.curves import mean_curve
from tagwren.active.status import Status
from tagwren.active.wording import METRIC_NAMES
from tagwren.errors import TagwrenError
from tagwren.files import StrPath, write_json
from tagwren.plotting import COLOURS, new_plot, save_plot


def plot_curves(
    comparison: Comparison, axis: str, names: Sequence[str] = (), title: str = ""
) -> Figure:
    """Mean scores against `seconds` or `tokens`, each in its 95% band."""
    source = {"assumed": "modelled, with assumed costs", "measured": "from recorded times"}
    figure, axes = new_plot(
        title or f"{comparison.learner}, {len(comparison.runs)} runs: mean and 95% band",
        f"Seconds ({source[comparison.seconds_source]})" if axis == "seconds" else "Tokens asked",
        METRIC_NAMES[comparison.metric],
    )
    names = names or comparison.names
    others = [name for name in names if name != "random"]
    for name in names:
        band = mean_curve(comparison.curves(name), axis)
        turn, place = divmod(others.index(name), len(COLOURS) - 1) if name in others else (0, -1)
        line = ("-", "--", ":")[turn % 3]
        axes.plot(band.costs, band.mean, line, color=COLOURS[place], label=name)
        axes.fill_between(band.costs, band.low, band.high, color=COLOURS[place], alpha=0.15, lw=0)
    goal = comparison.target * comparison.whole_pool_score
    axes.axhline(goal, color="#555555", lw=0.8, ls="--", label=f"target, {goal:.1%}")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_xlim(left=0)
    axes.set_ylim(max(0.0, axes.get_ylim()[0]), min(1.0, axes.get_ylim()[1]))
    axes.legend(frameon=False, loc="lower right")
    return figure


def plot_status(status: Status) -> Figure:
    """A project's score against the time spent."""
    if not status.curve:
        raise TagwrenError("There is no learning curve to draw yet. Label some more sentences.")
    title = f"On {status.held_out:,} held-out sentences, with the 95% interval"
    figure, axes = new_plot(title, "Minutes of labelling", METRIC_NAMES[status.metric])
    minutes = [stage.seconds / 60 for stage in status.curve]
    low, high = zip(*(stage.interval for stage in status.curve), strict=True)
    axes.plot(minutes, [stage.score for stage in status.curve], "o-")
    axes.fill_between(minutes, low, high, color=COLOURS[0], alpha=0.15, lw=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_xlim(left=0)
    return figure


def write_comparison(comparison: Comparison, out_dir: StrPath) -> None:
    """Writes `seconds.png`, `tokens.png`, and `compare.json` with every run's curves."""
    for axis in ("seconds", "tokens"):
        save_plot(plot_curves(comparison, axis), Path(out_dir) / f"{axis}.png")
    curves = {
        name: [[point._asdict() for point in curve] for curve in comparison.curves(name)]
        for name in comparison.names
    }
    write_json(Path(out_dir) / "compare.json", comparison.to_json() | {"curves": curves})
