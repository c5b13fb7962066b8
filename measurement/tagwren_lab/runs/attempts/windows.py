"""How long a window must be, and which of its readings count."""

import math
import random
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from tagwren_lab.meters.meter import Edge, Meter, Readings
from tagwren_lab.runs.results.records import Level
from tagwren_lab.runs.run import Method

# An edge is placed to within one reading, so this many keep its error well under 1%.
_MIN_READINGS_PER_JOB = 200
_MIN_READINGS_IDLE = 20
_MIN_PERIODS = 2
_BLOCKS = 5
# A burst starts anywhere in a period, so it needs one more to hold whole ones, and a margin.
_SPARE_PERIODS = 1.25
_SPARE_IF_TRIGGERED = 0.25
_MIN_DITHER, _MAX_DITHER = 0.005, 0.09


@dataclass(frozen=True)
class Schedule:
    """How one point's load runs, and for how long each window records it."""

    periodic: bool
    seconds: float


def schedule(
    latency_s: float, deadline_s: float, method: Method, meter: Meter | None, trigger: bool = False
) -> Schedule:
    """One job per deadline if the meter can resolve that, else jobs back to back.

    With no meter, it supposes one that is fast enough.
    """
    periods = max(_MIN_PERIODS, math.ceil(method.window_s / deadline_s))
    seconds = (periods + (_SPARE_IF_TRIGGERED if trigger else _SPARE_PERIODS)) * deadline_s
    interval = meter.interval_for(seconds, method.readings) if meter else seconds / method.readings
    if (
        (meter is None or meter.evenly_spaced)
        and latency_s >= _MIN_READINGS_PER_JOB * interval
        and deadline_s - latency_s >= _MIN_READINGS_IDLE * interval
    ):
        return Schedule(True, seconds)
    return Schedule(False, math.ceil(method.window_s / latency_s) * latency_s)


def dithers(count: int, rng: random.Random) -> list[float]:
    """A small stretch for each window's spacing, so that none stays in step with the load."""
    shares = [(index + rng.random()) / count for index in range(count)]
    return [_MIN_DITHER + (_MAX_DITHER - _MIN_DITHER) * share for share in shares]


def level(readings: Readings) -> Level:
    return Level(float(readings.mean()), float(np.square(readings).mean()))


def blocks(readings: Readings) -> tuple[Level, ...]:
    """A steady load in parts, whose spread shows its drift as well as its noise."""
    return tuple(map(level, np.array_split(readings, min(_BLOCKS, len(readings)))))


def nominal_periods(readings: Readings, period: float) -> Readings:
    """As many whole periods, each of `period` readings, as there are."""
    return readings[: max(1, round(max(1, len(readings) // period) * period))]


def whole_periods(readings: Readings, job: float, period: float) -> Readings:
    """From the start of one job to the start of a later one. Lengths are in readings.

    The starts are found in the readings themselves, because a meter with no sample timer does
    not keep its nominal spacing.
    """
    starts = _job_starts(readings, job, period)
    if are_regular(starts, period):
        return readings[starts[0] : starts[-1]]
    # Jobs that do not stand out from idling matter little to where the cut falls.
    return nominal_periods(readings, period)


def triggered_periods(readings: Readings, job: float, period: float, edge: Edge) -> Readings:
    """Whole periods from the first reading, which a job's start or end triggered."""
    # Read upside down, a job's end is the start of the wait that follows it.
    edges = _job_starts(
        *((readings, job) if edge == "rising" else (-readings, period - job)), period
    )
    return nominal_periods(
        readings, float(np.diff(edges).mean()) if are_regular(edges, period) else period
    )


def are_regular(edges: Readings, period: float) -> bool:
    gaps = np.diff(edges)
    return bool(
        len(gaps) and np.all(np.abs(gaps / period - 1) < 0.25) and np.ptp(gaps) < 0.02 * period
    )


def _job_starts(readings: Readings, job: float, period: float) -> Readings:
    smooth = uniform_filter1d(readings, max(1, int(min(job, period - job) / 4)), mode="nearest")
    duty = min(job / period, 1.0)
    idle, busy = np.quantile(smooth, [(1 - duty) / 2, 1 - duty / 2])
    # Two thresholds, so that noise on an edge does not count it twice.
    side = np.trunc(np.clip(6 * (smooth - (idle + busy) / 2) / ((busy - idle) or 1), -1, 1))
    decided = np.flatnonzero(side)
    return decided[1:][np.diff(side[decided]) > 0]
