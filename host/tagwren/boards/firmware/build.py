"""Building the agent for each board, with the compiler that pip installs."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tagwren.boards.firmware.images import flash_image, intel_hex, rp2040_uf2, stripped
from tagwren.boards.micropython.install import write_package
from tagwren.boards.table import BOARDS, BoardType
from tagwren.io import FileKind, Output, StrPath, TagwrenError, bundled
from tagwren.toolchain.compiler import compile_c

_ELF_FILE = FileKind("a program", rb"\A\x7fELF")
# By suffix: how each is made from the ELF file, and how an earlier one is recognised.
_FORMATS = {
    ".bin": (flash_image, FileKind("Tagwren's firmware", rb"\A.{,255}\0.{,255}tagwren ")),
    ".hex": (intel_hex, FileKind("Intel HEX", rb"\A:[0-9A-F]{10}")),
    ".uf2": (rp2040_uf2, FileKind("Tagwren's firmware", rb"\AUF2\n.{,280}tagwren ")),
    ".elf": (Path.read_bytes, _ELF_FILE),
    "": (stripped, _ELF_FILE),
}
_DEFINITION = re.compile(r"([A-Za-z_]\w*)(=.*)?", re.ASCII)
# No job runs these, so they can be built for size without changing its cycles.
_UNTIMED = ("tw_model.c", "tw_store.c", "tw_agent.c", "tw_frame.c", "tw_rest.c", "tw_slow_clock.c")
_SMALLEST = ("-Xclang", "-Oz")  # zig reads a plain -Oz as -Os.


@dataclass(frozen=True)
class Firmware:
    board: str
    image: Path
    """What goes on the board."""
    install: str
    files: tuple[Path, ...]


def _folders(target: BoardType) -> list[Path]:
    ports = (bundled("device", "boards", name) for name in (*target.shared, target.folder))
    return [*(bundled("device", part) for part in ("runtime", "store", "agent")), *ports]


def _check_additions(board: str, defines: Sequence[str], sources: Sequence[StrPath]) -> None:
    """Refuses unused macros: a misspelt one would build, and leave the wrong pin in use."""
    files = [path for folder in _folders(BOARDS[board]) for path in folder.glob("*.[chS]")]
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
    target = BOARDS[board]
    folders = _folders(target)
    ours = [path for folder in folders for path in sorted(folder.glob("*.[cS]"))]
    script = folders[-1] / "link.ld"
    if target.is_cramped:
        options = [flag for flag in (*target.flags, *flags) if not flag.startswith("-Wl,")]
        ours = [
            compile_c(f"{path.stem}.o", [path], [*options, *_SMALLEST, "-c"], include=folders)
            if path.name in _UNTIMED
            else path
            for path in ours
        ]
    return compile_c(
        f"{board}.elf",
        [*ours, *map(Path, sources)],
        [*target.flags, *flags],
        include=folders,
        linker_script=script if script.exists() else None,
    )


def build_firmware(
    board: str, out_dir: StrPath, *, defines: Sequence[str] = (), sources: Sequence[StrPath] = ()
) -> Firmware:
    """Writes the image to put on a board and, for bare metal, the ELF file for a debugger."""
    out = Output.of(out_dir)
    if board == "micropython":
        if defines or sources:
            raise TagwrenError("The MicroPython port has no C, so it takes no macros or C files.")
        index = shlex.quote(str(out / "package.json"))
        install = f"Put it on the board with `mpremote mip install --target . {index}`."
        return Firmware(board, out.path / "tagwren", install, write_package(out))
    target = BOARDS[board]
    for_debugger = [] if target.runs_linux else [f"{Path(target.images[0]).stem}.elf"]
    formats = {name: _FORMATS[Path(name).suffix] for name in (*target.images, *for_debugger)}
    for name, (_, kind) in formats.items():
        (out / name).check(kind)
    _check_additions(board, defines, sources)
    elf = build_elf(board, flags=[f"-D{definition}" for definition in defines], sources=sources)
    paths = out.write_files({name: (make(elf), kind) for name, (make, kind) in formats.items()})
    if target.runs_linux and paths[0].is_file() and not os.access(paths[0], os.X_OK):
        paths[0].chmod(paths[0].stat().st_mode | 0o111)
    return Firmware(board, paths[0], target.install, paths)
