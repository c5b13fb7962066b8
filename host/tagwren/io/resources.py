"""Where Tagwren's own files are, in a checkout or installed."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from tagwren.io.errors import TagwrenError

VERSION = "0.2.0"

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled(*parts: str) -> Path:
    """A path under the project's root, such as `bundled("device", "runtime")`."""
    installed = _PACKAGE / "_bundled"
    return (installed if installed.is_dir() else _PACKAGE.parents[1]).joinpath(*parts)


def can_write(folder: Path) -> bool:
    """Makes the folder if need be."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)


def cache_dir(name: str) -> Path:
    """A folder for what can be made again, under `TAGWREN_CACHE` or the user's cache."""
    chosen = os.environ.get("TAGWREN_CACHE")
    folder = Path(chosen or platformdirs.user_cache_dir("tagwren")).absolute() / name
    if not can_write(folder) and not chosen:
        folder = _temporary_cache() / name
        can_write(folder)
    if not folder.is_dir():
        raise TagwrenError(
            f"Cannot make the cache folder {folder}. Set TAGWREN_CACHE to a folder that you can "
            "write in."
        )
    return folder


def _temporary_cache() -> Path:
    """For a read-only home folder. Code is loaded from it, so it must be this user's alone."""
    user = os.getuid() if hasattr(os, "getuid") else 0
    folder = Path(tempfile.gettempdir(), f"tagwren-{user}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != user:
        raise TagwrenError(f"{folder} is another user's. Set TAGWREN_CACHE to a folder of yours.")
    return folder
