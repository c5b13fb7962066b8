from typing import Any

import click

from tagwren.io import Output, TagwrenError
from tagwren.power.battery import Battery, parse_battery
from tagwren.sim.limits import DEFAULT_BOARD, JOB_WORDS
from tagwren_cli import output
from tagwren_cli.job_options import Job, job_options, passages_option, raw_option
from tagwren_cli.options import DURATION, ENERGY, SHARE, Parsed, json_option
from tagwren_cli.output_options import OUT_FILE, OUT_PLOT, writes


@click.command()
@click.argument("models", metavar="DIR")
@click.option(
    "--deadline",
    type=DURATION,
    help="The time allowed to wake and do one job. Required, unless only --policy is wanted.",
)
@click.option("--period", type=DURATION, help="The time between jobs.  [default: the deadline]")
@click.option("--margin", type=SHARE, default="0%", help="Allow this much over the worst time.")
@click.option(
    "--min-score",
    type=SHARE,
    help="Take the cheapest model with this dev score, such as 0.9, instead of the best.",
)
@click.option("--max-energy", type=ENERGY, help="The most that one job may use, such as 2mJ.")
@click.option(
    "--max-labelling", type=DURATION, help="The most that a model's labels may have taken, as 2h."
)
@click.option(
    "--battery",
    type=Parsed("charge", parse_battery),
    default="1000mAh@3.7V",
    help="For battery life. It may also be an energy, such as 3.7Wh.",
)
@job_options(JOB_WORDS)
@passages_option
@raw_option
@click.option("--all", "every_step", is_flag=True, help="List every step of every model.")
@click.option("--plot", type=OUT_PLOT, help="Draw score against energy: PNG, SVG or PDF.")
@click.option("--latex", type=OUT_FILE, help="Write the table as LaTeX.")
@click.option(
    "--policy",
    type=OUT_FILE,
    help="Write a table from which a board chooses model, clock and rest for each job.",
)
@json_option
@writes
def command(
    models: str,
    job: Job,
    deadline: float | None,
    period: float | None,
    margin: float,
    min_score: float | None,
    max_energy: float | None,
    max_labelling: float | None,
    battery: Battery,
    passages: int | None,
    raw: bool,
    every_step: bool,
    plot: Output | None,
    latex: Output | None,
    policy: Output | None,
    as_json: bool,
) -> None:
    """Choose the model in DIR, the clock and the rest, to tag passages of FILE within a deadline.

    It takes the best dev score within the limits, with the step and the rest that use the least
    energy over a whole period. Without FILE, the text is the bundled sample. Models with intents
    need a FILE of their commands, and each job is one of them.

    \b
    Examples:
      tagwren plan penn --deadline 20ms --period 10s --margin 10%
      tagwren plan models --deadline 20ms --min-score 0.9 --profile run/profile.toml
      tagwren plan penn mail.txt --policy policy.json
    """
    from tagwren.io.table import LATEX_FILE
    from tagwren.planning.options import Limits
    from tagwren.planning.plan import make_plan, taggers_to_rank
    from tagwren.planning.policy.table import make_policy
    from tagwren.planning.ranking import caveats
    from tagwren.power.energy import Deadline
    from tagwren.power.policy import POLICY_FILE, write_policy
    from tagwren.tagging.manifest import read_models
    from tagwren_cli.plan_output import plan_table, print_plan
    from tagwren_cli.policy_output import policy_json, print_policy

    if deadline is None and (not policy or period or max_energy or every_step or plot or latex):
        raise click.UsageError("Missing option '--deadline'.")
    if raw and policy:
        raise click.UsageError("A policy costs jobs of tokens. Give --raw or --policy, not both.")
    try:
        within = Deadline(deadline, period or deadline, margin) if deadline else None
    except TagwrenError as error:
        raise click.UsageError(str(error)) from error
    if plot:
        from tagwren.io.plotting import PLOT_FILE, save_plot
        from tagwren.planning.plot import plot_plan

        plot.check(PLOT_FILE)
    if latex:
        latex.check(LATEX_FILE)
    if policy:
        policy.check(POLICY_FILE)
    manifest = read_models(models)
    # With one passage, no more of the file is read than it needs. A policy needs it all.
    text = job.text(taggers_to_rank(manifest), None if policy and passages == 1 else passages, raw)
    result, report = None, dict[str, Any]()
    with output.progress_bar() as progress:
        if within:
            limits = Limits(within, min_score, max_energy, battery, max_labelling)
            own_text = text.resized(job.words, passages)
            result = make_plan(manifest, job.profile, own_text, limits, progress)
            report = result.to_json()
        else:
            for caveat in caveats(manifest.models):
                output.notice(f"Warning: {caveat}")
        if policy:
            given = click.get_current_context().params
            table, left_out = make_policy(
                manifest,
                job.profile,
                str(given["profile"] or given["board"] or DEFAULT_BOARD),
                text,
                margin=margin,
                min_score=min_score,
                max_labelling=max_labelling,
                battery=battery,
                progress=progress,
            )
            write_policy(table, policy)
            report["policy"] = policy_json(table, left_out, policy)
    if result and plot:
        save_plot(plot_plan(result), plot)
    if result and latex:
        plan_table(result, every_step).write_latex(latex, result.provenance)
    if as_json:
        output.print_json(report)
    elif result:
        print_plan(result, every_step)
    if policy and not as_json:
        click.echo("\n" * bool(result), nl=False)
        print_policy(table, left_out, policy)
    if result and result.choice is None:
        raise TagwrenError(result.why)
