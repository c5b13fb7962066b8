"""The curves that turn the kernel's margins into chances of being right."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tagwren.learn.cascade.classes import coarse_log
from tagwren.modelfile.cascade.model import CURVE_POINTS, MARGINS_PER_POINT, Cascade, write_cascade
from tagwren.tagging.tagger import Tagger
from tagwren.text.spans import to_spans

_PRIOR_EXAMPLES = 1.0  # At each point, of the curve that the weights themselves claim.
_SLOPES, _SHIFTS = np.linspace(0.3, 2, 35), np.linspace(-3, 2, 41)
_CEILINGS = np.array([1, 0.997, 0.99, 0.98, 0.97, 0.95, 0.92, 0.88, 0.8])


def calibrate(
    model: Cascade,
    step: float,
    tokens: Sequence[Sequence[str]],
    labels: Sequence[Sequence[str | None]],
) -> NDArray[np.uint8]:
    """Each curve is the logistic one, under a ceiling, that best fits these new sentences."""
    # With these curves, a confidence names the point that the runtime read. They run from 128 and
    # wrap round to 95, so none is the 100 of a token that is not read.
    points = 128 + np.arange(model.curves.size, dtype=np.uint8).reshape(model.curves.shape)
    tagger = Tagger(write_cascade(replace(model, curves=points)))
    seen = np.zeros((256, 2))
    for sentence, wanted in zip(tokens, labels, strict=True):
        tags, of_words, of_spans, _ = tagger.stream().feed_with_percents(sentence)
        right = set(to_spans(wanted))
        words = zip(of_words or b"", tags, wanted, strict=True)
        spans = zip(of_spans or b"", to_spans(tags) if model.tags.spans else [], strict=True)
        for point, is_right in chain(
            ((point, tag == label) for point, tag, label in words if label is not None),
            ((point, span in right) for point, span in spans if None not in wanted),
        ):
            seen[point, int(is_right)] += 1
    nats = (np.arange(CURVE_POINTS) + 0.25) * MARGINS_PER_POINT * step
    curves = [_fit(counts, nats) for counts in seen[points]]
    return np.rint(100 * np.array(curves)).astype(np.uint8)


def _fit(counts: NDArray[np.float64], nats: NDArray[np.float64]) -> NDArray[np.float64]:
    """`counts` has the wrong and the right answers at each point."""
    claimed = 1 / (1 + np.exp(-nats))
    wrong, right = (counts + _PRIOR_EXAMPLES * np.column_stack([1 - claimed, claimed])).T
    odds = _SLOPES[:, None, None] * nats + _SHIFTS[:, None]
    curves = (_CEILINGS[:, None, None, None] / (1 + np.exp(-odds))).reshape(-1, len(nats))
    fits = (right * coarse_log(curves) + wrong * coarse_log(1 - curves)).sum(axis=1)
    return curves[np.round(fits, 6).argmax()]
