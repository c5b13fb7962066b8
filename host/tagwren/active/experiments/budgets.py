"""A sweep over both labelling time and model size."""

import logging
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tagwren.active.experiments.folder import StudyFolder, digest, time_name, tokens_labelled
from tagwren.active.project.project import Project, open_project
from tagwren.active.project.time_spent import account_time
from tagwren.active.project.training import held_out_sentences, training_sentences
from tagwren.io import FileKind, Output, Progress, StrPath, TagwrenError, json_text, silent
from tagwren.io.plotting import PLOT_FILE, new_plot, render
from tagwren.io.units import format_time
from tagwren.learn.sweep import limits_of, model_names, sweep, sweep_files
from tagwren.tagging.manifest import MANIFEST_NAME, Labelling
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

    The folder is a study's, and also has a folder of models for each time. All are scored on
    `dev`, or else on the held-out sentences.
    """
    out, rules = Output.of(out_dir), sweep_options.get("contractions")
    out.check_files({"labelling.json": _TABLE_FILE, "labelling.png": PLOT_FILE})
    dev = sweep_options.pop("dev", None) or held_out_sentences(project_path, rules)
    if not dev:
        raise TagwrenError(
            f"{project_path} has no held-out sentences to compare the models on. Label some more, "
            "or give --dev."
        )
    with open_project(project_path) as project:
        settings, spent = project.settings, account_time(project.log())
        origins = _origins(project)
    corpora = {
        seconds: training_sentences(project_path, seconds=seconds, contractions=rules)
        for seconds in _capped(spent.seconds, times)
    }
    sizes = sweep_options.get("features", ()), sweep_options.get("budgets", ())
    names, elapsed = model_names(limits_of(*sizes), sweep_options), np.cumsum(spent.charged)
    source, cells = "assumed" if spent.modelled_seconds > spent.seconds / 2 else "measured", []
    with out.lock(wait=False):
        folder = StudyFolder(out, set(origins), {"train": [Path(project_path).name]})
        for seconds in corpora:
            (out / f"{seconds:.0f}s").check_files(sweep_files(*sizes, sweep_options))
            folder.check(_set_name(seconds), (f"{time_name(seconds)}-{name}" for name in names))
        if (out.path / "labelling.json").exists() and not (out.path / MANIFEST_NAME).exists():
            _log.warning(
                f"{out} holds a sweep that did not record its project. Its models that are not "
                "made again stay in their folders, and are left out of the manifest."
            )
        folder.remove_foreign()
        for seconds, sentences in corpora.items():
            own = out / f"{seconds:.0f}s"
            paid = training_sentences(project_path, seconds=seconds, contractions=rules, once=True)
            models = sweep(
                sentences, own, dev=dev, progress=progress, needs_spans=False, **sweep_options
            ).models
            for model in models:
                facts = model.bytes, model.features, model.metric, model.dev_score
                cells.append(BudgetedModel(seconds, len(paid), model.name, str(model.path), *facts))
            counts = float(elapsed[elapsed <= seconds][-1]), tokens_labelled(paid)
            where = source, _set_name(seconds), origins[-1]
            folder.add(
                Labelling(settings.strategy, *counts, len(paid), settings.seed, seconds, *where),
                paid,
                {
                    f"{time_name(seconds)}-{model.name}": (model, model.path.read_bytes())
                    for model in models
                    if model.name in names
                },
            )
    table = json_text({"format_version": 1, "cells": list(map(asdict, cells))})
    plot = render(_plot(cells), "png")
    out.write_files({"labelling.json": (table, _TABLE_FILE), "labelling.png": (plot, PLOT_FILE)})
    return cells


def _origins(project: Project) -> list[str]:
    """A digest of the project after each answer. Two projects may share a pool and settings."""
    answers = ((one.sentence.id, one.tags, one.seconds) for one in project.log())
    start = digest(project.pool_name, asdict(project.settings))
    return list(accumulate(answers, digest, initial=start))


def _set_name(seconds: float) -> str:
    return f"sets/{time_name(seconds)}.tsv"


def _capped(so_far: float, times: Sequence[float]) -> list[float]:
    """The times, each capped at the time that the project has spent so far."""
    spent = math.ceil(so_far + 1e-6)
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
    axes.set_xlim(0, 1.05 * max(cell.bytes for cell in cells) / 1024)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(frameon=False, title="Labelling", loc="outside right upper")
    return figure
