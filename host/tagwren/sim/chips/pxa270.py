"""The PXA270 around its core: SRAM, a CFI flash, the UART, the timer and the clocks."""

import struct

from tagwren.sim.chips.cfi_flash import CfiFlash
from tagwren.sim.chips.chip import PAGE, Chip, Hardware, State
from tagwren.sim.core.timing import Stop

_SRAM, _SRAM_BYTES = 0x5C00_0000, 256 << 10
_FLASH_COMMANDS = 0x8000_0000  # Where the firmware's page table maps the flash uncached.

_UART, _TIMER, _INTERRUPTS = 0x4010_0000, 0x40A0_0000, 0x40D0_0000
_GPIO, _POWER, _CLOCKS = 0x40E0_0000, 0x40F0_0000, 0x4130_0000
_UART_DATA, _UART_LCR, _UART_LSR = 0x00, 0x0C, 0x14
_LCR_DIVISOR, _LSR_EMPTY, _LSR_RECEIVED = 0x80, 0x60, 0x61
_OSMR0, _OSCR0 = _TIMER, _TIMER + 0x10
_GPSR0, _GPCR0, _MARKER = _GPIO + 0x18, _GPIO + 0x24, 1 << 16
_CCCR, _CCSR = _CLOCKS, _CLOCKS + 0x0C
_CCCR_AT_RESET = 0x107  # L = 7, 2N = 2
_CLKCFG_TURBO, _CLKCFG_CHANGE = 1, 2
_CRYSTAL_MHZ = 13

# Coprocessor registers, as (coprocessor, CRn).
_CLKCFG, _PWRMODE, _CONTROL = (14, 6), (14, 7), (15, 1)
# `mcr p7, 0, r0, cN, c0, 0; bx lr` replaces a function that is not to be emulated.
_RUN_JOBS, _EMPTY_CACHES = (7, 0), (7, 1)
_TRAPPED = {"tw_job_run": _RUN_JOBS, "pxa_empty_caches": _EMPTY_CACHES}
_TRAP, _RETURN = 0xEE00_0710, 0xE12F_FF1E


def _core_mhz(ccsr: int, clkcfg: int) -> float:
    run_mhz = _CRYSTAL_MHZ * (ccsr & 0x1F)
    return run_mhz * (ccsr >> 7 & 7) / 2 if clkcfg & _CLKCFG_TURBO else run_mhz


class Pxa270(Chip):
    TIMER_HZ = 3_250_000
    FLASH_BYTES = 9 << 20

    def __init__(self, hardware: Hardware, time: float) -> None:
        super().__init__(hardware, time, _core_mhz(_CCCR_AT_RESET, 0))
        self._registers.update({_CCCR: _CCCR_AT_RESET, _CCSR: _CCCR_AT_RESET})
        self._clkcfg = 0
        machine, symbols = self._machine, self._symbols
        code, data = symbols["image_start"], symbols["bss_start"]
        machine.map_ram(_SRAM, code - _SRAM, executable=False)
        machine.map_ram(code, data - code)
        machine.map_ram(data, _SRAM + _SRAM_BYTES - data, executable=False)
        for name, (_, register) in _TRAPPED.items():
            offset = symbols[name] - code + symbols["image_source"]
            struct.pack_into("<2I", self._flash, offset, _TRAP | register << 16, _RETURN)

        flash = CfiFlash(hardware.cells, self._change_flash)
        machine.map_device(_FLASH_COMMANDS, len(hardware.cells), flash.read, flash.write)
        machine.map_device(_UART, PAGE, self._read_uart, self._write_uart)
        for base in (_TIMER, _INTERRUPTS, _GPIO, _POWER, _CLOCKS):
            self._map_registers(base)
        machine.on_coprocessor = self._coprocessor
        machine.enable_caches(False, False, False)
        machine.pc = 0

    def _read_uart(self, offset: int, size: int) -> int:
        if offset == _UART_LSR:
            return _LSR_RECEIVED if self.received else _LSR_EMPTY
        return self.received.popleft() if offset == _UART_DATA and self.received else 0

    def _write_uart(self, offset: int, size: int, value: int) -> None:
        if offset == _UART_DATA and not self._registers[_UART + _UART_LCR] & _LCR_DIVISOR:
            self.sent.append(value & 0xFF)
        else:
            self._registers[_UART + offset] = value

    def _read_register(self, address: int) -> int:
        return self._read_timer() if address == _OSCR0 else self._registers[address]

    def _write_register(self, address: int, value: int) -> None:
        self._registers[address] = value
        if address == _OSMR0:
            self._set_alarm(value)
        elif address in (_GPSR0, _GPCR0) and value & _MARKER:
            self._mark(address == _GPSR0)

    def _change_clock(self, clkcfg: int) -> None:
        self._clkcfg = clkcfg
        if clkcfg & _CLKCFG_CHANGE:
            self._registers[_CCSR] = self._registers[_CCCR]
        self._mhz = _core_mhz(self._registers[_CCSR], clkcfg)
        self._hardware.on_power(self.time, self._mhz, True)

    def _coprocessor(self, register: tuple[int, int], value: int | None) -> int | None:
        if value is None:
            return self._clkcfg if register == _CLKCFG else 0
        if register == _CLKCFG and not self.stuck_clock:
            self._change_clock(value)
        elif register in (_PWRMODE, _RUN_JOBS):
            self._state = State.IDLE if register == _PWRMODE else State.AT_JOBS
            self._machine.stop()
        elif register == _CONTROL:
            self._machine.enable_caches(bool(value & 0x1000), bool(value & 4), bool(value & 0x800))
        elif register == _EMPTY_CACHES:
            self._cold = True
        return None

    def _resume(self) -> State:
        self._run_core(Stop.REQUESTED)
        return self._state
