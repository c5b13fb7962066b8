from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagwren import load
from tagwren.io import format_si, format_size
from tagwren.power.figure import Figure
from tagwren.power.profile import Profile
from tagwren.sim.limits import JOB_WORDS
from tagwren_cli import output
from tagwren_cli.job_options import (
    FWIN,
    WWIN,
    Job,
    describe,
    job_options,
    passages_option,
    raw_option,
    warm_option,
)
from tagwren_cli.options import json_option
from tagwren_cli.output_options import writes
from tagwren_cli.policy_options import (
    Chosen,
    DayOptions,
    chosen_policy,
    day_options,
    policy_option,
    refuse_given,
)

if TYPE_CHECKING:
    from tagwren.sim.simulate import Simulation

_FOR_ONE_MODEL = ("words", "passages", "raw", "wwin", "fwin", "warm", "by_function")


@click.command()
@click.argument("model")
@job_options(JOB_WORDS)
@passages_option
@raw_option
@click.option("--wwin", type=WWIN, metavar="N", help="The dense kernel's word window.")
@click.option("--fwin", type=FWIN, metavar="N", help="The dense kernel's feature window.")
@warm_option
@click.option("--by-function", is_flag=True, help="Show where in the runtime the cycles go.")
@policy_option("Replay a day of jobs against this policy, with its models from the folder MODEL.")
@writes
@day_options
@json_option
def command(
    model: str,
    job: Job,
    passages: int | None,
    raw: bool,
    wwin: int | None,
    fwin: int | None,
    policy: Path | None,
    day: DayOptions,
    as_json: bool,
    **how: bool,
) -> None:
    """Tag passages of FILE as ARM code, and count the cycles, time and energy.

    Without FILE, the text is the bundled sample. A model with intents needs a FILE of its
    commands, and each job is one of them. MODEL may also be a policy: a day of jobs is then
    replayed against it, and against an oracle that knows each job's cost.

    \b
    Examples:
      tagwren simulate penn/maxent-64KB
      tagwren simulate penn/maxent-64KB mail.txt --raw
      tagwren simulate tagger.twm mail.txt --board microbit --words 20
      tagwren simulate home.twm commands.txt --board pico --raw
      tagwren simulate policy.json mail.txt --seed 1 --battery 2kJ
    """
    from tagwren.sim.job import describe_job
    from tagwren.sim.simulate import simulate_text

    if chosen := chosen_policy(model, policy):
        refuse_given(_FOR_ONE_MODEL, "is for one model, not for a policy's day")
        _replay(chosen, job, day, as_json)
        return
    refuse_given(DayOptions._fields, "is for replaying a day. Give a policy too")
    tagger = load(model)
    if (wwin or fwin) and tagger.info.layout != "dense":
        output.notice("This model is not dense, so --wwin and --fwin change nothing.")
    text, windows = job.text([tagger], passages, raw), {"wwin": wwin or 0, "fwin": fwin or 0}
    with output.progress_bar() as progress:
        result = simulate_text(tagger, text, job.profile, progress=progress, **windows, **how)
    if as_json:
        about = {"board": job.profile.name, "rail": job.profile.rail, "warm": how["warm"]}
        output.print_json(about | result.to_json())
        return
    start = "warm" if how["warm"] else "cold"
    work = _describe_commands(result, raw) if result.counts else describe_job(result.words, raw)
    click.echo(f"Simulated: {work} from a {start} start on {describe(job.profile)}\n")
    _print_counts(result, job.profile)
    if how["by_function"]:
        _print_functions(result)


def _replay(chosen: Chosen, job: Job, options: DayOptions, as_json: bool) -> None:
    from tagwren.planning.policy.replay import replay
    from tagwren_cli.policy_output import print_replay

    given, profile = click.get_current_context().params, job.profile
    if not (given["board"] or given["profile"]):
        what_if = {key: given[key] for key in ("dcache", "miss_penalty")}
        profile = chosen.profile("--profile").what_if(**what_if)
    if options.plot:
        from tagwren.io.plotting import PLOT_FILE, save_plot
        from tagwren.planning.policy.plot import plot_day

        options.plot.check(PLOT_FILE)
    has_intents = bool(chosen.taggers[0].info.intents)
    day = options.make_day(profile, has_intents)
    text = job._replace(words=None if has_intents else 1).text(chosen.taggers, None)
    with output.progress_bar() as progress:
        result = replay(
            chosen.policy,
            chosen.taggers,
            profile,
            day,
            text,
            battery_j=options.battery.joules if options.battery else None,
            seed=options.seed,
            progress=progress,
        )
    if options.plot:
        save_plot(plot_day(result), options.plot)
    if as_json:
        output.print_json(result.to_json() | text.counts)
    else:
        print_replay(result)


def _describe_commands(result: "Simulation", raw: bool) -> str:
    count = len(result.passage_cycles)
    work = f"{count} commands, each" if count > 1 else f"a command of {result.words} words,"
    return work + (" as raw text" if raw else " as tokens")


def _print_counts(result: "Simulation", target: Profile) -> None:
    count, top_mhz = result.counters, target.steps[-1].mhz
    rows = {
        "Cycles": count.cycles,
        "  waiting for memory": count.memory_cycles,
        "  waiting for results": count.stall_cycles,
        "Instructions": count.instructions,
        "Data-cache misses": count.dcache_misses,
        "Instruction-cache misses": count.icache_misses,
        "Mispredicted branches": count.mispredictions,
    }
    output.print_table(
        [
            f"The first {'command' if result.counts else 'passage'} at {top_mhz:g} MHz",
            "In all",
            "A word",
        ],
        [(name, f"{n:,}", f"{n / result.words:,.1f}") for name, n in rows.items() if n],
    )
    if result.tokeniser_cycles and result.token_job_cycles:
        click.echo(
            f"\nCycles a word: {result.cycles_per_word:,.0f} from raw text, "
            f"{result.token_job_cycles / result.words:,.0f} from tokens, and "
            f"{result.tokeniser_cycles / result.words:,.0f} for the tokeniser alone"
        )
    click.echo(f"\nWorkspace: {format_size(result.workspace_bytes)}")
    passages = len(result.passage_cycles)
    if result.counts:
        rejected = f"{result.counts['rejected']:,} of {result.counts['utterances']:,}"
        click.echo(f"Utterances rejected, and not counted: {rejected}")
        click.echo(f"\nFor one command{f', over {passages}' * (passages > 1)}:")
    elif passages > 1:
        click.echo(
            f"Over {passages} passages: {result.mean_cycles_per_word:,.0f} cycles a word on "
            f"average, and {result.worst_cycles_per_word:,.0f} at worst"
        )
    click.echo()
    power = f"{target.rail.capitalize()} power"
    output.print_table(
        [
            "MHz",
            *["Mean cycles"] * bool(result.counts),
            "Mean time",
            "Worst",
            power,
            "Mean energy",
            "The power is",
        ],
        [
            (
                f"{step.mhz:g}",
                *[f"{step.mean_seconds * step.mhz * 1e6:,.0f}"] * bool(result.counts),
                format_si(step.mean_seconds, "s"),
                format_si(step.worst_seconds, "s"),
                format_si(step.busy_power_w, "W"),
                format_si(step.mean_job_energy_j, "J"),
                Figure(step.busy_power_w, step.power_source, step.power_note).origin,
            )
            for step in result.rows
        ],
        left=0,
    )


def _print_functions(result: "Simulation") -> None:
    click.echo("\nFor each word, by function (a > b is b inlined in a):\n")
    columns = {
        "Cycles": "cycles",
        "Instructions": "instructions",
        "D-misses": "dcache_misses",
        "I-misses": "icache_misses",
        "Stalls": "stall_cycles",
        "Mispredicted": "mispredictions",
    }
    output.print_table(
        ["Function", "Share", *columns],
        [
            [name, f"{own.cycles / result.counters.cycles:.1%}"]
            + [f"{getattr(own, field) / result.words:,.2f}" for field in columns.values()]
            for name, own in result.functions.items()
        ],
    )
