"""The options that name a policy, for `export` and `simulate`, and those of its day of jobs."""

import functools
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click
from click.core import ParameterSource

from tagwren import Tagger
from tagwren.io import Output, StrPath, TagwrenError
from tagwren.power.battery import Battery, parse_battery
from tagwren.power.policy import Policy, is_policy, load_models, read_policy
from tagwren.power.profile import Profile, board_names
from tagwren.power.profile_file import load_profile
from tagwren_cli.options import DURATION, PATH, Decorator, Parsed, list_of, seed_option, together
from tagwren_cli.output_options import OUT_PLOT

if TYPE_CHECKING:
    from tagwren.planning.policy.day import Day


class Chosen(NamedTuple):
    policy: Policy
    taggers: list[Tagger]

    def profile(self, option: str) -> Profile:
        """The one that the policy was made for. `option` is how the command takes another."""
        board = self.policy.board
        if board not in board_names() and not Path(board).exists():
            raise TagwrenError(f"The policy's profile is not at {board}. Give it with {option}.")
        return load_profile(board)


def policy_option(help: str) -> Decorator:
    return click.option("--policy", type=PATH, metavar="FILE", help=help)


def chosen_policy(argument: StrPath, option: Path | None) -> Chosen | None:
    """The argument is a policy, or the folder of the option's models. None if it is one model."""
    named = is_policy(argument) and Path(argument).name != "manifest.json"
    if named and option and Path(argument).resolve() != option.resolve():
        raise click.UsageError(f"Give one policy, not both {argument} and {option}.")
    if not (named or option):
        return None
    policy = read_policy(option or argument)
    return Chosen(policy, load_models(policy, None if named else argument))


def was_given(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE


def refuse_given(names: Collection[str], why: str) -> None:
    for option in click.get_current_context().command.params:
        if option.name and option.name in names and was_given(option.name):
            raise click.UsageError(f"{option.opts[0]} {why}.")


class DayOptions(NamedTuple):
    """What `day_options` chose."""

    seed: int
    jobs: int
    deadline: list[float] | None
    duration: float | None
    day: Path | None
    battery: Battery | None
    plot: Output | None

    def make_day(self, profile: Profile, has_intents: bool) -> "Day":
        from tagwren.planning.policy.day import DAY_S, read_day, seeded_day, usual_deadlines

        if self.day:
            refuse_given(("jobs", "deadline"), "is for a seeded day, and --day gives its own")
            return read_day(self.day, self.duration)
        ends = self.deadline or usual_deadlines(profile.steps[-1].mhz, has_intents)
        if len(ends) > 2:
            raise click.UsageError("--deadline takes one time, or two, such as 1ms,100ms.")
        seconds = self.duration or DAY_S
        return seeded_day(self.seed, self.jobs, (min(ends), max(ends)), seconds, has_intents)


def _gather_day(function: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(function)
    def command(**given: Any) -> None:
        day = DayOptions(*(given.pop(name) for name in DayOptions._fields))
        function(day=day, **given)

    return command


day_options = together(
    seed_option,
    click.option(
        "--jobs",
        type=click.IntRange(1, 100_000),
        metavar="N",
        default=200,
        help="How many jobs the seeded day has.",
    ),
    click.option(
        "--deadline",
        type=list_of(DURATION),
        help="The seeded jobs' deadline, or its range, such as 1ms,100ms.  "
        "[default: 0.5 to 50 million cycles of the highest clock]",
    ),
    click.option("--duration", type=DURATION, help="The day's length.  [default: 24h]"),
    click.option(
        "--day", type=PATH, metavar="FILE", help="Your own day: a CSV of time, words and deadline."
    ),
    click.option(
        "--battery",
        type=Parsed("charge", parse_battery),
        help="The charge at the day's start, such as 150mAh or 2kJ.  [default: the policy's]",
    ),
    click.option(
        "--plot", type=OUT_PLOT, help="Draw the day's charge and models: PNG, SVG or PDF."
    ),
    _gather_day,
)
"""Gives the command one argument, `day`."""
