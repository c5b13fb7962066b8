"""The generic driver, on meters that lack the usual queries and only show their latest reading."""

import math
from contextlib import contextmanager

import pytest

from support.instruments import answering, burst
from tagwren.io.clock import VirtualClock
from tagwren_lab.meters.connect import open_meter
from tagwren_lab.meters.meter import OVERLOAD, MeterError
from tagwren_lab.meters.visa import VisaConnection

pytestmark = pytest.mark.usefixtures("short_waits")


class Display:
    """Measures by itself, and holds each reading for `refresh_s`. It ignores what it lacks."""

    refresh_s = 0.3

    def __init__(self):
        self.clock, self.function = VirtualClock(), "RES"
        self.signal = lambda time: 0.05 + 1e-5 * time

    def shown(self):
        """The value at the start of the last whole reading."""
        return self.signal((self.clock.now() // self.refresh_s - 1) * self.refresh_s)


class Owon(Display):
    """After TheHWcave's list of the XDM1041's commands; the code for overload is sigrok's."""

    offset, full_scale = 0.02, 5

    def __call__(self, message):
        header, _, argument = message.partition(" ")
        if header.startswith("CONF:") and argument in ("50E-3", "500E-3", "5", "50"):
            self.function, self.full_scale = header.split(":")[1], float(argument)
        if message == "CALC:STAT OFF":
            self.offset = 0
        value = self.shown() - self.offset
        return {
            "*IDN?": "OWON,XDM1041,12345678,V1.2.0,3",
            "FUNC?": self.function,
            "MEAS1?": f"{value:E}" if abs(value) < 1.1 * self.full_scale else "1E+9",
        }.get(message)


class Instek(Display):
    """After sigrok's commands for the GDM-8251A, which shows an overload as its display's limit."""

    full_scale = 1000

    def __call__(self, message):
        header, _, argument = message.partition(" ")
        if function := {"CONF:VOLT:DC": "01", "CONF:CURR:DC": "05"}.get(header):
            self.function, self.full_scale = function, float(argument)
        return {
            "*IDN?": "GW,GDM8251A,1.00",
            "*OPC?": "1",
            "CONF:STAT:FUNC?": self.function,
            "VAL1?": f"{min(self.shown(), 1.2 * self.full_scale):+.6E}",
        }.get(message)


class Unknown(Display):
    """Its READ? gives the display at once, with the second display after it."""

    def __call__(self, message):
        return {
            "*IDN?": "Maker,Meter,1,1",
            "*OPC?": "1",
            "SYST:ERR?": "No error",
            "FUNC?": '"VOLT"',
            "READ?": f"{self.shown():E},+0.0E+0",
        }.get(message)


@contextmanager
def opened(twin):
    with answering(twin, serial=True) as (address, _), open_meter(address, twin.clock) as meter:
        yield meter


@pytest.fixture(autouse=True)
def no_wait_for_a_missing_query(monkeypatch):
    ask = VisaConnection.try_ask
    monkeypatch.setattr(VisaConnection, "try_ask", lambda *arguments, **_: ask(*arguments))


@pytest.mark.parametrize("refresh_s", [0.05, 0.3, 0.9, 1.3])
@pytest.mark.parametrize("kind", [Owon, Instek, Unknown])
def test_each_reading_is_a_new_one_and_none_is_from_before_the_burst(kind, refresh_s):
    twin = kind()
    twin.refresh_s = refresh_s
    with opened(twin) as meter:
        for _ in range(2):
            before = twin.signal(twin.clock.now())
            taken = burst(meter, seconds=10 * refresh_s)
            assert taken.faults == ()
            assert len(set(taken.readings)) == len(taken.readings) >= 4
            assert before <= taken.readings.min() < taken.readings.max() < 0.051


def test_equal_readings_of_a_steady_load_all_count():
    twin = Owon()
    twin.signal = lambda time: 0.06 if math.floor(time) % 10 == 0 else 0.05
    with opened(twin) as meter:
        assert burst(meter, seconds=200).readings.mean() == pytest.approx(0.051, rel=0.01)


@pytest.mark.parametrize(
    ("kind", "volts", "faults"),
    [(Owon, 0.4, ()), (Owon, 0.7, (OVERLOAD,)), (Instek, 0.11, ()), (Instek, 0.4, (OVERLOAD,))],
)
def test_an_overload_is_judged_by_the_range_that_the_meter_really_has(kind, volts, faults):
    twin = kind()
    twin.signal = lambda time: volts
    with opened(twin) as meter:
        assert burst(meter).faults == faults


def test_a_function_that_was_not_taken_is_noticed_with_no_error_queue():
    twin = Owon()
    with answering(lambda m: None if "CONF" in m else twin(m)) as (address, _):
        refusal = pytest.raises(MeterError, match="set to DC voltage, but answers 'RES'")
        with open_meter(address, twin.clock) as meter, refusal:
            burst(meter)


def test_a_meter_that_gives_no_reading_is_named():
    refusal = pytest.raises(MeterError, match=r"gives no reading to any of READ\?, MEAS1\?")
    with answering({"*IDN?": "GW,GDM8251A,1.00"}.get) as (address, _), refusal:
        open_meter(address, VirtualClock()).__enter__()
