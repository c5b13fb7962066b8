"""A PXA270 from reset until it loses power: the chip around the core, running our firmware.

Time is counted here, in seconds. It passes by the core's cycles at the present clock step, and
by leaps while the core idles. The UART and the flash take none.
"""

import enum
import math
import struct
from collections import defaultdict, deque
from collections.abc import Callable

from tagwren.boards.flash_file import FLASH_BYTES
from tagwren.power.profile import Core
from tagwren.sim.cfi_flash import CfiFlash, Change
from tagwren.sim.elf import Program
from tagwren.sim.machine import Coprocessor, Machine, SimulationFault, Stop
from tagwren.sim.replay import Recording, replay

_SRAM, _SRAM_BYTES = 0x5C00_0000, 256 << 10
_FLASH_COMMANDS = 0x8000_0000  # Where the firmware's page table shows the flash uncached.
_PAGE = 4096

_UART, _TIMER, _INTERRUPTS = 0x4010_0000, 0x40A0_0000, 0x40D0_0000
_GPIO, _POWER, _CLOCKS = 0x40E0_0000, 0x40F0_0000, 0x4130_0000
_UART_DATA, _UART_LCR, _UART_LSR = 0x00, 0x0C, 0x14
_LCR_DIVISOR, _LSR_EMPTY = 0x80, 0x60
_OSMR0, _OSCR0 = _TIMER, _TIMER + 0x10
_GPSR0, _GPCR0, _MARKER = _GPIO + 0x18, _GPIO + 0x24, 1 << 16
_CCCR, _CCSR = _CLOCKS, _CLOCKS + 0x0C
_CCCR_AT_RESET = 0x107  # L = 7, 2N = 2
_CLKCFG_TURBO, _CLKCFG_CHANGE = 1, 2
_CRYSTAL_MHZ, _TIMER_HZ, _TIMER_RANGE = 13, 3_250_000, 1 << 32

# `mcr p7, 0, r0, cN, c0, 0; bx lr` replaces a function that is not to be emulated.
_TRAP_COPROCESSOR, _TRAP, _RETURN = 7, 0xEE00_0710, 0xE12F_FF1E
_TRAPPED = {0: "tw_job_run", 1: "pxa_empty_caches"}
_LONGEST_REPLAY_S = 600.0  # The firmware must see its timer before that wraps.
_HUNG_INSTRUCTIONS = 10**11


class _State(enum.Enum):
    RUNNING = enum.auto()
    IDLE = enum.auto()
    AT_JOBS = enum.auto()


class Pxa270:
    """`on_power(time, mhz, busy)` is told of each change in what the core draws."""

    def __init__(
        self,
        core: Core,
        program: Program,
        cells: memoryview,
        change: Change,
        on_power: Callable[[float, float, bool], None],
        time: float,
    ) -> None:
        self.received: deque[int] = deque()
        self.sent = bytearray()
        self.stuck_clock = False
        self.marked_s = 0.0
        self.recording: Recording | None = None
        self._symbols, self._on_power = program.symbols, on_power
        self._registers: dict[int, int] = defaultdict(int)
        self._registers.update({_CCCR: _CCCR_AT_RESET, _CCSR: _CCCR_AT_RESET})
        self._clkcfg = 0
        self._state, self._cold = _State.RUNNING, True
        self._reset_time = self._time = self._marked_since = self._match_time = time
        self._cycles = 0  # The core's count at `_time`.
        self._machine = self._build(core, cells, change)
        self._mhz = self._read_clock()
        on_power(time, self._mhz, True)

    def _build(self, core: Core, cells: memoryview, change: Change) -> Machine:
        machine, symbols = Machine(core), self._symbols
        code, data = symbols["image_start"], symbols["bss_start"]
        machine.map_ram(_SRAM, code - _SRAM, executable=False)
        machine.map_ram(code, data - code)
        machine.map_ram(data, _SRAM + _SRAM_BYTES - data, executable=False)

        seen = machine.map_flash(0, FLASH_BYTES)
        seen[:] = cells
        for number, name in _TRAPPED.items():
            offset = symbols[name] - code + symbols["image_source"]
            struct.pack_into("<2I", seen, offset, _TRAP | number << 16, _RETURN)

        def change_both(offset: int, contents: bytes) -> None:
            change(offset, contents)
            seen[offset : offset + len(contents)] = contents

        chip = CfiFlash(cells, change_both)
        machine.map_device(_FLASH_COMMANDS, FLASH_BYTES, chip.read, chip.write)
        machine.map_device(_UART, _PAGE, self._read_uart, self._write_uart)
        for base in (_TIMER, _INTERRUPTS, _GPIO, _POWER, _CLOCKS):
            self._map_registers(machine, base)
        machine.on_coprocessor = self._coprocessor
        machine.enable_caches(False, False, False)
        machine.pc = 0
        return machine

    def _map_registers(self, machine: Machine, base: int) -> None:
        machine.map_device(
            base,
            _PAGE,
            lambda offset, size: self._read_register(base + offset),
            lambda offset, size, value: self._write_register(base + offset, value),
        )

    @property
    def time(self) -> float:
        return self._time + (self._machine.cycles - self._cycles) / (self._mhz * 1e6)

    def _set_time(self, time: float) -> None:
        self._time, self._cycles = time, self._machine.cycles

    def _ticks(self) -> int:
        return int((self.time - self._reset_time) * _TIMER_HZ)

    def _read_uart(self, offset: int, size: int) -> int:
        if offset == _UART_LSR:
            return _LSR_EMPTY + 1 if self.received else _LSR_EMPTY
        return self.received.popleft() if offset == _UART_DATA and self.received else 0

    def _write_uart(self, offset: int, size: int, value: int) -> None:
        if offset == _UART_DATA and not self._registers[_UART + _UART_LCR] & _LCR_DIVISOR:
            self.sent.append(value & 0xFF)
        else:
            self._registers[_UART + offset] = value

    def _read_register(self, address: int) -> int:
        return self._ticks() % _TIMER_RANGE if address == _OSCR0 else self._registers[address]

    def _write_register(self, address: int, value: int) -> None:
        self._registers[address] = value
        if address == _GPSR0 and value & _MARKER:
            self._marked_since = self.time
        elif address == _GPCR0 and value & _MARKER and self._registers.pop(_GPSR0, 0):
            self.marked_s += self.time - self._marked_since

    def _read_clock(self) -> float:
        ccsr = self._registers[_CCSR]
        run_mhz = _CRYSTAL_MHZ * (ccsr & 0x1F)
        return run_mhz * (ccsr >> 7 & 7) / 2 if self._clkcfg & _CLKCFG_TURBO else run_mhz

    def _change_clock(self, clkcfg: int) -> None:
        if self.stuck_clock:
            return
        self._set_time(self.time)
        self._clkcfg = clkcfg
        if clkcfg & _CLKCFG_CHANGE:
            self._registers[_CCSR] = self._registers[_CCCR]
        self._mhz = self._read_clock()
        self._on_power(self._time, self._mhz, True)

    def _coprocessor(self, access: Coprocessor) -> int | None:
        register, value = (access.number, access.crn), access.value
        if value is None:
            return self._clkcfg if register == (14, 6) else 0
        if register == (14, 6):
            self._change_clock(value)
        elif register == (14, 7):
            self._halt(_State.IDLE)
            self._on_power(self.time, self._mhz, False)
        elif register == (15, 1):
            self._machine.enable_caches(bool(value & 0x1000), bool(value & 4), bool(value & 0x800))
        elif register == (_TRAP_COPROCESSOR, 0):
            self._halt(_State.AT_JOBS)
        elif register == (_TRAP_COPROCESSOR, 1):
            self._machine.make_cold()
            self._cold = True
        return None

    def _halt(self, state: _State) -> None:
        self._state = state
        self._machine.stop()
        if state == _State.IDLE:
            ticks = self._ticks()
            match = ticks + (self._registers[_OSMR0] - ticks) % _TIMER_RANGE
            self._match_time = self._reset_time + (match + 0.5) / _TIMER_HZ

    def run(self, until: float) -> None:
        """Answers what has been received, and goes on until `time` is at least `until`."""
        while True:
            if self._state == _State.IDLE and not self._wakes(until):
                return
            if self._state == _State.AT_JOBS and not self._does_jobs(until):
                return
            self._state = _State.RUNNING
            if self._machine.run(_HUNG_INSTRUCTIONS) != Stop.REQUESTED:
                raise SimulationFault("The simulated board's firmware has hung.")

    def _wakes(self, until: float) -> bool:
        if not self.received:
            self._set_time(max(self.time, min(until, self._match_time)))
            if self._match_time > until:
                return False
        self._on_power(self.time, self._mhz, True)
        return True

    def _does_jobs(self, until: float) -> bool:
        """Stands in for tw_job_run(job, count, gives_way), unless that is for a later call."""
        machine, time = self._machine, self.time
        job, count, gives_way = (machine.register(number) for number in range(3))
        if gives_way and self.received:
            machine.set_register(0, 0)
            return True
        if gives_way and time >= until:
            return False
        recording = self.recording = replay(machine, self._symbols["tw_job_once"], job)
        hz = self._mhz * 1e6
        first_s = (recording.cold_cycles if self._cold else recording.warm_cycles) / hz
        warm_s = recording.warm_cycles / hz
        left_s = min(until - time, _LONGEST_REPLAY_S) - first_s
        more = min(count - 1, max(math.ceil(left_s / warm_s), 0))
        self._cold = False
        self._set_time(time + first_s + more * warm_s)
        machine.set_register(0, 1 + more)
        return True
