"""The file that holds a board's flash, for both our simulator and QEMU."""

from pathlib import Path
from typing import BinaryIO

from tagwren.boards.board import BoardError
from tagwren.boards.table import BOARDS
from tagwren.io import FileKind, Output, StrPath
from tagwren.io.files import locked, try_lock

_HEAD_BYTES = 256  # Each firmware has "tagwren" and its board's name just after its vectors.


def open_flash_file(path: StrPath, board: str, firmware: bytes) -> BinaryIO:
    """Creates the file if need be, locks it, and puts `firmware` in it. Stored models are kept."""
    out, size = Output.of(path), BOARDS[board].flash_bytes

    def is_ours(path: Path) -> bool:
        fits = path.is_file() and path.stat().st_size == size
        return fits and f"tagwren {board}".encode() in path.read_bytes()[:_HEAD_BYTES]

    if out.is_stream:
        raise BoardError(f"Cannot use {out} as flash. Name a plain file.")
    if not is_ours(out.path):
        out.check(kind := FileKind(f"a {board} board's flash file", is_ours))
        with locked(out, wait=True):
            if not is_ours(out.path):  # Another board may have made it meanwhile.
                out.write(firmware.ljust(size, b"\xff"), kind)
    file = out.path.open("r+b", buffering=0)
    if not try_lock(file.fileno()):
        file.close()
        raise BoardError(f"Another board is using {path}. Stop that one first.")
    file.write(firmware)
    return file
