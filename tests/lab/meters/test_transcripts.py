"""Each driver against a written exchange, with no simulator.

The commands and the forms of the replies are those of the sources named. The order is the
driver's, and the values are examples. `SYST:ERR?` may come anywhere, and finds no error.
"""

import re
from contextlib import contextmanager

import pytest

from support.instruments import answering, burst
from tagwren.io.clock import VirtualClock
from tagwren_lab.meters.connect import open_meter
from tagwren_lab.meters.meter import UNTIMED


@contextmanager
def expecting(transcript, *, serial=False, no_error='+0,"No error"'):
    """Steps are parted by | or a new line, and a reply follows ->."""
    steps = [step.strip().partition(" -> ") for step in re.split(r"[|\n]", transcript.strip())]
    replies = [(message, reply) for message, _, reply in steps if reply]

    def answer(message):
        if replies and message == replies[0][0]:
            return replies.pop(0)[1]
        return no_error if message == "SYST:ERR?" else None

    with answering(answer, serial=serial, timeout_s=10) as (address, heard):
        with open_meter(address, VirtualClock()) as meter:
            yield meter
            sent = [message for message in heard if message != "SYST:ERR?"]
        assert sent == [message for message, _, _ in steps]


def test_the_34401a_on_rs232():
    # User's Guide, chapter 4: Triggering Commands (p. 130), and RS-232 with Ctrl-C and
    # SYSTem:REMote (pp. 151-152). The other headers are those of PyMeasure's HP34401A and of
    # sigrok's scpi-dmm, which also asks *IDN? before anything else.
    configure = """CONF:VOLT:DC 0.1 | ZERO:AUTO OFF | TRIG:SOUR IMM
        VOLT:DC:RANG? -> +1.00000000E-01 | VOLT:DC:NPLC 0.02 | TRIG:DEL 0.000000
        VOLT:DC:NPLC? -> +2.00000000E-02 | TRIG:DEL? -> +0.00000000E+00 | SAMP:COUN 2"""
    transcript = f"""
        *IDN? -> HEWLETT-PACKARD,34401A,0,11-5-2
        ^C | SYST:REM | *IDN? -> HEWLETT-PACKARD,34401A,0,11-5-2 | *RST | *CLS | *OPC? -> 1
        {configure} | INIT | FETC? -> +5.01000000E-02,+4.99000000E-02
        {configure} | TRIG:SOUR EXT | INIT | DATA:POIN? -> +2
        FETC? -> +5.01000000E-02,+9.90000000E+37
    """
    with expecting(transcript, serial=True) as meter:
        assert list(burst(meter, 0.002).readings) == [0.0501, 0.0499]
        assert burst(meter, 0.002, wait_s=1).faults == ("overload",)


def test_the_34461a_on_its_trigger_input():
    # Truevolt Operating and Service Guide: the example under TRIGger:SOURce (p. 257). R?,
    # DATA:POINts? and the Questionable register are from a published summary of that guide.
    transcript = """
        *IDN? -> Keysight Technologies,34461A,MY00000001,A.02.17-02.40-02.17-00.52-04-01
        ABOR | *RST | *CLS | *OPC? -> 1
        CONF:VOLT:DC 10 | VOLT:DC:ZERO:AUTO OFF | TRIG:SOUR IMM | VOLT:DC:RANG? -> +1.00000000E+01
        SYST:LFR? -> +60 | VOLT:DC:NPLC 0.02 | TRIG:DEL 0.000067
        VOLT:DC:NPLC? -> +2.00000000E-02 | TRIG:DEL? -> +6.70000000E-05
        SAMP:COUN 2 | *CLS | TRIG:SOUR EXT | TRIG:SLOP POS | INIT
        DATA:POIN? -> +0 | DATA:POIN? -> +1 | DATA:POIN? -> +2
        R? 2 -> #231+1.00520000E+01,+1.00510000E+01 | STAT:QUES:EVEN? -> +0 | ABOR
    """
    with expecting(transcript) as meter:
        taken = burst(meter, 0.002, span=2, wait_s=1)
    assert (list(taken.readings), taken.faults) == ([10.052, 10.051], ())


def test_the_34465a_whose_sample_timer_slips_once():
    # The same summary, where bit 2 is a sample timing violation, and QCoDeS's Keysight34465A.
    transcript = """
        *IDN? -> Keysight Technologies,34465A,MY00000001,A.03.01-03.15-03.01-00.52-04-02
        ABOR | *RST | *CLS | *OPC? -> 1 | VOLT:DC:APER? MIN -> +2.00000000E-04
        CONF:VOLT:DC 0.1 | VOLT:DC:ZERO:AUTO OFF | TRIG:SOUR IMM | VOLT:DC:RANG? -> +1.00000000E-01
        VOLT:DC:APER 0.000800 | TRIG:DEL 0 | SAMP:SOUR TIM | SAMP:TIM? MIN -> +8.40000000E-04
        SAMP:TIM 0.001000 | SAMP:TIM? -> +1.00000000E-03 | VOLT:DC:APER? -> +8.00000000E-04
        SAMP:COUN 2 | *CLS | INIT
        DATA:POIN? -> +1 | R? 1 -> #215+5.01000000E-02 | STAT:QUES:EVEN? -> +4
        DATA:POIN? -> +1 | R? 1 -> #215+4.99000000E-02 | STAT:QUES:EVEN? -> +0 | ABOR
    """
    with expecting(transcript) as meter:
        taken = burst(meter, 0.002, readings=2)
    assert (list(taken.readings), taken.faults) == ([0.0501, 0.0499], (UNTIMED,))


def test_the_keithley_2000_at_60_hz():
    # The buffer's commands and its bit 512 are those of PyMeasure's Keithley2000. The counts are
    # from the User's Manual's trigger model (figure 4-11), and 2,000 a second from the data sheet.
    configure = """INIT:CONT OFF | FORM:ELEM READ | SYST:AZER:STAT OFF | TRIG:DEL:AUTO OFF
        SENS:VOLT:DC:RANG 0.1 | SENS:FUNC "VOLT:DC" | SENS:VOLT:DC:AVER:STAT OFF
        SENS:VOLT:DC:RANG? -> +1.000000E-01 | SENS:VOLT:DC:NPLC 0.01 | TRIG:DEL 0.000000
        SENS:VOLT:DC:NPLC? -> +1.000000E-02 | TRIG:DEL? -> +0.000000E+00 | TRAC:CLE"""
    run = """TRAC:FEED SENSE | TRAC:FEED:CONT NEXT | *CLS | INIT
        STAT:MEAS? -> 32 | STAT:MEAS? -> 928 | TRAC:DATA? -> +5.01000000E-02,+4.99000000E-02"""
    transcript = f"""
        *IDN? -> KEITHLEY INSTRUMENTS INC.,MODEL 2000,1234567,A08 /A02
        ABOR | *RST | STAT:PRES | TRAC:FEED:CONT NEV | TRAC:CLE | *CLS | *OPC? -> 1
        DISP:ENAB OFF | SYST:LFR? -> 60
        {configure} | TRIG:SOUR IMM | SAMP:COUN 1 | TRAC:POIN 2 | TRIG:COUN 2 | {run}
        {configure} | TRIG:SOUR EXT | SAMP:COUN 2 | TRAC:POIN 2 | TRIG:COUN 1 | {run}
    """
    with expecting(transcript, no_error='0,"No error"') as meter:
        for wait_s in (0, 1):
            taken = burst(meter, 0.0009, wait_s=wait_s)
            assert (list(taken.readings), taken.faults) == ([0.0501, 0.0499], ())
            assert 1 / taken.timing.interval_s == pytest.approx(2000, rel=1e-3)


def test_the_dmm6500_digitises_on_its_trigger_input():
    # The trigger model is that of three published programs for this family of meters, one of
    # which also sets DIG:FUNC, SRAT, RANG and COUN. The Reference Manual was not seen.
    transcript = """
        *IDN? -> KEITHLEY INSTRUMENTS,MODEL DMM6500,04400001,1.7.12b | *LANG? -> SCPI
        ABOR | *RST | *CLS | *OPC? -> 1
        DIG:FUNC "CURR" | DIG:CURR:RANG 0.1 | DIG:CURR:APER AUTO | DIG:CURR:SRAT 1000
        DIG:CURR:RANG? -> 0.1 | DIG:CURR:SRAT? -> 1000
        TRAC:POIN 10,"defbuffer1" | TRAC:CLE "defbuffer1" | DIG:COUN 2
        TRIG:EXT:IN:CLE | TRIG:EXT:IN:EDGE RIS | TRIG:LOAD "Empty"
        TRIG:BLOC:WAIT 1,EXT,ENT | TRIG:BLOC:MDIG 2,"defbuffer1",2 | INIT
        TRAC:ACT? "defbuffer1" -> 0 | TRAC:ACT? "defbuffer1" -> 1 | TRAC:ACT? "defbuffer1" -> 2
        TRAC:DATA? 1,2,"defbuffer1",READ -> 5.010000E-02,4.990000E-02
    """
    with expecting(transcript, no_error='0,"No error;0;0 0"') as meter:
        taken = burst(meter, 0.002, "current", span=1, readings=2, wait_s=1)
    assert (list(taken.readings), taken.faults) == ([0.0501, 0.0499], ())


def test_the_generic_driver_on_a_34410a():
    # sigrok's scpi-dmm reads this meter by CONF and READ?. The rest is the 34401A's dialect.
    transcript = """
        *IDN? -> Agilent Technologies,34410A,MY00000001,2.35-2.35-0.09-46-09
        *RST | *CLS | *OPC? -> 1 | VOLT:DC:RANG? -> +1.00000000E+01 | READ? -> +5.00000000E-02
        CONF:VOLT:DC 0.1 | VOLT:DC:NPLC 1 | VOLT:DC:RANG? -> +1.00000000E-01
        READ? -> +5.00010000E-02 | READ? -> +5.00020000E-02 | READ? -> +5.00030000E-02
        READ? -> +5.01000000E-02 | READ? -> +4.99000000E-02
    """
    with expecting(transcript) as meter:
        assert list(burst(meter, 0.002).readings) == [0.0501, 0.0499]
