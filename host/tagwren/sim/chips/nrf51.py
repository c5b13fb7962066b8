"""The micro:bit's nRF51822 around its core: RAM, the flash controller, the UART and a timer."""

import struct

from tagwren.sim.chips.chip import Chip, Hardware, State
from tagwren.sim.chips.replay import call_nested
from tagwren.sim.core.timing import Stop

_RAM, _RAM_BYTES = 0x2000_0000, 16 << 10
_MHZ = 16
_PERIPHERALS = (0x4000_0000, 0x4000_2000, 0x4000_8000, 0x4001_E000, 0x5000_0000, 0xE000_E000)

_CRYSTAL_STARTED = 0x4000_0100
_UART_RECEIVED, _UART_SENT = 0x4000_2108, 0x4000_211C
_UART_RXD, _UART_TXD = 0x4000_2518, 0x4000_251C
_TIMER_CC_0, _TIMER_CC_1 = 0x4000_8540, 0x4000_8544
_NVMC_READY, _NVMC_CONFIG, _NVMC_ERASE_PAGE = 0x4001_E400, 0x4001_E504, 0x4001_E508
_NVMC_WRITE, _NVMC_ERASE, _FLASH_PAGE = 1, 2, 1024
_GPIO_SET, _GPIO_CLEAR, _MARKER = 0x5000_0508, 0x5000_050C, 1 << 3

_UART_VECTOR = 4 * (16 + 2)
_BYTES_PER_INTERRUPT = 128  # The firmware's ring buffer must have room for them.
_WFI, _RETURN = 0xBF30, 0x4770  # These replace tw_job_run.


class Nrf51(Chip):
    TIMER_HZ = 1_000_000
    FLASH_BYTES = 256 << 10

    def __init__(self, hardware: Hardware, time: float) -> None:
        super().__init__(hardware, time, _MHZ)
        self._registers.update({_CRYSTAL_STARTED: 1, _NVMC_READY: 1})
        self._arrived = 0
        self._machine.map_ram(_RAM, _RAM_BYTES, executable=False)
        for base in _PERIPHERALS:
            self._map_registers(base)
        self._jobs_at = self._symbols["tw_job_run"] & ~1
        struct.pack_into("<2H", self._flash, self._jobs_at, _WFI, _RETURN)
        self._machine.sp, self._machine.pc = struct.unpack_from("<2I", self._flash)

    def _store_to_flash(self, offset: int, size: int, value: int) -> None:
        if self._registers[_NVMC_CONFIG] != _NVMC_WRITE or size != 4:
            super()._store_to_flash(offset, size, value)
        # A real chip would clear bits in a written word. This one ignores the store instead.
        if self._flash[offset : offset + size] == b"\xff" * size:
            self._change_flash(offset, value.to_bytes(size, "little"))

    def _read_register(self, address: int) -> int:
        if address == _UART_RECEIVED:
            return self._arrived > 0
        if address == _UART_RXD and self._arrived:
            self._arrived -= 1
            return self.received.popleft()
        return self._read_timer() if address == _TIMER_CC_1 else self._registers[address]

    def _write_register(self, address: int, value: int) -> None:
        self._registers[address] = value
        if address == _UART_TXD:
            self.sent.append(value & 0xFF)
            self._registers[_UART_SENT] = 1
        elif address == _TIMER_CC_0:
            self._set_alarm(value)
        elif address == _NVMC_ERASE_PAGE and self._registers[_NVMC_CONFIG] == _NVMC_ERASE:
            self._change_flash(value - value % _FLASH_PAGE, b"\xff" * _FLASH_PAGE)
        elif address in (_GPIO_SET, _GPIO_CLEAR) and value & _MARKER:
            self._mark(address == _GPIO_SET)

    def _resume(self) -> State:
        """Interrupts are not emulated, so this calls the UART's handler itself."""
        if self.received:
            self._arrived = min(len(self.received), _BYTES_PER_INTERRUPT)
            call_nested(self._machine, struct.unpack_from("<I", self._flash, _UART_VECTOR)[0])
        self._run_core(Stop.SLEEP)
        return State.AT_JOBS if self._machine.pc == self._jobs_at + 2 else State.IDLE
