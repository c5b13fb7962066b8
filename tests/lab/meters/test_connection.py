"""Reaching a meter: silence, late and blank replies, and serial settings."""

import re
import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import replace

import pytest

from support.bench import intercept
from support.instruments import IMPATIENT_S, PATIENT_S, answering, burst, serving
from tagwren.io import TagwrenError
from tagwren.io.clock import VirtualClock
from tagwren_lab.bench.server import MeterServer
from tagwren_lab.bench.steady import steady_load
from tagwren_lab.meters.connect import MeterAddress, open_meter, simulated_meter
from tagwren_lab.meters.framing import Framing
from tagwren_lab.meters.meter import LateReplyError, MeterError
from tagwren_lab.meters.needs import interface_needs
from tagwren_lab.meters.visa import VisaConnection
from tagwren_lab.runs.runfile import read_run


@pytest.mark.parametrize("serial", [False, True], ids=["socket", "serial"])
def test_a_late_reply_never_becomes_a_later_reading(serial):
    def late(reply):
        time.sleep(1.3 * IMPATIENT_S)
        return ",".join(["+9.00000000E-02"] * 3)

    with serving("34461A", serial=serial, timeout_s=IMPATIENT_S) as (instrument, _, address):
        instrument.serial_settings = ((4_000_000, Framing()),)
        with open_meter(replace(address, baud=4_000_000), instrument.clock) as meter:
            intercept(instrument, "R? ", late)
            with pytest.raises(LateReplyError, match="did not answer R"):
                burst(meter, seconds=0.05)
            meter.reset()
            taken = burst(meter, seconds=0.05)
        assert not taken.faults
        assert taken.readings == pytest.approx(0.05, abs=1e-3)


@contextmanager
def impostor(converse):
    """A server on loopback that is no meter."""
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def serve():
            with listener.accept()[0] as client:
                try:
                    converse(client)
                except OSError:
                    return

        threading.Thread(target=serve, daemon=True).start()
        yield MeterAddress(f"TCPIP::127.0.0.1::{listener.getsockname()[1]}::SOCKET", timeout_s=0.5)


def keep_silent(client):
    while client.recv(100):
        pass


def trickle(client):
    for _ in range(100_000):
        client.send(b"1")
        time.sleep(0.02)


@pytest.mark.timeout(120)
@pytest.mark.parametrize("converse", [keep_silent, trickle])
def test_a_meter_that_never_finishes_a_reply_is_given_up_on(converse):
    with impostor(converse) as address, pytest.raises(MeterError, match="No meter answers at"):
        open_meter(address, VirtualClock()).__enter__()


def test_something_that_is_no_meter_is_named():
    def greet(client):
        client.sendall(b"SSH-2.0-Example\n")
        keep_silent(client)

    with impostor(greet) as address, pytest.raises(MeterError, match=r"not a SCPI meter.*SSH"):
        open_meter(replace(address, timeout_s=PATIENT_S), VirtualClock()).__enter__()


def test_an_absent_meter_is_one_clear_error(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        refused = f"TCPIP::127.0.0.1::{unused.getsockname()[1]}::SOCKET"
        for resource in (refused, f"ASRL{tmp_path}/ttyUSB9::INSTR"):
            with pytest.raises(MeterError, match=r"No meter answers at .*Check its power"):
                open_meter(MeterAddress(resource), VirtualClock()).__enter__()


def test_a_missing_visa_library_is_named(tmp_path):
    address = MeterAddress("GPIB0::22::INSTR", visa=str(tmp_path / "libvisa.so"))
    with pytest.raises(MeterError, match="Cannot load the VISA library"):
        open_meter(address, VirtualClock()).__enter__()


@pytest.mark.parametrize("line_end", ["\n", "\r", "\n\r"])
def test_a_keithley_2000_may_end_its_lines_in_any_way(line_end):
    instrument = simulated_meter("2000", steady_load, VirtualClock())
    instrument.serial_line_end = line_end
    with MeterServer(instrument, serial=True) as server:
        address = MeterAddress(server.resource, timeout_s=PATIENT_S)
        with open_meter(address, instrument.clock) as meter:
            assert burst(meter, 0.05).readings.mean() == pytest.approx(0.05, rel=2e-3)


def test_doctor_is_told_what_each_interface_needs():
    needs = {need.name: need for need in interface_needs()}
    assert needs["Meters on LAN or RS-232"].ready
    assert needs["Meters on USB"].ready or "install" in needs["Meters on USB"].detail
    assert needs["Meters on GPIB"].ready or "install" in needs["Meters on GPIB"].detail


@pytest.mark.parametrize("line_end", ["\n", "\r", "\r\n", "\n\r", None])
@pytest.mark.parametrize("query", ["FETC?", "RANG?", "SYST:ERR?"])
def test_a_blank_reply_is_reported_as_blank(query, line_end):
    with (
        serving("34401A", serial=bool(line_end), line_end=line_end) as (instrument, _, address),
        open_meter(address, instrument.clock) as meter,
    ):
        intercept(instrument, query, lambda _: "")
        with pytest.raises(MeterError, match=re.escape(f"{query} with a blank reply")):
            burst(meter, 0.01)
        assert burst(meter, 0.01).readings == pytest.approx(0.05, abs=1e-3)


@pytest.mark.parametrize("serial", [False, True], ids=["socket", "serial"])
def test_an_identity_of_three_fields_is_accepted(serial):
    with serving("34401A", serial=serial) as (instrument, _, address):
        instrument.identity = "HEWLETT-PACKARD,34401A,{}"
        with open_meter(address, instrument.clock) as meter:
            assert (type(meter), meter.simulated) == (instrument.driver, True)


def test_the_end_of_an_old_reply_is_not_taken_for_an_identity_nor_a_spare_one_for_a_reply():
    replies = {"*IDN?": "E-02,+5.0E-02,+5.0E-02\nMaker,Model,1.0\nMaker,Model,1.0", "*OPC?": "1"}
    with answering(replies.get, serial=True) as (address, _):
        connection = VisaConnection(address.resource, visa="@py", timeout_s=PATIENT_S, baud=9600)
        assert (connection.identity, connection.ask("*OPC?")) == ("Maker,Model,1.0", "1")
        connection.close()


def meter_of(tmp_path, keys, resource="ASRL3::INSTR"):
    path = tmp_path / "run.toml"
    path.write_text(
        'models = "penn/maxent-8KB"\n[board]\nport = "COM4"\n[rail]\nname = "board"\nvolts = 5\n'
        f'[meter]\nmode = "current"\nresource = "{resource}"\n{keys}\n'
    )
    return read_run(path).meter


@pytest.mark.parametrize(("name", "keys"), [("34401A", 'parity = "even"'), ("2000", "baud = 4800")])
def test_a_meter_fresh_from_the_factory_works_with_the_keys_that_the_hint_gives(
    tmp_path, name, keys
):
    with serving(name, serial=True) as (instrument, server, address):
        instrument.serial_settings = instrument.serial_settings[1:]
        with pytest.raises(MeterError, match=f"No meter answers.*9600 baud.*{name} needs {keys}"):
            open_meter(replace(address, timeout_s=0.3), instrument.clock).__enter__()
        address = replace(meter_of(tmp_path, keys, server.resource), timeout_s=PATIENT_S)
        with open_meter(address, instrument.clock) as meter:
            assert burst(meter, 0.05).readings == pytest.approx(0.05, abs=1e-3)


def test_parity_is_the_eighth_bit_and_is_checked():
    # The ASCII codes of *, I, D, N, ? and CR have 3, 3, 2, 4, 6 and 3 ones.
    assert Framing(7, "even").encode("*IDN?\r") == b"\xaa\xc9DN?\x8d"
    assert Framing(7, "odd").encode("*IDN?\r") == b"*I\xc4\xce\xbf\r"
    assert Framing(7, "even").decode(b"\xb1\x30\x31") == "10\ufffd"


def test_the_run_file_names_a_driver_and_a_framing(tmp_path):
    assert meter_of(tmp_path, "") == MeterAddress("ASRL3::INSTR")
    keys = 'driver = "Keithley 2000"\nparity = "Odd"\ndata_bits = 8\nstop_bits = 1'
    meter = meter_of(tmp_path, keys)
    assert (meter.driver, meter.framing) == ("2000", Framing(8, "odd", 1))
    assert meter_of(tmp_path, "driver = 2000").driver == "2000"


@pytest.mark.parametrize(
    ("keys", "resource", "message"),
    [
        ('driver = "fluke"', "ASRL3::INSTR", "meter: there is no driver 'fluke'. Choose .*generic"),
        ('driver = "generic"', "ni:Dev1", "driver is for SCPI meters"),
        ('parity = "mark"', "ASRL3::INSTR", "parity must be 'none', 'even' or 'odd'"),
        ("data_bits = 9", "ASRL3::INSTR", "data_bits can be at most 8"),
    ],
)
def test_a_wrong_driver_or_framing_is_refused(tmp_path, keys, resource, message):
    with pytest.raises(TagwrenError, match=message):
        meter_of(tmp_path, keys, resource)
