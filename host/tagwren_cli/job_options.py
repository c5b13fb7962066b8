"""The options that say what is tagged on which board, for `simulate`, `tune` and `plan`."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from tagwren import Tagger
from tagwren.io import format_si, format_size
from tagwren.power.core import MAX_MISS_PENALTY
from tagwren.power.profile import Profile, board_names
from tagwren.power.profile_file import load_profile
from tagwren.sim import limits
from tagwren_cli.corpus_options import pop_reading, token_options
from tagwren_cli.options import PATH, SIZE, Decorator, together
from tagwren_cli.policy_options import was_given

if TYPE_CHECKING:
    from tagwren.sim.job import JobText

WWIN = click.IntRange(1, limits.MAX_WWIN)
FWIN = click.IntRange(1, limits.MAX_FWIN)
profile_option = click.option(
    "--profile",
    type=PATH,
    metavar="FILE",
    help="A board's profile to simulate: your own, or one that `measure` wrote.",
)
board_options = together(
    click.option(
        "--board",
        type=click.Choice(board_names(), case_sensitive=False),
        help=f"A built-in board to simulate.  [default: {limits.DEFAULT_BOARD}]",
    ),
    profile_option,
)


class Job(NamedTuple):
    """What `job_options` chose."""

    profile: Profile
    file: Path | None
    words: int | None
    """None unless it was given."""
    reading: dict[str, Any]

    def text(self, taggers: Sequence[Tagger], passages: int | None, raw: bool = False) -> "JobText":
        from tagwren.sim.utterances import read_jobs

        return read_jobs(taggers, self.file, self.words, passages, raw=raw, **self.reading)


def job_options(words: int) -> Decorator:
    """Gives the command one argument, `job`."""
    return together(
        click.argument("file", type=PATH, required=False),
        click.option(
            "--words",
            type=click.IntRange(1, limits.MAX_WORDS),
            metavar="N",
            default=words,
            help="The length of one job. With intents, a job is one whole utterance, and by "
            "default of any length.",
        ),
        board_options,
        click.option("--dcache", type=SIZE, help="Try another size of data cache, such as 4KB."),
        click.option(
            "--miss-penalty",
            type=click.IntRange(0, MAX_MISS_PENALTY),
            metavar="CYCLES",
            help="Try another cost of a cache miss, the same at every step.",
        ),
        token_options,
        _gather_job,
    )


def _gather_job(function: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(function)
    def command(file: Path | None, words: int, **given: Any) -> None:
        profile = chosen_profile(given.pop("board"), given.pop("profile"))
        profile = profile.what_if(
            dcache=given.pop("dcache"), miss_penalty=given.pop("miss_penalty")
        )
        job = Job(profile, file, words if was_given("words") else None, pop_reading(given))
        function(job=job, **given)

    return command


passages_option = click.option(
    "--passages",
    type=click.IntRange(1, limits.MAX_PASSAGES),
    metavar="N",
    help="How many jobs to cut from the text, evenly spread.  "
    f"[default: {limits.PASSAGES}, or as many as fit or are quick]",
)
raw_option = click.option(
    "--raw", is_flag=True, help="Start each job from raw text, so that it includes the tokeniser."
)
warm_option = click.option(
    "--warm", is_flag=True, help="Count a second pass over the text, with the caches warm."
)


def chosen_profile(board: str | None, profile: Path | None) -> Profile:
    chosen = load_profile(profile or board or limits.DEFAULT_BOARD)
    if board and profile and chosen.name.lower() != board:
        raise click.UsageError(
            f"{profile} describes {chosen.name}, not {board}. Leave out --board."
        )
    return chosen


def describe(profile: Profile) -> str:
    """The board in one line, with the figures that the options can change."""
    core = profile.core
    if core is None or core.data_cache is None:
        return profile.name
    cache = f"{format_size(core.data_cache.size)} {'data' if core.dcache else 'flash'} cache"
    time = profile.steps[-1].miss_time or core.miss_time
    miss = format_si(time.value, "s") if time else f"{core.miss_penalty} cycles"
    return f"{profile.name} ({cache}, {miss} a miss: {(time or core).source})"
