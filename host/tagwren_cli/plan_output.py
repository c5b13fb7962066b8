"""A plan as text, for `plan` and `demo`."""

import click

from tagwren.io import format_si, format_size
from tagwren.planning.plan import Option, Plan
from tagwren_cli import output
from tagwren_cli.job_options import describe


def print_plan(plan: Plan, every_step: bool = False) -> None:
    deadline, choice = format_si(plan.limits.deadline, "s"), plan.choice
    click.echo(f"{plan.words:,} words within {deadline} on {describe(plan.profile)}\n")
    shown = plan.options if every_step else plan.best_steps()
    headers = ["", "Model", "Size", f"Dev {plan.metric_name}", "Least MHz", "MHz", "Time"]
    output.print_table(
        [*headers, "Job", "Period", "Fits"],
        [["*" if option is choice else "", *_cells(plan, option)] for option in shown],
        left=2,
    )
    steps = [plan.profile.step(option.mhz) for option in shown]
    times = " or ".join(sorted({option.latency_source for option in shown}))
    busy = " or ".join(sorted({step.busy_power_w.origin for step in steps}))
    idle = " or ".join(sorted({step.idle_power_w.origin for step in steps}))
    click.echo(f"\nTimes are {times}. Energy is that of the {plan.profile.rail} rail.")
    click.echo(f"Busy power is {busy}.\nIdle power is {idle}.")
    if choice:
        click.echo(
            f"Use {choice.model} at {choice.mhz:g} MHz: {format_si(choice.seconds, 's')} and "
            f"{format_si(choice.job_energy_j, 'J')} a job, or "
            f"{format_si(choice.period_energy_j, 'J')} with idling to the deadline."
        )
        own = [o for o in plan.options if o.model == choice.model and not plan.limits.broken_by(o)]
        cheapest = min(own, key=lambda option: option.job_energy_j)
        if cheapest.job_energy_j < choice.job_energy_j:
            click.echo(
                f"If the board powers down between jobs, {cheapest.mhz:g} MHz costs less: "
                f"{format_si(cheapest.job_energy_j, 'J')} a job."
            )


def _cells(plan: Plan, option: Option) -> list[str]:
    return [
        option.model,
        format_size(option.bytes),
        "unknown" if option.score is None else f"{option.score:.2%}",
        f"{option.min_mhz:.3g}" if option.min_mhz < 100 else f"{option.min_mhz:,.0f}",
        f"{option.mhz:g}",
        format_si(option.seconds, "s"),
        format_si(option.job_energy_j, "J"),
        format_si(option.period_energy_j, "J"),
        "late" if not option.met else "no" if plan.limits.broken_by(option) else "yes",
    ]
