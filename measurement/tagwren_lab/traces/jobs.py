"""Each job's time and energy, and the rest around it."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from tagwren_lab.traces.around import Around, At
from tagwren_lab.traces.edges import Reach, surroundings
from tagwren_lab.traces.finding.stretches import Flags, Stretches
from tagwren_lab.traces.formats.source import Floats
from tagwren_lab.traces.totals import Sums, Totals

# Gaps are bridged at the job's mean power while their root sum of squares is under this share.
GAP_SHARE = 0.005

# Shares of samples that equal the one before.
FLAT_SHARE, MOVING_SHARE = 0.99, 0.7

_EDGE_SAMPLES, _FEWEST_FLAT = 3, 10
_POINTS_AT_ONCE = 200_000
_MOST_CELLS = 64


@dataclass(frozen=True)
class _Columns:
    """Arrays with an entry for each job."""

    start_s: Floats
    latency_s: Floats
    energy_j: Floats
    rest_s: Floats
    rest_j: Floats
    """Of half of the rest before the job and half of that after it."""
    gapped: Flags
    clipped_share: Floats
    """Of the samples in each job."""
    flat: Flags
    """Whether the current stands still in the job."""
    rests_move: Flags
    """Whether it does not around the job."""


@dataclass(frozen=True)
class Jobs(_Columns):
    """The jobs that the recording holds from start to end."""

    spilt_j: float
    """The part of each energy that reached the recorder outside the marker."""
    after_w: float
    """The mean power just after a job."""
    blur: float
    """A standard error of a job's length, in samples, since a slow edge has no one moment."""


class _Spill(NamedTuple):
    """Sums over the jobs with no gap, which show how much of their energy falls past a marker."""

    jobs: float
    outside_j: float
    """Above rest, just outside both edges."""
    lacking_j: float
    """Under the busy level, just inside them."""
    ramp_j: float
    """What a straight rise would lack."""
    softness_w: float
    """Positive if the power at an edge is over a tenth of the step under the busy level."""
    after_w: float


def measure_jobs(
    totals: Totals, found: Stretches, reach: Reach, start_s: float, is_marked: bool
) -> Jobs:
    firsts, lasts = surroundings(found)
    whole = np.flatnonzero(found.whole)
    if len(whole) >= 3:  # What comes before the first job and after the last may not be rest.
        firsts[0] = max(0, found.starts[0] - reach.outside)
        lasts[-1] = min(found.samples, found.ends[-1] + reach.outside)
    cells = min(max(reach), _MOST_CELLS)
    batch = _POINTS_AT_ONCE // (4 * cells + len(At))
    table, spills = np.empty((len(fields(_Columns)), len(whole))), np.zeros(len(_Spill._fields))
    for at in range(0, len(whole), batch):
        jobs = whole[at : at + batch]
        bounds = firsts[jobs], found.starts[jobs], found.ends[jobs], lasts[jobs]
        columns, spill = _measure(Around(totals, *bounds, reach, cells), is_marked)
        table[:, at : at + len(jobs)], spills = list(vars(columns).values()), spills + spill
    each, mean = _Columns(*table), _Spill(*spills / max(_Spill(*spills).jobs, 1))
    # A capacitor delays charge: what a marked job lacks at its start arrives after its end. Other
    # work beside the marker leaves the job's edges sharp, and is not counted.
    spilt = 0.0
    if is_marked and mean.softness_w > 0:
        spilt = float(np.clip(mean.outside_j, 0, max(1.2 * mean.lacking_j, mean.ramp_j, 0)))
    return Jobs(
        start_s=each.start_s + start_s,
        latency_s=each.latency_s,
        energy_j=each.energy_j + spilt,
        rest_s=each.rest_s,
        rest_j=each.rest_j,
        gapped=each.gapped > 0,
        clipped_share=each.clipped_share,
        flat=each.flat > 0,
        rests_move=each.rests_move > 0,
        spilt_j=spilt,
        after_w=mean.after_w,
        blur=0.0 if is_marked else 0.1 * (max(reach.rising, reach.falling) - 1),
    )


def _measure(around: Around, is_marked: bool) -> tuple[_Columns, _Spill]:
    power, excess = around.power, around.excess
    rests, job = around.over(At.FIRST, At.RISE), around.over(At.START, At.END)
    rests = Sums(*np.add(rests, around.over(At.FALLEN, At.LAST)))
    usual = (
        rests.joules.sum() / rests.seconds.sum()
        if rests.seconds.any()
        else power(At.END, At.LAST, 0.0)
    )
    before = power(At.LEAD, At.RISE, power(At.FALLEN, At.TRAIL, usual))
    after, busy = power(At.FALLEN, At.TRAIL, before), power(At.START, At.END, 0.0)
    early, late = (
        power(*zone, power(At.RISEN, At.FALL, busy))
        for zone in ((At.RISEN, At.EARLY), (At.LATE, At.FALL))
    )
    start, latency = around.time(At.START), job.seconds + job.lost
    energy = job.joules + job.lost * busy
    outside = excess(At.RISE, At.START, before) + excess(At.END, At.FALLEN, after)
    if not is_marked:
        delay, overrun = around.edge(At.START, before, early), around.edge(At.END, late, after)
        start, latency = start + delay, np.maximum(latency - delay + overrun, latency / 4)
        energy += outside - before * delay + after * overrun
    gapped = around.over(At.RISE, At.FALLEN).lost_squared > (GAP_SHARE * latency) ** 2
    step, sound = busy - before, ~gapped
    dimmest = min(around.inmost(edge)[sound].sum() for edge in (At.START, At.END))
    spill = _Spill(
        jobs=sound.sum(),
        outside_j=outside[sound].sum(),
        lacking_j=-(excess(At.START, At.RISEN, early) + excess(At.FALL, At.END, late))[sound].sum(),
        ramp_j=(step * around.over(At.START, At.RISEN).seconds / 2)[sound].sum(),
        softness_w=(busy - 0.1 * step)[sound].sum() - dimmest,
        after_w=after[sound].sum(),
    )
    clipped = job.clipped / around.samples
    inner = around.samples - _EDGE_SAMPLES
    flat = (inner >= _FEWEST_FLAT) & (job.unchanged >= FLAT_SHARE * inner)
    rests_move = rests.unchanged * job.seconds < MOVING_SHARE * rests.seconds * around.samples
    columns = start, latency, energy, rests.seconds, rests.joules, gapped, clipped, flat, rests_move
    return _Columns(*columns), spill
