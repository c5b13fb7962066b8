"""Flagging a try whose readings cannot be a board's, whichever release or recorder took them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, stdev

from tagwren_lab.meters.meter import OVERLOAD
from tagwren_lab.meters.ranges import Range
from tagwren_lab.runs.results.analysis import estimate
from tagwren_lab.runs.results.records import Level, Measurement, RestMeasurement, Setup, Try

NEGATIVE = "negative power"

# A meter with no driver may use a range ten times the one that it was asked for, and read past it.
_PAST_ANY_RANGE = 12
_STANDARD_ERRORS = 4


def checked(one: Try, setup: Setup) -> Try:
    return one if one.flags else replace(one, flags=_faults(one, setup))


def _faults(one: Measurement | RestMeasurement, setup: Setup) -> tuple[str, ...]:
    assert one.range is not None
    if isinstance(one, Measurement):
        loads = [(one.range, one.idle), (one.range, tuple(w.level for w in one.windows))]
    else:
        loads = [(one.range, one.levels)]
        loads += [(wakes.range, tuple(c.level for c in wakes.cycles)) for wakes in one.wakes]
    if any(_is_past(span, level) for span, levels in loads for level in levels):
        return (OVERLOAD,)
    if any(_is_negative(span, levels) for span, levels in loads):
        return (NEGATIVE,)
    if isinstance(one, Measurement):
        found = estimate(one, None, setup.wiring, 0, setup.timer_tolerance).value
        if found.busy_power_w < 0 or any(
            window.level.mean < 0 for window in one.windows if not window.period_s
        ):
            return (NEGATIVE,)
    return ()


def _is_past(span: Range, level: Level) -> bool:
    return max(abs(level.mean), math.sqrt(level.mean_square)) > _PAST_ANY_RANGE * span.full_scale


def _is_negative(span: Range, levels: Sequence[Level]) -> bool:
    """By more than the meter's offset and noise explain."""
    means = [level.mean for level in levels]
    noise = _STANDARD_ERRORS * stdev(means) / math.sqrt(len(means))
    return fmean(means) < -span.offset_limit - noise
