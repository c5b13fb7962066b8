"""Pilot bursts, and choosing the meter's range from them."""

import numpy as np

from tagwren.io import format_si
from tagwren_lab.meters.meter import LIMITED, Burst, Meter
from tagwren_lab.meters.ranges import Range
from tagwren_lab.runs.attempts.wiring_checks import WiringError, check_shunt
from tagwren_lab.runs.run import Wiring

PILOT_S = 0.2
_PILOT_READINGS = 500
_HEADROOM = 1.1
MAX_BURDEN_SHARE = 0.1


def pilot(meter: Meter, wiring: Wiring, span: Range | None = None, seconds: float = 0.0) -> Burst:
    """A short burst, by default on the widest range. Refuses a shunt that is open."""
    span = span or _usable(meter, wiring)[-1]
    burst = meter.record(wiring.function, span, max(seconds, PILOT_S), _PILOT_READINGS)
    check_shunt(wiring, burst)
    return burst


def check_power(meter: Meter, wiring: Wiring) -> None:
    """Before the board is spoken to, since one that has no power would only seem absent."""
    # A second look, because a rail that has just been turned on charges its capacitors first.
    if all(LIMITED in pilot(meter, wiring).faults for _ in range(2)):
        raise WiringError(
            f"The source meter is at its limit of {format_si(wiring.current_limit or 0, 'A')}, so "
            "the board lacks its voltage. Check for a short, or raise meter.current_limit."
        )


def choose_range(meter: Meter, wiring: Wiring, busy: Burst, above: float) -> Range:
    """The smallest range that holds the pilot's peak and is larger than `above`."""
    if wiring.current_limit:  # A smaller range would clamp the board's current.
        return _usable(meter, wiring)[-1]
    return _smallest(meter, wiring, busy, above)


def resting_range(meter: Meter, wiring: Wiring, resting: Burst) -> Range:
    return _smallest(meter, wiring, resting, 0.0)


def _smallest(meter: Meter, wiring: Wiring, burst: Burst, above: float) -> Range:
    spans = _usable(meter, wiring)
    peak = float(np.abs(burst.readings).max()) + burst.range.offset_limit
    for span in spans:
        fits = span.full_scale >= _HEADROOM * peak and span.full_scale > above
        # A small current range has a large inner shunt, which could brown the board out.
        if fits and peak * span.burden_ohms <= MAX_BURDEN_SHARE * wiring.min_volts:
            return span
    return spans[-1]


def _usable(meter: Meter, wiring: Wiring) -> tuple[Range, ...]:
    """For a source meter, up to the first that holds its current limit."""
    spans, limit = meter.ranges(wiring.function), wiring.current_limit or float("inf")
    return spans[: 1 + sum(span.full_scale < limit for span in spans)]
