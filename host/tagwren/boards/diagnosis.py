"""What this computer has for working with boards. No port is opened."""

import importlib.metadata
import os
import platform
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from serial.tools import list_ports

from tagwren import __version__, native, resources
from tagwren.boards import qemu
from tagwren.boards.wire import permission_advice
from tagwren.errors import TagwrenError


@dataclass(frozen=True)
class Finding:
    name: str
    ready: bool
    detail: str
    """What was found, or else what to do."""


def _package(name: str, purpose: str) -> Finding:
    try:
        return Finding(name, True, f"{importlib.metadata.version(name)}, {purpose}")
    except importlib.metadata.PackageNotFoundError:
        return Finding(name, False, f"{purpose}: install Tagwren again, with its dependencies")


def _program(name: str, purpose: str, package: str) -> Finding:
    if shutil.which(name):
        return Finding(name, True, purpose)
    return Finding(name, False, f"only {purpose}; on Debian: sudo apt install {package}")


def _system_emulator() -> Finding:
    found = _program(qemu.SYSTEM_EMULATOR, "for `board --qemu`", "qemu-system-arm")
    if found.ready and not qemu.has_machine(qemu.MACHINES["pxa270"]):
        return Finding(found.name, True, "for `board microbit --qemu`; pxa270 needs QEMU below 9.2")
    return found


def _cache() -> Finding:
    advice = "set TAGWREN_CACHE to a folder that you can write"
    try:
        folder = resources.cache_dir("builds")
    except (OSError, TagwrenError):
        return Finding("Build cache", False, advice)
    writable = os.access(folder, os.W_OK)
    return Finding("Build cache", writable, str(folder) if writable else advice)


def _runtime() -> Finding:
    try:
        native.library()
    except (OSError, TagwrenError) as error:
        return Finding("C runtime", False, str(error).splitlines()[0])
    return Finding("C runtime", True, "loads on this computer")


def installation() -> list[Finding]:
    system = f"Python {platform.python_version()}, {platform.system()} {platform.machine()}"
    return [
        Finding("tagwren", True, f"{__version__}, {system}"),
        _runtime(),
        _cache(),
        _package("ziglang", "for building firmware"),
        _package("unicorn", "for the simulator"),
        _package("pyserial", "for serial ports"),
        _package("mpremote", "for MicroPython boards"),
        _program("ssh", "for ssh:// ports", "openssh-client"),
        _system_emulator(),
        _program("qemu-arm", "for `board linux-armv7 --qemu` and its kin", "qemu-user"),
    ]


def _holder(device: str) -> str | None:
    """A program that has the device open, where Linux lets us see one."""
    for descriptor in Path("/proc").glob("[0-9]*/fd/*") if sys.platform == "linux" else ():
        try:
            if str(descriptor.readlink()) == device:
                process = descriptor.parents[1]
                return f"{(process / 'comm').read_text().strip()} (process {process.name})"
        except OSError:
            continue
    return None


def examine_port(device: str, description: str) -> Finding:
    if sys.platform != "win32" and not os.access(device, os.R_OK | os.W_OK):
        return Finding(device, False, f"Permission denied. {permission_advice(device)}")
    try:
        holder = _holder(device)
    except OSError:  # A process ended while its files were being listed.
        holder = None
    if holder:
        return Finding(device, False, f"In use by {holder}. Close that first.")
    return Finding(device, True, description if description != "n/a" else "a serial port")


def serial_ports() -> list[Finding]:
    return [examine_port(port.device, port.description) for port in sorted(list_ports.comports())]
