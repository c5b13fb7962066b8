"""The Rigol and Siglent multimeters. Neither PyMeasure nor QCoDeS has a driver for them."""

import random
import re

import numpy as np
import pytest

from support.bench import intercept
from support.instruments import Spy, burst, driven, one_edge, scripted, twin
from tagwren_lab.meters.drivers import SCPI_METERS, meter_name
from tagwren_lab.meters.meter import COERCED, WRAPPED, MeterError
from tagwren_lab.runs.attempts import windows

RIGOLS, SIGLENTS = ["DM3058", "DM3068"], ["SDM3055", "SDM3065X"]
every_meter = pytest.mark.parametrize("name", RIGOLS + SIGLENTS)


@pytest.mark.parametrize(
    ("name", "identity", "interval_s"),
    [
        ("DM3058", "Rigol Technologies,DM3058E,DM3R000000001,01.01.00.02.03.01", 1 / 123),
        ("DM3068", "Rigol Technologies,DM3068,DM3O000000001,01.01.00.01.10.00", 1 / 2500),
    ],
)
def test_a_rigols_exchange(name, identity, interval_s):
    # The commands and replies are those of a digest of the DM3058/DM3058E Programming Guide.
    # python-ivi's rigolDM3068Agilent selects the same set, and LabLink's driver gives the rates.
    replies = {
        "*IDN?": identity,
        "CMDSET?": ["FLUKE", "RIGOL", "AGILENT"],
        "*OPC?": "1",
        "SYST:ERR?": '0,"No error"',
        "VOLT:DC:RANG?": "2.000000E-01",
        "VOLT:DC:NPLC?": "2.000000E-02",
        "TRIG:DEL?": "0.000000E+00",
        "DATA:POIN?": ["0", "2"],
        "FETC?": "+1.234567E-01,+1.234570E-01",
    }
    with scripted(name, replies) as (meter, commands):
        taken = burst(meter, seconds=2 * interval_s)
    assert re.search(meter.model_pattern, identity)
    assert (taken.readings.tolist(), taken.faults) == ([0.1234567, 0.123457], ())
    assert taken.timing.interval_s == pytest.approx(interval_s)
    assert commands == [
        *("CMDSET RIGOL", "*RST", "*CLS", ":TRIG:EXT RISE", "CMDSET AGILENT"),
        *("CONF:VOLT:DC 0.2", "ZERO:AUTO OFF", "VOLT:DC:NPLC 0.02", "TRIG:DEL 0.000000"),
        *("SAMP:COUN 2", "INIT"),
        *("*RST", "CMDSET FLUKE"),
    ]


@pytest.mark.parametrize(
    ("name", "identity", "nplc", "autozero"),
    [
        ("SDM3055", "Siglent Technologies,SDM3055,SDM35GBX000001,1.01.01.22R1", "0.3", []),
        (
            "SDM3065X",
            "Siglent Technologies,SDM3065X,SDM36HCD000001,3.02.01.13",
            "0.05",
            ["VOLT:DC:AZ OFF"],
        ),
    ],
)
def test_a_siglents_exchange(name, identity, nplc, autozero):
    # The commands are those of users' scripts for both meters. The NPLC steps are from
    # djacobow/sdm3055 and Karl Zeilhofer's SDM3065X class, which also shows this reply to R?.
    replies = {
        "*IDN?": identity,
        "*OPC?": "1",
        "SYST:ERR?": '0,"No error"',
        "VOLT:DC:RANG?": "+2.00000000E+00",
        "VOLT:DC:NPLC?": nplc,
        "TRIG:DEL?": "+0.00000000E+00",
        "DATA:POIN?": ["+0", "+1"],
        "R? 1": "#215+1.36239593E+00",
    }
    with scripted(name, replies) as (meter, commands):
        taken = meter.record("voltage", meter.voltage_ranges[1], 1e-3, 2, wait_s=1)
    assert re.search(meter.model_pattern, identity)
    assert (taken.readings.tolist(), taken.faults) == ([1.36239593] * 2, ())
    assert commands == [
        *("ABOR", "*RST", "*CLS"),
        *("ABOR", "CONF:VOLT:DC 2", "TRIG:COUN 1", "TRIG:SOUR IMM", *autozero),
        *(f"VOLT:DC:NPLC {nplc}", "TRIG:DEL 0.000000"),
        *("TRIG:SOUR EXT", "TRIG:SLOP POS", "SAMP:COUN 2", "INIT"),
        *("ABOR", "*RST"),
    ]


@pytest.mark.parametrize(
    ("name", "rate"), [("DM3058", 123), ("DM3068", 2500), ("SDM3055", 150), ("SDM3065X", 1000)]
)
def test_the_top_rate_is_reached(name, rate):
    with driven(twin(name, signal=(spy := Spy()))) as meter:
        taken = burst(meter, seconds=0.2)
    assert not taken.faults
    assert 1 / np.diff(spy.starts).mean() == pytest.approx(rate, rel=0.01)


@every_meter
@pytest.mark.parametrize(("seconds", "readings"), [(2, 10_000), (2, 30), (60, 100)])
def test_a_burst_covers_its_time_at_the_stated_interval(name, seconds, readings):
    with driven(twin(name, signal=(spy := Spy()))) as meter:
        taken = burst(meter, seconds, readings=readings, dither=0.03)
    assert not taken.faults and len(taken.readings) == len(spy.starts)
    assert np.diff(spy.starts).mean() == pytest.approx(taken.timing.interval_s, rel=2e-3)
    assert taken.timing.interval_s == pytest.approx(
        1.03 * meter.interval_for(seconds, readings), 1e-3
    )
    assert len(taken.readings) * taken.timing.interval_s >= seconds


def test_the_slowest_shows_no_bias_on_a_load_in_step_with_it_given_a_whole_window():
    def area(time, period=10 / 123):
        return 0.01 * time + 0.07 * (
            time // period * period / 4 + np.minimum(time % period, period / 4)
        )

    instrument = twin(
        "DM3058", signal=lambda _, __, starts, s: (area(starts + s) - area(starts)) / s
    )
    with driven(instrument) as meter:
        dithers = windows.dithers(5, random.Random(0))
        means = [burst(meter, seconds=4, dither=dither).readings.mean() for dither in dithers]
    assert np.mean(means) == pytest.approx(0.0275, rel=0.01)


@every_meter
def test_a_meter_slower_than_stated_is_timed_as_it_is(name):
    instrument = twin(name, signal=(spy := Spy()))
    instrument._reading_s = lambda: 0.05
    with driven(instrument, timeout_s=2) as meter:
        taken = burst(meter, seconds=2)
    assert not taken.faults
    assert taken.timing.interval_s == pytest.approx(np.diff(spy.starts).mean(), rel=0.02)


@every_meter
def test_a_meter_that_skips_its_delays_is_flagged(name):
    instrument = twin(name)
    intercept(instrument, "SAMP:COUN", lambda _: instrument.execute("TRIG:DEL 0"))
    with driven(instrument) as meter:
        assert burst(meter, seconds=19, readings=100).faults == (COERCED,)


@every_meter
def test_a_burst_starts_on_the_markers_rising_edge(name):
    instrument = twin(name, signal=(spy := Spy()))
    with driven(instrument) as meter:
        edge = one_edge(instrument, 3.0)
        taken = burst(meter, wait_s=4)
        assert not taken.faults and 0 <= spy.starts[0] - edge < taken.timing.interval_s

        started = one_edge(instrument, 1.0, "falling")
        with pytest.raises(MeterError, match="got no trigger"):
            burst(meter, wait_s=4)
        assert 3 < instrument.clock.now() - started < 4
        assert burst(meter).readings.mean() == pytest.approx(0.05, rel=2e-3)


@pytest.mark.parametrize("name", RIGOLS)
@pytest.mark.parametrize("command_set", ["RIGOL", "AGILENT", "FLUKE"])
def test_a_rigol_works_from_any_command_set_and_gets_it_back(name, command_set):
    mess = "CALC:NULL:OFFS 0.02;:CALC:STAT ON;:TRIG:SOUR BUS;COUN 7;:INIT"
    instrument = twin(name, f"TRIG:EXT FALL;:CMDSET AGILENT;:{mess};:CMDSET {command_set}")
    with driven(instrument) as meter:
        meter.reset()
        one_edge(instrument, 1.0)
        assert burst(meter, wait_s=2).readings.mean() == pytest.approx(0.05, rel=2e-3)
    assert instrument.execute("CMDSET?;:SYST:ERR?") == f'{command_set};0,"No error"'


def test_a_rigol_that_keeps_its_command_set_is_named():
    instrument = twin("DM3058")
    intercept(instrument, "CMDSET AGILENT", lambda _: instrument.execute("CMDSET RIGOL"))
    refusal = pytest.raises(MeterError, match="'RIGOL' as its command set, not AGILENT")
    with refusal, driven(instrument):
        pass


def test_a_rigols_own_set_repeats_a_reading_and_the_driver_does_not():
    instrument = twin("DM3058", ":FUNCtion:VOLTage:DC;:MEASure:VOLTage:DC 0;:RATE:VOLTage:DC M")
    polled = [float(instrument.execute(":MEASure:VOLTage:DC?")) for _ in range(1000)]
    assert np.mean(polled) == pytest.approx(0.05, rel=2e-3)
    assert len(set(polled)) == pytest.approx(20 * instrument.clock.now(), abs=2)
    assert instrument.execute("INIT\n") is None and "-113" in instrument.execute("SYST:ERR?")
    with driven(instrument) as meter:
        assert np.all(np.diff(burst(meter).readings))


@pytest.mark.parametrize("name", SIGLENTS)
def test_a_siglent_is_drained_whole_and_in_order_unless_the_host_falls_behind(name):
    instrument = twin(name, "VOLT:NULL:VAL 0.02;STAT ON", lambda _, __, starts, ___: starts * 1e-3)
    with driven(instrument) as meter:
        taken = burst(meter, seconds=15, readings=15_000)
        assert not taken.faults and len(taken.readings) > instrument.memory_size
        assert taken.readings == pytest.approx(np.linspace(0, 0.015, len(taken.readings)), abs=1e-4)

        intercept(instrument, "DATA:POIN?", lambda reply: instrument.clock.sleep(12) or reply)
        assert burst(meter, seconds=15, readings=15_000).faults == (WRAPPED,)
        assert burst(meter).faults == ()


def test_the_siglent_twin_takes_a_range_with_its_unit():
    instrument = twin("SDM3065X", "Sense:Voltage:DC:Range 200mV;:Sense:Current:DC:Range 2A")
    assert instrument.execute("VOLT:RANG?;:CURR:RANG?") == "+2.00000000E-01;+2.00000000E+00"


def test_the_dm3068s_limits_are_those_of_its_verification_guide():
    # The DM3068 Performance Verification Guide's one-year limits: at full scale, and at zero.
    driver = SCPI_METERS["DM3068"]
    gain = [
        (r.percent_of_reading + r.percent_of_range) * r.full_scale for r in driver.voltage_ranges
    ]
    zero = [r.percent_of_range * r.full_scale for r in driver.current_ranges]
    assert np.divide(gain, 100) == pytest.approx([13e-6, 82e-6, 900e-6])
    assert np.divide(zero, 100) == pytest.approx([60e-9, 3e-6, 6e-6])


def test_names_that_end_alike_are_told_apart():
    typed = ["Rigol DM3058E", "dm3068", "Siglent SDM3055", "Keithley 2400"]
    assert list(map(meter_name, typed)) == ["DM3058", "DM3068", "SDM3055", "2400"]
