"""Drawing learning curves."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tagwren.active.experiments.compare import Comparison
from tagwren.active.experiments.curves import mean_curve
from tagwren.io import FileKind, Output, StrPath, json_text
from tagwren.io.plotting import COLOURS, PLOT_FILE, new_plot, save_plot
from tagwren.tagging.scoring import METRIC_TITLES

COMPARISON_FILES = {
    "seconds.png": PLOT_FILE,
    "tokens.png": PLOT_FILE,
    "compare.json": FileKind("a comparison of strategies", rb'"whole_pool_score"'),
}


def plot_curves(
    comparison: Comparison, axis: str, names: Sequence[str] = (), title: str = ""
) -> Figure:
    """Mean scores against `seconds` or `tokens`, each in its 95% band."""
    source = {"assumed": "modelled, with assumed costs", "measured": "from recorded times"}
    figure, axes = new_plot(
        title or f"{comparison.learner}, {len(comparison.runs)} runs: mean and 95% band",
        f"Seconds ({source[comparison.seconds_source]})" if axis == "seconds" else "Tokens asked",
        METRIC_TITLES[comparison.metric],
    )
    names = names or comparison.names
    others = [name for name in names if name != "random"]
    for name in names:
        band = mean_curve(comparison.curves(name), axis)
        cycle, colour = divmod(others.index(name), len(COLOURS) - 1) if name in others else (0, -1)
        line = ("-", "--", ":")[cycle % 3]
        axes.plot(band.costs, band.mean, line, color=COLOURS[colour], label=name)
        axes.fill_between(band.costs, band.low, band.high, color=COLOURS[colour], alpha=0.15, lw=0)
    goal = comparison.target * comparison.whole_pool_score
    axes.axhline(goal, color="#555555", lw=0.8, ls="--", label=f"target, {goal:.1%}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlim(left=0)
    axes.set_ylim(max(0.0, axes.get_ylim()[0]), min(1.0, axes.get_ylim()[1]))
    axes.legend(frameon=False, loc="lower right")
    return figure


def write_comparison(comparison: Comparison, out_dir: StrPath) -> None:
    """Writes `seconds.png`, `tokens.png`, and `compare.json` with every run's curves."""
    curves = {
        name: [[point._asdict() for point in curve] for curve in comparison.curves(name)]
        for name in comparison.names
    }
    out, table = Output.of(out_dir), json_text(comparison.to_json() | {"curves": curves})
    with out.lock():
        for axis in ("seconds", "tokens"):
            save_plot(plot_curves(comparison, axis), out / f"{axis}.png")
        (out / "compare.json").write(table, COMPARISON_FILES["compare.json"])
