"""From weights in nats to the file's integers."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tagwren.modelfile.linear import Floats, LinearModel

LEVELS = 16
_MAX_WEIGHT = 127
# Between these, every sum fits 15 bits, even with the maximum number of templates.
_MIN_BIAS, _MAX_BIAS = 6_200, 20_400
# A weight this many times the 90th percentile is clipped, so that it does not flatten the rest.
_OUTLIER = 16


@dataclass(frozen=True)
class Quantised:
    """`model` holds whole numbers, `scale` of which make a nat, and no zero weights."""

    model: LinearModel
    scale: float
    levels: NDArray[np.int8]
    clipped: int


def _choose_scale(values: Floats) -> float:
    sizes = np.abs(values[values != 0])
    if not len(sizes):
        return 1.0
    percentile_90 = np.quantile(sizes, 0.9, method="lower")
    return _MAX_WEIGHT / float(min(sizes.max(), _OUTLIER * percentile_90))


def _choose_levels(values: NDArray[np.floating], importance: NDArray[np.floating]) -> Floats:
    """The 16 whole numbers that stand for `values` with the least weighted squared error."""
    rounded = np.clip(np.rint(values), -_MAX_WEIGHT, _MAX_WEIGHT)
    points, which = np.unique(rounded, return_inverse=True)
    if len(points) <= LEVELS:
        return np.sort(np.resize(points, LEVELS)).astype(np.float32)
    # Exact one-dimensional k-means, by dynamic programming over at most 255 points.
    mass = np.bincount(which, importance) + 1e-9
    sums = [np.concatenate([[0], np.cumsum(term)]) for term in (mass, mass * points)]
    weight, moment = (total[None, :] - total[:, None] for total in sums)
    means = moment / np.where(weight > 0, weight, 1)
    gain = np.where(weight > 0, moment * means, -np.inf)
    best, cuts = gain[0], []
    for _ in range(LEVELS - 1):
        totals = best[:, None] + gain
        cuts.append(totals.argmax(axis=0))
        best = totals.max(axis=0)
    edges = [len(points)]
    for cut in reversed(cuts):
        edges.insert(0, int(cut[edges[0]]))
    return np.rint(means[[0, *edges[:-1]], edges]).astype(np.float32)


def nearest(levels: NDArray[np.number], values: NDArray[np.number]) -> NDArray[np.intp]:
    """The index of the level closest to each value."""
    wide = levels.astype(np.float64)
    return np.searchsorted((wide[1:] + wide[:-1]) / 2, values)


def quantise(model: LinearModel) -> Quantised:
    scale = _choose_scale(model.weights.value)
    scaled = np.rint(model.weights.value.astype(np.float64) * scale)
    whole = np.clip(scaled, -_MAX_WEIGHT, _MAX_WEIGHT)
    clipped = int((whole != scaled).sum())
    narrow = (whole != 0) & model.narrow
    counts = model.features.count[model.weights.feature[narrow]]
    levels = _choose_levels(whole[narrow], np.sqrt(counts))
    whole[narrow] = levels[nearest(levels, whole[narrow])]
    bias = np.maximum(np.rint((model.bias - model.bias.max()) * scale) + _MAX_BIAS, _MIN_BIAS)
    rounded = model.with_values(whole).keeping(whole != 0)
    return Quantised(replace(rounded, bias=bias), scale, levels.astype(np.int8), clipped)
