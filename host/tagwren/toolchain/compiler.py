"""Compiling C with ziglang, for the host and for boards, through a cache."""

import hashlib
import importlib.metadata
import os
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tagwren.io import TagwrenError, cache_dir, write_bytes
from tagwren.io.resources import can_write

STRICT_FLAGS = ("-std=c99", "-Wall", "-Wextra", "-Werror")


def compile_c(
    name: str,
    sources: Sequence[Path],
    flags: Sequence[str],
    *,
    include: Sequence[Path] = (),
    linker_script: Path | None = None,
) -> Path:
    """Builds the file `name`, unless the cache holds it intact for these sources and flags."""
    folders = dict.fromkeys([*include, *(source.parent for source in sources)])
    inputs = [*sources, *(header for folder in folders for header in sorted(_headers(folder)))]
    arguments = [*STRICT_FLAGS, *flags]
    digest = hashlib.sha256(repr((importlib.metadata.version("ziglang"), arguments)).encode())
    for path in inputs + ([linker_script] if linker_script else []):
        digest.update(path.name.encode() + b"\0" + path.read_bytes())
    output = cache_dir("builds") / f"{digest.hexdigest()[:20]}-{name}"
    checksum = output.with_name(f"{output.name}.crc32")
    with suppress(FileNotFoundError):
        if checksum.read_bytes() == _crc32(output):
            return output

    arguments += [f"-I{folder.absolute()}" for folder in folders]
    if linker_script:
        arguments += ["-T", str(linker_script.absolute())]
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        command = [sys.executable, "-m", "ziglang", "cc", *arguments, "-o", name]
        command += [str(source.absolute()) for source in sources]
        result = subprocess.run(
            command, cwd=scratch, env=_environment(), capture_output=True, check=False
        )
        if result.returncode != 0:
            report = result.stderr.decode(errors="replace").strip()
            raise TagwrenError(f"The C compiler could not build {name}:\n{report}")
        write_bytes(checksum, _crc32(Path(scratch, name)))
        Path(scratch, name).replace(output)
    return output


def _headers(folder: Path) -> list[Path]:
    return [*folder.glob("*.h"), *folder.glob("*/*.h")]


def _crc32(path: Path) -> bytes:
    return b"%08x" % zlib.crc32(path.read_bytes())


def _environment() -> dict[str, str]:
    """zig has a cache of its own in the home folder, and stops if that is read-only."""
    if can_write(Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "zig")):  # noqa: PTH111
        return dict(os.environ)
    folder = str(cache_dir("zig"))
    return {"ZIG_GLOBAL_CACHE_DIR": folder, "ZIG_LOCAL_CACHE_DIR": folder, **os.environ}
