"""Finding a run's tries in a recording, and cutting out each stretch as a meter's readings."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tagwren.io import Progress, TagwrenError
from tagwren_lab.meters.meter import Readings
from tagwren_lab.runs.outside.code import UNIT_S, find_codes
from tagwren_lab.runs.results.records import Signalled
from tagwren_lab.traces.samples import Recording, Samples
from tagwren_lab.traces.survey import Survey

_log = logging.getLogger(__name__)
_MAX_CLOCK_ERROR = 0.02


@dataclass(frozen=True)
class Cut:
    """Each array holds means over equal parts of a stretch."""

    amps: Readings
    marker: Readings
    volts: float
    lost: float
    """The share of it that has no samples."""
    clipped: bool
    unchanged: float
    """The share of it in which a sample equals the next."""


def place_tries(recording: Recording, tries: Sequence[Signalled]) -> dict[int, tuple[float, float]]:
    """For each code that it holds twice: its first time, and its seconds to one of ours."""
    seen = defaultdict(list)
    for code, time in find_codes(*_pulses(recording)):
        seen[code].append(time)
    placed = {}
    for one in tries:
        if len(seen[one.code]) == 2:
            start, end = seen[one.code]
            if abs(end - start - one.seconds) > _MAX_CLOCK_ERROR * one.seconds + 5 * UNIT_S:
                raise TagwrenError(
                    f"{recording.name} gives {end - start:.4g} s to a part of the run that took "
                    f"{one.seconds:.4g} s. Check the unit of its times, and that it has no pauses."
                )
            placed[one.code] = start, (end - start) / one.seconds
    if cut_off := sum(len(seen[one.code]) == 1 for one in tries):
        _log.warning(
            "%s holds only one of the two codes of %d of the run's points and rests, so they are "
            "left out. It starts late or ends early, or has a gap there.",
            recording.name,
            cut_off,
        )
    return placed


def _pulses(recording: Recording) -> tuple[Readings, Readings]:
    """When each rises and falls, without glitches and those that are too short for a code."""
    kept, held, high = [], np.empty(0), False
    for piece in recording.pieces():
        assert piece.marker is not None
        edges = np.concatenate([held, piece.times[np.diff(piece.marker, prepend=high)]])
        glitches = 1 + 2 * np.flatnonzero(np.diff(edges)[1::2] < UNIT_S / 4)
        edges = np.delete(edges, [glitches, glitches + 1])
        # The last pulse waits for the next piece, in case it ends in a glitch.
        ended, held = np.split(edges, [max(len(edges) - 1, 0) // 2 * 2])
        kept.append(_long(ended))
        high = bool(piece.marker[-1])
    rises, falls = np.concatenate([*kept, _long(held[: 2 * (not high)])]).T
    return rises, falls


def _long(edges: Readings) -> Readings:
    pulses = edges.reshape(-1, 2)
    return pulses[pulses[:, 1] - pulses[:, 0] > UNIT_S / 2]


def cut(
    recording: Recording,
    found: Survey,
    edges: Mapping[tuple[int, str], Readings],
    progress: Progress,
) -> Iterator[tuple[tuple[int, str], Cut]]:
    """Each stretch, once the recording has passed it. `edges` gives the times to cut it at."""
    waiting = sorted(edges, key=lambda key: -edges[key][0])
    # For each stretch that has begun, the integrals up to its edges so far.
    begun: dict[tuple[int, str], list[Readings]] = {}
    total = len(waiting)
    for times, integrals in _integrals(recording, found):
        while waiting and edges[waiting[-1]][0] <= times[-1]:
            begun[waiting.pop()] = []
        for key, parts in list(begun.items()):
            due = edges[key][sum(part.shape[1] for part in parts) :]
            here = due[due <= times[-1]]
            parts.append(np.array([np.interp(here, times, one) for one in integrals]))
            if len(here) == len(due):
                yield key, _as_cut(np.diff(np.hstack(begun.pop(key))) / np.diff(edges[key]))
        progress("Reading the points", total - len(waiting) - len(begun), total)


def _as_cut(means: Readings) -> Cut:
    amps, marker, volts, lost, clipped, same = means
    volts, lost, same = (float(values.mean()) for values in (volts, lost, same))
    return Cut(amps, marker, volts, lost, bool(clipped.any()), same)


def _integrals(recording: Recording, found: Survey) -> Iterator[tuple[Readings, Readings]]:
    """The running integrals of `Cut`'s quantities. Each piece starts where the last ended."""
    last, so_far = np.empty((5, 0)), np.zeros((6, 1))
    for piece in recording.pieces():
        times, amps, marker, volts, clipped = samples = np.hstack([last, _rows(piece, found)])
        last, held = samples[:, -1:], np.diff(times)
        gaps, same = held > found.gap_s, np.diff(amps) == 0
        rates = np.array([amps[:-1], marker[:-1], volts[:-1], gaps, clipped[:-1], same])
        integrals = np.cumsum(np.hstack([so_far, rates * held]), axis=1)
        so_far = integrals[:, -1:]
        yield times, integrals


def _rows(piece: Samples, found: Survey) -> Readings:
    volts = np.zeros(len(piece.times)) if piece.volts is None else piece.volts
    clipped = piece.amps >= (found.ceiling or np.inf)
    return np.array([piece.times, piece.amps, piece.marker, volts, clipped])
