"""A study: strategies, labelling budgets and model sizes, crossed on a labelled corpus."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from pathlib import Path
from typing import Any

import joblib

from tagwren.active.experiments.folder import StudyFolder, digest, time_name, tokens_labelled
from tagwren.active.experiments.simulation import Experiment, LabelledSet, SimulatedLabelling, Split
from tagwren.active.experiments.workers import workers
from tagwren.active.selection.strategies import Strategy, check_cost, parse_strategy
from tagwren.corpus.sentence import Sentence
from tagwren.io import Output, Progress, StrPath, TagwrenError, format_time, silent
from tagwren.learn.examples import has_labels, tenth_held_out
from tagwren.learn.limit import Limit
from tagwren.learn.pool.labelling import check_language, load_teacher, not_among
from tagwren.learn.sweep import entry_of, model_names
from tagwren.learn.trained import Trained
from tagwren.learn.training import Trainer
from tagwren.tagging.manifest import Labelling, Manifest

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Cell:
    """One labelled set to buy."""

    strategy: Strategy
    seed: int
    seconds: float

    @property
    def name(self) -> str:
        seed = f"-seed{self.seed}" if self.seed else ""
        return f"{self.strategy.name}{seed}-{time_name(self.seconds)}"


def study(
    sentences: Sequence[Sentence],
    out_dir: StrPath,
    *,
    strategies: Sequence[str],
    times: Sequence[float],
    limits: Sequence[Limit],
    dev: Sequence[Sentence] | None = None,
    unlabelled: Sequence[Sequence[str]] | None = None,
    seed: int = 0,
    seeds: int = 1,
    cost: str = "seconds",
    data: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Manifest:
    """A simulated annotator labels `sentences` with each strategy. `options` are `train`'s.

    Each set is stored with its models as soon as they are trained, and is not made again.
    """
    parsed = list(dict.fromkeys(map(parse_strategy, strategies)))
    _check(parsed, cost, unlabelled, options.get("teacher"))
    pool, dev = _pool_and_dev(sentences, dev)
    check_language([sentence.tokens for sentence in pool], unlabelled or ())
    setup = Experiment(pool, options.get("learner", "nb"), cost)
    grid = product(parsed, range(seed, seed + seeds), sorted(set(times)))
    cells, sizes = [_Cell(*cell) for cell in grid], model_names(limits, options)
    origin = digest([(one.tokens, one.labels) for one in (*pool, *dev)], len(dev))
    recipe = digest(sorted(options.items()), cost, unlabelled)

    def names(cell: _Cell) -> list[str]:
        return [f"{cell.name}-{size}" for size in sizes]

    def set_name(cell: _Cell) -> str:
        return f"sets/{cell.name}-{setup.learner}{'-tokens' * (cost == 'tokens')}.tsv"

    out = Output.of(out_dir)
    with out.lock(wait=False):
        folder = StudyFolder(out, [origin], data or {})
        wanted = [cell for cell in cells if not folder.has(names(cell), recipe)]
        if len(wanted) < len(cells):
            _log.info(f"{len(cells) - len(wanted)} of the {len(cells)} sets are done already.")
        for cell in wanted:
            folder.check(set_name(cell), names(cell))
        with workers(len(wanted) or 1, jobs, scheduler) as parallel:
            sets = _buy_all(setup, wanted, parallel, progress)
            everything = [*(one.tokens for one in pool), *map(tuple, unlabelled or ())]
            tasks = (
                joblib.delayed(_train)(cell, sets[cell], everything, dev, limits, options)
                for cell in wanted
            )
            progress("Training", 0, len(wanted))
            for done, (cell, models) in enumerate(zip(wanted, parallel(tasks), strict=True), 1):
                paid, _, seconds = sets[cell]
                counts = seconds, tokens_labelled(paid), len(paid), cell.seed, cell.seconds
                facts = "assumed", set_name(cell), origin, recipe
                files = ((entry_of(one, Path()), one.tagger.data) for one in models)
                named = dict(zip(names(cell), files, strict=True))
                folder.add(Labelling(cell.strategy.name, *counts, *facts), paid, named)
                progress("Training", done, len(wanted))
        return folder.manifest


def _check(
    strategies: Sequence[Strategy], cost: str, unlabelled: object, teacher: str | None
) -> None:
    for strategy in strategies:
        check_cost(strategy, cost)
    if (teacher or unlabelled) and not any(strategy.pool for strategy in strategies):
        raise TagwrenError(
            "--teacher and --unlabelled need a strategy that learns from the pool, such as "
            "recommended or random+pool."
        )
    if teacher:
        load_teacher(teacher)  # Refused now, and fetched once.


def _pool_and_dev(
    sentences: Sequence[Sentence], dev: Sequence[Sentence] | None
) -> tuple[list[Sentence], list[Sentence]]:
    """The dev data is the same for every seed, so that all the models can be ranked together."""
    sentences = list(filter(has_labels, sentences))
    if dev is None:
        sentences, dev = tenth_held_out(sentences, 0)
        _log.info(f"With no dev data, {len(dev):,} sentences are held out to score the models.")
    kept = set(not_among((sentence.tokens for sentence in sentences), dev))
    pool = [sentence for sentence in sentences if sentence.tokens in kept]
    if len(pool) < len(sentences):
        _log.info(f"Left out {len(sentences) - len(pool):,} sentences that are in the dev data.")
    return pool, list(dev)


def _buy_all(
    setup: Experiment, cells: Sequence[_Cell], parallel: joblib.Parallel, progress: Progress
) -> dict[_Cell, LabelledSet]:
    runs = [list(own) for _, own in groupby(cells, lambda cell: (cell.strategy, cell.seed))]
    sets: dict[_Cell, LabelledSet] = {}
    progress("Labelling", 0, len(runs))
    for done, found in enumerate(parallel(joblib.delayed(_buy)(setup, run) for run in runs), 1):
        sets |= found
        progress("Labelling", done, len(runs))
    for cell, bought in sets.items():
        if not bought.paid:
            raise TagwrenError(
                f"{format_time(cell.seconds)} of labelling buys no sentence. Give more time."
            )
    return sets


def _buy(setup: Experiment, cells: Sequence[_Cell]) -> dict[_Cell, LabelledSet]:
    """One labelling serves every budget, since a smaller one buys the start of a larger one."""
    split = Split(setup, [cells[0].seed], scored=False)
    labelling = SimulatedLabelling(split, cells[0].strategy)
    labelling.label_for(max(cell.seconds for cell in cells))
    return {cell: labelling.bought(cell.seconds) for cell in cells}


def _train(
    cell: _Cell,
    bought: LabelledSet,
    pool: Sequence[tuple[str, ...]],
    dev: Sequence[Sentence],
    limits: Sequence[Limit],
    options: Mapping[str, Any],
) -> list[Trained]:
    rest = not_among(pool, [*bought.paid, *dev]) if cell.strategy.pool else None
    helped: dict[str, Any] = {"unlabelled": rest} if rest else {"teacher": None}
    trainer = Trainer(
        bought.training, dev, seed=cell.seed, needs_spans=False, **{**options, **helped}
    )
    return [trainer.train(limit) for limit in limits]
