"""The binding to the timing model in host/native/timing, and its hook in unicorn."""

import ctypes
import enum
import weakref
from ctypes import c_uint64, c_void_p
from dataclasses import fields
from typing import get_args

import unicorn
from unicorn import arm_const

# Private, and the reason that unicorn is pinned.
from unicorn.unicorn_py3.unicorn import Uc, UcError, uclib

from tagwren.power.profile import Core
from tagwren.sim.core.counters import Counters
from tagwren.toolchain.native import TimingState, library
from tagwren.toolchain.targets import Cpu

COUNTERS = len(fields(Counters))
REGISTERS = (
    *(arm_const.UC_ARM_REG_R0 + number for number in range(13)),
    arm_const.UC_ARM_REG_SP,
    arm_const.UC_ARM_REG_LR,
    arm_const.UC_ARM_REG_PC,
)


class Halt(enum.IntEnum):
    """Why the hook stopped unicorn: C's `timing_stop`."""

    RUNNING = 0
    LIMIT = 1
    REQUESTED = 2
    SLEEP = 3
    COPROCESSOR = 4
    RETURNED = 5
    UNALIGNED = 6
    THUMB = 7
    NOT_CODE = 8


class TimingModel:
    """A timing model that sees every instruction which `emulator` runs."""

    def __init__(self, core: Core, emulator: Uc) -> None:
        self._model = library().timing_new(get_args(Cpu).index(core.cpu))
        if not self._model:
            raise MemoryError
        weakref.finalize(self, library().timing_free, self._model)
        self.shared = TimingState.from_address(self._model)
        self.shared.miss_penalty = core.miss_penalty
        self.shared.register_ids[:] = (*REGISTERS, arm_const.UC_ARM_REG_APSR_NZCV)
        self.shared.read_register = ctypes.cast(uclib.uc_reg_read, c_void_p)
        self.shared.stop_emulation = ctypes.cast(uclib.uc_emu_stop, c_void_p)

        for is_data, cache in enumerate((core.icache, core.dcache)):
            if cache and not library().timing_add_cache(
                self._model, is_data, cache.size, cache.ways, cache.line, cache.replacement == "lru"
            ):
                raise MemoryError

        step, handle = ctypes.cast(library().timing_step, c_void_p), ctypes.c_size_t()
        everywhere = c_uint64(1), c_uint64(0)
        status = uclib.uc_hook_add(
            emulator._uch,
            ctypes.byref(handle),
            unicorn.UC_HOOK_CODE,
            step,
            self._model,
            *everywhere,
        )
        if status:
            raise UcError(status)

    def add_memory(self, address: int, size: int, pointer: int) -> None:
        if not library().timing_add_memory(self._model, address, size, pointer):
            raise ValueError("The timing model has no room for another region of memory")

    def enable(self, icache: bool, dcache: bool, branches: bool) -> None:
        library().timing_enable(self._model, icache, dcache, branches)

    def make_cold(self) -> None:
        library().timing_make_cold(self._model)

    def count_by_address(self, code: range, table: int | None) -> None:
        library().timing_count_by_address(self._model, code.start, len(code), table)
