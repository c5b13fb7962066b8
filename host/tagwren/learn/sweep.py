"""A model at each of several sizes, with a manifest and a plot of score against size."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tagwren.corpus.sentence import Sentence
from tagwren.errors import TagwrenError
from tagwren.files import StrPath, check_writable
from tagwren.learn.limit import Limit
from tagwren.learn.presets import NAMED_SETS
from tagwren.learn.training import Trainer
from tagwren.modelfile.loading import SUFFIX
from tagwren.modelfile.manifest import Entry, Manifest, describe, read_models
from tagwren.progress import Progress, silent

PLOT_NAME = "sizes.png"


def sweep(
    sentences: Sequence[Sentence],
    out_dir: StrPath,
    *,
    features: Sequence[int] = (),
    budgets: Sequence[int] = (),
    data: Mapping[str, Any] | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Manifest:
    """Reads and counts the corpus once. `options` are `train`'s; `data` says what the corpus is.

    Nothing is written until every model is trained. Other models in the folder stay, and stay in
    its manifest, so sweeps of several learners can be planned over together.
    """
    limits = [Limit(features=count) for count in sorted(set(features))]
    limits += [Limit(budget=size) for size in sorted(set(budgets))]
    if not limits:
        raise TagwrenError("Give the sizes to sweep, as counts of features or as budgets.")
    folder = Path(out_dir)
    check_writable(folder)
    earlier = read_models(folder).models if any(folder.glob(f"*{SUFFIX}")) else ()
    trainer = Trainer(sentences, **options)
    models = [(limit, trainer.train(limit, progress)) for limit in limits]

    entries = {entry.name: entry for entry in earlier}
    for limit, trained in models:
        path = folder / f"{_family(trained.tagger.info.learner, options)}-{limit.name}{SUFFIX}"
        trained.save(path)
        scores = {"dev_score": trained.dev_score, "float_dev_score": trained.float_score}
        entries[path.stem] = describe(trained.tagger, path, settings=trained.settings, **scores)
    ordered = tuple(sorted(entries.values(), key=lambda entry: (entry.bytes, entry.name)))
    manifest = Manifest(folder, ordered, dict(data or {}))
    manifest.write()
    plot_sizes(ordered, folder / PLOT_NAME)
    return manifest


def _family(learner: str, options: Mapping[str, Any]) -> str:
    """Such as `nb` or `nb-paper-dense`: the learner, and the options that are not the default."""
    templates = str(options.get("templates", "rich")).lower()
    parts = [templates if templates in NAMED_SETS else "custom"]
    parts += [options.get("normalise", "none"), options.get("layout", "packed")]
    return "-".join([learner, *(part for part in parts if part not in ("rich", "none", "packed"))])


def plot_sizes(entries: Sequence[Entry], path: Path) -> None:
    from matplotlib.ticker import NullLocator

    from tagwren.plotting import new_plot, plain, save_plot

    metrics = " or ".join(sorted({entry.metric.replace("f1", "F1") for entry in entries}))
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
