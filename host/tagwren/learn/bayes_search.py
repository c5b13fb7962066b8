"""Choosing a Naive Bayes model's size, smoothing and precision on dev data."""

import bisect
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from tagwren.learn.dev import DevSet
from tagwren.learn.limit import Limit
from tagwren.learn.naive_bayes import DEFAULT_SMOOTHING, Counts
from tagwren.modelfile.linear import LinearModel, Reading

_SMOOTHINGS = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
_log = logging.getLogger(__name__)


def search(
    counted: Sequence[Counts],
    dev: DevSet,
    limit: Limit,
    layout: str,
    reading: Reading,
    report: Callable[[float], None],
) -> tuple[list[LinearModel], float]:
    """A model for each of `counted`, and their smoothing. The first has not seen `dev`."""

    def build(counts: Counts, size: int, smoothing: float, narrow: bool) -> LinearModel:
        return replace(counts.model(size, smoothing), reading=reading, narrow=narrow)

    def largest(counts: Counts, smoothing: float, narrow: bool) -> int:
        return limit.features or bisect.bisect_left(
            range(1, min(len(counts), limit.budget or 0) + 1),
            True,
            key=lambda size: not limit.admits(build(counts, size, smoothing, narrow), layout),
        )

    first = counted[0]
    limit.spare_bytes(build(first, 0, DEFAULT_SMOOTHING, False), layout)
    smoothings = _SMOOTHINGS if dev else (DEFAULT_SMOOTHING,)
    # Under a budget, 4-bit weights make room for more features.
    widths = (False, True) if limit.budget and layout == "packed" else (False,)
    trials: list[tuple[float, float, bool]] = []
    for narrow in widths:
        size = largest(first, DEFAULT_SMOOTHING, narrow)
        for smoothing in smoothings:
            report(len(trials) / (len(widths) * len(smoothings)))
            model = build(first, size, smoothing, narrow)
            trials.append((dev.file_score(model) or 0, smoothing, narrow))
    _, smoothing, narrow = max(trials, key=lambda trial: trial[0])

    models = [build(c, largest(c, smoothing, narrow), smoothing, narrow) for c in counted]
    if limit.features and limit.features > len(counted[-1]):
        _log.info("The corpus has only %s features: all are kept.", f"{len(counted[-1]):,}")
    # Naive Bayes counts the same evidence many times, and so is far too sure.
    models[-1] = replace(models[-1], temperature=dev.temperature(models[0]))
    report(1)
    return models, smoothing
