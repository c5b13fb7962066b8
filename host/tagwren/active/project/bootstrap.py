"""Confidence intervals by resampling."""

import numpy as np

from tagwren.active.selection.layout import Floats

_RESAMPLES = 2000


def resamples(count: int) -> Floats:
    """For a bootstrap, how often each of `count` things is drawn in each resample."""
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    return draws.astype(np.float64)


def interval(resampled: Floats) -> tuple[float, float]:
    low, high = np.quantile(resampled, [0.025, 0.975])
    return float(low), float(high)
