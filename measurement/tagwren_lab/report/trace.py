"""The plot of one burst's readings."""

import numpy as np

from tagwren.io.plotting import COLOURS, round_ticks
from tagwren_lab.report.plots import Plot, add_legend, column_plot
from tagwren_lab.report.wording import provenance
from tagwren_lab.runs.results.analysis import mean_power
from tagwren_lab.runs.results.collect import Results
from tagwren_lab.runs.results.folder import RunFolder
from tagwren_lab.runs.results.records import Level
from tagwren_lab.runs.results.rows import Row

_MAX_MARKED_READINGS = 150


def traced_period(results: Results, row: Row) -> float | None:
    """The time between the jobs in the row's trace. None if they ran back to back."""
    measurement = results.measurement(row)
    return (measurement.trace or measurement.windows[0]).period_s


def trace(results: Results, folder: RunFolder, row: Row) -> Plot | None:
    """The row's own trace or else its first window, or None if that file is gone."""
    setup, measurement = results.setup, results.measurement(row)
    burst, span = measurement.trace or measurement.windows[0], measurement.range
    readings = folder.read_raw(burst.raw)
    if readings is None or span is None:
        return None
    levels = (Level(value, value**2) for value in readings.tolist())
    watts = [mean_power(level, span, setup.wiring, row.mhz) for level in levels]
    times = (np.arange(len(watts)) * burst.interval_s).tolist()
    figure, axes = column_plot(
        "A raw trace", provenance(setup), "Time", f"Power at {row.mhz:g} MHz"
    )
    marker = "." if len(watts) <= _MAX_MARKED_READINGS else ""
    axes.plot(times, watts, linewidth=0.8, marker=marker, label="Each reading")
    axes.axhline(row.idle_power_w, color=COLOURS[1], linestyle="--", linewidth=1, label="Idle")
    axes.set_ylim(0, 1.1 * max(watts))
    round_ticks(axes.xaxis, "s")
    round_ticks(axes.yaxis, "W")
    add_legend(figure, axes)
    unit = "v" if setup.wiring.function == "voltage" else "a"
    rows = [
        [*cells, setup.source, setup.wiring.rail]
        for cells in zip(times, readings.tolist(), watts, strict=True)
    ]
    return Plot("trace", figure, ("time_s", f"reading_{unit}", "power_w", "source", "rail"), rows)
