"""The whole simulated bench, which the harness reaches by ports, as it does a real one."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from tagwren.io import Output, StrPath
from tagwren.io.clock import Clock, VirtualClock
from tagwren.power.profile import Profile
from tagwren.power.profile_file import load_profile
from tagwren.sim.board import SimulatedBoard
from tagwren.sim.limits import DEFAULT_BOARD
from tagwren_lab.bench.circuit import Circuit
from tagwren_lab.bench.recorder import recording
from tagwren_lab.bench.server import MeterServer
from tagwren_lab.meters.connect import MeterAddress
from tagwren_lab.meters.drivers import DEFAULT_METER, SCPI_METERS, meter_name
from tagwren_lab.meters.meter import SourceMeter
from tagwren_lab.meters.simulator.instrument import Instrument
from tagwren_lab.runs.run import COLD_METHOD, Deadlines, Run, Wiring, checked_deadlines

_PEAK_DROP_V = 0.075
_SHUNTS = [first * 10.0**power for power in range(-3, 4) for first in (1, 2.5, 5)]
_TOLERANCE = 0.001
_EXAMPLE_OHMS = 0.25
_DEFAULT_VOLTS = 3.3
_DEFAULT_SOURCE_METER = "2450"
_LIMIT_OVER_PEAK = 1.5
# The meter answers only once the board has been emulated up to then, which takes real time.
_TIMEOUT_S = 120.0
# Without these, a version 1 profile has the digest that its runs were begun with.
_UNUSED = re.compile(
    r", ((miss_time|wait_states|step_change|worst_seconds|flash_cache|accelerator)=None"
    r"|wait_states=0|rests=\(\)|caches='warm'|raw=False)"
)


@dataclass(frozen=True)
class Bench:
    clock: VirtualClock
    board: SimulatedBoard
    meter: Instrument
    server: MeterServer
    run: Run
    """The run that it was built for, now with this bench's ports."""


@contextmanager
def simulated_bench(
    run: Run, truth: Profile, meter: str | None = None, *, serial: bool = False
) -> Iterator[Bench]:
    """A board that behaves as `truth` says and a meter, wired as `run` says, on a virtual clock."""
    clock, meter = VirtualClock(), meter_name(meter or usual_meter(run.wiring))
    if issubclass(SCPI_METERS[meter], SourceMeter) and not run.meter.resource:
        limit = float(f"{_LIMIT_OVER_PEAK * _peak_amps(truth):.2g}")
        wiring = replace(run.wiring, shunt_ohms=None, shunt_tolerance=0.0, current_limit=limit)
        run = replace(run, wiring=wiring)
    with SimulatedBoard(truth, clock=clock) as board:
        instrument = Circuit(board, truth, run.wiring, run.method.seed).attach(meter, clock)
        with MeterServer(instrument, serial=serial) as server:
            address = MeterAddress(server.resource, timeout_s=_TIMEOUT_S)
            wired = replace(run, port=board.port, meter=address, bench=_bench_name(meter, truth))
            yield Bench(clock, board, instrument, server, wired)


@contextmanager
def recorded_bench(
    run: Run, truth: Profile, out: Output
) -> Iterator[tuple[Run, Clock, SimulatedBoard]]:
    """The same with an outside recorder, which writes `out`."""
    clock, seed = VirtualClock(), run.method.seed
    with (
        SimulatedBoard(truth, clock=clock) as board,
        recording(
            out, truth.name, Circuit(board, truth, run.wiring, seed), clock, seed
        ) as recorder,
    ):
        yield replace(run, port=board.port, bench=_bench_name("recorder", truth)), recorder, board


def usual_meter(wiring: Wiring) -> str:
    return _DEFAULT_SOURCE_METER if wiring.current_limit else DEFAULT_METER


def probe_wiring(profile: Profile, shunt: bool) -> Wiring:
    """The profile's voltages and the shunt of `measure --init`, all exact."""
    ohms = _EXAMPLE_OHMS if shunt else None
    return replace(_default_wiring(profile), volts_tolerance=0, shunt_ohms=ohms, shunt_tolerance=0)


def _bench_name(meter: str, truth: Profile) -> str:
    digest = hashlib.sha256(_UNUSED.sub("", repr(truth)).encode()).hexdigest()[:8]
    return f"a simulated {meter} on {truth.name} {digest}"


def _peak_amps(profile: Profile) -> float:
    return max(step.busy_power_w.value / (step.volts or _DEFAULT_VOLTS) for step in profile.steps)


def _default_wiring(profile: Profile) -> Wiring:
    """The profile's voltages, and a round shunt that suits the 100 mV range, both to 0.1%."""
    volts = {step.mhz: step.volts or _DEFAULT_VOLTS for step in profile.steps}
    peak_amps = _peak_amps(profile)
    ohms = max((r for r in _SHUNTS if r * peak_amps <= _PEAK_DROP_V), default=_SHUNTS[0])
    return Wiring(profile.rail, tuple(volts.items()), _TOLERANCE, round(ohms, 4), _TOLERANCE)


def simulated_run(
    models: StrPath | Sequence[StrPath],
    *,
    text: StrPath | None = None,
    board: Profile | StrPath = DEFAULT_BOARD,
    words: int | None = None,
    passages: int | None = None,
    period: float | None = None,
    margin: float = Run.margin,
    deadlines: Sequence[float] | Deadlines = Run.deadlines,
    steps: Sequence[float] | None = None,
    seed: int = 0,
) -> Run:
    """A run for `simulated_bench`, which fills in its ports."""
    profile = board if isinstance(board, Profile) else load_profile(board)
    names = models if isinstance(models, Sequence) and not isinstance(models, str) else [models]
    return Run(
        port="",
        meter=MeterAddress(""),
        wiring=_default_wiring(profile),
        models=tuple(name if isinstance(name, str) else Path(name) for name in names),
        text=None if text is None else os.fspath(text),
        words=words,
        steps=tuple(sorted({profile.step(mhz).mhz for mhz in steps or ()})) or None,
        deadlines="auto" if isinstance(deadlines, str) else checked_deadlines(deadlines),
        profile=profile,
        method=replace(COLD_METHOD, seed=seed, passages=passages),
        period=period,
        margin=margin,
        rests="all",
    )
