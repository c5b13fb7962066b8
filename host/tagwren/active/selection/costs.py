"""What labelling a sentence costs, and learning that from recorded times."""

from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np

from tagwren.active.selection.layout import Floats, Ints, Layout, Mask
from tagwren.active.selection.scheme import OUTSIDE, UNLABELLED, entity_numbers

MIN_TIMES = 5
"""With fewer recorded times than this, the assumed model is used."""

_OUTLIER_SIGMAS = 3.0
_MIN_SPREAD = 0.05
_PRIOR_SPREAD = 1.5  # In log units: a coefficient may well be several times the assumed one.
_MAD_TO_SIGMA = 1.4826


class Work(NamedTuple):
    """For each sentence, the tokens read and the decisions made.

    A decision is an entity or, for tags without spans, a suggestion corrected. So is an intent
    that was not the one suggested.
    """

    read: Floats
    decisions: Floats


@dataclass(frozen=True)
class CostModel:
    """Seconds for a sentence, for each token read and for each decision."""

    sentence: float
    token: float
    entity: float

    def seconds(self, work: Work) -> Floats:
        return self.sentence + self.token * work.read + self.entity * work.decisions


ASSUMED = CostModel(sentence=1.0, token=0.15, entity=1.5)
TOKENS = CostModel(sentence=0.0, token=1.0, entity=0.0)


def _tokens_read(asked: Mask, layout: Layout) -> Floats:
    """The tokens asked and their immediate neighbours."""
    return layout.sum(asked | layout.previous(asked, False) | layout.following(asked, False))


def _entities_asked(tags: Ints, asked: Mask, layout: Layout) -> Floats:
    numbers = entity_numbers(tags, layout)
    places = np.flatnonzero(asked & (numbers > 0))
    once = np.zeros(layout.tokens, dtype=bool)
    once[places[np.diff(numbers[places], prepend=0) > 0]] = True
    return layout.sum(once)


def work_done(tags: Ints, suggested: Ints, asked: Mask, layout: Layout, spans: bool) -> Work:
    """The work of giving `tags` for the tokens asked. With no suggestion, a tag is a decision."""
    if spans:
        decisions = _entities_asked(tags, asked, layout)
    else:
        decisions = layout.sum(asked & (tags != suggested) & (tags != UNLABELLED))
    return Work(_tokens_read(asked, layout), decisions)


def work_expected(
    suggested: Ints, confidence: Floats, asked: Mask, layout: Layout, spans: bool
) -> Work:
    """The work that the model expects, from its own tags and confidence alone."""
    uncertainty = (1 - confidence) * asked
    decisions: Floats
    if spans:
        missed = layout.sum(uncertainty * (suggested == OUTSIDE))
        decisions = _entities_asked(suggested, asked, layout) + missed
    else:
        decisions = layout.sum(uncertainty)
    return Work(_tokens_read(asked, layout), decisions)


def with_intent(work: Work, wrong: Floats, layout: Layout) -> Work:
    """An intent needs the whole sentence read. `wrong` is the chance that its suggestion is."""
    return Work(layout.lengths.astype(np.float64), work.decisions + wrong)


def fit_costs(work: Work, seconds: Floats) -> CostModel:
    """Fits the model to recorded times, which may include breaks and accidental key presses.

    The fit is on a log scale, since timing errors are relative. A robust fit finds the outliers,
    then least squares fits the rest. A weak prior on the assumed model's proportions decides any
    coefficient that the times do not.
    """
    from scipy.optimize import least_squares

    if len(seconds) < MIN_TIMES:
        return ASSUMED
    counts = np.column_stack([np.ones(len(seconds)), *work])
    observed = np.log(np.maximum(seconds, 1e-3))
    assumed = np.log(astuple(ASSUMED))

    def errors(logs: Floats) -> Floats:
        return observed - np.log(counts @ np.exp(logs))

    def spread_of(logs: Floats) -> float:
        return max(_MAD_TO_SIGMA * float(np.median(np.abs(errors(logs)))), _MIN_SPREAD)

    def refit(start: Floats, kept: Mask, loss: str) -> Floats:
        spread = spread_of(start)

        def residuals(logs: Floats) -> Floats:
            departure = logs - assumed
            prior = (departure - departure.mean()) / _PRIOR_SPREAD
            return np.concatenate([errors(logs)[kept] / spread, prior])

        return least_squares(residuals, start, loss=loss, f_scale=2.0).x

    kept = np.ones(len(seconds), dtype=bool)
    logs = assumed + np.median(errors(assumed))
    for _ in range(2):
        logs = refit(logs, kept, "cauchy")
    kept = np.abs(errors(logs)) <= _OUTLIER_SIGMAS * spread_of(logs)
    logs = refit(logs, kept, "linear")
    # A fit of logarithms gives the typical time; budgets need the mean, which is a little more.
    coefficients = np.exp(logs) * np.mean(np.exp(errors(logs)[kept]))
    return CostModel(*map(float, coefficients))
