"""pyvisa-py's own USB session and USBTMC code, on a stand-in for PyUSB and its device."""

import errno
import importlib
import struct
import sys
from array import array
from types import SimpleNamespace

import pytest
from pyvisa_py.sessions import Session

from support.bench import intercept
from support.instruments import PATIENT_S, burst
from tagwren.io.clock import VirtualClock
from tagwren_lab.bench.steady import steady_load
from tagwren_lab.meters.connect import MeterAddress, open_meter, simulated_meter
from tagwren_lab.meters.meter import LateReplyError

ADDRESS = MeterAddress("USB0::0x2A8D::0x1301::MY1::INSTR", timeout_s=PATIENT_S)
BULK, IN = 2, 0x80


class USBError(OSError):
    pass


class Endpoints(list):
    """An interface with its two bulk endpoints, which speak USBTMC to `instrument`."""

    bInterfaceClass, bInterfaceSubClass, bInterfaceNumber, index = 0xFE, 3, 0, 0
    instrument, output = None, b""

    def __init__(self):
        both = {"bmAttributes": BULK, "wMaxPacketSize": 512, "read": self.read, "write": self.write}
        self.extend(SimpleNamespace(bEndpointAddress=number, **both) for number in (IN | 1, 2))

    def write(self, data):
        kind, self.tag, self.size = struct.unpack_from("<BBxxL", data)
        if kind == 1:  # As IEEE 488.2 has it, a new message erases an unread reply.
            reply = self.instrument.execute(data[12 : 12 + self.size].decode().strip())
            self.output = b"" if reply is None else f"{reply}\n".encode()
        return len(data)

    def read(self, size, timeout):
        if not self.output:
            raise USBError(errno.ETIMEDOUT, "Operation timed out")
        part, self.output = self.output[: self.size], self.output[self.size :]
        header = struct.pack("<BBBxLBxxx", 2, self.tag, ~self.tag & 255, len(part), not self.output)
        return array("B", header + part)


class Level(list):
    """A device as a list of configurations, or one of those as a list of interfaces."""

    serial_number = "MY1"

    def __getitem__(self, _):
        return next(iter(self))

    def get_active_configuration(self):
        return self[0]

    def is_kernel_driver_active(self, _):
        return False

    def ctrl_transfer(self, *_, **__):
        return bytes(24)


def find_descriptor(parent, find_all=False, custom_match=lambda _: True, **wanted):
    found = [
        d for d in parent if custom_match(d) and all(getattr(d, k) == wanted[k] for k in wanted)
    ]
    return found if find_all else next(iter(found), None)


@pytest.fixture
def plug(monkeypatch):
    interface = Endpoints()
    util = SimpleNamespace(
        find_descriptor=find_descriptor,
        endpoint_direction=lambda address: address & IN,
        endpoint_type=lambda attributes: attributes & 3,
        build_request_type=lambda *_: 0,
        dispose_resources=lambda _: None,
        **dict.fromkeys(["CTRL_IN", "CTRL_TYPE_CLASS"], 0),
        **dict.fromkeys(["CTRL_RECIPIENT_INTERFACE", "CTRL_RECIPIENT_ENDPOINT"], 0),
    )
    core = SimpleNamespace(find=lambda **_: [Level([Level([interface])])], USBError=USBError)
    usb = SimpleNamespace(util=util, core=core, USBError=USBError, ENDPOINT_IN=IN, ENDPOINT_OUT=0)
    usb.ENDPOINT_TYPE_BULK, usb.ENDPOINT_TYPE_INTERRUPT = BULK, 3
    monkeypatch.setitem(sys.modules, "usb", usb)
    monkeypatch.setitem(sys.modules, "usb.util", util)
    monkeypatch.setattr(Session, "_session_classes", dict(Session._session_classes))
    names = [f"pyvisa_py.protocols.{name}" for name in ("usbutil", "usbtmc", "usbraw")]
    for name in [*names, "pyvisa_py.usb"]:
        sys.modules.pop(name, None)
        importlib.import_module(name)

    def plug(name):
        interface.instrument = simulated_meter(name, steady_load, VirtualClock())
        return interface.instrument

    yield plug
    for name in [*names, "pyvisa_py.usb"]:
        del sys.modules[name]


@pytest.mark.parametrize("name", ["34465A", "DMM6500", "generic"])
def test_a_meter_connects_and_long_replies_come_whole(plug, name):
    instrument = plug(name)
    with open_meter(ADDRESS, instrument.clock) as meter:
        assert type(meter) is instrument.driver
        taken = burst(meter, seconds=0.3)
    assert taken.faults == ()
    assert taken.readings == pytest.approx(0.05, abs=1e-3)
    assert name == "generic" or len(taken.readings) > 9000


def test_a_lost_reply_is_recovered_from_with_no_device_clear(plug):
    instrument = plug("34461A")
    with open_meter(ADDRESS, instrument.clock) as meter:
        intercept(instrument, "R? ", lambda _: None)
        with pytest.raises(LateReplyError):
            burst(meter)
        meter.reset()
        assert burst(meter).faults == ()
