"""The build systems that an export can be laid out for, and writing it."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tagwren.export.contents import Contents
from tagwren.export.targets import arduino, cmake, zephyr
from tagwren.io import FileKind, Output, StrPath, TagwrenError

_MARK = b"Written by `tagwren export`"
_GENERATED_FILE = FileKind("from an earlier export", rb"\A.{,53}" + _MARK)
_DEVICE_FILE = FileKind("from an earlier export", rb"\b(tw|TW)_")


class Target(NamedTuple):
    files: Callable[[Contents], dict[str, str]]
    """The text of each file, by its path."""
    start: str
    """The file for a user to open first."""
    marker: str
    """A file that no other target writes."""


TARGETS = {
    "c": Target(cmake.plain_c, "CMakeLists.txt", "example.c"),
    "arduino": Target(arduino.arduino, "examples/TagSerial", "library.properties"),
    "platformio": Target(arduino.platformio, "examples/tag_serial", "library.json"),
    "zephyr": Target(zephyr.module, "samples/tag_serial", "zephyr/module.yml"),
    "pico-sdk": Target(cmake.pico_sdk, "examples/tag_serial", "examples/tag_serial/main.c"),
}


def _refuse_a_mixture(out: Output, to: str, symbol: str) -> None:
    """Two libraries in one folder would share their build files, and one would stop working."""
    others = [out.path / target.marker for name, target in TARGETS.items() if name != to]
    if not (out.path / f"src/{symbol}.c").exists():
        others += sorted(out.path.glob("src/tagwren_*.c"))
    for path in others:
        if path.is_file() and _GENERATED_FILE.matches(path):
            raise TagwrenError(
                f"{out} holds an export with another --to or --name, to which {path.name} "
                "belongs. Give each its own folder, or delete that one first."
            )


def write_export(contents: Contents, to: str, out_dir: StrPath) -> tuple[Path, ...]:
    """Writes all of the files, or none. They suit any little-endian core."""
    if contents.symbol == "tagwren_commands" and to != "c":
        raise TagwrenError(
            f"With --to {to}, the model's header would clash with the runtime's "
            "tagwren_commands.h. Give another --name, such as voice."
        )
    out, files = Output.of(out_dir), TARGETS[to].files(contents)
    _refuse_a_mixture(out, to, contents.symbol)
    copies = {f"{folder}{name}" for name in contents.copies() for folder in ("", "src/")}
    return out.write_files(
        {
            name: (text.encode(), _DEVICE_FILE if name in copies else _GENERATED_FILE)
            for name, text in files.items()
        }
    )
