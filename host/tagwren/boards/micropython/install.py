"""The MicroPython port as files: written to a folder, or put on a board through mpremote."""

import json
import logging
import subprocess
import sys
import zlib
from pathlib import Path

from tagwren.boards.board import BoardError
from tagwren.boards.micropython.link import ReplLink
from tagwren.io import VERSION, FileKind, Output, StrPath, bundled, json_text

log = logging.getLogger(__name__)

_INDEX_FILE = FileKind("the index of Tagwren's MicroPython port", rb'"urls".*"tagwren/')
_STAGING = "tagwren_new"
_COPY_S = 60.0
_CHECK_S = 20.0


def _modules() -> list[Path]:
    return sorted(bundled("device", "micropython", "tagwren").glob("*.py"))


def write_package(out_dir: StrPath) -> tuple[Path, ...]:
    """Writes the folder `tagwren`, and a package.json with which `mpremote mip` installs it."""
    out, names = Output.of(out_dir), {f"tagwren/{module.name}": module for module in _modules()}
    index = json_text({"urls": [[name, name] for name in names], "version": VERSION})
    # The modules have no signature, so they count as ours if a package.json is beside them.
    kind = FileKind("from `tagwren firmware`", lambda _: (out.path / "package.json").exists())
    files = {name: (module.read_bytes(), kind) for name, module in names.items()}
    return out.write_files({**files, "package.json": (index, _INDEX_FILE)})


def install(link: ReplLink) -> None:
    """Copies the port to a staging folder, and renames that once every checksum matches."""
    log.info("Installing Tagwren on %s, through mpremote.", link.device)
    modules = _modules()
    link.run(f"import os;os.mkdir('{_STAGING}')".encode())  # It may be left from a failed try.
    command = [sys.executable, "-m", "mpremote", "connect", f"port:{link.device}", "resume"]
    command += ["cp", *map(str, modules), f":{_STAGING}/"]
    with link.released():
        try:
            copy = subprocess.run(command, capture_output=True, timeout=_COPY_S, check=False)
            said = (copy.stderr or copy.stdout).decode(errors="replace").strip()
            failure = said.rpartition("\n")[2] if copy.returncode else None
        except subprocess.TimeoutExpired:
            failure = "the board stopped answering mpremote"
    if failure is None:
        failure = _activate(link, modules)
    if failure is not None:
        raise BoardError(
            f"Could not install Tagwren on {link.device}: {failure.rstrip('.')}. Check the cable "
            "and the board's free space, and run the command again."
        )


def _activate(link: ReplLink, modules: list[Path]) -> str | None:
    """Returns what went wrong, if anything did."""
    names = [module.name for module in modules]
    check = (
        f"import sys\ntry:\n from {_STAGING}.store import file_crc32 as _c\n"
        f" print([_c('{_STAGING}/'+n) for n in {names!r}]);del _c\n"
        f"finally:\n [sys.modules.pop(m) for m in list(sys.modules) if m.startswith('{_STAGING}')]"
    )
    output, exception = link.run(check.encode(), _CHECK_S)
    if output != json.dumps([zlib.crc32(module.read_bytes()) for module in modules]):
        return exception or "a file was damaged on the way"
    link.run(f"import os;os.rename('{_STAGING}','tagwren')".encode())
    return None
