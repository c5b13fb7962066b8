"""Where Tagwren's own files are, in a checkout or installed."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent


def bundled(*parts: str) -> Path:
    """A path under the project's root, such as `bundled("device", "runtime")`."""
    installed = _PACKAGE / "_bundled"
    return (installed if installed.is_dir() else _PACKAGE.parents[1]).joinpath(*parts)


def cache_dir(name: str) -> Path:
    """A folder for what can be made again, under `TAGWREN_CACHE` or the user's cache."""
    root = os.environ.get("TAGWREN_CACHE") or platformdirs.user_cache_dir("tagwren")
    folder = Path(root).absolute() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
