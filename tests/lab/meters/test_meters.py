"""Each driver against its simulated meter, through PyVISA on a socket and on a serial line."""

import random
from types import SimpleNamespace

import numpy as np
import pytest

from support.bench import intercept
from support.instruments import MULTIMETERS, burst, serving
from tagwren.io.clock import VirtualClock
from tagwren_lab.bench.steady import steady_load
from tagwren_lab.meters.connect import open_meter, simulated_meter
from tagwren_lab.meters.drivers import SCPI_METERS
from tagwren_lab.meters.meter import COERCED, OVERLOAD, UNTIMED, WRAPPED, MeterError
from tagwren_lab.runs.attempts import windows


@pytest.mark.parametrize("serial", [False, True], ids=["socket", "serial"])
@pytest.mark.parametrize("name", MULTIMETERS)
def test_each_meter_is_recognised_and_reads_voltage_and_current(name, serial):
    with serving(name, serial=serial) as (instrument, _, address):
        with open_meter(address, instrument.clock) as meter:
            assert type(meter) is instrument.driver
            assert meter.simulated
            started = instrument.clock.now()
            volts = burst(meter, readings=400)
            assert instrument.clock.now() - started >= 0.45
            amps = burst(meter, function="current", span=2, readings=400)
        assert not volts.faults and not amps.faults
        assert volts.readings.mean() == pytest.approx(0.05, rel=2e-3)
        assert amps.readings.mean() == pytest.approx(0.2, rel=1e-2)
        assert volts.readings.std() > 0
        assert 0.3 < volts.timing.aperture_s / volts.timing.interval_s <= 1


@pytest.mark.parametrize(
    ("name", "rate"),
    [("34461A", 1000), ("34465A", 40_000), ("34401A", 1000), ("2000", 1875), ("DMM6500", 10**6)],
)
def test_bursts_reach_the_meters_top_rate(name, rate):
    with serving(name) as (instrument, _, address), open_meter(address, instrument.clock) as meter:
        taken = burst(meter, seconds=0.02, readings=10**6)
    assert not taken.faults
    assert 1 / taken.timing.interval_s == pytest.approx(rate, rel=0.01)


@pytest.mark.parametrize("name", ["34461A", "34465A"])
def test_a_burst_longer_than_the_memory_is_drained_whole_and_in_order(name):
    def ramp(function, span, starts, aperture_s):
        return starts * 1e-3

    with serving(name, ramp) as (instrument, _, address):
        with open_meter(address, instrument.clock) as meter:
            taken = burst(meter, seconds=60, readings=60_000)
        assert len(taken.readings) > instrument.memory_size
    assert not taken.faults
    straight = np.linspace(0, 0.06, len(taken.readings))
    assert np.ptp(taken.readings - straight) < 1e-3


def test_a_memory_that_wrapped_while_the_host_slept_is_flagged():
    with serving("34461A") as (instrument, _, address):
        intercept(instrument, "DATA:POIN?", lambda reply: instrument.clock.sleep(15) or reply)
        with open_meter(address, instrument.clock) as meter:
            assert burst(meter, seconds=30, readings=30_000).faults == (WRAPPED,)
            assert burst(meter, seconds=30, readings=30_000).faults == ()


@pytest.mark.parametrize("name", MULTIMETERS)
def test_an_overload_is_flagged(name):
    def too_much(function, span, starts, aperture_s):
        return np.full(len(starts), -0.5)

    with serving(name) as (instrument, _, address):
        instrument.signal = too_much
        with open_meter(address, instrument.clock) as meter:
            assert burst(meter).faults == (OVERLOAD,)
            assert burst(meter, span=1).faults == ()


@pytest.mark.parametrize(
    ("name", "query", "answer"),
    [
        ("34465A", "SAMP:TIM? MIN", None),
        ("DMM6500", "SRAT?", "1000"),
        ("34461A", "NPLC?", "1"),
        ("34401A", "TRIG:DEL?", "0.01"),
        ("2000", "NPLC?", "1"),
    ],
)
def test_a_coerced_rate_is_flagged(name, query, answer):
    def coerce(reply):
        instrument.dead_time_s = 1e-3  # The 34465A then replaces the interval, and raises -221.
        return answer or reply

    with serving(name) as (instrument, _, address), open_meter(address, instrument.clock) as meter:
        intercept(instrument, query, coerce)
        assert COERCED in burst(meter, seconds=0.2).faults


LEFT_BEHIND = {
    "34461A": "VOLT:NULL:VAL 0.02;STAT ON;:SAMP:COUN 9;:INIT;*OPC?;:TRIG:SOUR BUS;COUN 7;:INIT",
    "34465A": "VOLT:NULL:VAL 0.02;STAT ON;:SAMP:SOUR TIM;TIM 60;COUN 500;:INIT;:FUNC 'CURR'",
    "34401A": "CALC:NULL:OFFS 0.02;:CALC:STAT ON;:TRIG:SOUR BUS;COUN 7;DEL 2;:FUNC 'RES'",
    "2000": "VOLT:REF 0.02;REF:STAT ON;:FORM:ELEM READ,UNIT;:TRAC:POIN 2;FEED:CONT NEXT;"
    ":TRIG:COUN 2;:INIT;*OPC?;:INIT:CONT ON;:TRAC:FEED NONE",
    "DMM6500": "DIG:VOLT:REL 0.02;REL:STAT ON;:TRAC:POIN 10;:DIG:FUNC 'CURR';COUN 3",
    "generic": "TRIG:SOUR BUS;:FUNC 'CURR'",
}


@pytest.mark.parametrize("name", LEFT_BEHIND)
def test_settings_left_by_the_last_user_change_nothing(name):
    taken = []
    for mess in ("", LEFT_BEHIND[name]):
        with serving(name) as (instrument, _, address):
            instrument.execute(mess)
            assert "No error" in instrument.execute("SYST:ERR?")
            instrument.execute("NONSENSE" if mess else "")
            with open_meter(address, instrument.clock) as meter:
                taken.append(burst(meter))
    clean, after = taken
    assert (after.timing, after.faults) == (pytest.approx(clean.timing), ())
    assert len(after.readings) == len(clean.readings)
    assert after.readings.mean() == pytest.approx(clean.readings.mean(), rel=1e-3)


def square_wave(period, idle, busy):
    """Busy for a quarter of each period. Returns the signal and its true mean."""

    def area(time):
        busy_s = time // period * period / 4 + np.minimum(time % period, period / 4)
        return idle * time + (busy - idle) * busy_s

    def signal(function, span, starts, aperture_s):
        return (area(starts + aperture_s) - area(starts)) / aperture_s

    return signal, idle + (busy - idle) / 4


@pytest.mark.parametrize("name", [name for name in MULTIMETERS if name != "generic"])
def test_a_load_whose_period_is_a_multiple_of_the_interval_shows_no_bias(name):
    with serving(name) as (instrument, _, address), open_meter(address, instrument.clock) as meter:
        instrument.signal, truth = square_wave(10 * burst(meter).timing.interval_s, 0.01, 0.08)
        dithers = windows.dithers(5, random.Random(0))
        means = [burst(meter, dither=dither).readings.mean() for dither in dithers]
    assert np.mean(means) == pytest.approx(truth, rel=0.01)


def test_nor_does_it_on_the_generic_meter_given_time():
    instrument = simulated_meter("generic", steady_load, VirtualClock())
    # No socket, since it takes 15,000 queries for the scatter to fall well below 1%.
    link = SimpleNamespace(
        identity="", ask=lambda *messages, **_: [instrument.execute(m) for m in messages][-1]
    )
    meter = instrument.driver(link, instrument.clock)
    instrument.signal, truth = square_wave(2 * burst(meter).timing.interval_s, 0.03, 0.08)
    assert burst(meter, seconds=750).readings.mean() == pytest.approx(truth, rel=0.01)


def test_a_refused_command_is_named_with_the_meters_error():
    with serving("34461A") as (instrument, _, address):
        intercept(instrument, "ZERO:AUTO", lambda _: instrument.execute("BAD"))
        refusal = pytest.raises(MeterError, match="refused VOLT:DC:ZERO:AUTO OFF: -113")
        with open_meter(address, instrument.clock) as meter, refusal:
            burst(meter)


def test_garbled_readings_are_never_taken_for_numbers():
    with serving("34401A") as (instrument, _, address):
        intercept(instrument, "FETC?", lambda reply: reply.replace("E-02", "E-0?", 1))
        refusal = pytest.raises(MeterError, match="not a number")
        with open_meter(address, instrument.clock) as meter, refusal:
            burst(meter)


def test_a_dmm6500_in_another_language_says_how_to_change_it():
    with serving("DMM6500") as (instrument, _, address):
        instrument.language = "TSP"
        with pytest.raises(MeterError, match=r"command set is TSP.*reboot"):
            open_meter(address, instrument.clock).__enter__()


CODES = ["1E9", "-1E+9", "9.9E37", "9.91E37", "OL", "-OL", "+OVLD", "inf", "NaN", "0.13"]


@pytest.mark.parametrize(("name", "query"), [("34401A", "FETC?"), ("generic", "READ?")])
def test_every_code_for_an_overload_is_flagged(name, query):
    with serving(name) as (instrument, _, address), open_meter(address, instrument.clock) as meter:
        for code in [*CODES, "0.119"]:
            intercept(instrument, query, lambda r, c=code: ",".join([c, *r.split(",")[1:]]), 2)
            assert burst(meter, 0.1).faults == (OVERLOAD,) * (code in CODES), code


def test_a_sample_timer_that_was_not_kept_is_flagged():
    with (
        serving("34465A") as (instrument, _, address),
        open_meter(address, instrument.clock) as meter,
    ):
        intercept(instrument, "SAMP:COUN", lambda _: setattr(instrument, "dead_time_s", 1e-4))
        assert burst(meter).faults == (UNTIMED,)
        del instrument.dead_time_s
        assert burst(meter).faults == ()


@pytest.mark.parametrize(
    ("name", "aperture_s", "rate"),
    # The data sheets' rates with autozero off. The 2000's are at 60 Hz.
    [("2000", nplc / 60, rate) for nplc, rate in [(0.04, 1000), (0.1, 500), (1, 50), (10, 5)]]
    + [("34401A", 400e-6, 1000), ("34401A", 3e-3, 300)],
)
def test_driver_and_twin_keep_the_data_sheets_rates(name, aperture_s, rate):
    times = []

    def timed(function, span, starts, aperture_s):
        times.extend(starts)
        return np.zeros(len(starts))

    with serving(name, timed) as (instrument, _, address):
        with open_meter(address, instrument.clock) as meter:
            taken = burst(meter, seconds=50 / rate, readings=50)
        assert taken.timing.aperture_s == pytest.approx(aperture_s, rel=0.01)
    assert 1 / taken.timing.interval_s == pytest.approx(rate, rel=0.01)
    assert 1 / np.diff(times).mean() == pytest.approx(rate, rel=0.01)


def test_the_dmm6500s_burden_is_near_what_one_of_its_users_found():
    found = {0.01: 12.53, 0.1: 1.235, 1: 0.27, 3: 0.27}  # From a published burden-voltage script.
    ours = {span.full_scale: span.burden_ohms for span in SCPI_METERS["DMM6500"].current_ranges}
    assert ours == pytest.approx(found, rel=0.25)
