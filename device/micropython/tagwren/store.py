"""Two model files, so that a power cut at any moment leaves a whole model.

A slot is a model file and a record: the record's version, a generation, the model's CRC, and a CRC
of those. The slot counts only if both are whole, and the higher generation is active. Nothing ever
writes to the active slot, and nothing relies on a rename, which FAT does not make atomic.
"""

import os
import struct

from micropython import const

from .crc import crc32
from .model import ModelError

FOLDER = "tagwren_models"
_RECORD_VERSION = const(1)
_BLOCK_BYTES = const(512)


def file_size(path: str) -> int:
    try:
        return int(os.stat(path)[6])
    except OSError:
        return 0


def read_whole(path: str) -> memoryview:
    """In one allocation: read() grows its buffer as it goes, which can exhaust a small heap."""
    with open(path, "rb") as file:
        data = bytearray(file_size(path))
        file.readinto(data)
    return memoryview(data)


def file_crc32(path: str, start: int = 0, crc: int = 0) -> int:
    with open(path, "rb") as file:
        file.seek(start)
        while True:
            block = file.read(_BLOCK_BYTES)
            if not block:
                return crc
            crc = crc32(block, crc)


class Slot:
    """`generation` is 0 unless the slot holds a whole model, whose checksum is `crc32`."""

    def __init__(self, name: str) -> None:
        self.path = "%s/%s.twm" % (FOLDER, name)
        self._record = "%s/%s.gen" % (FOLDER, name)
        self.generation = self.crc32 = 0
        if file_size(self._record) < 16:
            return
        record = read_whole(self._record)
        if bytes(record[-4:]) == struct.pack("<I", crc32(record[:-4], 0)):
            version, generation, crc = struct.unpack_from("<III", record)
            if version != _RECORD_VERSION:
                raise ModelError("A newer Tagwren wrote %s. Install that, or delete it." % FOLDER)
            if file_size(self.path) and self.holds(crc):
                self.generation, self.crc32 = generation, crc

    def holds(self, crc: int) -> bool:
        with open(self.path, "rb") as file:
            head = file.read(16)
        return head[12:] == struct.pack("<I", crc) and crc == file_crc32(
            self.path, 16, crc32(head[:12], 0)
        )

    def retire(self) -> None:
        """Takes the slot out of use, before its file is written."""
        try:
            os.stat(FOLDER)
        except OSError:
            os.mkdir(FOLDER)
        self._write_record(b"")

    def activate(self, crc: int) -> None:
        record = struct.pack("<III", _RECORD_VERSION, both()[0].generation + 1, crc)
        self._write_record(record + struct.pack("<I", crc32(record, 0)))

    def _write_record(self, record: bytes) -> None:
        with open(self._record, "wb") as file:
            file.write(record)


def both() -> "list[Slot]":
    """The active slot and then the spare one. With no model at all, either may come first."""
    first, second = Slot("a"), Slot("b")
    return [first, second] if first.generation > second.generation else [second, first]


def slots() -> "list[Slot]":
    """The slots that hold a model: the active one, and then the one to roll back to."""
    return [slot for slot in both() if slot.generation]
