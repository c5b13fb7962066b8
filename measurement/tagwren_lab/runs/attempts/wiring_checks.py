"""Refusing readings that cannot be those of the board that is being driven."""

import math
from statistics import stdev

import numpy as np

from tagwren.io import TagwrenError, format_si
from tagwren_lab.meters.meter import Burst
from tagwren_lab.runs.attempts import windows
from tagwren_lab.runs.run import Wiring

# Leads that touch nothing pick up about this much from the meter's own bias current.
_FLOATING_VOLTS = 1e-3
_LEAST_RISE = 0.005
_STANDARD_ERRORS = 3


class WiringError(TagwrenError):
    """The readings cannot be those of this board, wired as the run says."""


def check_shunt(wiring: Wiring, burst: Burst) -> None:
    if wiring.function == "voltage" and not burst.faults:
        drop = abs(float(np.median(burst.readings)))
        if drop > wiring.min_volts / 2:
            raise WiringError(
                f"The shunt is open: the meter reads {format_si(drop, 'V')} across it, most of "
                "the supply. Check the shunt and its joints, and that the meter's leads are on "
                "its two ends and not across the supply."
            )


def check_leads(wiring: Wiring, busy: Burst, idle: Burst) -> None:
    """Refuses readings of a busy board that are zero or negative."""
    mean, shown = float(busy.readings.mean()), _mean(wiring, busy)
    voltage = wiring.function == "voltage"
    unmoved = abs(mean - idle.readings.mean()) < 0.05 * abs(mean) + busy.range.offset_limit
    floating = voltage and abs(mean) < _FLOATING_VOLTS and unmoved
    if floating or abs(mean) < 5 * busy.range.offset_limit:
        if voltage:
            raise WiringError(
                f"The shunt's leads are open: the meter reads {shown} while the board is busy. "
                "Check both leads and the meter's front/rear switch, that the shunt is not far too "
                "small, and that nothing, such as USB, powers the board around it."
            )
        check = (
            "its leads, that the current limit is not far too high"
            if wiring.current_limit
            else "its fuse"
        )
        raise WiringError(
            f"The current input is open: the meter reads {shown} while the board is busy. "
            f"Check {check}, and that nothing, such as USB, powers the board around the meter."
        )
    if mean < 0 and wiring.current_limit:
        raise WiringError(
            f"Current flows into the source meter: it reads {shown} while the board is busy. "
            "Disconnect whatever else powers the board, such as USB."
        )
    if mean < 0:
        raise WiringError(
            f"The {'shunt' if voltage else 'current input'} is reversed: the meter reads {shown} "
            "while the board is busy. Swap the meter's leads, so that LO is on the board's side."
        )


def rises(busy: Burst, idle: Burst) -> bool:
    """Whether the busy board reads higher than the idle one, by more than noise and drift."""
    blocks = ([block.mean for block in windows.blocks(burst.readings)] for burst in (busy, idle))
    error = math.hypot(*(stdev(means) / math.sqrt(len(means)) for means in blocks))
    high, low = float(busy.readings.mean()), float(idle.readings.mean())
    return high - low > max(_LEAST_RISE * abs(high), _STANDARD_ERRORS * error)


def check_rise(wiring: Wiring, busy: Burst, idle: Burst) -> None:
    if not rises(busy, idle):
        raise WiringError(
            f"The meter is not seeing the board: busy and idle cannot be told apart. It reads "
            f"{_mean(wiring, busy)} and {_mean(wiring, idle)}. Check that it is in this board's "
            "supply, on a rail that feeds the processor, and that nothing else powers it."
        )


def _mean(wiring: Wiring, burst: Burst) -> str:
    return format_si(float(burst.readings.mean()), "V" if wiring.function == "voltage" else "A")
