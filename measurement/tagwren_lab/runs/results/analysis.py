"""From a measurement's readings to power and energy, with an uncertainty budget as in the GUM."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from tagwren.io import format_si
from tagwren.power.energy import period_energy
from tagwren.power.figure import Figure
from tagwren.power.profile import IDLE, Rest
from tagwren_lab.meters.ranges import Range
from tagwren_lab.runs.results.records import (
    Cycle,
    Level,
    Measurement,
    RestMeasurement,
    Wakes,
    Window,
)
from tagwren_lab.runs.run import Wiring

# An assumed limit, for a current range's inner shunt with its fuse and leads.
BURDEN_TOLERANCE = 1.0
_NORMAL_95 = 1.96

Part = Literal["shunt", "supply", "meter", "board"]


class Figures(NamedTuple):
    latency_s: float
    busy_power_w: float
    idle_power_w: float
    job_energy_j: float
    period_energy_j: float
    rest_power_w: float
    wake_time_s: float
    wake_energy_j: float


@dataclass(frozen=True)
class Component:
    """One line of the budget: how far one standard error of its cause moves each figure."""

    name: str
    basis: str
    standard: Figures
    degrees_of_freedom: float = math.inf
    part: Part | None = None
    """The part of the bench whose fixed error this is. None for chance."""


@dataclass(frozen=True)
class Estimate:
    value: Figures
    uncertainty: Figures
    """Half of a 95% interval."""
    budget: tuple[Component, ...]


@dataclass(frozen=True)
class _Errors:
    """How far each input is from its stated value.

    `gain` and `offset` are those of the range `span`. `offset`, `idle` and `rest` are in the
    readings' unit, `wake` in joules and `edges` in readings. The others are fractions.
    """

    shunt: float = 0.0
    supply: float = 0.0
    span: Range | None = None
    gain: float = 0.0
    offset: float = 0.0
    timer: float = 0.0
    idle: float = 0.0
    rest: float = 0.0
    wake: float = 0.0
    edges: float = 0.0


_NONE = _Errors()


def mean_power(
    level: Level, span: Range, wiring: Wiring, mhz: float, errors: _Errors = _NONE
) -> float:
    """The mean over readings of (supply - drop) × current."""
    gain, offset = (errors.gain, errors.offset) if errors.span == span else (0.0, 0.0)
    level = _moved(level, offset)
    ohms = (wiring.shunt_ohms or span.burden_ohms) * (1 + errors.shunt)
    amps_per_unit = (1 + gain) / (1 if wiring.shunt_ohms is None else ohms)
    current, current_square = level.mean * amps_per_unit, level.mean_square * amps_per_unit**2
    return wiring.volts_at(mhz) * (1 + errors.supply) * current - ohms * current_square


def _moved(level: Level, by: float) -> Level:
    return Level(level.mean + by, level.mean_square + 2 * level.mean * by + by**2)


def _pooled(blocks: Sequence[Level], error: float) -> Level:
    mean, square = fmean(b.mean for b in blocks), fmean(b.mean_square for b in blocks)
    return _moved(Level(mean, square), error)


def _wake_energies(
    rest: RestMeasurement, wakes: Wakes, wiring: Wiring, errors: _Errors
) -> list[float]:
    """For each window: a cycle's energy, less that of the part of it that was spent resting."""
    assert rest.range is not None
    # A change of step draws its charge at the higher voltage; a deeper rest wakes at the lower.
    mhz = wakes.mhz if rest.is_step_change or wiring.current_limit else rest.mhz
    rest_w = mean_power(_pooled(rest.levels, errors.rest), rest.range, wiring, mhz, errors)

    def power(level: Level) -> float:
        return mean_power(level, wakes.range, wiring, mhz, errors)

    def energy(cycle: Cycle) -> float:
        resting = power(cycle.resting) if cycle.resting else rest_w
        return power(cycle.level) * cycle.period_s - resting * (cycle.period_s - cycle.wake_s)

    return [(1 + errors.timer) * energy(cycle) for cycle in wakes.cycles]


def rest_at(rest: RestMeasurement, mhz: float, wiring: Wiring, errors: _Errors = _NONE) -> Rest:
    """The rest as a job at one step finds it."""
    assert rest.range is not None
    wakes = rest.wakes_at(mhz)
    power = mean_power(_pooled(rest.levels, errors.rest), rest.range, wiring, rest.mhz, errors)
    time = fmean(cycle.wake_s for cycle in wakes.cycles) * (1 + errors.timer)
    energy = fmean(_wake_energies(rest, wakes, wiring, errors)) + errors.wake
    return Rest(rest.name, Figure(power), Figure(time), Figure(energy))


def _figures(
    one: Measurement, rest: RestMeasurement | None, wiring: Wiring, period: float, errors: _Errors
) -> NDArray[np.float64]:
    """A row of `Figures` for each window, as they would be if the inputs had these errors."""
    span = one.range
    assert span is not None, "a flagged measurement has no figures"
    idle = mean_power(_pooled(one.idle, errors.idle), span, wiring, one.mhz, errors)
    between = rest_at(rest, one.mhz, wiring, errors) if rest else Rest(IDLE, Figure(idle))
    resting = between.power_w.value, between.wake_time.value, between.wake_energy_j.value

    def figures(window: Window) -> Figures:
        # The window's mean power is idle + duty × (busy - idle). Solve that for busy.
        duty = min(1.0, window.latency_s / window.period_s) if window.period_s else 1.0
        duty *= 1 + errors.edges * window.interval_s / window.latency_s
        busy = idle + (mean_power(window.level, span, wiring, one.mhz, errors) - idle) / duty
        latency = window.latency_s * one.to_mean_passage(window) * (1 + errors.timer)
        whole_period = period_energy(busy * latency, latency, between, period)
        return Figures(latency, busy, idle, busy * latency, whole_period, *resting)

    return np.array([figures(window) for window in one.windows])


@functools.lru_cache(maxsize=4096)
def estimate(
    one: Measurement, rest: RestMeasurement | None, wiring: Wiring, period: float, timer: float
) -> Estimate:
    """For the mean passage, with `rest` or else idling. Errors' effects are found numerically."""
    nominal = _figures(one, rest, wiring, period, _NONE)
    value, count = nominal.mean(axis=0), len(nominal)

    def effect(errors: _Errors, scale: float = 1.0) -> Figures:
        return _as_figures(
            (_figures(one, rest, wiring, period, errors).mean(axis=0) - value) * scale
        )

    assert one.range is not None
    spans = [
        one.range,
        *([rest.range, rest.wakes_at(one.mhz).range] if rest and rest.range else []),
    ]
    budget = [
        Component(name, basis, effect(errors, 1 / math.sqrt(3)), part=part)
        for name, basis, part, errors in _limits(wiring, spans, timer)
    ]
    spread = _as_figures(nominal.std(axis=0, ddof=1) / math.sqrt(count))
    budget.append(Component("Spread of the windows", f"{count} windows", spread, count - 1))

    def spread_of(key: str, values: Sequence[float], scale: float = 1.0) -> Figures:
        error = stdev(values) / math.sqrt(len(values))
        return effect(replace(_NONE, **{key: error}), scale)  # type: ignore[arg-type]

    levels = [("idle", "idle", one.idle), *([("resting", "rest", rest.levels)] if rest else [])]
    for name, key, blocks in levels:
        error = spread_of(key, [block.mean for block in blocks])
        budget.append(
            Component(f"Spread while {name}", f"{len(blocks)} blocks", error, len(blocks) - 1)
        )
    if rest:
        wakes = _wake_energies(rest, rest.wakes_at(one.mhz), wiring, _NONE)
        # Often the largest part. Pooled with the others, a few windows that agree by chance would
        # lose their wide t, so it keeps its own.
        error = spread_of("wake", wakes, stdtrit(len(wakes) - 1, 0.975) / _NORMAL_95)
        budget.append(Component("Spread of the wakes", f"{len(wakes)} windows, by their t", error))
    if cycle := one.windows[0].period_s:
        # A few windows can agree by chance, so their spread alone would sometimes miss this.
        jobs = sum(window.readings * window.interval_s for window in one.windows) / cycle
        edges = effect(_Errors(edges=math.sqrt(2 / 12 / jobs)))
        budget.append(Component("Edges of the jobs", "±½ reading each", edges))
    return Estimate(_as_figures(value), expand(budget), tuple(budget))


def _limits(
    wiring: Wiring, spans: list[Range], timer: float
) -> Iterator[tuple[str, str, Part, _Errors]]:
    """The bench's fixed errors, each at its limit. They count as rectangular distributions."""
    shunt, supply = wiring.shunt_tolerance, wiring.volts_tolerance
    if wiring.shunt_ohms:
        yield "Shunt", f"{wiring.shunt_ohms:g} Ω {_share(shunt)}", "shunt", _Errors(shunt)
    elif burden := spans[0].burden_ohms:
        yield "Burden", f"{burden:.3g} Ω ±100%", "meter", _Errors(BURDEN_TOLERANCE)
    yield "Supply voltage", _share(supply), "supply", _Errors(supply=supply)
    unit = "V" if wiring.function == "voltage" else "A"
    for span in dict.fromkeys(spans):
        where, gain, offset = format_si(span.full_scale, unit), span.gain_limit, span.offset_limit
        yield "Meter's gain", f"{_share(gain)} on {where}", "meter", _Errors(span=span, gain=gain)
        basis = f"±{offset * 1e6:.3g} µ{unit} on {where}"
        yield "Meter's offset", basis, "meter", _Errors(span=span, offset=offset)
    yield "Board's timer", _share(timer), "board", _Errors(timer=timer)


def expand(budget: Sequence[Component]) -> Figures:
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
