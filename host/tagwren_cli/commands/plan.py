from typing import Any

import click

from tagwren import load
from tagwren.io import Output, TagwrenError
from tagwren.sim.limits import JOB_WORDS
from tagwren_cli import output
from tagwren_cli.job_options import Job, job_options
from tagwren_cli.options import DURATION, ENERGY, SHARE, json_option
from tagwren_cli.output_options import OUT_PLOT, writes


@click.command()
@click.argument("models", metavar="DIR")
@click.option("--deadline", type=DURATION, required=True, help="The time allowed for one job.")
@click.option(
    "--min-score",
    type=SHARE,
    help="Take the cheapest model with this dev score, such as 0.9, instead of the best.",
)
@click.option("--max-energy", type=ENERGY, help="The most that one job may use, such as 2mJ.")
@job_options(JOB_WORDS)
@click.option("--all", "every_step", is_flag=True, help="List every step of every model.")
@click.option("--plot", type=OUT_PLOT, help="Draw score against energy: PNG, SVG or PDF.")
@json_option
@writes
def command(
    models: str, job: Job, every_step: bool, plot: Output | None, as_json: bool, **limits: Any
) -> None:
    """Choose the model in DIR, and the clock, that tag FILE's first words within a deadline.

    It takes the best dev score within the limits, at the step that uses the least energy over the
    whole period. Without FILE, the text is the bundled sample.

    \b
    Examples:
      tagwren plan penn --deadline 1.5s
      tagwren plan models --deadline 20ms --min-score 0.9 --profile run/profile.toml
    """
    from tagwren.planning.plan import plan
    from tagwren.tagging.manifest import read_models
    from tagwren_cli.plan_output import print_plan

    if plot:
        from tagwren.io.plotting import PLOT_FILE, save_plot
        from tagwren.planning.plot import plot_plan

        plot.check(PLOT_FILE)
    manifest = read_models(models)
    text = job.text(load(manifest.models[0].path))
    with output.progress_bar() as progress:
        result = plan(manifest, job.profile, text, progress=progress, **limits)
    if plot:
        save_plot(plot_plan(result), plot)
    if as_json:
        output.print_json(result.to_json())
    else:
        print_plan(result, every_step)
    if result.choice is None:
        raise TagwrenError(result.why_not())
