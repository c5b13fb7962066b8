"""From a measurement's readings to power and energy, with an uncertainty budget as in the GUM."""

import functools
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from tagwren.power.energy import period_energy
from tagwren_lab.runs.records import Level, Measurement, Window
from tagwren_lab.runs.run import Wiring

# Assumed limits: an ordinary crystal, and a current range's inner shunt with its fuse and leads.
TIMER_TOLERANCE = 1e-4
BURDEN_TOLERANCE = 1.0


class Figures(NamedTuple):
    latency_s: float
    busy_power_w: float
    idle_power_w: float
    job_energy_j: float
    period_energy_j: float


@dataclass(frozen=True)
class Component:
    """One line of the budget: the standard uncertainty that it gives each figure."""

    name: str
    basis: str
    standard: Figures
    degrees_of_freedom: float = math.inf


@dataclass(frozen=True)
class Estimate:
    value: Figures
    uncertainty: Figures
    """Half of a 95% interval."""
    budget: tuple[Component, ...]


@dataclass(frozen=True)
class _Errors:
    """How far each input is from its stated value.

    `offset` and `idle` are in the readings' unit, `edges` is in readings, the rest are fractions.
    """

    shunt: float = 0.0
    supply: float = 0.0
    gain: float = 0.0
    offset: float = 0.0
    timer: float = 0.0
    idle: float = 0.0
    edges: float = 0.0


def mean_power(level: Level, wiring: Wiring, mhz: float, burden_ohms: float) -> float:
    """The mean over readings of (supply - drop) × current."""
    ohms = burden_ohms if wiring.shunt_ohms is None else wiring.shunt_ohms
    amps_per_unit = 1.0 if wiring.shunt_ohms is None else 1 / ohms
    current, current_square = level.mean * amps_per_unit, level.mean_square * amps_per_unit**2
    return wiring.volts_at(mhz) * current - ohms * current_square


@functools.lru_cache(maxsize=4096)
def estimate(measurement: Measurement, wiring: Wiring, deadline: float) -> Estimate:
    """Each limit is taken as a rectangular distribution, and its effect is found numerically."""
    assert measurement.range is not None, "a flagged measurement has no figures"
    span = measurement.range

    def by_window(errors: _Errors) -> NDArray[np.float64]:
        return _figures(measurement, wiring, span.burden_ohms, deadline, errors)

    nominal = by_window(_Errors())
    value, count = nominal.mean(axis=0), len(nominal)

    def effect(errors: _Errors) -> NDArray[np.float64]:
        return np.abs(by_window(errors).mean(axis=0) - value)

    def limit(name: str, basis: str, errors: _Errors) -> Component:
        return Component(name, basis, _as_figures(effect(errors) / math.sqrt(3)))

    unit = "V" if wiring.function == "voltage" else "A"
    shunt, supply = wiring.shunt_tolerance, wiring.volts_tolerance
    idle_means = [block.mean for block in measurement.idle]
    idle_error = float(np.std(idle_means, ddof=1)) / math.sqrt(len(idle_means))
    budget: tuple[Component, ...] = (
        limit("Shunt", _share(shunt), _Errors(shunt=shunt))
        if wiring.shunt_ohms is not None
        else limit("Burden", f"{span.burden_ohms:g} Ω ±100%", _Errors(shunt=BURDEN_TOLERANCE)),
        limit("Supply voltage", _share(supply), _Errors(supply=supply)),
        limit("Meter's gain", _share(span.gain_limit), _Errors(gain=span.gain_limit)),
        limit(
            "Meter's offset",
            f"±{span.offset_limit * 1e6:.3g} µ{unit}",
            _Errors(offset=span.offset_limit),
        ),
        limit("Board's timer", _share(TIMER_TOLERANCE), _Errors(timer=TIMER_TOLERANCE)),
        Component(
            "Spread of the windows",
            f"{count} windows",
            _as_figures(nominal.std(axis=0, ddof=1) / math.sqrt(count)),
            count - 1,
        ),
        Component(
            "Spread while idle",
            f"{len(idle_means)} blocks",
            _as_figures(effect(_Errors(idle=idle_error))),
            len(idle_means) - 1,
        ),
    )
    if period := measurement.windows[0].period_s:
        # A few windows can agree by chance, so their spread alone would sometimes miss this.
        jobs = sum(window.readings * window.interval_s for window in measurement.windows) / period
        edges = _Errors(edges=math.sqrt(2 / 12 / jobs))
        budget += (Component("Edges of the jobs", "±½ reading each", _as_figures(effect(edges))),)
    return Estimate(_as_figures(value), _expand(budget), budget)


def _figures(
    measurement: Measurement, wiring: Wiring, burden_ohms: float, deadline: float, errors: _Errors
) -> NDArray[np.float64]:
    """A row of `Figures` for each window, as they would be if the inputs had these errors."""
    mhz = measurement.mhz
    wiring = replace(
        wiring,
        volts=wiring.volts_at(mhz) * (1 + errors.supply),
        shunt_ohms=wiring.shunt_ohms and wiring.shunt_ohms * (1 + errors.shunt),
    )

    def power(level: Level, offset: float) -> float:
        mean, scale = level.mean + offset, 1 + errors.gain
        square = level.mean_square + 2 * level.mean * offset + offset**2
        moved = Level(mean * scale, square * scale**2)
        return mean_power(moved, wiring, mhz, burden_ohms * (1 + errors.shunt))

    idle = sum(power(block, errors.offset + errors.idle) for block in measurement.idle)
    idle /= len(measurement.idle)

    def figures(window: Window) -> Figures:
        # The window's mean power is idle + duty × (busy - idle). Solve that for busy.
        duty = min(1.0, window.latency_s / window.period_s) if window.period_s else 1.0
        duty *= 1 + errors.edges * window.interval_s / window.latency_s
        busy = idle + (power(window.level, errors.offset) - idle) / duty
        latency = window.latency_s * (1 + errors.timer)
        whole_period = period_energy(busy, idle, latency, deadline)
        return Figures(latency, busy, idle, busy * latency, whole_period)

    return np.array([figures(window) for window in measurement.windows])


def _expand(budget: tuple[Component, ...]) -> Figures:
    """Student's t at the Welch-Satterthwaite degrees of freedom, times the combined uncertainty."""
    variances = np.square([part.standard for part in budget])
    freedom = np.array([[part.degrees_of_freedom] for part in budget])
    total = variances.sum(axis=0)
    inverse_freedom = (np.square(variances / np.maximum(total, 1e-300)) / freedom).sum(axis=0)
    return _as_figures(stdtrit(1 / np.maximum(inverse_freedom, 1e-6), 0.975) * np.sqrt(total))


def _as_figures(values: NDArray[np.float64]) -> Figures:
    return Figures(*values.tolist())


def _share(fraction: float) -> str:
    return f"±{100 * fraction:.3g}%"
