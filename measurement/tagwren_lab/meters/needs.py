"""What each way of reaching a meter still needs on this computer. Nothing is scanned or opened."""

import ctypes.util
import importlib
import importlib.util
from dataclasses import dataclass


@dataclass(frozen=True)
class Need:
    name: str
    ready: bool
    detail: str


def _installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def _has_library(*names: str) -> bool:
    return any(ctypes.util.find_library(name) for name in names)


def _usb() -> Need:
    name = "Meters on USB"
    if not _installed("usb"):
        return Need(name, False, "pip install 'tagwren[usb]', and install libusb 1.0")
    if importlib.import_module("usb.backend.libusb1").get_backend() is None:
        return Need(name, False, "install libusb 1.0 (Debian: libusb-1.0-0; Homebrew: libusb)")
    return Need(name, True, "PyUSB and libusb; on Linux the meter also needs a udev rule")


def _gpib() -> Need:
    name = "Meters on GPIB"
    if not _has_library("gpib", "gpib-32", "ni4882"):
        return Need(name, False, "install your adapter's driver, then pip install gpib-ctypes")
    if not (_installed("gpib_ctypes") or _installed("gpib")):
        return Need(name, False, "pip install gpib-ctypes")
    return Need(name, True, "a GPIB driver and its Python binding")


def _vendor_visa() -> Need:
    found = _has_library("visa", "visa32", "visa64", "iovisa", "rsvisa")
    detail = 'use it with visa = "@ivi" under [meter]' if found else "optional; none is installed"
    return Need("A vendor's VISA", found, detail)


def _ni() -> Need:
    name = "NI PXI meters"
    if not _installed("nidmm"):
        return Need(name, False, "pip install 'tagwren[ni]', and install NI's NI-DMM runtime")
    if not _has_library("nidmm", "nidmm_64", "nidmm_32"):
        return Need(name, False, "install NI's NI-DMM runtime")
    return Need(name, True, "nidmm and NI's runtime")


def interface_needs() -> list[Need]:
    wired = Need("Meters on LAN or RS-232", True, "pyvisa-py, which comes with Tagwren")
    return [wired, _usb(), _gpib(), _vendor_visa(), _ni()]
