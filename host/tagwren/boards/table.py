"""The boards that run the C agent. docs/add-a-board.md says what else a board needs."""

from collections.abc import Sequence
from dataclasses import dataclass

from tagwren.toolchain.targets import Cpu, target_flags


@dataclass(frozen=True)
class Qemu:
    program: str
    machine: str
    """The `-M` of the system emulator, or the `-cpu` of a Linux board's user-mode one."""
    keeps_flash: bool = False


@dataclass(frozen=True)
class BoardType:
    folder: str
    """Under device/boards. Every .c and .S file in it is built, with its link.ld if any."""
    flags: Sequence[str]
    images: Sequence[str]
    """Any one goes on the board. Its suffix, `.bin`, `.hex`, `.uf2` or none, gives its format."""
    install: str
    """What to do with the first."""
    qemu: Qemu | None = None
    chip: str = ""
    """`module:Class` in sim/chips, if the board is simulated."""
    cpu: Cpu | None = None
    flash_bytes: int = 0
    """The size of its flash file."""
    shared: Sequence[str] = ()
    """Other folders under device/boards that are built in."""
    is_cramped: bool = False
    """Whether the kernels fit only if the code that no job runs is built for size."""

    @property
    def runs_linux(self) -> bool:
        return self.folder == "linux"


def _linux(name: str, triple: str, cpu: str, qemu: Qemu) -> dict[str, BoardType]:
    flags = ["-target", triple, f"-mcpu={cpu}", "-O2", "-static", f'-DBOARD_NAME="{name}"']
    flags += ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
    install = "Copy it to your home folder on the board, then use --port ssh://USER@HOST."
    return {name: BoardType("linux", flags, ["tagwren-agent"], install, qemu)}


BOARDS = {
    "pxa270": BoardType(
        "pxa270",
        target_flags("xscale"),
        ["tagwren-pxa270.bin"],
        "Write it to the start of the boot flash, over JTAG. It replaces the boot loader.",
        Qemu("qemu-system-arm", "verdex", keeps_flash=True),
        chip="pxa270:Pxa270",
        cpu="xscale",
        flash_bytes=32 << 20,
    ),
    "microbit": BoardType(
        "microbit",
        [*target_flags("cortex-m0"), "-g"],
        ["tagwren-microbit.hex"],
        "Drop it on the MICROBIT drive of a micro:bit v1.",
        Qemu("qemu-system-arm", "microbit"),
        chip="nrf51:Nrf51",
        cpu="cortex-m0",
        flash_bytes=256 << 10,
        shared=["cortex-m"],
        is_cramped=True,
    ),
    "pico": BoardType(
        "pico",
        [*target_flags("cortex-m0plus"), "-g"],
        ["tagwren-pico.uf2"],
        "Hold BOOTSEL while you plug the Pico in, and drop it on the RPI-RP2 drive.",
        chip="rp2040.chip:Rp2040",
        cpu="cortex-m0plus",
        flash_bytes=2 << 20,
        shared=["cortex-m"],
    ),
    "nucleo-f411re": BoardType(
        "nucleo-f411re",
        [*target_flags("cortex-m4"), "-g"],
        ["tagwren-nucleo-f411re.bin", "tagwren-nucleo-f411re.hex"],
        "Drop it on the board's NODE_F411RE drive.",
        chip="stm32f411.chip:Stm32f411",
        cpu="cortex-m4",
        flash_bytes=512 << 10,
        shared=["cortex-m"],
    ),
    **_linux("linux-armv5", "arm-linux-musleabi", "xscale", Qemu("qemu-arm", "pxa270")),
    **_linux(
        "linux-armv7", "arm-linux-musleabihf", "generic+v7a+vfp3d16", Qemu("qemu-arm", "cortex-a7")
    ),
    **_linux("linux-aarch64", "aarch64-linux-musl", "generic", Qemu("qemu-aarch64", "cortex-a53")),
}
SIMULATED_BOARDS = tuple(name for name, board in BOARDS.items() if board.chip)
