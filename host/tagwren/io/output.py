"""The one way that a command writes its output, so that it never destroys a user's file."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from tagwren.io.errors import TagwrenError
from tagwren.io.files import StrPath, check_writable, is_special, locked, readable, write_bytes

OR_FORCE = "Choose another name, or give --force to replace it."

_SAMPLE_BYTES = 1 << 16


class OutputIsInputError(TagwrenError):
    """The file to write is one that the command reads."""


@dataclass(frozen=True)
class FileKind:
    """What a command writes, and how to recognise an earlier one."""

    name: str
    test: bytes | Callable[[Path], object]
    """A function, or a regular expression to find in the file's first and last 64 KB."""

    def matches(self, path: Path) -> bool:
        if callable(self.test):
            return bool(self.test(path))
        with path.open("rb") as file:
            start = file.read(_SAMPLE_BYTES)
            file.seek(max(len(start), path.stat().st_size - _SAMPLE_BYTES))
            return bool(re.search(self.test, start + file.read(), re.DOTALL))


EMPTY_FILE = FileKind("empty", lambda path: False)
"""For a file that the user goes on to fill, so that even an earlier one is never replaced."""


@dataclass(frozen=True)
class Output(os.PathLike[str]):
    """A file or folder to write. Unless forced, it replaces only an empty file or its own kind."""

    path: Path
    force: bool = False
    inputs: tuple[Path, ...] = ()
    stdout: BinaryIO | None = None
    """Set when the path stands for standard output."""

    @staticmethod
    def of(path: StrPath) -> "Output":
        return path if isinstance(path, Output) else Output(Path(path))

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return "standard output" if self.stdout else str(self.path)

    def __truediv__(self, name: str) -> "Output":
        return replace(self, path=self.path / name)

    @property
    def is_stream(self) -> bool:
        return bool(self.stdout) or is_special(self.path)

    def check(self, kind: FileKind) -> None:
        """Refuses what `write` would. Call it before a long job."""
        path = self.path
        if self.is_stream:
            return
        if path.is_dir():
            raise TagwrenError(f"Cannot write {path}: it is a folder. Give a file's name.")
        check_writable(Path(os.path.realpath(path)).parent if path.is_symlink() else path.parent)
        if self.force or not path.exists():
            return
        if any(source.exists() and path.samefile(source) for source in self.inputs):
            raise OutputIsInputError(f"{path} is one of the files to read. {OR_FORCE}")
        if path.stat().st_size and not kind.matches(path):
            raise TagwrenError(f"{path} exists, and is not {kind.name}. {OR_FORCE}")

    def check_files(self, kinds: Mapping[str, FileKind]) -> None:
        """Checks these files of a folder, so that none is written if one is refused."""
        for name, kind in kinds.items():
            (self / name).check(kind)

    def write(self, data: bytes | str, kind: FileKind) -> None:
        self.check(kind)
        data = readable(data).encode() if isinstance(data, str) else data
        if self.stdout:
            self.stdout.write(data)
            self.stdout.flush()
        else:
            write_bytes(self.path, data)

    def write_files(self, files: Mapping[str, tuple[bytes | str, FileKind]]) -> tuple[Path, ...]:
        """Writes all of these files in the folder, or none. Returns their paths."""
        with self.lock():
            self.check_files({name: kind for name, (_, kind) in files.items()})
            for name, (data, kind) in files.items():
                (self / name).write(data, kind)
        return tuple(self.path / name for name in files)

    @contextmanager
    def lock(self, *, wait: bool = True) -> Iterator[None]:
        """Holds the folder for this command alone. New folders that stay empty are removed."""
        check_writable(self.path)
        real = Path(os.path.realpath(self.path))
        new = [folder for folder in (real, *real.parents) if not folder.exists()]
        real.mkdir(parents=True, exist_ok=True)
        with locked(self.path, wait=wait):
            try:
                yield
            finally:
                with suppress(OSError):
                    for folder in new:
                        folder.rmdir()
