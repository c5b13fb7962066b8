from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from tagwren.io import Output, format_size
from tagwren_cli.command_options import command_options
from tagwren_cli.job_options import board_options, chosen_profile
from tagwren_cli.options import COUNT, DURATION, SIZE, json_option, list_of
from tagwren_cli.output import notice, print_json, print_table, progress_bar
from tagwren_cli.output_options import out_dir_option, writes
from tagwren_cli.training_options import read_request, training_options


@click.command("sweep")
@out_dir_option
@click.option(
    "--features",
    type=list_of(COUNT),
    metavar="K,...",
    help="Counts of features, such as 1000,3000.",
)
@click.option("--budget", type=list_of(SIZE), help="File sizes, such as 8KB,16KB.")
@click.option(
    "--labelling",
    type=list_of(DURATION),
    help="For one labelling project: train each size on what these times bought, such as 30min,2h.",
)
@training_options
@command_options
@board_options
@json_option
@writes
def command(
    out: Output,
    features: list[int] | None,
    budget: list[int] | None,
    labelling: list[float] | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Train a model at each of several sizes, with a manifest and a plot.

    \b
    Example:
      tagwren sweep ewt:train --dev ewt:dev --label xpos --features 1000,3000,11000 -o models
    """
    if not features and not budget:
        raise click.UsageError("Give the sizes, as --features 1000,3000 or --budget 8KB,16KB.")
    if labelling and len(given["files"]) != 1:
        raise click.UsageError("--labelling takes one labelling project, and no other FILE.")
    if labelling and given["intents"]:
        raise click.UsageError("--labelling cannot train models with intents yet. Leave one out.")
    sentences, options = read_request(**given)
    options |= {"features": features or (), "budgets": budget or ()}
    if labelling:
        _sweep_labelling(given["files"][0], out, labelling, options, as_json)
        return
    from tagwren.learn.sweep import PLOT_NAME, sweep

    data = {"train": [f.name for f in given["files"]], "dev": given["dev"] and given["dev"].name}
    with progress_bar() as progress:
        manifest = sweep(sentences, out, data=data, progress=progress, **options)
    if as_json:
        print_json(manifest.to_json() | {"plot": str(out / PLOT_NAME)})
        return
    rows = (
        (e.name, f"{e.features:,}", format_size(e.bytes), *_percent(e.dev_score, e.float_dev_score))
        for e in manifest.models
    )
    print_table(("Model", "Features", "Size", "Dev score (measured)", "Before quantising"), rows)
    notice(f"The models, their manifest and {PLOT_NAME} are in {out}.")


def _sweep_labelling(
    project: Path, out: Output, times: list[float], options: dict[str, Any], as_json: bool
) -> None:
    from tagwren.active.experiments.budgets import sweep_labelling
    from tagwren.tagging.manifest import read_models
    from tagwren_cli.study_output import check_page, show_study

    profile, dev = options.get("board") or chosen_profile(None, None), options["dev"]
    check_page(out, profile)
    with progress_bar() as progress:
        cells = sweep_labelling(project, out, times=times, progress=progress, **options)
    page = show_study(read_models(out.path), profile, dev, out, quiet=as_json)["page"]
    if as_json:
        print_json({"models": [asdict(cell) for cell in cells], "page": page})


def _percent(*scores: float | None) -> list[str]:
    return ["-" if score is None else f"{score:.2%}" for score in scores]
