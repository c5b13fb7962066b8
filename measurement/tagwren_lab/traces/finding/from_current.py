"""Finding the jobs from the current alone, with the least smoothing that shows them clearly."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tagwren_lab.traces.finding.levels import Split, find_splits, halvings
from tagwren_lab.traces.finding.stretches import Stretches, TooManyError, above
from tagwren_lab.traces.finding.tidying import FEWEST_SAMPLES, Shortest, tidy_current
from tagwren_lab.traces.formats.source import Floats
from tagwren_lab.traces.samples import Recording
from tagwren_lab.traces.survey import Survey

# Levels this many standard deviations apart leave no job to chance.
_CLEAR_SEPARATION = 12.0
# How much more of the charge another guess must explain, to be preferred.
_BETTER = 1.4


@dataclass(frozen=True)
class _Guess:
    """The jobs that one split and one pair of thresholds give."""

    split: Split
    found: Stretches
    charge: float
    """Of all that stood out, spikes included."""

    @property
    def has_jobs(self) -> bool:
        found = self.found
        # Slow noise can fall into two levels by chance, but seldom does so again and again.
        if found.whole.sum() < (1 if self.split.is_sure else 3):
            return False
        if found.lengths[found.whole].max() < min(8, found.lengths.max() / 50):
            return False
        rests = found.rests if len(found) > 1 else [FEWEST_SAMPLES]
        shorter = min(np.median(found.lengths[found.whole]), np.median(rests))
        return bool(shorter >= FEWEST_SAMPLES)

    @property
    def variance(self) -> float:
        """What the stretches explain of the current's sum of squares."""
        return float((self.found.charges**2 / self.found.lengths).sum())

    @property
    def is_clear(self) -> bool:
        # Noise with heavy tails gets through where the usual kind would not.
        is_messy = self.found.spikes + self.found.dips > len(self.found)
        return self.split.step >= _CLEAR_SEPARATION * (1 + is_messy) * self.split.noise


def from_current(recording: Recording, survey: Survey, shortest: Shortest) -> Stretches | None:
    """None if nothing stands out. Stretches with no whole job in them show what did."""
    best: _Guess | None = None
    failed: list[Stretches] = []
    for split in (splits := find_splits(recording, survey)):
        if best and not _may_beat(split, best):
            continue
        for low, high in _thresholds(split, survey):
            try:
                found = _stretches(recording, survey.samples, split, low, high)
            except TooManyError:
                if not best and split.step >= _CLEAR_SEPARATION * max(split.noise, survey.noise_a):
                    raise
                continue
            new = _Guess(split, tidy_current(found, shortest), float(found.charges.sum()))
            if not new.has_jobs:
                failed += [found] if split.width == 1 else []
            elif not any(_is_blurred(new, old) for old in failed):
                best = new if best is None or _beats(new, best) else best
    if best:
        return replace(best.found, is_faint=_is_faint(best, splits))
    return failed[0].without(failed[0].whole) if failed else None


def _is_faint(best: _Guess, splits: list[Split]) -> bool:
    split, rests = best.split, best.found.rests
    is_cramped = split.width > 1 and len(rests) and np.quantile(rests, 0.25) < split.width
    # A level far under the one taken for rest may be the real rest, too brief to make a split.
    is_lowest = split is next(other for other in splits if other.width == split.width)
    is_raised = is_lowest and split.rest > max(6 * split.noise, 0.25 * split.step)
    return bool(is_cramped or is_raised or not best.is_clear)


def _thresholds(split: Split, survey: Survey) -> list[tuple[float, float]]:
    """Low ones keep a job's quiet parts. High ones part jobs whose rests are shallow."""
    noise = max(split.noise, survey.flicker_a / 2)
    low = float(np.clip(2.5 * noise, 0.08 * split.step, 0.3 * split.step))
    high = float(np.clip(6 * noise, 0.25 * split.step, 0.7 * split.step))
    return [(low, high), (0.45 * split.step, 0.7 * split.step)]


def _is_blurred(new: _Guess, found: Stretches) -> bool:
    """Whether `new` is only the glitches of `found`, which smoothing has made look longer."""
    width = new.split.width
    if width == 1 or not found.whole.any():
        return False
    if np.median(found.lengths) < FEWEST_SAMPLES:
        return new.charge < _BETTER * found.charges.sum()
    has_notches = len(found) > 1 and found.rests.max() < 2 * FEWEST_SAMPLES
    return bool(has_notches and (len(new.found) < 2 or np.median(new.found.rests) <= width + 2))


def _may_beat(split: Split, best: _Guess) -> bool:
    is_near = split.width <= best.split.width * (1 if best.is_clear else 4)
    return is_near or split.charge > _BETTER * best.charge


def _beats(new: _Guess, old: _Guess) -> bool:
    """`new` is smoothed at least as much as `old`."""
    # One peak in each job is no better a guess, even where two of the jobs ran together.
    is_higher = new.split.rest > old.split.rest + old.split.step / 2
    is_peaks = is_higher and len(new.found) < 1.5 * len(old.found)
    if not is_peaks and _runs_together(old.found, new.found):
        return new.split.width <= 2 * old.split.width and 2 * new.split.step >= old.split.step
    if new.split.width == old.split.width:
        return _is_below_rest(old, new)
    charge = float(new.found.charges[new.found.whole].sum())
    if charge > _BETTER * old.charge:
        if np.median(old.found.lengths) < 8 + old.split.width / 2:  # They may be spikes.
            return 10 * new.variance > old.variance
        is_drift = new.split.step < old.split.step / 2 and 2 * len(new.found) < len(old.found)
        return not (
            is_drift or 2 * new.variance < old.variance or _runs_together(new.found, old.found)
        )
    # The same jobs, seen more clearly.
    is_alike = len(new.found) <= 1.5 * len(old.found) and charge > 0.8 * old.charge
    is_long = np.median(new.found.lengths) >= 2 * new.split.width
    rests = int((old.found.rests > 2 * old.split.width).sum())
    keeps_rests = len(new.found) > 0.9 * rests and (rests > 0 or len(old.found) == 1)
    has_room = not rests or np.sort(old.found.rests)[-rests:][rests // 20] >= new.split.width
    keeps_rests = keeps_rests and not _runs_together(new.found, old.found, 0.2)
    return bool(not old.is_clear and is_alike and is_long and keeps_rests and has_room)


def _is_below_rest(low: _Guess, high: _Guess) -> bool:
    """Whether the lower step is one within the rest: an undershoot, or a slight shift."""
    busy, ratio = low.found.lengths.sum(), high.split.step / low.split.step
    if 2 * high.found.lengths.sum() >= busy:
        return False
    if low.found.whole.sum() <= 2 and ratio > 12:
        return bool(np.median(high.found.lengths) >= 8)
    return bool(ratio > 4 and busy > 0.9 * low.found.samples)


def _runs_together(coarse: Stretches, fine: Stretches, share: float = 0.6) -> bool:
    """Whether stretches of `coarse` are several jobs of `fine`, and not one job with parts.

    The rests inside them must be that `share` of the length of those between them.
    """
    middles = (fine.starts + fine.ends) // 2
    owners = np.searchsorted(coarse.starts, middles, "right") - 1
    owners[middles >= coarse.ends[owners]] = -1
    is_inner = (owners[1:] == owners[:-1]) & (owners[1:] >= 0)
    inner, outer = fine.rests[is_inner], fine.rests[~is_inner]
    if not len(inner):
        return False
    if len(coarse) <= 2:
        return len(inner) >= 2 * len(coarse)
    parts = np.bincount(owners[owners >= 0], minlength=len(coarse))
    is_pattern = np.mean(parts[coarse.whole] == np.median(parts)) >= 0.7 and np.median(parts) > 1
    return bool(not is_pattern and len(outer) and np.median(inner) >= share * np.median(outer))


def _stretches(
    recording: Recording, samples: int, split: Split, low: float, high: float
) -> Stretches:
    """A window slides in steps of a quarter of its width, so that little is held in memory."""
    stride = max(1, split.width // 4)
    found = above(_sliding(recording, split, stride), low, high)
    shift = (split.width // stride - 1) // 2 * stride
    return replace(
        found,
        starts=np.where(found.starts > 0, found.starts * stride + shift, 0),
        ends=np.where(found.ends < found.samples, found.ends * stride + shift, samples),
        charges=found.charges * stride,
        earlier=found.earlier * stride,
        samples=samples,
        smoothing=split.width,
    )


def _sliding(recording: Recording, split: Split, stride: int) -> Iterator[tuple[Floats, Floats]]:
    count, held = split.width // stride, np.zeros(0)
    for level, first, means in halvings(recording, stride.bit_length()):
        if 1 << level == stride:
            values = means - split.floor.under(first, len(means), stride) - split.rest
            held = np.concatenate([held, values])
            if len(held) >= count:
                smooth = np.convolve(held, np.full(count, 1 / count), "valid")
                yield smooth, held[(count - 1) // 2 :][: len(smooth)]
                held = held[len(held) - count + 1 :]
