"""Writing files whole or not at all."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tagwren.errors import TagwrenError

StrPath = str | os.PathLike[str]


def _cannot_write(path: Path, error: OSError) -> TagwrenError:
    return TagwrenError(f"Cannot write {path}: {error.strerror}. Choose another place for it.")


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yields a scratch path beside `path`, which takes its place if the block succeeds."""
    target = Path(path)
    if target.is_dir():
        raise TagwrenError(f"Cannot write {target}: it is a folder. Give a file's name.")
    scratch = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
    except OSError as error:
        raise _cannot_write(target, error) from error
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: StrPath, data: bytes) -> None:
    try:
        with replacing(path) as scratch:
            scratch.write_bytes(data)
    except OSError as error:
        raise _cannot_write(Path(path), error) from error


def readable(text: str) -> str:
    """Text that may hold a file's name, whose bytes need not be UTF-8 or suit the locale."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def write_text(path: StrPath, text: str) -> None:
    write_bytes(path, readable(text).encode("utf-8"))


def write_json(path: StrPath, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def check_writable(folder: StrPath) -> None:
    """Refuses an output folder before a long job, not after it. Creates nothing."""
    nearest = Path(folder).absolute()
    while not nearest.exists():
        nearest = nearest.parent
    if not nearest.is_dir():
        raise TagwrenError(f"Cannot write in {folder}: {nearest} is a file. Choose another place.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise TagwrenError(f"Cannot write in {folder}: it is read-only. Choose another place.")
