"""Compiling C with ziglang, for the host and for boards, through a cache."""

import hashlib
import importlib.metadata
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tagwren.errors import TagwrenError
from tagwren.resources import cache_dir

STRICT_FLAGS = ("-std=c99", "-Wall", "-Wextra", "-Werror")


def compile_c(
    name: str,
    sources: Sequence[Path],
    flags: Sequence[str],
    *,
    include: Sequence[Path] = (),
    linker_script: Path | None = None,
) -> Path:
    """Builds the file `name`, unless the cache holds it for these very sources and flags."""
    folders = dict.fromkeys([*include, *(source.parent for source in sources)])
    inputs = [*sources, *(header for folder in folders for header in sorted(folder.glob("*.h")))]
    arguments = [*STRICT_FLAGS, *flags]
    digest = hashlib.sha256(repr((importlib.metadata.version("ziglang"), arguments)).encode())
    for path in inputs + ([linker_script] if linker_script else []):
        digest.update(path.name.encode() + b"\0" + path.read_bytes())
    output = cache_dir("builds") / f"{digest.hexdigest()[:20]}-{name}"
    if output.exists():
        return output

    arguments += [f"-I{folder.absolute()}" for folder in folders]
    if linker_script:
        arguments += ["-T", str(linker_script.absolute())]
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        command = [sys.executable, "-m", "ziglang", "cc", *arguments, "-o", name]
        command += [str(source.absolute()) for source in sources]
        result = subprocess.run(command, cwd=scratch, capture_output=True, check=False)
        if result.returncode != 0:
            report = result.stderr.decode(errors="replace").strip()
            raise TagwrenError(f"The C compiler could not build {name}:\n{report}")
        (Path(scratch) / name).replace(output)
    return output
