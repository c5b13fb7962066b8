"""The file that holds a board's flash, for both our simulator and QEMU."""

from pathlib import Path
from typing import BinaryIO

from tagwren.boards.board import BoardError
from tagwren.boards.table import BOARDS
from tagwren.io import FileKind, Output, StrPath
from tagwren.io.files import try_lock

_HEAD_BYTES = 256  # Each firmware has "tagwren" and its board's name just after its vectors.


def open_flash_file(path: StrPath, board: str, firmware: bytes) -> BinaryIO:
    """Creates the file if need be, locks it, and puts `firmware` in it. Stored models are kept."""
    out, size = Output.of(path), BOARDS[board].flash_bytes

    def is_ours(path: Path) -> bool:
        with path.open("rb") as file:
            signed = f"tagwren {board}".encode() in file.read(_HEAD_BYTES)
        return signed and path.stat().st_size == size

    if out.is_stream:
        raise BoardError(f"Cannot use {out} as flash. Name a plain file.")
    if not (out.path.is_file() and is_ours(out.path)):
        out.write(firmware.ljust(size, b"\xff"), FileKind(f"a {board} board's flash file", is_ours))
    file = out.path.open("r+b", buffering=0)
    if not try_lock(file.fileno()):
        file.close()
        raise BoardError(f"Another board is using {path}. Stop that one first.")
    file.write(firmware)
    return file
