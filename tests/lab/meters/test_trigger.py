"""Bursts that start on an edge at the trigger input."""

import numpy as np
import pytest

from support.instruments import burst, serving
from tagwren.io.clock import RealClock, VirtualClock
from tagwren_lab.meters.connect import open_meter
from tagwren_lab.meters.meter import MeterError

EDGES = {
    "34461A": "rising",
    "34465A": "rising",
    "34401A": "falling",
    "2000": "falling",
    "DMM6500": "rising",
}


def pulse(instrument, rising, falling):
    """Wires one pulse to the trigger input. Returns a list of the times of the readings."""
    edges, times = {"rising": rising, "falling": falling}, []

    def signal(function, span, starts, aperture_s):
        times.extend(starts)
        return np.full(len(starts), 0.05)

    instrument.signal = signal
    instrument.trigger_input = lambda edge, a, b: edges[edge] if a < edges[edge] <= b else None
    return edges, times


@pytest.mark.parametrize("serial", [False, True], ids=["socket", "serial"])
@pytest.mark.parametrize("name", EDGES)
def test_a_burst_starts_on_the_edge_and_the_next_one_at_once(name, serial):
    with (
        serving(name, serial=serial) as (instrument, _, address),
        open_meter(address, clock := instrument.clock) as meter,
    ):
        assert meter.trigger_edge == EDGES[name]
        for _ in range(2):
            edges, times = pulse(instrument, clock.now() + 2, clock.now() + 2.9)
            taken = burst(meter, 0.2, readings=100, wait_s=3)
            assert (taken.faults, len(taken.readings)) == ((), len(times))
            assert 0 <= times[0] - edges[EDGES[name]] + 1e-9 < taken.timing.interval_s
            assert times[-1] - times[0] == pytest.approx(0.2, rel=0.05)
        started = clock.now()
        assert burst(meter, 0.2, readings=100).faults == ()
        assert clock.now() - started < 0.5


@pytest.mark.parametrize("clock", [VirtualClock, RealClock])
@pytest.mark.parametrize("name", EDGES)
def test_with_no_edge_it_ends_soon_and_the_meter_is_still_usable(name, clock):
    with (
        serving(name, clock=clock()) as (instrument, _, address),
        open_meter(address, instrument.clock) as meter,
    ):
        started = instrument.clock.now()
        with pytest.raises(MeterError, match="got no trigger"):
            burst(meter, 0.01, wait_s=0.05)
        assert clock is RealClock or 0.05 < instrument.clock.now() - started < 0.5
        assert burst(meter, 0.01).readings == pytest.approx(0.05, abs=1e-3)
        instrument.trigger_input = lambda edge, since, until: until
        assert burst(meter, 0.01, wait_s=5).readings == pytest.approx(0.05, abs=1e-3)


@pytest.mark.parametrize("name", ["34401A", "2000"])
def test_a_meter_that_answers_nothing_while_it_waits_gets_a_device_clear(name, monkeypatch):
    monkeypatch.setattr("tagwren_lab.meters.scpi._HELD_REPLY_GRACE_S", 0)
    with serving(name, serial=True) as (instrument, _, address):
        execute = instrument.execute
        instrument.execute = lambda message: None if instrument._armed else execute(message)
        with open_meter(address, instrument.clock) as meter:
            with pytest.raises(MeterError, match="got no trigger"):
                burst(meter, 0.01, wait_s=0.05)
            assert burst(meter, 0.01).readings == pytest.approx(0.05, abs=1e-3)


def test_a_meter_with_no_trigger_input_says_so(short_waits):
    with serving("generic") as (instrument, _, address):
        refusal = pytest.raises(MeterError, match="has no trigger input")
        with open_meter(address, instrument.clock) as meter, refusal:
            burst(meter, wait_s=1)
