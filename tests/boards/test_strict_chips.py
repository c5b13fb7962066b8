"""The simulated chips refuse firmware that would hang a real one, or lose its data."""

import contextlib
import shutil

import pytest

from support import ROOT
from tagwren.boards.board import BoardError
from tagwren.boards.ports import open_board
from tagwren.boards.table import BOARDS
from tagwren.io import TagwrenError
from tagwren.power.profile_file import load_profile
from tagwren.sim.board import SimulatedBoard
from tagwren.toolchain.compiler import compile_c

MORE_FAULTS = [
    ("pxa270", "PFER = PWER_PIN;", "standby with no wake armed for the serial line"),
    ("pxa270", "PSTR = PSTR_KEEP_SRAM_AND_TIMERS;", "without keeping its SRAM"),
    ("pxa270", "MDMRS = 0;", "SDRAM before it was set up"),
    ("pxa270", "set_refresh(MDREFR | MDREFR_SELF_REFRESH);", "outside self-refresh"),
    ("pxa270", "value |= mhz > MAX_SDRAM_MHZ ? MDREFR_HALF_CLOCK : 0;", "SDRAM unusable"),
    ("pico", "{70, 7, 5, -> {50, 5, 5,", "PLL out of range"),
    ("nucleo-f411re", "2, AT_1260_MV, -> 2, AT_1140_MV,", "84 MHz on too low a voltage"),
    ("nucleo-f411re", "{50, 4, -> {25, 2,", "PLL out of range"),
    ("pico", "tagwren pico -> tagwren Pico", "boot2's CRC"),
    ("pico", "SETTLES_US 1000 -> SETTLES_US 10", "settled at 1100 mV"),
    ("pico", "SSI_DIVIDER = FLASH_CLOCK_DIVIDER -> SSI_DIVIDER = 1", "flash at 200 MHz"),
    ("pico", "exchange(WRITE_ENABLE, 1);", "without starting quad reads"),
    ("nucleo-f411re", "MODE(RX_GPIO, FUNCTION) &", "baud"),
    ("nucleo-f411re", "RTC_KEY = 0x53;", "stop with no wake armed for its timer"),
    ("nucleo-f411re", "RTC_STATUS = RTC_HALT;", "stop with no wake armed for its timer"),
    ("pico", "rom.flush();", "stale cache"),
    ("pico", "MASK_INTERRUPTS(); /* Their -> /*", "with its interrupts on"),
    ("pico", "UART_FROM_CRYSTAL (4u << 5) -> UART_FROM_CRYSTAL 0", "baud"),
    ("pico", "usb_stop();", "USB on at 12 MHz"),
    ("pico", "RESET_PINS | RESET_UART -> RESET_PINS", "held in reset"),
    ("pico", "CLOCKS (7u << 5) -> CLOCKS (3u << 6)", "sleep with no wake armed for its timer"),
    ("nucleo-f411re", "stop(PLL_ON);\n    set_wait -> set_wait", "while the PLL was on"),
    ("nucleo-f411re", "MAX_BUS_KHZ 50000u -> MAX_BUS_KHZ 90000u", "bus above 50 MHz"),
    ("nucleo-f411re", "bus ? khz / 2 : khz -> khz", "baud"),
    ("nucleo-f411re", "TIMER_PRESCALER = mhz - 1; -> TIMER_PRESCALER = 7 + 0 * mhz;", "microsec"),
    ("nucleo-f411re", "FLASH_ACCESS = wait_states | FLASH_RESET_CACHES;", "stale cache"),
    ("nucleo-f411re", "WAKE_ON_RISE = WAKE_BY_ALARM;", "stop with no wake armed for its timer"),
    ("nucleo-f411re", "WAKE_ON_FALL = WAKE_BY_LINE;", "no wake armed for the serial line"),
]


def build_spoilt(name, folder, change):
    """`change` is text to leave out, or `old -> new`."""
    text, _, other = change.partition(" -> ")
    port = shutil.copytree(ROOT / "device/boards" / name, folder / name)
    [source] = [path for path in port.glob("*.[cS]") if text in path.read_text()]
    source.write_text(source.read_text().replace(text, other))
    shared = (f"boards/{each}" for each in BOARDS[name].shared)
    parts = [*(ROOT / "device" / part for part in ("runtime", "store", "agent", *shared)), port]
    sources = [path for part in parts for path in sorted(part.glob("*.[cS]"))]
    flags = [*BOARDS[name].flags, "-Wno-unused", "-DTW_NO_COMMANDS"]  # For room on a micro:bit.
    return compile_c("spoilt.elf", sources, flags, linker_script=port / "link.ld")


@pytest.mark.parametrize(
    ("name", "change", "complaint"),
    [
        ("pxa270", "OIER = TIMER_4;", "standby with no wake armed for its timer"),
        ("microbit", "RTC_START = 1;", "sleep with no wake armed for its timer"),
        ("microbit", " | PIN_SENSE_LOW", "sleep with no wake armed for the serial line"),
        ("pico", "REGULATOR_AT(1150) -> REGULATOR_AT(1100)", "200 MHz on too low a voltage"),
        (
            "pico",
            'section(".ram_code"), ',
            "while the flash was being written",
        ),
        ("nucleo-f411re", "AT_1320_MV, 3} -> AT_1320_MV, 2}", "100 MHz with too few wait states"),
        *(pytest.param(*case, marks=pytest.mark.long) for case in MORE_FAULTS),
    ],
)
def test_a_wrong_step_is_a_fault(tmp_path, monkeypatch, clock, old, name, change, complaint):
    elf = build_spoilt(name, tmp_path, change)
    monkeypatch.setattr("tagwren.sim.board.build_elf", lambda _: elf)
    with (
        pytest.raises(TagwrenError, match=complaint),
        SimulatedBoard(load_profile(name), clock=clock) as simulated,
    ):
        with contextlib.suppress(BoardError), open_board(simulated.port) as board:
            status = board.status()
            for mhz in status.steps_mhz:
                board.set_clock(mhz)
            board.flash(old)
            board.start_repeat(1, batch=0, rest=status.rests[-1])
            pytest.fail("The board went on.")
        simulated.wait()
