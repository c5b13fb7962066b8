"""Pilot bursts: choosing the meter's range, and noticing bad wiring."""

import numpy as np

from tagwren.io import TagwrenError, format_si
from tagwren_lab.meters.meter import Burst, Meter
from tagwren_lab.meters.ranges import Range
from tagwren_lab.runs.run import Wiring

PILOT_S = 0.2
_PILOT_READINGS = 500
_HEADROOM = 1.1
_MAX_BURDEN_SHARE = 0.1
# Leads that touch nothing pick up about this much from the meter's own bias current.
_FLOATING_VOLTS = 1e-3


class WiringError(TagwrenError):
    """The readings cannot be those of a board behind a shunt."""


def pilot(meter: Meter, wiring: Wiring, span: Range | None = None, seconds: float = 0.0) -> Burst:
    """A short burst, by default on the widest range. Refuses a shunt that is open."""
    span = span or meter.ranges(wiring.function)[-1]
    burst = meter.record(wiring.function, span, max(seconds, PILOT_S), _PILOT_READINGS)
    if wiring.function == "voltage" and not burst.faults:
        drop = abs(float(np.median(burst.readings)))
        if drop > wiring.min_volts / 2:
            raise WiringError(
                f"The shunt is open: the meter reads {format_si(drop, 'V')} across it, most of "
                "the supply. Check the shunt and its joints, and that the meter's leads are on "
                "its two ends and not across the supply."
            )
    return burst


def choose_range(meter: Meter, wiring: Wiring, busy: Burst, above: float) -> Range:
    """The smallest range that holds the pilot's peak and is larger than `above`."""
    spans = meter.ranges(wiring.function)
    peak = float(np.abs(busy.readings).max())
    for span in spans:
        fits = span.full_scale >= _HEADROOM * peak and span.full_scale > above
        # A small current range has a large inner shunt, which could brown the board out.
        if fits and peak * span.burden_ohms <= _MAX_BURDEN_SHARE * wiring.min_volts:
            return span
    return spans[-1]


def check_wiring(wiring: Wiring, busy: Burst, idle: Burst) -> None:
    """Refuses readings of a busy board that are zero or negative."""
    mean = float(busy.readings.mean())
    voltage = wiring.function == "voltage"
    shown = format_si(mean, "V" if voltage else "A")
    unmoved = abs(mean - idle.readings.mean()) < 0.05 * abs(mean) + busy.range.offset_limit
    floating = voltage and abs(mean) < _FLOATING_VOLTS and unmoved
    if floating or abs(mean) < 5 * busy.range.offset_limit:
        raise WiringError(
            f"The shunt's leads are open: the meter reads {shown} while the board is busy. Check "
            "both leads and the meter's front/rear switch, that the shunt is not far too small, "
            "and that nothing, such as USB, powers the board around it."
            if voltage
            else f"The current input is open: the meter reads {shown} while the board is busy. "
            "Check its fuse, and that nothing, such as USB, powers the board around the meter."
        )
    if mean < 0:
        raise WiringError(
            f"The {'shunt' if voltage else 'current input'} is reversed: the meter reads {shown} "
            "while the board is busy. Swap the meter's leads, so that LO is on the board's side."
        )
