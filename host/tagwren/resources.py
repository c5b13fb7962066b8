"""Where Tagwren's own files are, in a checkout or installed."""

import os
from pathlib import Path

import platformdirs

from tagwren.errors import TagwrenError

_PACKAGE = Path(__file__).resolve().parent


def bundled(*parts: str) -> Path:
    """A path under the project's root, such as `bundled("device", "runtime")`."""
    installed = _PACKAGE / "_bundled"
    return (installed if installed.is_dir() else _PACKAGE.parents[1]).joinpath(*parts)


def cache_dir(name: str) -> Path:
    """A folder for what can be made again, under `TAGWREN_CACHE` or the user's cache."""
    root = os.environ.get("TAGWREN_CACHE") or platformdirs.user_cache_dir("tagwren")
    folder = Path(root).absolute() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TagwrenError(
            f"Cannot make the cache folder {folder}: {error.strerror}. "
            "Set TAGWREN_CACHE to a folder that you can write in."
        ) from error
    return folder
