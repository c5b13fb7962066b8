"""Building the agent for each board, with no toolchain but the one that pip installs."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tagwren.boards.images import flash_image, intel_hex, stripped
from tagwren.boards.micropython.install import write_package
from tagwren.errors import TagwrenError
from tagwren.files import StrPath, check_writable, write_bytes
from tagwren.resources import bundled
from tagwren.sim.build import target_flags
from tagwren.toolchain import compile_c

_LINUX_AGENT = "tagwren-agent"
_DEFINITION = re.compile(r"([A-Za-z_]\w*)(=.*)?", re.ASCII)


@dataclass(frozen=True)
class Target:
    folder: str
    """Under device/boards. Every .c and .S file in it is built, with its link.ld if any."""
    flags: Sequence[str]
    image: str
    """The file that goes on the board. Its suffix, `.bin`, `.hex` or none, gives its form."""
    install: str
    """What to do with that file."""


def _linux(name: str, triple: str, cpu: str) -> Target:
    flags = ["-target", triple, f"-mcpu={cpu}", "-O2", "-static", f'-DBOARD_NAME="{name}"']
    flags += ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
    install = "Copy it to your home folder on the board, then use --port ssh://USER@HOST."
    return Target("linux", flags, _LINUX_AGENT, install)


TARGETS = {
    "pxa270": Target(
        "pxa270",
        target_flags("xscale"),
        "tagwren-pxa270.bin",
        "Write it to the start of the boot flash, over JTAG. It replaces the boot loader.",
    ),
    "microbit": Target(
        "microbit",
        [*target_flags("cortex-m0"), "-g"],
        "tagwren-microbit.hex",
        "Drop it on the MICROBIT drive of a micro:bit v1.",
    ),
    "linux-armv5": _linux("linux-armv5", "arm-linux-musleabi", "xscale"),
    "linux-armv7": _linux("linux-armv7", "arm-linux-musleabihf", "generic+v7a+vfp3d16"),
    "linux-aarch64": _linux("linux-aarch64", "aarch64-linux-musl", "generic"),
}


@dataclass(frozen=True)
class Firmware:
    board: str
    image: Path
    """What goes on the board."""
    install: str
    files: tuple[Path, ...]


def _target(board: str) -> Target:
    if board not in TARGETS:
        raise TagwrenError(f"There is no board {board!r}. Choose from {', '.join(TARGETS)}.")
    return TARGETS[board]


def _folders(target: Target) -> list[Path]:
    parts = (["runtime"], ["agent"], ["boards", target.folder])
    return [bundled("device", *part) for part in parts]


def _check_additions(board: str, defines: Sequence[str], sources: Sequence[StrPath]) -> None:
    """A misspelt macro would build in silence, and leave the board with the wrong pin."""
    files = [path for folder in _folders(_target(board)) for path in folder.glob("*.[chS]")]
    for source in map(Path, sources):
        if not source.is_file():
            raise TagwrenError(f"Cannot read {source}: there is no such file.")
        files += [source, *source.parent.glob("*.h")]
    used = {name for path in files for name in re.findall(rb"\w+", path.read_bytes())}
    for definition in defines:
        if not (found := _DEFINITION.fullmatch(definition)):
            raise TagwrenError(f"Cannot read {definition!r}: write it like MARKER_GPIO=17.")
        if found[1].encode() not in used:
            raise TagwrenError(
                f"Nothing in the {board} firmware uses {found[1]}. Check its spelling, and that "
                "it is one of this board's."
            )


def build_elf(board: str, *, flags: Sequence[str] = (), sources: Sequence[StrPath] = ()) -> Path:
    """The linked agent, in the cache. `sources` are the user's own, such as a voltage hook."""
    target = _target(board)
    folders = _folders(target)
    ours = [path for folder in folders for path in sorted(folder.glob("*.[cS]"))]
    script = folders[-1] / "link.ld"
    return compile_c(
        f"{board}.elf",
        [*ours, *map(Path, sources)],
        [*target.flags, *flags],
        include=folders,
        linker_script=script if script.exists() else None,
    )


def _micropython(out_dir: StrPath, for_c: bool) -> Firmware:
    if for_c:
        raise TagwrenError("The MicroPython port has no C, so it takes no macros or C files.")
    package = Path(out_dir) / "tagwren"
    index = shlex.quote(str(package.with_name("package.json")))
    install = f"Put it on the board with `mpremote mip install --target . {index}`."
    return Firmware("micropython", package, install, write_package(out_dir))


def build_firmware(
    board: str, out_dir: StrPath, *, defines: Sequence[str] = (), sources: Sequence[StrPath] = ()
) -> Firmware:
    """Writes the image to put on a board and, for bare metal, the ELF file for a debugger."""
    if board == "micropython":
        return _micropython(out_dir, for_c=bool(defines or sources))
    target = _target(board)
    check_writable(out_dir)
    _check_additions(board, defines, sources)
    elf = build_elf(board, flags=[f"-D{definition}" for definition in defines], sources=sources)
    image = Path(out_dir) / target.image
    if not image.suffix:
        write_bytes(image, stripped(elf))
        image.chmod(0o755)
        return Firmware(board, image, target.install, (image,))
    write_bytes(image, intel_hex(elf) if image.suffix == ".hex" else flash_image(elf))
    write_bytes(image.with_suffix(".elf"), elf.read_bytes())
    return Firmware(board, image, target.install, (image, image.with_suffix(".elf")))
