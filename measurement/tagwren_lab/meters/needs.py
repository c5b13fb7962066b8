"""What each way of reaching a meter still needs on this computer. Nothing is scanned or opened."""

import ctypes.util
import importlib
import importlib.util

from tagwren.boards.diagnosis import Check


def _installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def _has_library(*names: str) -> bool:
    return any(ctypes.util.find_library(name) for name in names)


def _usb() -> Check:
    name = "Meters on USB"
    if not _installed("usb"):
        return Check(name, False, "pip install 'tagwren[usb]', and install libusb 1.0")
    if importlib.import_module("usb.backend.libusb1").get_backend() is None:
        return Check(name, False, "install libusb 1.0 (Debian: libusb-1.0-0; Homebrew: libusb)")
    return Check(name, True, "PyUSB and libusb; on Linux the meter also needs a udev rule")


def _gpib() -> Check:
    name = "Meters on GPIB"
    if not _has_library("gpib", "gpib-32", "ni4882"):
        return Check(name, False, "install your adapter's driver, then pip install gpib-ctypes")
    if not (_installed("gpib_ctypes") or _installed("gpib")):
        return Check(name, False, "pip install gpib-ctypes")
    return Check(name, True, "a GPIB driver and its Python binding")


def _vendor_visa() -> Check:
    found = _has_library("visa", "visa32", "visa64", "iovisa", "rsvisa")
    detail = 'use it with visa = "@ivi" under [meter]' if found else "optional; none is installed"
    return Check("A vendor's VISA", found, detail)


def _ni() -> Check:
    name = "NI PXI meters"
    if not _installed("nidmm"):
        return Check(name, False, "pip install 'tagwren[ni]', and install NI's NI-DMM runtime")
    if not _has_library("nidmm", "nidmm_64", "nidmm_32"):
        return Check(name, False, "install NI's NI-DMM runtime")
    return Check(name, True, "nidmm and NI's runtime")


def interface_needs() -> list[Check]:
    wired = Check("Meters on LAN or RS-232", True, "pyvisa-py, which comes with Tagwren")
    return [wired, _usb(), _gpib(), _vendor_visa(), _ni()]
