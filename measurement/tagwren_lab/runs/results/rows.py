"""A point's row: its figures, with the cheapest of the measured rests that wakes in time."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from statistics import fmean, pstdev

from tagwren.power.energy import cheapest_rest
from tagwren.power.figure import Figure
from tagwren.power.profile import IDLE, Rest, idle_at
from tagwren_lab.runs.results.analysis import Estimate, estimate, rest_at
from tagwren_lab.runs.results.distrust import NEGATIVE
from tagwren_lab.runs.results.records import Measurement, Point, RestMeasurement, Setup

BELOW_FLOOR = "rest below the meter's floor"
UNDER_ZERO = f"{NEGATIVE} within the meter's error"
_FLOOR = 10
"""A reading under this many times the meter's limit of offset may be a tenth out."""


@dataclass(frozen=True)
class Row:
    """One line of results.csv, for the mean passage. Uncertainties are half of a 95% interval."""

    model: str
    mhz: float
    deadline_s: float
    latency_s: float
    met: bool
    busy_power_w: float
    idle_power_w: float
    job_energy_j: float
    period_energy_j: float
    job_uncertainty_j: float
    period_uncertainty_j: float
    source: str
    rail: str
    flags: str
    """The faults of earlier tries, which are in no figure, then `BELOW_FLOOR` and `UNDER_ZERO`."""
    volts: float
    words: int
    method: str
    """`periodic` or `batch`."""
    caches: str
    cold_latency_s: float | None
    latency_uncertainty_s: float
    busy_uncertainty_w: float
    idle_uncertainty_w: float
    coverage: float
    """The share of the time for which the meter was integrating."""
    temperature_c: float | None
    score: float | None
    crc32: str
    period_s: float
    rest: str
    rest_power_w: float
    wake_time_s: float
    wake_energy_j: float
    added_energy_j: float
    battery_days: float | None
    """None if the meter saw no power."""
    passages: int
    worst_latency_s: float
    """The slowest passage, from cold caches."""
    text_spread: float
    """The standard deviation of the passages' times, as a share of their mean."""
    raw: bool
    """Whether the job started from raw text."""


COLUMNS = tuple(column.name for column in fields(Row))


def point_of(row: Row) -> Point:
    return row.model, row.mhz, row.deadline_s


def faults_of(row: Row) -> str:
    """Those of earlier tries alone."""
    return "; ".join(f for f in row.flags.split("; ") if f not in (BELOW_FLOOR, UNDER_ZERO))


def is_below_floor(one: Measurement | RestMeasurement) -> bool:
    """Whether the meter can hardly tell the power between jobs from nothing."""
    levels = one.idle if isinstance(one, Measurement) else one.levels
    return bool(one.range and fmean(b.mean for b in levels) < _FLOOR * one.range.offset_limit)


class RowMaker:
    """For one run, from its tries that have figures."""

    def __init__(
        self, setup: Setup, points: Sequence[Measurement], rests: dict[str, RestMeasurement]
    ) -> None:
        self._setup, self._rests = setup, rests
        powers = {idle_at(one.mhz): self._idle(one).power_w.value for one in points}
        for rest in rests.values():
            powers[rest.name] = rest_at(rest, rest.wakes[0].mhz, setup.wiring).power_w.value
        self._lowest = min(powers.items(), key=lambda item: item[1], default=("", 0.0))

    def _estimate(
        self, one: Measurement, rest: RestMeasurement | None = None, period: float = 0
    ) -> Estimate:
        return estimate(one, rest, self._setup.wiring, period, self._setup.timer_tolerance)

    def _idle(self, one: Measurement) -> Rest:
        return Rest(IDLE, Figure(self._estimate(one).value.idle_power_w))

    def rests_at(self, one: Measurement) -> list[Rest]:
        """Idling first."""
        usable = (r for r in self._rests.values() if one.mhz in [wakes.mhz for wakes in r.wakes])
        return [self._idle(one), *(rest_at(r, one.mhz, self._setup.wiring) for r in usable)]

    def row(self, one: Measurement, seconds: float, flags: Sequence[str]) -> Row:
        setup, windows, deadline = self._setup, one.windows, self._setup.deadline(seconds)
        model = next(model for model in setup.models if model.name == one.model)
        latency = self._estimate(one).value.latency_s
        cold = one.cold_latencies_s or ([one.cold_latency_s] if one.cold_latency_s else [])
        worst = max([latency, *cold, *one.latencies_s, *one.hardest_s])
        name = cheapest_rest(self.rests_at(one), latency, worst, deadline).name
        rest = self._rests.get(name)
        found = self._estimate(one, rest, deadline.period)
        value, uncertainty = found.value, found.uncertainty

        lowest, lowest_w = self._lowest
        if lowest in (name, idle_at(one.mhz) if name == IDLE else name):
            lowest_w = value.rest_power_w  # The same readings, so that their noise cancels.
        working_w = value.period_energy_j / max(deadline.period, latency)
        watts = setup.battery.duty * working_w + (1 - setup.battery.duty) * value.rest_power_w
        doubts = [BELOW_FLOOR] * is_below_floor(rest or one)
        doubts += [UNDER_ZERO] * (min(value.idle_power_w, value.rest_power_w) < 0)
        timed = one.latencies_s or (latency,)
        temperatures = [w.temperature_c for w in windows if w.temperature_c is not None]
        return Row(
            model=model.name,
            mhz=one.mhz,
            deadline_s=seconds,
            **value._asdict(),
            met=deadline.is_met(worst, value.wake_time_s) and not any(w.overruns for w in windows),
            job_uncertainty_j=uncertainty.job_energy_j,
            period_uncertainty_j=uncertainty.period_energy_j,
            source=setup.source,
            rail=setup.wiring.rail,
            flags="; ".join([*flags, *doubts]),
            volts=setup.wiring.volts_at(one.mhz),
            words=setup.words,
            method="periodic" if windows[0].period_s else "batch",
            caches=setup.method.caches,
            cold_latency_s=fmean(cold) if cold else None,
            latency_uncertainty_s=uncertainty.latency_s,
            busy_uncertainty_w=uncertainty.busy_power_w,
            idle_uncertainty_w=uncertainty.idle_power_w,
            coverage=round(fmean(window.aperture_s / window.interval_s for window in windows), 3),
            temperature_c=max(temperatures, default=None),
            score=model.score,
            crc32=model.crc32,
            period_s=deadline.period,
            rest=name,
            added_energy_j=value.period_energy_j - lowest_w * deadline.period,
            battery_days=setup.battery.days(watts) if watts > 0 else None,
            passages=len(timed),
            worst_latency_s=worst,
            text_spread=pstdev(timed) / fmean(timed),
            raw=setup.raw,
        )
