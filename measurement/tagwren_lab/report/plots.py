"""The report's plots, each with the numbers behind it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tagwren.io import FileKind, Output
from tagwren.io.csvfile import csv_file, write_csv
from tagwren.io.plotting import (
    PLOT_FILE,
    new_plot,
    plain,
    round_ticks,
    save_plot,
    series_style,
    step_ticks,
    style,
)
from tagwren.power.figure import weakest
from tagwren.power.profile import Profile
from tagwren_lab.report.wording import metric_name, provenance
from tagwren_lab.runs.results.collect import Results
from tagwren_lab.runs.results.records import Setup
from tagwren_lab.runs.results.rows import Row

_PLOT_INCHES = (5.4, 3.5)
_LEGEND_ROW_INCHES = 0.2
_AXIS_BREAK_RATIO = 10
_LOG_RATIO = 8

ROWS_FILE = FileKind("a plot's numbers", rb"\Amodel,mhz,[^\n]*,source,rail")


@dataclass(frozen=True)
class Plot:
    name: str
    figure: Figure
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]

    def files(self, prefix: str = "") -> dict[str, FileKind]:
        path = prefix + self.name
        return {f"{path}.pdf": PLOT_FILE, f"{path}.csv": csv_file(self.headers)}

    def save(self, folder: Output) -> None:
        save_plot(self.figure, folder / f"{self.name}.pdf")
        write_csv(folder / f"{self.name}.csv", self.headers, self.rows)


def column_plot(title: str, source: str, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    """Small enough for a paper's column, and for its text to stay legible on a phone."""
    return new_plot(f"{title} ({source})", x_label, y_label, _PLOT_INCHES)


def _series_style(index: int, **changes: object) -> dict[str, Any]:
    return series_style(index) | {"markersize": 4.5, "linewidth": 1.2, "capsize": 3} | changes


def add_legend(figure: Figure, axes: Axes) -> None:
    """Below the axes, where it hides nothing. The figure grows to hold it."""
    series: list[Any] = [*(axes.containers or axes.lines)]
    labels = [plain(str(item.get_label())) for item in series]
    columns = max(1, min(3, 70 // (8 + max(map(len, labels)))))
    figure.legend(series, labels, loc="outside lower center", ncols=columns, frameon=False)
    rows = -(-len(labels) // columns)
    figure.set_figheight(figure.get_figheight() + _LEGEND_ROW_INCHES * rows)


def power_plot(
    name: str, title: str, source: str, profiles: dict[str, Profile], hollow: str = ""
) -> Plot:
    """Each profile's power at each step. The one named `hollow` has no lines or intervals."""
    figure, axes = column_plot(title, source, "Clock, MHz", "Power")
    rows = []
    for index, (label, profile) in enumerate(profiles.items()):
        clocks = [step.mhz for step in profile.steps]
        for state, dashes, shape in (("busy", "-", "s"), ("idle", "--", "o")):
            powers = [getattr(step, f"{state}_power_w") for step in profile.steps]
            errors = [power.uncertainty or 0 for power in powers]
            marks = _series_style(index, linestyle=dashes, label=f"{label}, {state}")
            if label == hollow:
                marks |= {"markersize": 9, "fillstyle": "none", "linestyle": "", "marker": shape}
            watts = [power.value for power in powers]
            axes.errorbar(clocks, watts, None if label == hollow else errors, **marks)
            rows += [
                [label, state, mhz, power.value, power.uncertainty, power.source, profile.rail]
                for mhz, power in zip(clocks, powers, strict=True)
            ]
    axes.set_ylim(bottom=0)
    round_ticks(axes.yaxis, "W")
    step_ticks(axes.xaxis, [step.mhz for profile in profiles.values() for step in profile.steps])
    add_legend(figure, axes)
    headers = ("series", "state", "mhz", "power_w", "uncertainty_w", "source", "rail")
    return Plot(name, figure, headers, rows)


def power_by_step(setup: Setup, fitted: Profile, base: Profile | None) -> Plot:
    drawn, earlier = {"This run": fitted}, ""
    if base is not None and base.rail == fitted.rail:
        sources = (f.source for step in base.steps for f in (step.busy_power_w, step.idle_power_w))
        earlier = f"Profile ({weakest(*sources)})"
        drawn[earlier] = base
    return power_plot(
        "power-frequency", "Power against frequency", provenance(setup), drawn, earlier
    )


def _with_data(name: str, figure: Figure, rows: Sequence[Row], *columns: str) -> Plot:
    headers = ("model", "mhz", *columns, "source", "rail")
    return Plot(name, figure, headers, [[getattr(row, key) for key in headers] for row in rows])


def energy_plot(name: str, title: str, source: str, series: dict[str, list[Row]]) -> Plot:
    """Each series' period energy against the deadline."""
    figure, axes = column_plot(title, source, "Deadline", "Energy of one period")
    for index, (label, rows) in enumerate(series.items()):
        if rows:
            energies = [row.period_energy_j for row in rows]
            errors = [row.period_uncertainty_j for row in rows]
            deadlines = [row.deadline_s for row in rows]
            axes.errorbar(deadlines, energies, errors, label=label, **_series_style(index))
    drawn = [row for rows in series.values() for row in rows]
    for axis, key in (("x", "deadline_s"), ("y", "period_energy_j")):
        values = [getattr(row, key) for row in drawn]
        if max(values) > _LOG_RATIO * min(values) > 0:
            axes.set(**{f"{axis}scale": "log"})
        elif axis == "y":
            axes.set_ylim(0, 1.15 * max(values))
    round_ticks(axes.xaxis, "s")
    round_ticks(axes.yaxis, "J")
    add_legend(figure, axes)
    columns = "deadline_s", "period_energy_j", "period_uncertainty_j"
    return _with_data(name, figure, drawn, *columns)


def energy_by_model(results: Results) -> Plot:
    setup = results.setup
    cheapest = [row for deadline in setup.deadlines for row in results.cheapest(deadline)]
    series = {m.name: [row for row in cheapest if row.model == m.name] for m in setup.models}
    plot = energy_plot("energy-deadline", "Energy against deadline", provenance(setup), series)
    axes = plot.figure.axes[0]
    axes.margins(0.1, 0.15)
    chosen = filter(None, map(results.best, setup.deadlines))
    for _, (row, *_) in itertools.groupby(chosen, lambda row: (row.model, row.mhz)):
        place, label = (row.deadline_s, row.period_energy_j), f"{row.mhz:g} MHz"
        axes.annotate(label, place, (0, 8), textcoords="offset points", ha="center", size=8)
    return plot


def energy_by_step(results: Results, model: str) -> Plot:
    setup, met = results.setup, [row for row in results.rows if row.model == model and row.met]
    series = {f"{mhz:g} MHz": [row for row in met if row.mhz == mhz] for mhz in setup.steps}
    return energy_plot("energy-deadline-steps", "Energy at each step", provenance(setup), series)


def accuracy(results: Results, deadline: float) -> Plot:
    """Each model at its cheapest step for the deadline, or at its fastest if it misses that."""
    setup, metric = results.setup, metric_name(results.setup)
    late = sorted((r for r in results.rows if r.deadline_s == deadline), key=lambda r: r.mhz)
    chosen = {row.model: row for row in (*late, *results.cheapest(deadline))}
    rows = sorted(
        (r for r in chosen.values() if r.score is not None), key=lambda row: row.job_energy_j
    )
    frontier: list[Row] = []
    for row in rows:
        if row.met and (not frontier or (row.score or 0) > (frontier[-1].score or 0)):
            frontier.append(row)

    title = f"{metric[0].upper()}{metric[1:]} against energy"
    figure, axes = column_plot(title, provenance(setup), "Energy of one job", f"Dev {metric}")
    for panel in _broken_axis(figure, axes, [row.job_energy_j for row in rows]):
        for index, model in enumerate(setup.models):
            if (one := chosen.get(model.name)) and one in rows:
                label = f"{one.model}, {one.mhz:g} MHz" + " (late)" * (not one.met)
                marks = _series_style(index, markersize=7, linestyle="", label=label)
                place = one.job_energy_j, one.score or 0
                between_texts = one.job_energy_j * one.text_spread
                panel.hlines(
                    place[1], place[0] - between_texts, place[0] + between_texts, "#bbbbbb", lw=5
                )
                fill = "full" if one.met else "none"
                panel.errorbar(*place, None, one.job_uncertainty_j, fillstyle=fill, **marks)
        corners = [row.job_energy_j for row in frontier], [row.score or 0 for row in frontier]
        panel.errorbar(
            *corners, drawstyle="steps-post", color="#777777", zorder=1, label="Frontier"
        )
    round_ticks(axes.yaxis)
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    add_legend(figure, axes)
    plot = _with_data("accuracy-energy", figure, rows, "score", "job_energy_j", "job_uncertainty_j")
    marked = [
        [*cells, r.met, r in frontier, r.text_spread]
        for cells, r in zip(plot.rows, rows, strict=True)
    ]
    return Plot(plot.name, figure, (*plot.headers, "met", "frontier", "text_spread"), marked)


def _broken_axis(figure: Figure, axes: Axes, joules: list[float]) -> list[Axes]:
    """One panel, or two where a dense model would squeeze all the packed ones into a line."""
    ratios = [after / before for before, after in itertools.pairwise(joules)]
    panels = [(axes, joules)]
    if len(joules) > 2 and max(ratios) > _AXIS_BREAK_RATIO:
        cut = ratios.index(max(ratios)) + 1
        grid = figure.add_gridspec(1, 2, width_ratios=(3, 1))
        axes.set_subplotspec(grid[0])
        far = figure.add_subplot(grid[1], sharey=axes)
        style(far, "", "", "")
        far.spines["left"].set_linestyle((0, (2, 4)))
        far.tick_params(left=False, labelleft=False)
        panels = [(axes, joules[:cut]), (far, joules[cut:])]
    for panel, values in panels:
        margin = max(0.1 * (values[-1] - values[0]), 0.08 * values[-1])
        if values[-1] > _AXIS_BREAK_RATIO * values[0]:
            panel.set(xscale="log", xlim=(values[0] / 1.5, values[-1] * 1.5))
        else:
            panel.set_xlim(values[0] - margin, values[-1] + margin)
        round_ticks(panel.xaxis, "J")
        if panel is not axes:
            middle = float(f"{(values[0] + values[-1]) / 2:.2g}")
            panel.set(
                xticks=[middle], xlim=(min(values[0], middle) / 1.3, max(values[-1], middle) * 1.3)
            )
    return [panel for panel, _ in panels]
