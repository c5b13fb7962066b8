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

from tagwren.boards.board import BoardError
from tagwren.boards.firmware.build import build_elf, build_firmware
from tagwren.boards.firmware.flash_file import open_flash_file
from tagwren.boards.firmware.images import flash_image
from tagwren.boards.firmware.null_modem import NullModem
from tagwren.boards.table import BOARDS, Qemu
from tagwren.io import FileKind, Output, StrPath

SYSTEM_EMULATOR = "qemu-system-arm"
_LINUX_STORE = FileKind("a model store", rb"\Atagwren store\n")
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


class QemuBoard(contextlib.AbstractContextManager["QemuBoard"]):
    """Runs until it is closed, behind `port`. Its clock steps do not change its speed."""

    def __init__(self, board: str, *, flash_file: StrPath | None = None) -> None:
        if not (qemu := BOARDS[board].qemu):
            raise BoardError(f"QEMU has no machine for the board {board!r}.")
        with contextlib.ExitStack() as stack:
            self._stack = stack
            self._scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            start = self._start_linux if BOARDS[board].runs_linux else self._start_system
            self.port = start(board, qemu, flash_file)
            self._stack = stack.pop_all()

    def _start_system(self, board: str, qemu: Qemu, flash_file: StrPath | None) -> str:
        _require(SYSTEM_EMULATOR, "qemu-system-arm")
        if not has_machine(qemu.machine):
            raise BoardError(
                f"This QEMU has no {qemu.machine} machine: the PXA270's were removed in "
                "version 9.2. Use an older QEMU, or leave out --qemu."
            )
        command = [SYSTEM_EMULATOR, "-M", qemu.machine, "-display", "none", "-monitor", "none"]
        if qemu.keeps_flash:
            flash = flash_file or self._scratch / "flash"
            self._stack.enter_context(open_flash_file(flash, board, flash_image(build_elf(board))))
            name = str(Path(flash).absolute()).replace(",", ",,")
            command += ["-nic", "none", "-drive", f"if=pflash,format=raw,file={name}"]
        elif flash_file:
            raise BoardError(
                f"QEMU cannot keep a {board}'s flash. Leave out --qemu or --flash-file."
            )
        else:
            name = str(build_firmware(board, self._scratch).image).replace(",", ",,")
            command += ["-device", f"loader,file={name}"]
        with socket.create_server(("127.0.0.1", 0)) as listener:
            line = f"socket,id=line,fd={listener.fileno()},server=on,wait=off,nodelay=on"
            command += ["-chardev", line, "-serial", "chardev:line"]
            self._start(command, pass_fds=[listener.fileno()])
            return f"socket://127.0.0.1:{listener.getsockname()[1]}"

    def _start_linux(self, board: str, qemu: Qemu, flash_file: StrPath | None) -> str:
        _require(qemu.program, "qemu-user")
        agent = build_firmware(board, self._scratch).image
        # The agent gets no sysfs, so that it leaves this computer's own clock alone.
        command = [qemu.program, "-cpu", qemu.machine, str(agent), "--sysfs", str(self._scratch)]
        store = Output.of(flash_file or self._scratch / "store")
        if store.path.is_file() and not _LINUX_STORE.matches(store.path):
            store.write(b"", _LINUX_STORE)
        command += ["--store", str(store.path)]
        cable = self._stack.enter_context(NullModem())
        self._start([*command, "--tty", cable.ends[0]])
        return cable.ends[1]

    def _start(self, command: Sequence[str], pass_fds: Sequence[int] = ()) -> None:
        with (self._scratch / "log").open("wb") as stderr:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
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

    def __exit__(self, *_: object) -> None:
        self.close()
