"""A day of jobs: drawn from a seed, or read from a user's CSV."""

import csv
import logging
import math
import random
import re
from dataclasses import dataclass

from tagwren.io import StrPath, TagwrenError
from tagwren.io.textfile import read_text
from tagwren.io.units import is_zero, parse_count, parse_duration
from tagwren.sim.job import JobText, Passage
from tagwren.sim.limits import MAX_WORDS
from tagwren.sim.utterances import Utterances

_log = logging.getLogger(__name__)

DAY_S = 86400.0
_WORDS = (5, 2000)
_DEADLINE_CYCLES = (0.5e6, 50e6)
_COMMAND_WORDS = (2, 16)
_COMMAND_DEADLINE_CYCLES = (0.05e6, 5e6)
_COLUMNS = ("time", "words", "deadline")
_CLOCK_TIME = re.compile(r"\s*([0-9]{1,4}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?\s*")


@dataclass(frozen=True)
class DayJob:
    time_s: float
    """When it comes, from the start of the day."""
    words: int
    deadline_s: float


@dataclass(frozen=True)
class Day:
    jobs: list[DayJob]
    """In the order in which they come."""
    seconds: float


def usual_deadlines(top_mhz: float, commands: bool = False) -> tuple[float, float]:
    """In proportion to the board's speed, so that some jobs are hurried on any board."""
    low, high = _COMMAND_DEADLINE_CYCLES if commands else _DEADLINE_CYCLES
    return low / (top_mhz * 1e6), high / (top_mhz * 1e6)


def seeded_day(
    seed: int, jobs: int, deadlines: tuple[float, float], seconds: float, commands: bool = False
) -> Day:
    """Times are uniform; lengths and deadlines are log-uniform. All are independent."""
    draw = random.Random(seed).random

    def log_uniform(low: float, high: float) -> float:
        return low * math.exp(draw() * math.log(high / low))

    times = sorted(draw() * seconds for _ in range(jobs))
    words = _COMMAND_WORDS if commands else _WORDS
    drawn = [DayJob(time, round(log_uniform(*words)), log_uniform(*deadlines)) for time in times]
    return Day(drawn, seconds)


def read_day(path: StrPath, seconds: float | None = None) -> Day:
    """Without `seconds`, it lasts 24 hours, or to its last job if that is later."""
    lines = read_text(path).splitlines()
    delimiter = max(",;\t", key=(lines or [""])[0].count)
    places, jobs = None, []
    for number, line in enumerate(lines, 1):
        try:
            cells = next(csv.reader([line], delimiter=delimiter), [])
            if not "".join(cells).strip():
                continue
            if places is None:
                places = _find_columns(cells)
            else:
                jobs.append(_job(cells, places))
        except (TagwrenError, csv.Error) as error:
            raise TagwrenError(f"{path}, line {number}: {error}") from error
    if not jobs:
        raise TagwrenError(f"{path} has no jobs. Give a line for each: time, words and deadline.")
    jobs.sort(key=lambda job: job.time_s)
    if seconds and seconds < jobs[-1].time_s:
        raise TagwrenError(
            f"{path} has a job at {jobs[-1].time_s:g} s, after the day's end. Give a longer "
            "--duration."
        )
    return Day(jobs, seconds or max(DAY_S, jobs[-1].time_s))


def _find_columns(header: list[str]) -> list[int]:
    names = [cell.strip().lower().removesuffix("_s") for cell in header]
    if missing := [column for column in _COLUMNS if column not in names]:
        raise TagwrenError(f"the header lacks {missing[0]}. Start with: {','.join(_COLUMNS)}")
    return [names.index(column) for column in _COLUMNS]


def _job(cells: list[str], places: list[int]) -> DayJob:
    if len(cells) <= max(places):
        raise TagwrenError("a job needs a time, words and a deadline.")
    time, words, deadline = (cells[place] for place in places)
    if clock := _CLOCK_TIME.fullmatch(time):
        seconds = 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3] or 0)
    else:
        seconds = 0.0 if is_zero(time) else parse_duration(time)
    if (count := parse_count(words)) > MAX_WORDS:
        raise TagwrenError(f"a job can have at most {MAX_WORDS:,} words.")
    return DayJob(seconds, count, parse_duration(deadline))


def cut_passages(day: Day, text: JobText, seed: int) -> list[Passage]:
    """For each job, its words from a random place in the text, or an utterance of that length."""
    draw = random.Random(f"passages {seed}").random
    if isinstance(text, Utterances):
        choices = (text.nearest(job.words) for job in day.jobs)
        return [some[int(draw() * len(some))] for some in choices]
    if any(job.words > text.total for job in day.jobs):
        _log.warning(
            "The text has only %d words, so longer jobs repeat it, which is kind to the caches.",
            text.total,
        )
    whole, passages = text.cut(0, text.total), list[Passage]()
    for job in day.jobs:
        repeats, words = divmod(job.words, text.total)
        start = int(draw() * (text.total - words + 1))
        passages.append(whole * repeats + (text.cut(start, words) if words else []))
    return passages
