"""Learning curves: the cost to reach a target, their mean over runs, and where they cross."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tagwren.active.experiments.simulation import CurvePoint
from tagwren.active.selection.layout import Floats

Curve = Sequence[CurvePoint]

_GRID_POINTS = 120


class Band(NamedTuple):
    """A mean score and its 95% interval, at each of some costs."""

    costs: Floats
    mean: Floats
    low: Floats
    high: Floats


def first_crossing(curve: Curve, target: float) -> CurvePoint | None:
    """Where the curve first reaches `target`, interpolated between the rounds either side."""
    for index, after in enumerate(curve):
        if after.score >= target:
            if index == 0:
                return after
            before = curve[index - 1]
            share = (target - before.score) / (after.score - before.score)
            return CurvePoint(*(a + share * (b - a) for a, b in zip(before, after, strict=True)))
    return None


def _shared_costs(curves: Sequence[Curve], axis: str) -> Floats:
    """A grid over the costs that every curve covers, so that no mean leaves a run out."""
    start = max(getattr(curve[0], axis) for curve in curves)
    end = min(getattr(curve[-1], axis) for curve in curves)
    return np.linspace(start, end, _GRID_POINTS if end > start else 0)


def _scores_at(costs: Floats, curves: Sequence[Curve], axis: str) -> Floats:
    return np.array(
        [np.interp(costs, [getattr(p, axis) for p in c], [p.score for p in c]) for c in curves]
    )


def _band(costs: Floats, runs: Floats) -> Band:
    from scipy.special import stdtrit

    mean, count = runs.mean(axis=0), len(runs)
    half = stdtrit(count - 1, 0.975) * runs.std(axis=0, ddof=1) / count**0.5 if count > 1 else 0
    return Band(costs, mean, mean - half, mean + half)


def mean_curve(curves: Sequence[Curve], axis: str) -> Band:
    """The runs' mean score against `axis`, which is `seconds` or `tokens`."""
    costs = _shared_costs(curves, axis)
    return _band(costs, _scores_at(costs, curves, axis))


def lead_changes(ours: Sequence[Curve], theirs: Sequence[Curve]) -> list[tuple[float, bool]]:
    """The seconds at which the mean curves cross, each with whether `ours` leads afterwards.

    Runs are paired. A crossing counts only between two leads that are clear of the runs' noise.
    """
    costs = _shared_costs([*ours, *theirs], "seconds")
    lead = _band(costs, _scores_at(costs, ours, "seconds") - _scores_at(costs, theirs, "seconds"))
    side = (lead.low > 0).astype(int) - (lead.high < 0)
    clear = np.flatnonzero(side)
    changes = []
    for index in clear[1:][np.diff(side[clear]) != 0]:
        behind = np.flatnonzero(lead.mean[:index] * side[index] <= 0)[-1]
        before, after = lead.mean[behind : behind + 2]
        seconds = costs[behind] + (costs[1] - costs[0]) * before / (before - after)
        changes.append((float(seconds), bool(side[index] > 0)))
    return changes
