"""A 16-bit NOR flash chip with Intel's command set, stricter than a real one."""

from collections.abc import Callable

BLOCK_BYTES = 128 << 10
_BUFFER_BYTES = 64

_BLOCK_ERASE, _CLEAR_STATUS, _BLOCK_LOCKING, _READ_STATUS = 0x20, 0x50, 0x60, 0x70
_CONFIRM, _BUFFERED_PROGRAM, _READ_ARRAY = 0xD0, 0xE8, 0xFF
_READY, _ERASE_ERROR, _PROGRAM_ERROR, _LOCKED = 0x80, 0x20, 0x10, 0x02
_BAD_SEQUENCE = _ERASE_ERROR | _PROGRAM_ERROR


class CfiFlash:
    """Every block starts locked, and programming a byte that is not erased is an error.

    It alters `cells` only through `change(offset, contents)`.
    """

    def __init__(self, cells: memoryview, change: Callable[[int, bytes], None]) -> None:
        self._cells = cells
        self._change = change
        self._unlocked: set[int] = set()
        self._status = _READY
        self._shows_status = False
        self._next_handler: Callable[[int, int], None] = self._command
        self._buffer = bytearray()
        self._buffer_at = self._buffer_end = 0

    def read(self, offset: int, size: int) -> int:
        if self._shows_status:
            return self._status
        return int.from_bytes(self._cells[offset : offset + size], "little")

    def write(self, offset: int, size: int, value: int) -> None:
        handler, self._next_handler = self._next_handler, self._command
        handler(offset, value)

    def _command(self, offset: int, value: int) -> None:
        self._shows_status = value != _READ_ARRAY
        if value == _BUFFERED_PROGRAM:
            self._next_handler = self._count
        elif value == _BLOCK_ERASE:
            self._next_handler = self._erase
        elif value == _BLOCK_LOCKING:
            self._next_handler = self._unlock
        elif value == _CLEAR_STATUS:
            self._status = _READY
        elif value not in (_READ_STATUS, _READ_ARRAY):
            self._status |= _BAD_SEQUENCE

    def _unlock(self, offset: int, value: int) -> None:
        if value == _CONFIRM:
            self._unlocked.add(offset // BLOCK_BYTES)
        else:
            self._status |= _BAD_SEQUENCE

    def _allows(self, offset: int, value: int, error: int) -> bool:
        if value != _CONFIRM:
            self._status |= _BAD_SEQUENCE
        elif offset // BLOCK_BYTES not in self._unlocked:
            self._status |= error | _LOCKED
        return self._status == _READY

    def _erase(self, offset: int, value: int) -> None:
        if self._allows(offset, value, _ERASE_ERROR):
            self._change(offset - offset % BLOCK_BYTES, b"\xff" * BLOCK_BYTES)

    def _count(self, offset: int, value: int) -> None:
        self._buffer_at, self._buffer_end = offset, offset + 2 * (value + 1)
        self._buffer = bytearray()
        self._next_handler = self._fill

    def _fill(self, offset: int, value: int) -> None:
        if offset != self._buffer_at + len(self._buffer):
            self._status |= _BAD_SEQUENCE
        self._buffer += value.to_bytes(2, "little")
        full = self._buffer_at + len(self._buffer) == self._buffer_end
        self._next_handler = self._program if full else self._fill

    def _program(self, offset: int, value: int) -> None:
        start, end = self._buffer_at, self._buffer_end
        straddles = start // _BUFFER_BYTES != (end - 1) // _BUFFER_BYTES
        if straddles or self._cells[start:end] != b"\xff" * (end - start):
            self._status |= _PROGRAM_ERROR
        elif self._allows(start, value, _PROGRAM_ERROR):
            self._change(start, bytes(self._buffer))
