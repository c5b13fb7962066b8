"""The Keithley 2400 and 2450: the rail stays up, and they are left as they were found."""

import random
import signal
import threading
import time
from contextlib import suppress

import numpy as np
import pytest

from support.bench import intercept
from support.instruments import Spy, driven, one_edge, overheard, scripted, twin
from tagwren_lab.meters.meter import LIMITED, LateReplyError, MeterError
from tagwren_lab.runs.attempts import windows

both = pytest.mark.parametrize("name", ["2400", "2450"])
LIMIT = {"2400": "SENS:CURR:PROT", "2450": "SOUR:VOLT:ILIM"}
MESS = {
    "2400": "SENS:FUNC 'VOLT';AVER ON;CURR:NPLC 5;:FORM:ELEM VOLT;DATA SRE;:SOUR:DEL 2;CLE:AUTO ON;"
    ":ARM:COUN 50;SOUR BUS;DIR SOUR;:TRIG:COUN 50;DEL 3;:TRAC:POIN 7;TST:FORM DELT;"
    ":TRAC:FEED CALC;FEED:CONT NEXT",
    "2450": "SENS:COUN 9;FUNC 'VOLT';CURR:NPLC 5;AVER ON;UNIT WATT;REL 0.1;REL:STAT ON;"
    ":SOUR:VOLT:DEL 2;:FORM:DATA REAL;ASC:PREC 1;:CALC:CURR:MATH:STAT ON",
}
FOUND = {
    "as from the factory": "",
    "off, with a mess": "{mess}",
    "off, at 100 V": "SOUR:VOLT 100;:SENS:CURR:RANG 1e-5;:{limit} 1e-5",
    "off, as a current source": "SOUR:FUNC CURR;CURR 0.01;:ROUT:TERM REAR",
    "live, autoranging": "SOUR:VOLT 3;:{limit} 0.3;:OUTP ON",
    "live, with a mess": "ROUT:TERM REAR;:SOUR:VOLT:RANG 20;LEV 5;:{limit} 0.9;:SENS:CURR:RANG 1;"
    ":{mess};:OUTP ON",
}


def found_so(name, setup):
    return twin(name, setup.format(limit=LIMIT[name], mess=MESS[name]))


def burst(meter, seconds=0.2, readings=10_000, limit=0.5, **options):
    return meter.record("current", meter.range_for(limit), seconds, readings, **options)


def test_the_2400s_exchange():
    # The commands, defaults and status bits are from the Series 2400 User's Manual, sections 9,
    # 11 and 18. Ranges are reported with their overrange, as in a user's trace of the GSM-20H10,
    # which has the same commands.
    replies = {
        "*IDN?": "KEITHLEY INSTRUMENTS INC.,MODEL 2400,0000001,C17   Mar 17 2000/A02  /K/J",
        "*OPC?": "1",
        "SYST:ERR?": '0,"No error"',
        "OUTP?": ["0"] * 4 + ["1"],
        "SOUR:VOLT:PROT?": "210",
        "SENS:FUNC?": '"CURR:DC"',
        "SENS:FUNC:CONC?": "1",
        "SOUR:FUNC?": "VOLT",
        "SOUR:VOLT:MODE?": "FIX",
        "SOUR:VOLT?": ["0.000000E+00"] * 2 + ["3.300000E+00"],
        "SOUR:VOLT:RANG?": "21.00",
        "SENS:CURR:PROT?": ["1.050000E-04", "1.000000E-02"],
        "SENS:CURR:RANG?": "1.050000E-02",
        "SENS:CURR:NPLC?": ["1.00", "10.00"],
        "TRIG:DEL?": ["0.0", "0.0498"],
        "SYST:LFR?": "50",
        "FORM:DATA?": "ASC",
        "FORM:ELEM?": "VOLT,CURR,RES,TIME,STAT",
        "ARM:COUN?": "+9.900000E+37",
        "ARM:DIR?": "ACC",
        "TRAC:FEED:CONT?": "NEV",
        "TRAC:FEED?": "SENS",
        "TRAC:POIN?": "100",
        "TRAC:TST:FORM?": "ABS",
        "TRAC:DATA?": "+5.000236E-03,+0.000000E+00,+2.048400E+04,"
        "+9.999000E-03,+2.560000E-01,+2.049200E+04",
        **dict.fromkeys(["ARM:SOUR?", "TRIG:SOUR?"], "IMM"),
        **dict.fromkeys(["SOUR:CLE:AUTO?", "SOUR:DEL?", "SENS:AVER?"], "0"),
        **dict.fromkeys(["SOUR:DEL:AUTO?", "SYST:AZER:STAT?", "TRIG:COUN?"], "1"),
        **dict.fromkeys(["SOUR:VOLT:RANG:AUTO?", "SENS:CURR:RANG:AUTO?"], "1"),
    }
    with scripted("2400", replies) as (meter, commands):
        meter.supply(3.3, 0.01)
        taken = burst(meter, seconds=0.5, readings=2, limit=0.01)
    assert (taken.readings.tolist(), taken.faults) == ([0.005000236, 0.009999], (LIMITED,))
    assert taken.timing.interval_s == pytest.approx(0.25), "C17's timestamps run 2.4% fast"
    expected = """
        *CLS; SENS:FUNC:CONC OFF; SENS:FUNC "CURR"; SOUR:FUNC VOLT; SOUR:VOLT:MODE FIX;
        SOUR:CLE:AUTO OFF; SOUR:DEL:AUTO OFF; SOUR:DEL 0; SENS:AVER OFF; SENS:CURR:NPLC 1;
        SYST:AZER:STAT OFF; FORM:DATA ASC; FORM:ELEM CURR,TIME,STAT; ARM:COUN 1; ARM:SOUR IMM;
        ARM:DIR ACC; TRIG:COUN 1; TRIG:SOUR IMM; TRIG:DEL 0; TRAC:FEED:CONT NEV; TRAC:FEED SENS;
        TRAC:POIN 2; TRAC:TST:FORM ABS; SOUR:VOLT 0; SOUR:VOLT:RANG:AUTO OFF; SOUR:VOLT:RANG 20;
        SENS:CURR:RANG:AUTO ON; SENS:CURR:PROT 0.01; SENS:CURR:RANG 0.01; SOUR:VOLT 3.3; OUTP ON;
        SENS:CURR:NPLC 10; TRIG:DEL 0.0498; SYST:AZER:STAT ONCE; TRAC:FEED:CONT NEV; TRAC:CLE;
        TRAC:POIN 2; TRIG:COUN 2; ARM:SOUR IMM; TRAC:FEED:CONT NEXT; INIT; ABOR; OUTP 0;
        SOUR:VOLT 0.000000E+00; SENS:CURR:RANG:AUTO ON; SENS:CURR:PROT 1.050000E-04
    """
    assert "; ".join(commands).startswith(" ".join(expected.split()))
    assert "ARM:COUN INF" in commands and commands[-1] == 'SENS:FUNC "CURR:DC"'


def test_the_2450s_exchange_with_a_live_output():
    # The commands and replies are from the Model 2450 Reference Manual (:TRACe:TRIGger's example,
    # :TRIGger:STATe?, the source status bits), and from QCoDeS's and PyMeasure's drivers.
    replies = {
        "*IDN?": "KEITHLEY INSTRUMENTS,MODEL 2450,00000001,1.7.12b",
        "*LANG?": "SCPI",
        "*OPC?": "1",
        "SYST:ERR?": '0,"No error;0;0 0"',
        "TRIG:STAT?": "IDLE;IDLE;9",
        "SOUR:FUNC?": "VOLT",
        "SENS:FUNC?": '"CURR:DC"',
        "SOUR:VOLT?": ["3", "3", "3.3"],
        "SOUR:VOLT:RANG?": "20",
        "SOUR:VOLT:PROT?": "PROT5",
        "SOUR:VOLT:ILIM?": ["0.5", "0.05"],
        "SENS:CURR:RANG?": ["1", "0.1"],
        "SENS:CURR:NPLC?": ["1", "9.99"],
        "SENS:CURR:UNIT?": "AMP",
        "SYST:LFR?": "50",
        "FORM:DATA?": "ASC",
        'TRAC:DATA? 1,2,"tagwren",READ,REL,SOURSTAT': "2.1E-02,0.000000,128,2.2E-02,0.408402,128",
        **dict.fromkeys(["OUTP?", "SOUR:VOLT:READ:BACK?", "SOUR:VOLT:DEL:AUTO?"], "1"),
        **dict.fromkeys(["SENS:CURR:AZER?", "SENS:COUN?", "SOUR:VOLT:RANG:AUTO?"], "1"),
        **dict.fromkeys(["SOUR:VOLT:DEL?", "SENS:CURR:AVER?", "SENS:CURR:REL:STAT?"], "0"),
        **dict.fromkeys(["CALC:CURR:MATH:STAT?", "FORM:ASC:PREC?", "SENS:CURR:RANG:AUTO?"], "0"),
    }
    with scripted("2450", replies) as (meter, commands):
        meter.supply(3.3, 0.05)
        taken = burst(meter, seconds=0.4, readings=2, limit=0.05)
    assert (taken.readings.tolist(), taken.faults) == ([0.021, 0.022], ())
    assert taken.timing.interval_s == 0.408402
    expected = """
        *CLS; SENS:FUNC "CURR"; SOUR:VOLT:READ:BACK OFF; SOUR:VOLT:DEL:AUTO OFF; SOUR:VOLT:DEL 0;
        SENS:CURR:UNIT AMP; SENS:CURR:AVER OFF; SENS:CURR:REL:STAT OFF; CALC:CURR:MATH:STAT OFF;
        SENS:CURR:AZER OFF; SENS:CURR:NPLC 1; SENS:COUN 1; FORM:DATA ASC; FORM:ASC:PREC 7;
        TRAC:MAKE "tagwren",100000; SOUR:VOLT:RANG:AUTO OFF; SENS:CURR:RANG:AUTO ON;
        SOUR:VOLT:ILIM 0.05; SENS:CURR:RANG 0.1; SOUR:VOLT 3.3; SENS:CURR:NPLC 9.99;
        SENS:AZER:ONCE; TRAC:CLE "tagwren"; SENS:COUN 2; TRAC:TRIG "tagwren"; ABOR; SOUR:VOLT 3;
        SENS:CURR:RANG:AUTO ON; SOUR:VOLT:ILIM 0.5; SENS:CURR:RANG 1; SOUR:VOLT:RANG:AUTO 1;
        TRAC:DEL "tagwren"
    """
    assert "; ".join(commands).startswith(" ".join(expected.split()))


@both
@pytest.mark.parametrize("state", FOUND)
def test_the_rail_stays_up_and_all_is_left_as_it_was_found(name, state):
    instrument = found_so(name, FOUND[state])
    before, live, lowest = dict(instrument.values), state.startswith("live"), []

    def watch(reply):
        if instrument.output_volts:
            lowest.append((instrument.output_volts, instrument.limit_amps))
        return reply

    intercept(instrument, "", watch, times=10**6)
    with driven(instrument) as meter:
        for volts in (3.3, 1.8, 3.3):
            meter.supply(volts, 0.5)
            taken = burst(meter)
            meter.reset()
            assert 0 < abs(instrument.output_volts - volts) <= meter.supply_error(volts, 3.3)
            assert (taken.readings.mean(), taken.faults) == (pytest.approx(0.2, rel=0.01), ())
            assert taken.timing.interval_s < 3e-3
        assert instrument.drops == []
    assert instrument.values == before
    assert instrument.drops == ([] if live else ["OUTP"])
    assert np.all(np.min(lowest, axis=0) > (1.79, 0.29)) and np.max(lowest) < 5.01
    assert "No error" in instrument.execute("SYST:ERR?")


@both
@pytest.mark.parametrize("state", ["off, as a current source", "live, with a mess"])
def test_it_is_left_as_found_wherever_it_is_stopped(name, state):
    def run(stop_at, error):
        instrument, asked = found_so(name, FOUND[state]), []
        before = dict(instrument.values)
        with suppress(error), driven(instrument) as meter:
            ask = meter._connection.ask

            def interrupted(*messages, **options):
                asked.append(ask(*messages, **options))
                if len(asked) == stop_at:
                    raise error
                return asked[-1]

            meter._connection.ask = interrupted
            meter.supply(3.3, 0.5)
            burst(meter, seconds=0.01)
            steps = len(asked)
        assert instrument.values == before and set(instrument.drops) <= {"OUTP"}
        assert not (instrument.drops and state.startswith("live"))
        return None if stop_at else steps

    for stop_at in range(run(0, KeyboardInterrupt), 0, -17):
        run(stop_at, KeyboardInterrupt if stop_at % 2 else MeterError)


@both
def test_ctrl_c_with_a_reply_still_to_come_leaves_it_as_found(name, request):
    # A shell's background job starts with SIGINT ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))

    def interrupt(reply):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.1)
        return reply

    instrument = twin(name)
    before = dict(instrument.values)
    intercept(instrument, "TRAC:DATA?", interrupt)
    with pytest.raises(KeyboardInterrupt), driven(instrument) as meter:
        meter.supply(3.3, 0.5)
        burst(meter)
    assert instrument.values == before and instrument.drops == ["OUTP"]


@both
def test_a_late_reply_keeps_the_rail_up(name):
    instrument = twin(name)
    with driven(instrument, timeout_s=0.5) as meter:
        meter.supply(3.3, 0.5)
        intercept(instrument, "SYST:LFR?", lambda reply: time.sleep(0.6) or reply)
        with pytest.raises(LateReplyError):
            burst(meter)
        meter.reset()
        assert not burst(meter).faults and not instrument.drops
    assert instrument.output_volts == 0


@pytest.mark.parametrize(
    ("name", "setup", "volts", "limit", "message"),
    [
        ("2400", "SOUR:VOLT:MODE SWE;:OUTP ON", 3, 0.1, "set to sweep"),
        ("2400", "SOUR:FUNC CURR;:OUTP ON", 3, 0.1, "not sourcing a fixed voltage"),
        ("2400", "SENS:FUNC:ALL;:OUTP ON", 3, 0.1, "measuring resistance"),
        ("2400", "SOUR:VOLT -3;:OUTP ON", 3, 0.1, "negative"),
        ("2400", "SOUR:VOLT 50;:OUTP ON", 3, 0.1, "200 V range"),
        ("2400", "SOUR:VOLT 1.8;:OUTP ON", 3, 0.1, "2 V range.*glitch"),
        ("2400", "", 22, 0.1, "cannot supply 22 V"),
        ("2400", "", float("nan"), 0.1, "cannot supply nan V"),
        ("2400", "", 3, 1.1, "cannot limit the current to 1.1 A"),
        ("2450", "", 3, 0, "cannot limit the current to 0 A"),
        ("2450", "SOUR:SWE:VOLT:LIN 0,1,5;:INIT", 3, 0.1, "running a sweep"),
        ("2450", "SOUR:FUNC CURR;:OUTP ON", 3, 0.1, "not sourcing a fixed voltage"),
        ("2450", "SENS:FUNC 'VOLT';VOLT:RSEN ON;:OUTP ON", 3, 0.1, "remote sensing"),
        ("2450", "SOUR:VOLT:PROT PROT2", 3, 0.1, "overvoltage protection at 2 V"),
    ],
)
def test_what_is_unsafe_is_refused_untouched(name, setup, volts, limit, message):
    instrument = twin(name, setup)
    messages = overheard(instrument)
    with pytest.raises(MeterError, match=message), driven(instrument) as meter:
        meter.supply(volts, limit)
    assert {message for message in messages if "?" not in message} <= {"*CLS"}


def test_a_2450_in_another_language_says_how_to_change_it():
    instrument = twin("2450")
    instrument.language = "TSP"
    with pytest.raises(MeterError, match=r"TSP as its command set.*reboots"), driven(instrument):
        pass


def test_a_2450_keeps_the_users_buffer_and_replaces_one_that_a_killed_run_left():
    instrument = twin("2450", "COUN 5;:TRAC:TRIG;MAKE 'tagwren',10")
    with driven(instrument) as meter:
        meter.supply(3.3, 0.5)
        assert not burst(meter).faults
    assert instrument.execute("TRAC:ACT?;ACT? 'tagwren'") == "5"


@both
def test_only_current_on_the_limits_range_is_recorded(name):
    instrument = twin(name)
    with driven(instrument) as meter:
        with pytest.raises(MeterError, match="only the current that it supplies"):
            burst(meter)
        meter.supply(3.3, 0.5)
        with pytest.raises(MeterError, match="only the current that it supplies"):
            meter.record("voltage", meter.voltage_ranges[-1], 0.1, 100)
        with pytest.raises(MeterError, match=r"cannot use its 100 mA range.*Use its 1 A"):
            burst(meter, limit=0.1)
        assert not instrument.drops and not any(r.burden_ohms for r in meter.current_ranges)


@both
@pytest.mark.parametrize(("asked", "in_force"), [(1e-3, 1e-3), (0.101, 0.106), (0.15, 0.15)])
def test_one_reading_at_the_limit_flags_the_burst(name, asked, in_force):
    def spike(function, span, starts, aperture_s):
        return np.where(np.abs(starts - 1) < 0.002, 0.2, asked / 2)

    instrument = twin(name, signal=spike)
    with driven(instrument) as meter:
        meter.supply(3.3, asked)
        taken = burst(meter, seconds=2, limit=asked)
        assert (taken.readings.max(), taken.faults) == (pytest.approx(in_force, 0.02), (LIMITED,))
        assert burst(meter, limit=asked).faults == ()


@both
def test_an_output_that_someone_turned_off_stays_off(name):
    instrument = twin(name)
    with driven(instrument) as meter:
        meter.supply(3.3, 0.5)
        intercept(instrument, "TRAC:DATA?", lambda reply: instrument.execute("OUTP OFF") or reply)
        for action in (lambda: burst(meter), lambda: meter.supply(3.0, 0.5)):
            with pytest.raises(MeterError, match="has its output off"):
                action()
        assert instrument.output_volts == 0


@both
@pytest.mark.parametrize(("seconds", "readings"), [(2, 10_000), (20, 10_000), (60, 100)])
def test_a_burst_covers_its_time_at_the_stated_interval(name, seconds, readings):
    with driven(twin(name, signal=(spy := Spy()))) as meter:
        meter.supply(3.3, 0.5)
        taken = burst(meter, seconds, readings, dither=0.03)
    assert not taken.faults and len(taken.readings) == len(spy.starts)
    assert np.diff(spy.starts).mean() == pytest.approx(taken.timing.interval_s, rel=1e-3)
    assert seconds <= len(taken.readings) * taken.timing.interval_s < 1.1 * seconds


@both
def test_a_load_whose_period_is_a_multiple_of_the_interval_shows_no_bias(name):
    def charge(time):
        return 0.1 * time + 0.3 * (
            time // period * period / 4 + np.minimum(time % period, period / 4)
        )

    instrument = twin(name)
    with driven(instrument) as meter:
        meter.supply(3.3, 0.5)
        period = 4 * burst(meter, seconds=2).timing.interval_s
        instrument.signal = lambda _, __, starts, s: (charge(starts + s) - charge(starts)) / s
        dithers = windows.dithers(5, random.Random(0))
        means = [burst(meter, seconds=2, dither=dither).readings.mean() for dither in dithers]
    assert means == pytest.approx([0.175] * 5, rel=0.015)


def test_a_2400_starts_on_the_markers_rising_edge():
    instrument = twin("2400", signal=(spy := Spy()))
    with driven(instrument) as meter:
        meter.supply(3.3, 0.5)
        edge = one_edge(instrument, 3.9)
        taken = burst(meter, wait_s=4)
        assert not taken.faults and 0 <= spy.starts[0] - edge < taken.timing.interval_s

        started = one_edge(instrument, 1.0, "falling")
        with pytest.raises(MeterError, match="got no trigger"):
            burst(meter, wait_s=4)
        assert 3 <= instrument.clock.now() - started < 4
        assert not burst(meter).faults and not instrument.drops


def test_a_2400_works_on_a_serial_line():
    with driven(instrument := twin("2400"), serial=True) as meter:
        meter.supply(3.3, 0.5)
        assert burst(meter, 0.05).readings.mean() == pytest.approx(0.2, rel=0.01)
    assert instrument.drops == ["OUTP"]


def test_the_2400s_twin_has_its_traps():
    instrument = twin("2400", "SOUR:VOLT 3;:SENS:CURR:PROT 0.5")
    assert instrument.execute("READ?") is None and "+803" in instrument.execute("SYST:ERR?")
    volts, amps, ohms, _, status = map(float, instrument.execute("MEAS:CURR?").split(","))
    assert (volts, amps, ohms, status) == (3, pytest.approx(0.2, 0.01), 9.91e37, 20484)
    assert instrument.output_volts, "MEAS? turns the output on"

    _, amps, _, _, status = map(float, instrument.execute("CURR:RANG 0.1;:READ?").split(","))
    assert amps == pytest.approx(0.105, 0.01) and int(status) & 1 << 16
    for message, code in [("CURR:PROT 0.01;RANG 1", "+824"), ("TRIG:COUN 2501", "-222")]:
        assert instrument.execute(message) is None and code in instrument.execute("SYST:ERR?")
    instrument.execute("CURR:PROT 0.5;RANG 1;:SOUR:CLE:AUTO ON;:READ?;:OUTP ON;*RST")
    assert instrument.drops == ["current limit", "SOUR:CLE:AUTO", "*RST"]


def test_the_2450s_twin_reads_nothing_when_off_and_trips_at_its_limit():
    instrument = twin("2450", "SOUR:VOLT 3;VOLT:ILIM 0.05")
    assert abs(float(instrument.execute("READ?"))) < 1e-8
    assert instrument.execute("SOUR:VOLT:ILIM:TRIP?;:OUTP ON;:SOUR:VOLT:ILIM:TRIP?") == "0;1"
    assert float(instrument.execute("CURR:RANG 1;:SOUR:VOLT:ILIM?")) == 0.106


@both
def test_the_twins_output_fills_its_limit_of_error(name):
    with driven(twin(name)) as meter:
        limits = meter.supply_error(1.2, 1.5), meter.supply_error(1.2, 3.3)
    for limit, scale in zip(limits, (2, 20), strict=True):
        setup = f"SOUR:VOLT:RANG {scale};LEV 1.2;:OUTP ON"
        errors = [twin(name, setup, seed=seed).output_volts - 1.2 for seed in range(30)]
        assert 0.6 * limit < np.abs(errors).max() <= limit
