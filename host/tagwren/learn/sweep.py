"""A model at each of several sizes, with a manifest and a plot of score against size."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.ticker import NullLocator

from tagwren.corpus.sentence import Sentence
from tagwren.io import FileKind, Output, Progress, StrPath, TagwrenError, silent
from tagwren.io.plotting import PLOT_FILE, new_plot, plain, save_plot
from tagwren.learn.commands.trainer import CommandTrainer
from tagwren.learn.limit import Limit
from tagwren.learn.presets import NAMED_SETS
from tagwren.learn.trained import BaseTrainer, Trained
from tagwren.learn.training import Trainer
from tagwren.modelfile.commands.model import LEARNER
from tagwren.tagging import manifest
from tagwren.tagging.loading import MODEL_FILE, SUFFIX, load
from tagwren.tagging.manifest import MANIFEST_FILE, MANIFEST_NAME, Entry, Manifest
from tagwren.tagging.scoring import METRIC_NAMES

PLOT_NAME = "sizes.png"


def sweep(
    sentences: Sequence[Sentence],
    out_dir: StrPath,
    *,
    features: Sequence[int] = (),
    budgets: Sequence[int] = (),
    data: Mapping[str, Any] | None = None,
    progress: Progress = silent,
    needs_spans: bool = True,
    **options: Any,
) -> Manifest:
    """Reads and counts the corpus once. `options` are `train`'s; `data` says what the corpus is.

    Nothing is written until every model is trained. Other models in the folder stay, and stay in
    its manifest, so sweeps of several learners can be planned over together.
    """
    out, files = Output.of(out_dir), sweep_files(features, budgets, options)
    out.check_files(files)
    for path in _other_models(out, files):
        load(path)  # A damaged one is refused before training, not after.
    trainer: BaseTrainer
    if options.pop("intents", False):
        trainer = CommandTrainer(sentences, **options)
    else:
        trainer = Trainer(sentences, progress=progress, needs_spans=needs_spans, **options)
    models = [trainer.train(limit, progress) for limit in limits_of(features, budgets)]

    with out.lock():
        out.check_files(files)
        earlier = out.path / MANIFEST_NAME
        scored = earlier.is_file() and MANIFEST_FILE.matches(earlier)
        others = _other_models(out, files)
        entries = [manifest.read_models(path, scored=scored).models[0] for path in others]
        for name, trained in zip(files, models, strict=False):
            (out / name).write(trained.tagger.data, MODEL_FILE)
            entries.append(entry_of(trained, out.path / name))
        result = Manifest.of(entries, dict(data or {}))
        manifest.write_manifest(result, out)
        _plot_sizes(result.models, out / PLOT_NAME)
    return result


def entry_of(trained: Trained, path: Path) -> Entry:
    scores = {"dev_score": trained.dev_score, "float_dev_score": trained.float_score}
    recorded = {"settings": trained.settings, "dev_digest": trained.dev_digest, **scores}
    return manifest.describe(trained.tagger, path, **recorded)


def limits_of(features: Sequence[int], budgets: Sequence[int]) -> list[Limit]:
    """The smallest budget is first, so that one which is too small is refused before any work."""
    limits = [Limit(budget=size) for size in sorted(set(budgets))]
    return limits + [Limit(features=count) for count in sorted(set(features))]


def sweep_files(
    features: Sequence[int], budgets: Sequence[int], options: Mapping[str, Any]
) -> dict[str, FileKind]:
    """What a sweep writes: a model for each size, then the manifest and the plot."""
    names = [name + SUFFIX for name in model_names(limits_of(features, budgets), options)]
    return dict.fromkeys(names, MODEL_FILE) | {MANIFEST_NAME: MANIFEST_FILE, PLOT_NAME: PLOT_FILE}


def model_names(limits: Sequence[Limit], options: Mapping[str, Any]) -> list[str]:
    if not limits:
        raise TagwrenError("Give the sizes to sweep, as counts of features or as budgets.")
    return [f"{_family(options)}-{limit.name}" for limit in limits]


def _other_models(out: Output, replaced: Collection[str]) -> list[Path]:
    return [path for path in out.path.glob(f"*{SUFFIX}") if path.name not in replaced]


def _family(options: Mapping[str, Any]) -> str:
    """Such as `nb` or `nb-paper-dense`: the learner, and the options that are not the default."""
    templates = str(options.get("templates", "rich")).lower()
    parts = [templates if templates in NAMED_SETS else "custom"]
    parts += [options.get("normalise", "none"), options.get("layout", "packed")]
    unusual = [part for part in parts if part not in ("rich", "none", "packed")]
    unusual += [f"{options[name]}{name}" for name in ("cycles", "ram") if options.get(name)]
    if options.get("cycles") and (board := options.get("board")):
        unusual += [re.sub(r"\W+", "_", getattr(board, "name", str(board)))]
    learner = LEARNER if options.get("intents") else options.get("learner", "nb")
    return "-".join([learner, *unusual])


def _plot_sizes(entries: Sequence[Entry], path: StrPath) -> None:
    metrics = " or ".join(sorted({METRIC_NAMES[entry.metric] for entry in entries}))
    figure, axes = new_plot(
        f"Dev {metrics} against size (measured)", "File size, KB", f"{metrics}, %"
    )
    families: dict[str, list[tuple[float, float]]] = {}
    for entry in entries:
        if entry.dev_score is not None:
            point = (entry.bytes / 1024, 100 * entry.dev_score)
            families.setdefault(entry.name.rpartition("-")[0], []).append(point)
            axes.annotate(
                f"{point[1]:.1f}", point, (0, 7), textcoords="offset points", ha="center", size=8
            )
    for family, points in families.items():
        axes.plot(*zip(*points, strict=True), marker="o", label=plain(family))
    if families:
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_locator(NullLocator())
        axes.margins(0.1)
        axes.legend(frameon=False)
    save_plot(figure, path)
