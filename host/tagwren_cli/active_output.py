"""A project's status and a comparison's result, in words and tables."""

import click

from tagwren.active.experiments.compare import Comparison, comparison_table
from tagwren.active.project.status import ProjectStatus
from tagwren.active.project.time_spent import CostFit
from tagwren.active.project.training import MIN_HELD_OUT
from tagwren.active.selection.strategies import parse_strategy
from tagwren.io import format_time
from tagwren.tagging.scoring import METRIC_TITLES
from tagwren_cli.output import print_facts, print_table


def print_comparison(comparison: Comparison) -> None:
    runs = len(comparison.runs)
    click.echo(
        f"{METRIC_TITLES[comparison.metric]} with the whole pool is "
        f"{comparison.whole_pool_score:.1%}. Mean cost to reach {comparison.target:g} of that, "
        f"over {runs} run{'s' * (runs > 1)}:\n"
    )
    print_table(*comparison_table(comparison))
    click.echo()
    for name in comparison.names:
        outcome = comparison.outcome(name)
        if missed := runs - outcome.runs_reached:
            cause = "its cap excluded every sentence left" if outcome.runs_capped else ""
            click.echo(
                f"{name} missed the target in {missed} of {runs} runs, so it has no mean: "
                f"{cause or 'the pool was exhausted'}."
            )
    crossings = comparison.crossings()
    for crossing in crossings:
        click.echo(
            f"{crossing.leader} overtakes {crossing.overtaken} at {crossing.seconds:,.0f} s."
        )
    if not crossings and len(comparison.names) > 1:
        click.echo("No two curves clearly cross.")
    if comparison.seconds_source == "assumed":
        click.echo("The seconds are modelled with assumed costs, not timed.")
    else:
        click.echo("The seconds are recorded times; a part of a sentence pays a modelled share.")


def print_status(status: ProjectStatus) -> None:
    metric = status.metric_title
    guide = "the helper" if parse_strategy(status.strategy).pool else status.learner
    decision = {"f1": "entity", "accuracy": "correction"}.get(status.metric, "decision")
    facts = [
        ("Strategy", f"{status.strategy}, with {guide}"),
        ("Sentences", _sentences(status)),
        (
            "Tokens",
            f"{status.tokens_by_person:,} by a person, {status.tokens_by_model:,} by the model",
        ),
        ("Time spent", _time(status)),
        ("Cost model", _cost(status.cost, decision)),
    ]
    if status.metric == "intent_accuracy":  # With intents alone, no tagger is at work.
        facts = [("Strategy", status.strategy), facts[1], *facts[3:]]
    if status.cost.error is not None:
        ahead = status.cost.prediction_error
        before = "" if ahead is None else f", {ahead:.0%} before the answer is known"
        facts.append(("Its median error", f"{status.cost.error:.0%}{before}"))
    if status.score is not None and status.interval:
        score = f"{status.score:.1%} (95% interval {_range(status.interval)})"
        facts.append((metric, f"{score} on {status.held_out:,} held-out sentences"))
        if status.metric == "command_accuracy":
            facts.append(("Intent accuracy", f"{status.intent_accuracy:.1%}"))
    elif status.held_out < MIN_HELD_OUT:
        needed = f"{MIN_HELD_OUT} held-out sentences are labelled"
        facts.append((metric, f"unknown until {needed} ({status.held_out} so far)"))
    else:
        facts.append((metric, "unknown until there are labels to train on and to score"))
    print_facts([*facts, ("Does more pay?", _verdict(status))])
    if status.intents:
        click.echo()
        print_table(["Intent", "Sentences"], [(k, f"{n:,}") for k, n in status.intents.items()])
    if status.curve:
        click.echo()
        rows = [
            (format_time(s.seconds), f"{s.sentences:,}", f"{s.score:.1%}", _range(s.interval))
            for s in status.curve
        ]
        print_table(["After", "Trained on", metric, "95% interval"], rows, left=0)


def _range(interval: tuple[float, float]) -> str:
    return f"{interval[0]:.1%} to {interval[1]:.1%}"


def _sentences(status: ProjectStatus) -> str:
    others = {"skipped": status.skipped, "out in batches": status.waiting}
    text = f"{status.labelled:,} of {status.pool:,} labelled ({status.held_out:,} held out)"
    return ", ".join([text, *(f"{count:,} {what}" for what, count in others.items() if count)])


def _time(status: ProjectStatus) -> str:
    text = format_time(status.seconds)
    if status.budget_seconds:
        text += f" of {format_time(status.budget_seconds)}"
    if status.modelled_seconds:
        modelled = format_time(status.modelled_seconds)
        text += f" ({modelled} is modelled, for breaks and answers with no time)"
    return text


def _cost(cost: CostFit, decision: str) -> str:
    source = f"fitted to {cost.times:,} times" if cost.source == "measured" else "assumed"
    return (
        f"{cost.model.sentence:.2f} s/sentence + {cost.model.token:.2f} s/token + "
        f"{cost.model.entity:.2f} s/{decision} ({source})"
    )


def _verdict(status: ProjectStatus) -> str:
    if status.gain is None:
        return "Too early to tell."
    low, high = (100 * bound for bound in status.gain.interval)
    answer = {True: "Yes", False: "No", None: "Cannot tell yet"}[status.still_pays]
    return (
        f"{answer}: the second half of the time added {100 * status.gain.score:.1f} points "
        f"({low:.1f} to {high:.1f})."
    )
