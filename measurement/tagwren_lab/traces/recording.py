"""Opening a recording of current, in any format that is known."""

import os
from collections.abc import Sequence
from pathlib import Path

from tagwren.io import Progress, StrPath, TagwrenError, silent
from tagwren.io.textfile import display_name
from tagwren_lab.traces.formats.columns import unit_of
from tagwren_lab.traces.formats.jls import is_jls, open_jls
from tagwren_lab.traces.formats.source import Hints
from tagwren_lab.traces.formats.text import open_text
from tagwren_lab.traces.marker import LOW, choose_marker
from tagwren_lab.traces.samples import Recording


def open_recording(
    path: StrPath,
    *,
    marker: str | None = None,
    accuracy: float | None = None,
    units: Sequence[str] = (),
    rate_hz: float | None = None,
    column: str | None = None,
    progress: Progress = silent,
) -> Recording:
    """Reads a CSV through once, so a bad row or time that runs backwards is refused here.

    `marker` is a channel's name, that with `:low` after it, or `none`. `units`, `rate_hz` and
    `column` say what the file does not: its units, its samples a second, and which is the current.
    """
    name = display_name(path)
    if unknown := [unit for unit in units if not unit_of(unit)]:
        raise TagwrenError(
            f"{unknown[0]!r} is not a unit of time, current or voltage. Write them like ms,uA."
        )
    if os.fspath(path).lower().endswith((".ppk2", ".ppk", ".otii", ".otii3")):
        raise TagwrenError(
            f"{name} is the recorder's own {Path(path).suffix} file. Open it there, and export CSV."
        )
    hints = Hints(tuple(units), rate_hz, column, marker and marker.removesuffix(LOW))
    source = open_jls(path, hints) if is_jls(path) else open_text(path, hints, progress)
    return Recording(name, source, choose_marker(source.spans, marker, name), accuracy)
