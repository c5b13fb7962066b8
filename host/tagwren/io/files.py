"""Writing a file whole or not at all, and locking. Commands write through `output.py`."""

import json
import logging
import os
import secrets
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tagwren.io.errors import TagwrenError

StrPath = str | os.PathLike[str]

_log = logging.getLogger(__name__)


def is_special(path: Path) -> bool:
    """Whether it is a FIFO, a device or a socket."""
    return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yields a scratch file, which takes the place of `path` if the block succeeds.

    A symbolic link stays, and the file that it leads to keeps its mode.
    """
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        if (exists := os.path.lexists(target)) and not target.is_file():
            raise TagwrenError(f"Cannot write {path}: it is not a plain file. Give a file's name.")
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch(0o600 if exists else 0o666)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if exists:
            with suppress(OSError):  # FAT has no modes.
                shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise TagwrenError(
            f"Cannot write {path}: {error.strerror}. Choose another place."
        ) from error
    finally:
        _remove(scratch)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def write_bytes(path: StrPath, data: bytes) -> None:
    if is_special(Path(path)):
        Path(path).write_bytes(data)
    else:
        with replacing(path) as scratch:
            scratch.write_bytes(data)


def readable(text: str) -> str:
    """Replaces the undecodable bytes that a file's name may have put in the text."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def json_text(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def check_writable(folder: StrPath) -> None:
    """Refuses an output folder before a long job, not after it. Creates nothing."""
    nearest = Path(os.path.realpath(folder))
    while not nearest.exists():
        nearest = nearest.parent
    if not nearest.is_dir():
        raise TagwrenError(f"Cannot write in {folder}: {nearest} is a file. Choose another place.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise TagwrenError(f"Cannot write in {folder}: it is read-only. Choose another place.")


def try_lock(descriptor: int, *, wait: bool = False) -> bool:
    """Locks an open file until it is closed. False if another process holds it."""
    import filelock

    try:
        return filelock.lock_descriptor(descriptor, blocking=wait)
    except OSError:
        return True  # Some network drives have no locks.


def _is_still_at(held: os.stat_result, path: Path) -> bool:
    try:
        return os.path.samestat(held, path.stat())
    except FileNotFoundError:
        return False


@contextmanager
def locked(path: StrPath, *, wait: bool) -> Iterator[None]:
    """Keeps other commands off a folder or a file, by waiting for them or by refusing."""
    real = Path(os.path.realpath(path))
    # A lock on a project's own file could block SQLite's, so a file beside it stands in.
    stand_in = real.parent / f".{zlib.crc32(os.fsencode(real.name)):08x}.lock"
    is_folder = real.is_dir() and sys.platform != "win32"
    target, flags = (real, os.O_RDONLY) if is_folder else (stand_in, os.O_RDONLY | os.O_CREAT)
    real.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        held = None
        # Its last holder may have removed what this command was waiting on.
        while not (held and _is_still_at(held, target)):
            stack.close()
            stack.callback(os.close, descriptor := os.open(target, flags, 0o666))
            if not try_lock(descriptor):
                if not wait:
                    raise TagwrenError(f"Another command is using {path}. Wait for it, or stop it.")
                _log.info("Waiting for another command that is using %s.", path)
                try_lock(descriptor, wait=True)
            held = os.fstat(descriptor)
        if not is_folder:
            stack.callback(_remove, stand_in)
        yield
