"""Keeping long emulations on disk, under a digest of all that decides them."""

import functools
import hashlib
import json
from dataclasses import astuple
from pathlib import Path

from tagwren import files, native
from tagwren.errors import TagwrenError
from tagwren.resources import cache_dir
from tagwren.sim.counters import Counters
from tagwren.sim.harness import Pass

_WORTH_KEEPING = 5_000_000  # Instructions.


@functools.cache
def _simulator_digest() -> bytes:
    """Changes with the timing model, and with the code that sets a run up."""
    parts = [Path(native.library()._name), *sorted(Path(__file__).parent.glob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in parts)).digest()


def _path(key: object) -> Path:
    digest = hashlib.sha256(_simulator_digest() + repr(key).encode()).hexdigest()
    return cache_dir("simulations") / f"{digest[:32]}.json"


def recall(key: object) -> Pass | None:
    try:
        tags, counters, workspace_bytes = json.loads(_path(key).read_bytes())
        return Pass(tags, Counters(*counters), {}, workspace_bytes)
    except (OSError, ValueError, TypeError):
        return None


def keep(key: object, result: Pass) -> None:
    if result.counters.instructions >= _WORTH_KEEPING:
        stored = [result.tags, astuple(result.counters), result.workspace_bytes]
        try:
            files.write_text(_path(key), json.dumps(stored))
        except (OSError, TagwrenError):
            return  # A full or read-only cache only costs time.
