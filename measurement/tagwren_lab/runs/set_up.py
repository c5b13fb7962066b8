"""Settling a run's steps, rests and deadlines against the board that is there."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tagwren.boards.board import Board, Status
from tagwren.boards.ports import is_simulated
from tagwren.boards.table import BOARDS
from tagwren.io import TagwrenError
from tagwren.power.energy import Deadline
from tagwren.power.profile import idle_at, rest_key
from tagwren_lab.runs.attempts.attempt import Instruments
from tagwren_lab.runs.inputs import describe
from tagwren_lab.runs.results.records import Setup
from tagwren_lab.runs.run import Run

_log = logging.getLogger(__name__)
_AUTO_DEADLINES = 4
_AUTO_MARGIN = 1.1
_AUTO_TIMINGS = 3


def set_up(run: Run, instruments: Instruments, status: Status) -> Setup:
    """Refuses what the board cannot do."""
    _check_profile(run, status.board)
    own_steps = status.steps_mhz or tuple(filter(None, [status.mhz]))
    if instruments.board.takes_any_clock and run.steps:
        own_steps = _tried_steps(run, run.steps, instruments.board)
    if not own_steps:
        raise TagwrenError(
            f"The {status.board} at {run.port} can neither set nor tell its clock. "
            "On Linux, the agent needs cpufreq, and root to use it."
        )
    steps = tuple(float(mhz) for mhz in run.steps or own_steps)
    for mhz in steps:
        if not any(abs(mhz - known) < 1e-3 for known in own_steps):
            known = ", ".join(f"{step:g}" for step in own_steps)
            raise TagwrenError(f"{status.board} has no step of {mhz:g} MHz. Choose from {known}.")
        run.wiring.volts_at(mhz)
    for tagger in instruments.inputs.taggers.values():
        instruments.board.check_fit(tagger)
    if run.raw:
        instruments.board.check_raw_jobs()
    if run.trigger:
        instruments.meter.require_trigger_input()
    if status.rough_timer:
        _log.warning("The board runs from an RC oscillator, so each interval allows 1% for time.")
    rests = _rests(run, status, min(own_steps), steps)
    deadlines = (
        _timed_deadlines(run, instruments, steps) if run.deadlines == "auto" else run.deadlines
    )
    Deadline(max(deadlines), run.period or max(deadlines))
    simulated = instruments.meter.simulated or run.bench or is_simulated(run.port)
    volts_tolerance = run.wiring.volts_tolerance + instruments.supply.tolerance
    return Setup(
        request=describe(run, instruments.inputs),
        source="simulated" if simulated else "measured",
        meter=instruments.meter.identity,
        board=status.board,
        wiring=replace(run.wiring, volts_tolerance=volts_tolerance),
        method=run.method,
        battery=run.battery,
        words=instruments.inputs.words,
        models=instruments.inputs.models,
        steps=steps,
        deadlines=deadlines,
        period=run.period,
        margin=run.margin,
        rests=rests,
        rest_mhz=float(min(own_steps)) if rests else None,
        raw=run.raw,
        rough_timer=status.rough_timer,
        trigger=run.trigger,
    )


def _check_profile(run: Run, board: str) -> None:
    """The run's profile gives its core and its rests to the one that is written."""
    cpu = BOARDS[board].cpu if board in BOARDS else None
    if cpu and run.profile and run.profile.core and run.profile.core.cpu != cpu:
        raise TagwrenError(
            f"The run's profile describes {run.profile.name}, but the board at {run.port} is a "
            f"{board}. Correct board.port, or board.profile."
        )


def _tried_steps(run: Run, steps: tuple[float, ...], board: Board) -> tuple[float, ...]:
    """A board that lists no steps is asked for each, before any model is replaced."""
    for mhz in steps:
        if abs((reached := board.set_clock(mhz)) - mhz) >= 1e-3:
            raise TagwrenError(
                f"The board at {run.port} was asked for {mhz:g} MHz, but reads back {reached:g} "
                "MHz. In `steps`, name only clocks that it has."
            )
    return steps


def _rests(run: Run, status: Status, lowest: float, steps: Sequence[float]) -> tuple[str, ...]:
    """Those to measure, by the firmware's names."""
    offered = {rest_key(name): name for name in status.rests}
    if run.rests != "all":
        for name in run.rests:
            if rest_key(name) not in offered:
                raise TagwrenError(
                    f"The {status.board} has no rest called {name!r}. It has "
                    f"{', '.join(offered.values()) or 'none'}."
                )
            run.wiring.volts_at(lowest)
        wanted = dict.fromkeys(map(rest_key, run.rests))
    else:
        known = run.profile.rests_at(run.profile.steps[-1]) if run.profile else []
        for rest in run.profile.rests if run.profile else ():
            if rest_key(rest.name) not in offered:
                _log.warning(
                    "The firmware has no rest called %s, so it is not measured.", rest.name
                )
        # A simulated board has no figures for a rest that its profile lacks.
        wanted = dict.fromkeys([rest_key(rest.name) for rest in known] if run.bench else offered)
    names = [offered[key] for key in wanted if key in offered]
    if names and isinstance(run.wiring.volts, tuple) and lowest not in dict(run.wiring.volts):
        _log.warning("No rest is measured, since there is no voltage for the %g MHz step.", lowest)
        return ()
    return tuple(name for name in names if name != idle_at(lowest) or max(steps) > lowest)


def _timed_deadlines(
    run: Run, instruments: Instruments, steps: Sequence[float]
) -> tuple[float, ...]:
    latencies = []
    for model in instruments.inputs.taggers:
        instruments.load(model)
        for mhz in (min(steps), max(steps)):
            instruments.set_clock(mhz)
            timings = []
            for passage in instruments.inputs.passages[model] + instruments.hardest(model):
                instruments.load_job(passage)
                # The slowest of a few, since timings vary under Linux.
                timings += [instruments.board.time_job(cold=True) for _ in range(_AUTO_TIMINGS)]
            latencies.append(max(timings) * (1 + run.margin))
    return auto_deadlines(latencies)


def auto_deadlines(latencies: Sequence[float]) -> tuple[float, ...]:
    """Round deadlines, from one that only the quickest job meets to one that all do."""
    low, high = (_AUTO_MARGIN * max(limit(latencies), 1e-6) for limit in (min, max))
    spread = np.geomspace(low, max(high, 2 * low), _AUTO_DEADLINES)
    return tuple(sorted({float(f"{seconds:.2g}") for seconds in spread}))
