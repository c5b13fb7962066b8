"""The firmware under QEMU, which checks its behaviour independently of our own simulator."""

import contextlib
import ctypes
import functools
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from tagwren.boards.board import BoardError
from tagwren.boards.firmware import build_elf, build_firmware
from tagwren.boards.flash_file import open_flash_file
from tagwren.boards.images import flash_image
from tagwren.boards.null_modem import NullModem
from tagwren.files import StrPath

SYSTEM_EMULATOR = "qemu-system-arm"
MACHINES = {"pxa270": "verdex", "microbit": "microbit"}
USER_EMULATORS = {
    "linux-armv5": ("qemu-arm", "pxa270"),
    "linux-armv7": ("qemu-arm", "cortex-a7"),
    "linux-aarch64": ("qemu-aarch64", "cortex-a53"),
}
_EXIT_S = 10.0
_PR_SET_PDEATHSIG = 1


def has_machine(machine: str) -> bool:
    listing = subprocess.run([SYSTEM_EMULATOR, "-M", "help"], capture_output=True, check=False)
    return any(line.split()[:1] == [machine.encode()] for line in listing.stdout.splitlines())


def _require(program: str, package: str) -> None:
    if sys.platform == "win32" or not shutil.which(program):
        raise BoardError(f"{program} is not installed. On Debian: sudo apt install {package}")


def _dying_with_us() -> Callable[[], object] | None:
    """Has Linux stop QEMU even if this process is killed, or it would keep its flash file."""
    if sys.platform != "linux":
        return None
    return functools.partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, signal.SIGKILL)


class QemuBoard:
    """Runs until it is closed, behind `port`. Its clock steps do not change its speed."""

    def __init__(self, board: str, *, flash_file: StrPath | None = None) -> None:
        with contextlib.ExitStack() as stack:
            self._stack = stack
            self._scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            if board in USER_EMULATORS:
                self.port = self._start_linux(board, flash_file)
            else:
                self.port = self._start_system(board, flash_file)
            self._stack = stack.pop_all()

    def _start_system(self, board: str, flash_file: StrPath | None) -> str:
        if board not in MACHINES:
            raise BoardError(f"QEMU has no machine for the board {board!r}.")
        _require(SYSTEM_EMULATOR, "qemu-system-arm")
        if not has_machine(MACHINES[board]):
            raise BoardError(
                f"This QEMU has no {MACHINES[board]} machine: the PXA270's were removed in "
                "version 9.2. Use an older QEMU, or leave out --qemu."
            )
        command = [SYSTEM_EMULATOR, "-M", MACHINES[board], "-display", "none", "-monitor", "none"]
        if board == "pxa270":
            flash = Path(flash_file or self._scratch / "flash")
            self._stack.enter_context(open_flash_file(flash, board, flash_image(build_elf(board))))
            name = str(flash.absolute()).replace(",", ",,")
            command += ["-nic", "none", "-drive", f"if=pflash,format=raw,file={name}"]
        elif flash_file:
            raise BoardError(
                "QEMU cannot keep a micro:bit's flash. Leave out --qemu or --flash-file."
            )
        else:
            name = str(build_firmware(board, self._scratch).image).replace(",", ",,")
            command += ["-device", f"loader,file={name}"]
        with socket.create_server(("127.0.0.1", 0)) as listener:
            line = f"socket,id=line,fd={listener.fileno()},server=on,wait=off,nodelay=on"
            command += ["-chardev", line, "-serial", "chardev:line"]
            self._start(command, pass_fds=[listener.fileno()])
            return f"socket://127.0.0.1:{listener.getsockname()[1]}"

    def _start_linux(self, board: str, flash_file: StrPath | None) -> str:
        emulator, cpu = USER_EMULATORS[board]
        _require(emulator, "qemu-user")
        agent = build_firmware(board, self._scratch).image
        # The agent gets no sysfs, so that it leaves this computer's own clock alone.
        command = [emulator, "-cpu", cpu, str(agent), "--sysfs", str(self._scratch)]
        command += ["--store", str(flash_file or self._scratch / "store")]
        cable = self._stack.enter_context(NullModem())
        self._start([*command, "--tty", cable.ends[0]])
        return cable.ends[1]

    def _start(self, command: Sequence[str], pass_fds: Sequence[int] = ()) -> None:
        with (self._scratch / "log").open("wb") as complaints:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=complaints,
                pass_fds=pass_fds,
                preexec_fn=_dying_with_us(),
            )
        self._stack.callback(self._stop)

    def _stop(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(_EXIT_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def wait(self) -> None:
        """Blocks for as long as QEMU runs, and then says why it stopped."""
        self._process.wait()
        said = (self._scratch / "log").read_text(errors="replace").strip().splitlines()
        raise BoardError(f"QEMU has stopped: {said[-1] if said else 'it gave no reason'}")

    def close(self) -> None:
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
