"""A sweep over both labelling time and model size."""

import logging
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tagwren.active.project.project import open_project
from tagwren.active.project.time_spent import account_time
from tagwren.active.project.training import held_out_sentences, training_sentences
from tagwren.io import FileKind, Output, Progress, StrPath, TagwrenError, json_text, silent
from tagwren.io.plotting import PLOT_FILE, new_plot, render
from tagwren.io.units import format_time
from tagwren.learn.sweep import sweep, sweep_files
from tagwren.tagging.scoring import METRIC_TITLES

_TABLE_FILE = FileKind("a sweep's table", rb'"format_version": \d+,\s+"cells"')

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class BudgetedModel:
    """One model: trained on what `seconds` of labelling gave, at one size."""

    seconds: float
    sentences: int
    name: str
    path: str
    bytes: int
    features: int
    metric: str
    score: float | None


def sweep_labelling(
    project_path: StrPath,
    out_dir: StrPath,
    *,
    times: Sequence[float],
    progress: Progress = silent,
    **sweep_options: Any,
) -> list[BudgetedModel]:
    """Runs `sweep` on the project as it stood after each of `times`, in seconds of labelling.

    Each time gets a folder of models. All are scored on `dev`, or else on the held-out sentences.
    """
    out = Output.of(out_dir)
    out.check_files({"labelling.json": _TABLE_FILE, "labelling.png": PLOT_FILE})
    dev = sweep_options.pop("dev", None) or held_out_sentences(project_path)
    if not dev:
        raise TagwrenError(
            f"{project_path} has no held-out sentences to compare the models on. Label some more, "
            "or give --dev."
        )
    corpora = {t: training_sentences(project_path, seconds=t) for t in _capped(project_path, times)}
    sizes = sweep_options.get("features", ()), sweep_options.get("budgets", ())
    for seconds in corpora:
        (out / f"{seconds:.0f}s").check_files(sweep_files(*sizes, sweep_options))
    cells = []
    for seconds, sentences in corpora.items():
        folder = out / f"{seconds:.0f}s"
        manifest = sweep(sentences, folder, dev=dev, progress=progress, **sweep_options)
        for model in manifest.models:
            facts = model.bytes, model.features, model.metric, model.dev_score
            cells.append(
                BudgetedModel(seconds, len(sentences), model.name, str(model.path), *facts)
            )
    table = json_text({"format_version": 1, "cells": list(map(asdict, cells))})
    plot = render(_plot(cells), "png")
    out.write_files({"labelling.json": (table, _TABLE_FILE), "labelling.png": (plot, PLOT_FILE)})
    return cells


def _capped(project_path: StrPath, times: Sequence[float]) -> list[float]:
    """The times, each capped at the time that the project has spent so far."""
    with open_project(project_path) as project:
        spent = math.ceil(account_time(project.log()).seconds + 1e-6)
    if max(times) > spent:
        _log.warning(
            "The project holds only %s of labelling, so that is the most tried.", format_time(spent)
        )
    return sorted({min(math.ceil(seconds), spent) for seconds in times})


def _plot(cells: Sequence[BudgetedModel]) -> Figure:
    title = "What labelling time and model size buy"
    figure, axes = new_plot(title, "Model size (KB)", METRIC_TITLES[cells[0].metric])
    for seconds in dict.fromkeys(cell.seconds for cell in cells):
        row = sorted((cell for cell in cells if cell.seconds == seconds), key=lambda c: c.bytes)
        label = f"{format_time(seconds)}, {row[0].sentences:,} sentences"
        scores = np.array([cell.score for cell in row], dtype=float)
        axes.plot([cell.bytes / 1024 for cell in row], scores, "o-", label=label)
    axes.set_xlim(left=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(frameon=False, title="Labelling", loc="outside right upper")
    return figure
