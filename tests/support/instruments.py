"""Simulated meters and scripts of replies, served on loopback or a pty, and drivers on them."""

import threading
from contextlib import closing, contextmanager
from types import SimpleNamespace

import numpy as np

from tagwren.io.clock import VirtualClock
from tagwren_lab.bench.server import MeterServer
from tagwren_lab.bench.steady import steady_load
from tagwren_lab.meters.connect import MeterAddress, simulated_meter
from tagwren_lab.meters.drivers import SCPI_METERS
from tagwren_lab.meters.meter import SourceMeter
from tagwren_lab.meters.simulator.instrument import Instrument
from tagwren_lab.meters.visa import VisaConnection

MULTIMETERS = [name for name in SCPI_METERS.names if not issubclass(SCPI_METERS[name], SourceMeter)]
PATIENT_S, IMPATIENT_S = 60, 1.5
_LAST = "*CLS;*CLS"


@contextmanager
def serving(
    name, signal=steady_load, *, serial=False, line_end=None, clock=None, timeout_s=PATIENT_S
):
    instrument = simulated_meter(name, signal, clock or VirtualClock())
    instrument.serial_line_end = line_end or instrument.serial_line_end
    with MeterServer(instrument, serial=serial) as server:
        yield instrument, server, MeterAddress(server.resource, timeout_s=timeout_s)


def burst(meter, seconds=0.5, function="voltage", span=0, readings=10_000, dither=0.0, wait_s=0.0):
    return meter.record(function, meter.ranges(function)[span], seconds, readings, dither, wait_s)


@contextmanager
def answering(answer, *, serial=False, line_end="\r\n", timeout_s=PATIENT_S):
    """Yields the address of what replies `answer(message)`, and a list of all that it is sent."""
    heard = []

    def execute(message):
        heard.extend([message] if message else [])
        return answer(message) if message else None

    instrument = SimpleNamespace(
        execute=execute,
        abort=lambda: heard.append("^C"),
        serial_line_end=line_end,
        serial_settings=Instrument.serial_settings,
    )
    with MeterServer(instrument, serial=serial) as server:
        yield MeterAddress(server.resource, timeout_s=timeout_s), heard


def twin(name, setup="", signal=steady_load, seed=0):
    instrument = simulated_meter(name, signal, VirtualClock(), seed)
    instrument.execute(setup)
    assert "No error" in instrument.execute("SYST:ERR?")
    return instrument


@contextmanager
def _driving(driver, resource, clock, finished, timeout_s=30):
    """The driver, reset. Closing it also sends `_LAST`, at which the other end sets `finished`."""
    connection = VisaConnection(resource, visa="@py", timeout_s=timeout_s, baud=9600)
    close = connection.close
    connection.close = lambda *commands: close(*commands, _LAST)
    try:
        with closing(driver(connection, clock)) as meter:
            meter.reset()
            yield meter
    finally:
        assert finished.wait(30)


@contextmanager
def driven(instrument, *, serial=False, timeout_s=30):
    """The twin's driver, reset. On leaving, the twin has run all that closing sent."""
    finished, execute = threading.Event(), instrument.execute
    instrument.execute = lambda message: finished.set() if message == _LAST else execute(message)
    with (
        MeterServer(instrument, serial=serial) as server,
        _driving(instrument.driver, server.resource, instrument.clock, finished, timeout_s) as one,
    ):
        yield one


def overheard(instrument):
    """The list of the messages that it gets from now on."""
    messages, execute = [], instrument.execute
    instrument.execute = lambda message: messages.append(message) or execute(message)
    return messages


@contextmanager
def scripted(name, replies):
    """The driver, and the list of the commands that it sends, without the queries.

    `replies` has each query's reply, or a list of them, whose last repeats. No twin is involved.
    """
    replies = {query: [r] if isinstance(r, str) else list(r) for query, r in replies.items()}
    commands, finished = [], threading.Event()

    def answer(message):
        if "?" not in message:
            return finished.set() if message == _LAST else commands.append(message)
        waiting = replies.get(message, [f"no reply is scripted for {message}"])
        return waiting.pop(0) if waiting[1:] else waiting[0]

    with (
        answering(answer) as (address, _),
        _driving(SCPI_METERS[name], address.resource, VirtualClock(), finished) as meter,
    ):
        yield meter, commands


def one_edge(instrument, delay_s, edge="rising"):
    """Wires a marker that has one edge, `delay_s` from now. Returns the edge's time."""
    at = instrument.clock.now() + delay_s
    instrument.trigger_input = lambda wanted, since, until: (
        at if wanted == edge and since <= at <= until else None
    )
    return at


class Spy:
    """A steady load, that notes when it was read."""

    def __init__(self):
        self.starts = np.empty(0)

    def __call__(self, function, span, starts, aperture_s):
        self.starts = np.concatenate([self.starts, starts])
        return steady_load(function, span, starts, aperture_s)
