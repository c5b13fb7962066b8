"""Nothing but queries goes to an instrument until it has shown itself a meter, and the lock."""

import subprocess
import sys
from dataclasses import replace

import pytest

from support.instruments import answering, burst, overheard, serving
from tagwren.io.clock import VirtualClock
from tagwren_lab.meters import recognise
from tagwren_lab.meters.connect import open_meter
from tagwren_lab.meters.drivers import SCPI_METERS
from tagwren_lab.meters.lock import locked_meter
from tagwren_lab.meters.meter import MeterError, SourceMeter

pytestmark = pytest.mark.usefixtures("short_waits")
LINKS = pytest.mark.parametrize("serial", [False, True], ids=["socket", "serial"])
HARMLESS = {"*IDN?", "OUTP?", "INP?", "FUNC?", "CONF?", "LOAD?", "VOLT?"}
# sigrok's scpi-pps and siglent-sdl10x0 drivers and PyMeasure's 2306 and 2400 give the queries that
# these answer. The two other loads' queries, and the replies' wording, are assumed.
NO_METERS = {
    "RIGOL TECHNOLOGIES,DP832,DP8C0001,00.01.14": {"OUTP?": "ON"},
    "Keysight Technologies,E36312A,MY001,2.1.0": {"OUTP?": "1"},
    "ROHDE&SCHWARZ,HMP4040,001,HW50020001/SW2.51": {"OUTP?": "0"},
    "Siglent Technologies,SPD3303X-E,SPD001,1.01,V3.0": {"VOLT?": "5.000"},
    "Siglent Technologies,SDL1020X-E,SDL001,1.1": {"INP?": "1", "FUNC?": "CURRENT"},
    "RIGOL TECHNOLOGIES,DL3021,DL3A001,00.01.02": {"FUNC?": "CC"},
    "B&K Precision, 8600, 001, 1.37": {"FUNC?": "VOLT", "VOLT?": "0"},
    "Maker,Three outputs,1,1": {"OUTP?": "1,0,0", "FUNC?": '"VOLT"'},
    "Maker,Load,1,1": {"LOAD?": "ON"},
    "KEITHLEY INSTRUMENTS INC.,MODEL 2306,001,B07": {"OUTP?": "1", "FUNC?": '"VOLT"'},
    "KEITHLEY INSTRUMENTS INC.,MODEL 6430,001,C27": {"OUTP?": "1", "CONF?": '"CURR:DC"'},
}


def refused(address, match, **options):
    with pytest.raises(MeterError, match=match), open_meter(address, VirtualClock(), **options):
        pytest.fail("It was accepted.")


@LINKS
@pytest.mark.parametrize("identity", NO_METERS)
def test_a_supply_or_a_load_is_refused_and_sent_only_queries(identity, serial):
    replies = {"*IDN?": identity, "*OPC?": "1", "MEAS:VOLT?": "5.0", "READ?": "5.0"}
    with answering((replies | NO_METERS[identity]).get, serial=serial) as (address, heard):
        # Twice, so that the server has taken in anything sent on closing the first.
        for _ in range(2):
            refused(address, f'calls itself .{identity[:20]}.*meter.driver = "generic"')
    assert set(heard) <= HARMLESS


def test_a_korad_supply_whose_name_has_no_commas_and_no_line_end_is_refused():
    replies = {"*IDN?": "KORAD KD3005P V2.0"}
    with answering(replies.get, serial=True, line_end="", timeout_s=1) as (address, heard):
        refused(address, "not a SCPI meter: it calls itself 'KORAD KD3005P")
    assert heard == ["*IDN?"]


@LINKS
def test_a_blank_identity_is_reported_as_blank(serial):
    with answering(lambda _: "", serial=serial, timeout_s=1) as (address, _):
        refused(address, r"blank reply to \*IDN\?")


@LINKS
@pytest.mark.parametrize(
    "identity",
    ["FLUKE,8845A,001,08/02/10-11:53", "Agilent Technologies,34410A,MY001,2.35", "A,B,1.0"],
)
def test_a_meter_with_no_driver_needs_no_new_key(identity, serial):
    with serving("generic", serial=serial) as (instrument, _, address):
        instrument.identity = identity
        with open_meter(address, instrument.clock) as meter:
            assert burst(meter, 0.1).readings == pytest.approx(0.05, abs=1e-3)
            assert instrument.remote == serial


@pytest.mark.parametrize(("function", "reset"), [(None, False), ("VOLT", False), ("VOLT:DC", True)])
def test_nor_does_one_that_hardly_names_its_function(function, reset):
    with serving("generic") as (instrument, _, address):
        execute = instrument.execute
        instrument.execute = lambda m: function if m in ("FUNC?", "CONF?") else execute(m)
        heard = overheard(instrument)
        with open_meter(address, instrument.clock) as meter:
            assert burst(meter, 0.1).readings == pytest.approx(0.05, abs=1e-3)
    assert ("*RST" in heard) == reset


def test_a_fluke_that_asks_to_be_put_in_remote_is():
    with serving("generic", serial=True) as (instrument, _, address):
        instrument.identity, execute = "FLUKE,8845A,001,1.0", instrument.execute
        refusal = '+550,"Command not allowed in local"'
        instrument.execute = lambda m: refusal if "?" in m and not instrument.remote else execute(m)
        with open_meter(address, instrument.clock) as meter:
            assert burst(meter, 0.1).readings == pytest.approx(0.05, abs=1e-3)


@pytest.mark.parametrize("name", ["generic", "34461A"])
def test_a_named_driver_overrides_a_refusal(name):
    with serving(name) as (instrument, _, address):
        instrument.identity, execute = "Maker,Scanner,1,1", instrument.execute
        instrument.execute = lambda message: "1" if message == "OUTP?" else execute(message)
        refused(address, "is not a multimeter")
        with open_meter(replace(address, driver=name), instrument.clock) as meter:
            assert type(meter) is instrument.driver
            assert burst(meter, 0.1).readings == pytest.approx(0.05, abs=1e-3)


def test_a_meter_stuck_in_a_burst_is_cleared_only_once_it_is_named():
    with serving("34401A", serial=True, timeout_s=1.5) as (instrument, _, address):
        instrument.execute("SYST:REM;:TRIG:DEL 100;:INIT")
        execute = instrument.execute
        instrument.execute = lambda m: None if instrument.measuring and "IDN" in m else execute(m)
        refused(replace(address, timeout_s=0.2), r"No meter answers.*name it in meter\.driver")
        assert instrument.measuring
        with open_meter(replace(address, driver="34401A"), instrument.clock) as meter:
            assert burst(meter, 0.01).faults == ()


@LINKS
def test_a_source_meter_and_a_multimeter_are_not_taken_for_each_other(monkeypatch, serial):
    source = type("Source", (SourceMeter, SCPI_METERS["34401A"]), {"model_pattern": "Source"})
    drivers = {"source": source, **{name: SCPI_METERS[name] for name in ("34401A", "generic")}}
    monkeypatch.setattr(
        recognise, "SCPI_METERS", type("Table", (dict,), {"names": drivers})(drivers)
    )
    with answering({"*IDN?": "Maker,Source,1,1"}.get, serial=serial) as (address, heard):
        for driver in (None, "generic"):
            advice = r'Set mode = "source" and current_limit under \[meter\], and remove \[shunt\]'
            refused(replace(address, driver=driver), advice)
        refused(replace(address, driver="generic"), "cannot supply the rail", source=True)
    with answering({"*IDN?": "HP,34401A,0,1"}.get, serial=serial) as (address, more):
        for _ in range(2):
            refused(address, "34401A.* cannot supply the rail", source=True)
    assert set(heard + more) == {"*IDN?"}


@LINKS
def test_a_second_run_is_refused_before_it_sends_anything(serial):
    with answering(lambda _: "A,34401A,1", serial=serial) as (address, heard):
        with locked_meter(address.resource):
            refused(address, "Another run is using the meter")
        assert heard == []
    with serving("34401A", serial=serial) as (instrument, _, address):
        for _ in range(2):
            with open_meter(address, instrument.clock) as meter:
                refused(address, "Another run is using the meter")
                assert burst(meter, 0.01).faults == ()


def test_the_lock_knows_one_meter_by_any_of_its_addresses(tmp_path, monkeypatch):
    monkeypatch.setenv("TAGWREN_CACHE", str(tmp_path))
    (tmp_path / "by-id").symlink_to(tmp_path / "tty")
    for one, other in [
        (f"ASRL{tmp_path}/tty::INSTR", f"ASRL{tmp_path}/by-id::INSTR"),
        ("ASRL3::INSTR", "ASRLCOM3::INSTR"),
        ("TCPIP::127.0.0.1::5025::SOCKET", "TCPIP0::localhost::INSTR"),
        ("USB0::0x2A8D::0x1301::MY1::INSTR", "USB::10893::4865::MY1::0::INSTR"),
        ("GPIB::22", "GPIB0::22::INSTR"),
        ("ni:Dev1", "NI:dev1"),
    ]:
        refusal = pytest.raises(MeterError, match="Another run")
        with locked_meter(one), locked_meter("TCPIP::127.0.0.1::4001::SOCKET"), refusal:
            locked_meter(other).__enter__()


def test_the_lock_dies_with_its_process(tmp_path, monkeypatch):
    monkeypatch.setenv("TAGWREN_CACHE", str(tmp_path))
    hold = (
        "from tagwren_lab.meters.lock import locked_meter\n"
        "with locked_meter('ni:Dev1'): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold], **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(MeterError, match="Another run"):
            locked_meter("ni:Dev1").__enter__()
        holder.kill()
    with locked_meter("ni:Dev1"):
        pass
