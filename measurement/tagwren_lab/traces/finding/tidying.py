"""Telling spikes from jobs and dips from rests: each is a group far shorter than the others."""

from dataclasses import dataclass, replace

import numpy as np

from tagwren_lab.traces.finding.stretches import Flags, Indices, Stretches

FEWEST_SAMPLES = 3
"""With fewer, the current alone cannot tell a job or a rest from a glitch."""

_BOUNCE_SAMPLES, _NEVER_A_BOUNCE = 2, 50


@dataclass(frozen=True)
class Shortest:
    """The user's own limits, in samples. None leaves one to be judged from the recording."""

    job: float | None = None
    rest: float | None = None


def tidy_current(found: Stretches, shortest: Shortest) -> Stretches:
    if shortest.rest is None and len(found) > 2:
        found = found.joined(0, _shallow(found))
    # Dips break a job into what look like spikes, and spikes break a rest into what look like dips.
    for _ in range(2):
        found = found.joined(_longest_dip(found) if shortest.rest is None else shortest.rest - 1)
        found = found.without(
            _spikes(found) if shortest.job is None else _shorter(found, shortest.job)
        )
    return _with_cut_ends(found)


def tidy_marker(found: Stretches, shortest: Shortest) -> Stretches:
    """A marker is believed, but for a bounce."""

    def limit(given: float | None, lengths: Indices) -> float:
        bounces = len(lengths) and _typical(lengths) >= _NEVER_A_BOUNCE
        return given or (_BOUNCE_SAMPLES + 1 if bounces else 1)

    found = found.joined(limit(shortest.rest, _usual_rests(found)) - 1)
    return found.without(_shorter(found, limit(shortest.job, found.lengths[found.whole])))


def _usual_rests(found: Stretches) -> Indices:
    """Without the longest, which may be a pause between two runs of jobs."""
    return np.sort(found.rests)[: max(1, len(found) - 3)]


def _shorter(found: Stretches, samples: float) -> Flags:
    return found.whole & (found.lengths - found.smoothing // 2 < samples)


def _typical(lengths: Indices) -> float:
    """A median in which long ones weigh so much that a crowd of short ones does not move it."""
    ordered = np.sort(lengths).astype(float)
    weights = np.cumsum(ordered**2)
    return float(ordered[np.searchsorted(weights, weights[-1] / 2)])


def _below_a_jump(lengths: Indices, ratio: float, limit: float) -> int:
    """The greatest length, up to `limit`, whose next is `ratio` times longer. 0 if none is."""
    ordered = np.unique(lengths)
    jumps = (ordered[1:] >= ratio * ordered[:-1]) & (ordered[:-1] <= limit)
    return int(ordered[:-1][jumps].max(initial=0))


def _shallow(found: Stretches) -> Flags:
    """The short rests that do not go down to the level of the others, or that noise made."""
    rests, levels = found.rests, found.rest_levels
    usual = np.quantile(rests, 0.75)
    rest = np.median(levels[rests >= usual])
    step = found.charges.sum() / found.lengths.sum() - rest
    job, rest_length = _typical(found.lengths), _typical(_usual_rests(found))
    is_fleeting = (rests <= max(2, 0.75 * found.smoothing)) & (6 * rests <= min(job, rest_length))
    is_short = (rests < usual) & (2 * rests < job)
    return is_fleeting | (is_short & (levels - rest > 0.25 * step))


def _longest_dip(found: Stretches) -> int:
    if len(found) < 2:
        return 0
    rests, job = found.rests, _typical(found.lengths)
    longest = _below_a_jump(rests, 4, job / 4)
    if not longest:
        # With one job there is no rest between jobs to compare a dip with.
        return int(rests.max()) if rests.max() <= min(FEWEST_SAMPLES, job / 50) else 0
    dips = rests[rests <= longest]
    # Many of them in a row are the rests of a run of jobs, and the long ones are pauses.
    is_run = len(dips) > 8 * (len(rests) - len(dips) + 1) and np.median(dips) > FEWEST_SAMPLES
    # A rare one may be a rest that was short by chance, unless it is very short.
    is_rare = 4 * len(dips) < len(rests) and longest > job / 20
    return _below_a_jump(dips, 4, FEWEST_SAMPLES) if is_run or is_rare else longest


def _spikes(found: Stretches) -> Flags:
    whole = found.whole
    if not whole.any():
        return whole
    lengths = np.maximum(found.lengths - found.smoothing // 2, 1)
    typical = _typical(lengths[whole])
    glitches = whole & (lengths < FEWEST_SAMPLES) & (typical >= 2.5 * lengths)
    glitches |= whole & (lengths <= 2 * found.smoothing + 2) & (typical >= 12 * lengths)
    short = whole & (lengths <= _below_a_jump(lengths[whole], 3, typical / 3))
    long = whole & ~short
    if not short.any():
        return glitches
    heights = found.charges / found.lengths
    height = np.median(heights[long])
    is_alike = (heights > height / 1.5) & (heights < height * 1.5) & (lengths >= 8)
    # One long stretch among many short ones is more likely the board starting up.
    if long.sum() <= 2 and 5 * lengths[short & (lengths >= 8)].sum() > lengths[long].sum():
        return short & (lengths < 8)
    is_alike &= 12 * np.median(lengths[short]) >= np.median(lengths[long])
    return glitches | (short & ~is_alike)


def _with_cut_ends(found: Stretches) -> Stretches:
    """A short job at the very edge is cut: its current may have been low there only briefly."""
    if len(found) < 3:
        return found
    usual = np.median(found.lengths)
    near = min(usual, np.median(found.rests)) / 10
    starts, ends = found.starts.copy(), found.ends.copy()
    if starts[0] < near and found.lengths[0] < 0.9 * usual:
        starts[0] = 0
    if found.samples - ends[-1] < near and found.lengths[-1] < 0.9 * usual:
        ends[-1] = found.samples
    return replace(found, starts=starts, ends=ends)
