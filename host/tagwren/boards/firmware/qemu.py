"""The firmware under QEMU, which checks its behaviour independently of our own simulator."""

import contextlib
import ctypes
import functools
import os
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
from tagwren.boards.wire import wait_or_kill
from tagwren.io import FileKind, Output, StrPath

SYSTEM_EMULATOR = "qemu-system-arm"
_LINUX_STORE = FileKind("a model store", rb"\Atagwren store\n")
_EXIT_S = 10.0
_PR_SET_PDEATHSIG = 1


def has_machine(machine: str) -> bool:
    listing = subprocess.run([SYSTEM_EMULATOR, "-M", "help"], capture_output=True, check=False)
    return any(line.split()[:1] == [machine.encode()] for line in listing.stdout.splitlines())


def _kill_with_parent() -> Callable[[], object] | None:
    """Has Linux stop QEMU even if this process is killed, so that its flash file is unlocked."""
    if sys.platform != "linux":
        return None
    return functools.partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, signal.SIGKILL)


class QemuBoard(contextlib.AbstractContextManager["QemuBoard"]):
    """Serves `port` until its `with` block ends. Its clock steps do not change its speed."""

    def __init__(self, board: str, *, flash_file: StrPath | None = None) -> None:
        if not (qemu := BOARDS[board].qemu):
            raise BoardError(f"QEMU has no machine for the board {board!r}.")
        runs_linux = BOARDS[board].runs_linux
        if os.name == "nt":  # It cannot hand QEMU a socket or a pseudo-terminal.
            raise BoardError("QEMU's boards do not run on Windows. Leave out --qemu, or use WSL.")
        if not shutil.which(qemu.program):
            package = "qemu-user" if runs_linux else "qemu-system-arm"
            raise BoardError(
                f"{qemu.program} is not installed. On Debian: sudo apt install {package}"
            )
        with contextlib.ExitStack() as stack:
            self._stack = stack
            self._scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            start = self._start_linux if runs_linux else self._start_system
            self.port = start(board, qemu, flash_file)
            self._stack = stack.pop_all()

    def _start_system(self, board: str, qemu: Qemu, flash_file: StrPath | None) -> str:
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
                preexec_fn=_kill_with_parent(),
            )
        # These run in reverse order.
        self._stack.callback(wait_or_kill, self._process, _EXIT_S)
        self._stack.callback(self._process.terminate)

    def wait(self) -> None:
        """Blocks for as long as QEMU runs, and then says why it stopped."""
        self._process.wait()
        said = (self._scratch / "log").read_text(errors="replace").strip().splitlines()
        raise BoardError(f"QEMU has stopped: {said[-1] if said else 'it gave no reason'}")

    def __exit__(self, *_: object) -> None:
        self._stack.close()
