"""`tagwren active compare` and `study`: simulated labelling of a corpus whose labels are known."""

from pathlib import Path
from typing import Any

import click

from tagwren.io import Output
from tagwren_cli import options
from tagwren_cli.active_options import STRATEGY, cost_option, files_argument, learner_option
from tagwren_cli.corpus_options import corpus_options, pop_reading
from tagwren_cli.job_options import board_options, chosen_profile
from tagwren_cli.options import COUNT, DURATION, SIZE, json_option, list_of, seed_option
from tagwren_cli.output import notice, print_json, progress_bar
from tagwren_cli.output_options import OUT_PATH, out_dir_option, writes
from tagwren_cli.training_options import read_request, training_options

_workers = options.together(
    click.option(
        "--jobs", type=click.IntRange(1, 256), help="Runs at once.  [default: one a core]"
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)


def _strategies(default: str) -> options.Decorator:
    return click.option(
        "--strategies",
        type=list_of(STRATEGY),
        default=default,
        help="random, recommended, or lc or margin with one of +ccs, +lrk, +bcr, +bcr-raw and with "
        "+sesal. Any may add +pool. Settings go in the name: ccs=80%, ccs=5s, lrk=0.75, bcr=20, "
        "sesal=0.99.",
    )


@click.command()
@files_argument
@learner_option
@_strategies("random,recommended")
@click.option("--runs", type=click.IntRange(1, 1000), default=20)
@click.option(
    "--target",
    type=options.SHARE,
    default=0.9,
    help="The share of the whole pool's score to reach.",
)
@cost_option
@click.option("--times", metavar="COLUMN", help="The column, or comment, of real seconds.")
@click.option("--true-cost", is_flag=True, help="Let selection see each cost, as the paper does.")
@click.option("--stop-at-target", is_flag=True, help="Quicker, with shorter curves.")
@click.option("-o", "--out", type=OUT_PATH, metavar="DIR", help="Draw the learning curves here.")
@_workers
@corpus_options
@seed_option
@json_option
@writes
def compare(
    files: tuple[Path, ...], times: str | None, out: Output | None, as_json: bool, **others: Any
) -> None:
    """Simulate labelling a labelled corpus, and table each strategy's cost to a target.

    \b
    Example:
      tagwren active compare uner:dev --strategies random,recommended,lc+bcr+sesal -o curves
    """
    from tagwren.active.experiments.compare import compare, recorded_times
    from tagwren.active.experiments.plots import COMPARISON_FILES, write_comparison
    from tagwren.active.experiments.simulation import Experiment
    from tagwren.corpus.reading import read_corpus
    from tagwren_cli.active_output import print_comparison

    if out:
        out.check_files(COMPARISON_FILES)
    corpus = read_corpus(files, number=times, **pop_reading(others))
    seconds = recorded_times(corpus, times) if times else None
    fixed = {key: others.pop(key) for key in ("learner", "cost", "true_cost")}
    others |= {"horizon": 0} if others.pop("stop_at_target") else {}
    with progress_bar() as progress:
        setup = Experiment(corpus.sentences, times=seconds, **fixed)
        comparison = compare(setup, progress=progress, **others)
    if out:
        write_comparison(comparison, out)
    if as_json:
        print_json(comparison.to_json())
    else:
        print_comparison(comparison)
        notice(f"The learning curves are in {out}." if out else "Give -o DIR to draw the curves.")


@click.command()
@out_dir_option
@_strategies("random,random+pool,recommended")
@click.option(
    "--labelling", type=list_of(DURATION), default="30min,2h", help="The times to label for."
)
@click.option("--budget", type=list_of(SIZE), help="File sizes.  [default: 8KB,32KB]")
@click.option("--features", type=list_of(COUNT), metavar="K,...", help="Counts of features.")
@click.option(
    "--seeds", type=click.IntRange(1, 100), default=1, help="How many, counting up from --seed."
)
@cost_option
@board_options
@_workers
@training_options
@json_option
@writes
def study(
    out: Output,
    labelling: list[float],
    budget: list[int] | None,
    features: list[int] | None,
    board: str | None,
    profile: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Simulate labelling for some times, and train models of some sizes on what each bought.

    The folder is one that `plan`, `measure` and `flash` take. Run it again to resume or extend it.

    \b
    Example:
      tagwren active study ewt:train --dev ewt:dev --label xpos --labelling 30min,2h -o study
    """
    from tagwren.active.experiments.study import study
    from tagwren.learn.sweep import limits_of
    from tagwren_cli.study_output import check_page, show_study

    if given["no_pool"]:
        raise click.UsageError("A study takes no --no-pool: give --strategies without pool.")
    target = chosen_profile(board, profile)
    check_page(out, target)
    data = {"train": [f.name for f in given["files"]], "dev": given["dev"] and given["dev"].name}
    given["no_pool"] = True
    given |= {"board": board, "profile": profile} if given["cycles"] else {}
    sentences, keywords = read_request(**given)
    limits = limits_of(features or (), budget or (() if features else (8 << 10, 32 << 10)))
    with progress_bar() as progress:
        manifest = study(
            sentences, out, times=labelling, limits=limits, data=data, progress=progress, **keywords
        )
    report = show_study(manifest, target, keywords["dev"] or sentences, out, quiet=as_json)
    if as_json:
        print_json(report)
