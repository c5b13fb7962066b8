"""Accuracy against size, and against cycles."""

from collections.abc import Callable, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, NullLocator

from comparison.results import Result
from tagwren.io import format_size
from tagwren.io.plotting import COLOURS, style

_LINE_HEIGHT = 0.75  # In points of accuracy.
# Each family's label, colour, marker, and whether a line joins its points.
_LOOKS = {
    "cascade": ("Tagwren cascade", COLOURS[6], "*", True),
    "maxent": ("Tagwren maxent", COLOURS[0], "o", True),
    "crf": ("Tagwren CRF", COLOURS[7], "x", False),
    "nb": ("Tagwren Naive Bayes", COLOURS[2], "o", False),
    "dense": ("Dense kernel", COLOURS[4], "s", False),
    "emlearn": ("emlearn", COLOURS[3], "^", False),
    "host": ("Desktop taggers", COLOURS[1], "D", False),
}


def _draw(axes: Axes, results: Sequence[Result], across: Callable[[Result], float | None]) -> None:
    for family, (label, colour, marker, joined) in _LOOKS.items():
        members = sorted((r for r in results if r.family == family), key=lambda r: r.bytes)
        points = [(x, 100 * r.accuracy) for r in members if (x := across(r))]
        if points:
            line = "-" if joined else ""
            axes.plot(*zip(*points, strict=True), marker + line, color=colour, label=label, ms=5.5)
    axes.set_xscale("log")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.margins(x=0.09, y=0.1)


def _note(axes: Axes, text: str, x: float, result: Result, shift: tuple[int, int]) -> None:
    place, colour = (x, 100 * result.accuracy), _LOOKS[result.family][1]
    axes.annotate(
        text,
        place,
        shift,
        textcoords="offset points",
        ha="center",
        va="center",
        color=colour,
        size=9,
    )


def _label_maxent(by_size: Axes, by_cycles: Axes, results: Sequence[Result]) -> None:
    """The cycles stand in a column, clear of the points about them."""
    nearby = [r.cycles_per_word or 0 for r in results if r.family in ("maxent", "crf")]
    column, height = 1.6 * max(nearby, default=0), 0.0
    models = (result for result in results if result.family == "maxent")
    for result in sorted(models, key=lambda result: result.accuracy):
        _note(by_size, f"{100 * result.accuracy:.1f}", result.bytes, result, (8, -10))
        height = max(100 * result.accuracy, height + _LINE_HEIGHT)
        by_cycles.annotate(
            f"{result.name}: {result.cycles_per_word:,.0f}",
            (result.cycles_per_word or 0, 100 * result.accuracy),
            (column, height),
            va="center",
            color=_LOOKS[result.family][1],
            size=9,
            arrowprops={"arrowstyle": "-", "color": "#bbbbbb", "lw": 0.6, "relpos": (0, 0.5)},
        )


def frontier(results: Sequence[Result]) -> Figure:
    figure = Figure(figsize=(10.5, 4.8), dpi=130, layout="constrained")
    by_size, by_cycles = figure.subplots(1, 2, sharey=True)
    accuracy = "Accuracy on EWT test, 49 tags (%, measured)"
    style(by_size, "Accuracy against size", "Model size", accuracy)
    style(by_cycles, "Accuracy against speed", "Cycles a word (simulated PXA270, cold caches)", "")
    _draw(by_size, results, lambda result: result.bytes)
    _draw(by_cycles, results, lambda result: result.cycles_per_word)
    by_size.set_xticks([8 << 10 << 2 * step for step in range(6)])
    by_size.xaxis.set_major_formatter(FuncFormatter(lambda size, _: format_size(int(size))))
    by_cycles.xaxis.set_major_formatter(EngFormatter())

    by_cycles.set_xlim(left=50)
    _label_maxent(by_size, by_cycles, results)
    for result in results:
        if result.family == "cascade":
            _note(by_size, f"{100 * result.accuracy:.1f}", result.bytes, result, (-7, 10))
            text = f"{format_size(result.bytes)}: {result.cycles_per_word:,.0f}"
            _note(
                by_cycles,
                text,
                result.cycles_per_word or 0,
                result,
                (-30, 4 * (result.bytes >= 64 << 10)),
            )
        elif result.family == "host":
            shift = (-8, -12 if result.name == "NLTK" else 11)
            _note(
                by_size, f"{result.name} {100 * result.accuracy:.1f}", result.bytes, result, shift
            )
        elif result.family == "emlearn":
            kind = result.name.partition(", ")[2]
            _note(by_size, kind, result.bytes, result, (0, -11))
            _note(by_cycles, kind, result.cycles_per_word or 0, result, (0, -11))
    figure.legend(
        *by_size.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=4,
        frameon=False,
        fontsize=9,
    )
    return figure
