"""Plotting a plan."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tagwren.io import plotting
from tagwren.planning.options import Option
from tagwren.planning.plan import Plan
from tagwren.planning.reasons import doing


def plot_plan(plan: Plan) -> Figure:
    """Each model at its best step, and beside that every step of the chosen model."""
    figure = Figure(figsize=(9.0, 4.8), dpi=130, layout="constrained")
    models, steps = figure.subplots(1, 2)
    _draw_models(models, plan)
    _draw_steps(steps, plan, plan.choice or plan.nearest)
    handles, labels = models.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=4, frameon=False, fontsize=8)
    figure.set_figheight(4.0 + 0.2 * (len(labels) // 4 + 1))
    return figure


def _to_worst(option: Option) -> np.ndarray:
    """An error bar from the mean job's energy up to the worst passage's."""
    return np.array([[0], [option.job_energy_j * (option.worst_seconds / option.seconds - 1)]])


def _mark(axes: Axes, plan: Plan, option: Option, x: float, y: float, **style: Any) -> None:
    face = style["color"] if option.fits else "white"
    axes.errorbar(x, y, ls="", ms=6, mfc=face, elinewidth=0.8, capsize=2, **style)
    if option is plan.choice:
        axes.plot(x, y, "o", ms=15, mfc="none", color="black")


def _draw_models(axes: Axes, plan: Plan) -> None:
    title = f"{plan.job.capitalize()} {plan.limits.deadline} on {plan.profile.name}"
    score = f"Dev {plan.metric_name}, % (measured)"
    plotting.style(axes, title, "Energy of one job, with a bar to the worst passage", score)
    scored = [option for option in plan.best_steps() if option.score is not None]
    for index, option in enumerate(scored):
        label = plotting.plain(f"{option.model}, {option.mhz:g} MHz")
        point, style = (
            (option.job_energy_j, 100 * (option.score or 0)),
            plotting.series_style(index),
        )
        _mark(axes, plan, option, *point, xerr=_to_worst(option), label=label, **style)
    axes.plot([], [], "o", ms=6, color="grey", mfc="white", label="Hollow: breaks a limit")
    axes.plot([], [], "o", ms=10, color="black", mfc="none", label="Chosen")
    if scored:
        axes.set_xscale("log")
    axes.margins(0.08)
    plotting.round_ticks(axes.xaxis, "J")


def _draw_steps(axes: Axes, plan: Plan, focus: Option) -> None:
    added = plotting.plain(f"Energy that {focus.model} adds to a period")
    plotting.style(axes, "", "Clock, MHz", added)
    plotting.note_source(axes, plan.provenance)
    own = sorted((o for o in plan.rows if o.model == focus.model), key=lambda o: o.mhz)
    rests = list(dict.fromkeys(option.rest for option in own))
    axes.plot([o.mhz for o in own], [o.added_energy_j for o in own], color="#999999", lw=0.8)
    styles: dict[str, dict[str, Any]] = {
        rest: plotting.series_style(n) | {"color": "black"} for n, rest in enumerate(rests)
    }
    for option in own:
        point = option.mhz, option.added_energy_j
        _mark(axes, plan, option, *point, yerr=_to_worst(option), **styles[option.rest])
    for rest, style in styles.items():
        axes.plot([], [], ls="", label=plotting.plain(doing(rest)), **style)
    axes.legend(frameon=False, fontsize=8, title="Between jobs", title_fontsize=8)
    axes.margins(0.08, 0.15)
    axes.set_ylim(bottom=min(0, *(option.added_energy_j for option in own)))
    plotting.step_ticks(axes.xaxis, [option.mhz for option in own])
    plotting.round_ticks(axes.yaxis, "J")
