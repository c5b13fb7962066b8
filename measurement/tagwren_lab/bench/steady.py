"""A simulated meter by itself, for trying out drivers."""

import numpy as np

from tagwren.io.clock import RealClock
from tagwren_lab.bench.server import MeterServer
from tagwren_lab.meters.connect import simulated_meter
from tagwren_lab.meters.meter import Function, Readings
from tagwren_lab.meters.ranges import Range

STEADY: dict[Function, float] = {"current": 0.2, "voltage": 0.05}


def steady_load(function: Function, span: Range, starts: Readings, aperture_s: float) -> Readings:
    return np.full(len(starts), STEADY[function])


def steady_meter(name: str, *, serial: bool = False, seed: int = 0) -> MeterServer:
    """Serves in real time until it is closed."""
    return MeterServer(simulated_meter(name, steady_load, RealClock(), seed), serial=serial)
