"""The file that stands for a board's flash, in our simulator and in QEMU alike."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

from tagwren.boards.board import BoardError
from tagwren.files import StrPath, write_bytes

FLASH_BYTES = {"pxa270": 32 << 20, "microbit": 256 << 10}
_SIGNED_BYTES = 256  # Each firmware has "tagwren" and its board's name just after its vectors.


def open_flash_file(path: StrPath, board: str, firmware: bytes) -> BinaryIO:
    """Creates the file if need be, locks it, and puts `firmware` in it. Its models stay."""
    path = Path(path)
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        write_bytes(path, firmware.ljust(FLASH_BYTES[board], b"\xff"))
    try:
        file = path.open("r+b", buffering=0)
    except OSError as error:
        raise BoardError(f"Cannot use {path} as flash: {error.strerror}.") from error
    try:
        _claim(file, path, board)
        file.seek(0)
        file.write(firmware)
    except BaseException:
        file.close()
        raise
    return file


def _claim(file: BinaryIO, path: Path, board: str) -> None:
    size = os.fstat(file.fileno()).st_size
    if size != FLASH_BYTES[board] or f"tagwren {board}".encode() not in file.read(_SIGNED_BYTES):
        raise BoardError(
            f"{path} is not a {board} board's flash file, so it is left as it is. Name a new file."
        )
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BoardError(f"Another board is using {path}. Stop that one first.") from None
