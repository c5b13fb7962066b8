"""The power profile that a run's results give."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from tagwren.power.figure import Figure
from tagwren.power.profile import Latency, Profile, Rest, Step, StepChange, rest_key
from tagwren_lab.runs.results.collect import Results
from tagwren_lab.runs.results.rows import BELOW_FLOOR, is_below_floor

_SLOW_IDLE = "slow idle"


def fit_profile(results: Results, base: Profile | None) -> Profile:
    """Each step's power is the mean over the models.

    The core's timing stays that of `base`, and so does any rest on this rail that was not measured.
    """
    setup, rows = results.setup, results.by_step()
    known = {step.mhz: step for step in base.steps} if base else {}
    steps = []
    for mhz in sorted(setup.steps):
        if here := [row for row in rows if row.mhz == mhz]:
            busy = _pooled(
                results, [(r.busy_power_w, r.busy_uncertainty_w) for r in here], "models"
            )
            idle = _pooled(
                results, [(r.idle_power_w, r.idle_uncertainty_w) for r in here], "models"
            )
            near = known[min(known, key=lambda other: abs(other - mhz))] if known else None
            timing = (near.miss_time, near.wait_states) if near else (None, None)
            steps.append(Step(mhz, busy, idle, setup.wiring.volts_at(mhz), *timing))
    latencies = tuple(
        Latency(
            *(row.model, row.crc32, row.mhz, row.words),
            _figure(results, row.latency_s, row.latency_uncertainty_s),
            _figure(results, row.busy_power_w, row.busy_uncertainty_w),
            setup.method.caches,
            _figure(results, row.worst_latency_s, row.latency_uncertainty_s)
            if row.cold_latency_s
            else None,
            setup.raw,
        )
        for row in rows
    )
    same_rail = base if base and base.rail == setup.wiring.rail else None
    rests = {rest_key(rest.name): rest for rest in (same_rail.rests if same_rail else ())}
    step_change = same_rail.step_change if same_rail else None
    for name, measured in results.rests.items():
        if not (rest := fit_rest(results, name)):
            continue
        if not measured.is_step_change:
            rests[rest_key(name)] = rest
            continue
        step_change = StepChange(rest.wake_time, rest.wake_energy_j.times(0.5))
        if measured.mhz not in [step.mhz for step in steps]:
            rests[_SLOW_IDLE] = replace(rest, name=_SLOW_IDLE)
    return Profile(
        name=setup.board,
        rail=setup.wiring.rail,
        steps=tuple(steps),
        core=base.core if base else None,
        latencies=latencies,
        description=f"{setup.source.capitalize()} with {setup.instrument}",
        rests=tuple(rests.values()),
        step_change=step_change,
    )


def fit_rest(results: Results, name: str) -> Rest | None:
    """Waking takes its longest time, and its mean energy, over the steps that have figures."""
    measured = results.rests[name]
    rows = {row.mhz: row for row in results.rows}
    found = [results.estimate(rows[w.mhz], name) for w in measured.wakes if w.mhz in rows]
    if not found:
        return None
    slowest = max(found, key=lambda one: one.value.wake_time_s)
    value, error = slowest.value, slowest.uncertainty
    note = BELOW_FLOOR * is_below_floor(measured)
    energies = [(one.value.wake_energy_j, one.uncertainty.wake_energy_j) for one in found]
    return Rest(
        name,
        _figure(results, value.rest_power_w, error.rest_power_w, note),
        _figure(results, value.wake_time_s, error.wake_time_s),
        _pooled(results, energies, "steps"),
    )


def _figure(results: Results, value: float, uncertainty: float, note: str = "") -> Figure:
    rounded = float(f"{max(value, 0):.6g}"), float(f"{uncertainty:.6g}")
    return Figure(rounded[0], results.setup.source, note, rounded[1])


def _pooled(results: Results, values: Sequence[tuple[float, float]], over: str) -> Figure:
    mean = fmean(value for value, _ in values)
    # The errors are mostly shared, so they do not average out; and the true values may differ.
    spread = max(abs(value - mean) + uncertainty for value, uncertainty in values)
    return _figure(results, mean, spread, f"the mean of {len(values)} {over}" * (len(values) > 1))
