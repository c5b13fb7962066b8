"""A plan as text, for `plan` and `demo`."""

from collections.abc import Iterable

import click

from tagwren.io import format_si, format_size, format_time
from tagwren.io.table import TextTable
from tagwren.io.units import format_duration
from tagwren.planning.firmness import NOTHING
from tagwren.planning.options import Option
from tagwren.planning.plan import Plan
from tagwren.planning.reasons import waiting
from tagwren.power.figure import weakest
from tagwren_cli import output
from tagwren_cli.job_options import describe


def plan_table(plan: Plan, every_step: bool) -> TextTable:
    shown = plan.rows if every_step else plan.best_steps()
    return TextTable.of([_cells(plan, option) for option in shown], left=3)


def print_plan(plan: Plan, every_step: bool = False) -> None:
    deadline, choice = plan.limits.deadline, plan.choice
    click.echo(f"{plan.job.capitalize()} {deadline} on {describe(plan.profile)}\n")
    output.print_table(*plan_table(plan, every_step))
    click.echo()
    output.print_facts(_sources(plan, choice or plan.nearest))
    if choice is None:
        return
    life = format_duration(86400 * choice.battery_days)
    output.print_paragraph(f"\n{plan.why}")
    output.print_paragraph(_firmness(plan))
    output.print_paragraph(
        f"\nUse {choice.model} at {choice.mhz:g} MHz, {waiting(choice.rest)} between jobs: "
        f"{format_si(choice.seconds, 's')} and {format_si(choice.job_energy_j, 'J')} a job."
    )
    output.print_paragraph(
        f"A period takes {format_si(choice.period_energy_j, 'J')}, which is "
        f"{format_si(choice.added_energy_j, 'J')} more than only resting at "
        f"{format_si(plan.profile.lowest_power.value, 'W')}. {plan.limits.battery} lasts {life}."
    )


def _sources(plan: Plan, option: Option) -> Iterable[tuple[str, str]]:
    """Where the figures of one option come from."""
    profile = plan.profile
    step = profile.step(option.mhz)
    rest = next(rest for rest in profile.rests_at(step) if rest.name == option.rest)
    yield "Time", f"{option.latency_source}, with {option.caches} caches"
    if gaps := sorted(row.over_simulated - 1 for row in plan.rows if row.over_simulated):
        span = " to ".join(dict.fromkeys(f"{gap:+z.1%}" for gap in (gaps[0], gaps[-1])))
        yield "Recorded times", f"differ from the simulator's by {span}"
    busy = profile.busy_power(step, plan.crcs[option.model])
    yield "Busy power", f"{busy.origin}, on the {profile.rail} rail"
    yield "Rest power", rest.power_w.origin
    if rest.wake_time.value or rest.wake_energy_j.value:
        cost = (
            f"{format_si(rest.wake_time.value, 's')} and {format_si(rest.wake_energy_j.value, 'J')}"
        )
        yield "Waking", f"{cost}, {weakest(rest.wake_time.source, rest.wake_energy_j.source)}"


def _firmness(plan: Plan) -> str:
    if not plan.doubts:
        return "The plan rests on no assumed figure."
    first, changing = plan.doubts[0], sum(bool(doubt.instead) for doubt in plan.doubts)
    ends = [
        f"{end:g} cycles" if first.unit == "cycles" else format_si(end, first.unit)
        for end in (first.low, first.high)
    ]
    worth = f"The figure most worth measuring is {first.figure}: between {ends[0]} and {ends[1]},"
    varied = f"Of the {len(plan.doubts)} figures that are not measured"
    if changing:
        effect = "this choice can break a limit, and " * first.breaks_a_limit
        best = f"the best choice can become {first.instead}"
        if first.instead == NOTHING:
            best = "nothing may fit"
        return f"{varied}, {changing} could change the choice. {worth} {effect}{best}."
    if not first.swing_j:
        return f"{varied}, none could change the choice or its energy."
    swing = format_si(first.swing_j, "J")
    return f"{varied}, none could change the choice. {worth} it moves a period by {swing}."


def _cells(plan: Plan, option: Option) -> dict[str, str]:
    labelling = format_time(option.labelling_seconds) if option.labelling_seconds else "unknown"
    return {
        "": "*" if option is plan.choice else "",
        "Model": option.model,
        "Rest": option.rest.removesuffix(" MHz"),
        "MHz": f"{option.mhz:g}",
        "Size": format_size(option.bytes),
        **({"Labelling": labelling} if any(row.labelling_seconds for row in plan.rows) else {}),
        f"Dev {plan.metric_name}": "unknown" if option.score is None else f"{option.score:.2%}",
        "Mean": format_si(option.seconds, "s"),
        "Worst": format_si(option.worst_seconds, "s"),
        "Job": format_si(option.job_energy_j, "J"),
        "Period": format_si(option.period_energy_j, "J"),
        "Fits": "yes" if option.fits else "no" if option.met else "late",
    }
