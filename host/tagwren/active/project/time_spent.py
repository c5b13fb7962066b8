"""The time that a project's answers took, and the cost model that follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tagwren.active.project.records import Answer
from tagwren.active.selection.costs import MIN_TIMES, CostModel, Work, fit_costs
from tagwren.active.selection.layout import Floats

_BREAK_FACTOR = 5
_BREAK_SECONDS = 60


@dataclass(frozen=True)
class CostFit:
    model: CostModel
    source: str
    times: int
    """How many recorded times the model was fitted to."""
    error: float | None
    """The median relative error of the fit, given the work that each answer took."""
    prediction_error: float | None
    """The same for the predictions made before the answers were known."""


@dataclass(frozen=True)
class TimeSpent:
    fit: CostFit
    charged: Floats
    """Seconds for each entry in the log. Breaks, and answers with no time, get the model's."""
    modelled_seconds: float
    breaks: int

    @property
    def seconds(self) -> float:
        return float(self.charged.sum())


def account_time(log: Sequence[Answer]) -> TimeSpent:
    """Corrections count as time spent, but only first answers say what a sentence costs."""
    work = Work(np.array([a.read for a in log]), np.array([a.decisions for a in log]))
    seconds = np.array([a.seconds for a in log], dtype=float)
    predicted = np.array([a.predicted_seconds for a in log], dtype=float)
    has_labels = np.array([a.state == "labelled" for a in log], dtype=bool)
    first = np.zeros(len(log), dtype=bool)
    first[np.unique([a.sentence.id for a in log], return_index=True)[1]] = True

    usable = first & has_labels & (seconds > 0)
    model = fit_costs(Work(work.read[usable], work.decisions[usable]), seconds[usable])
    expected = model.seconds(work)
    breaks = seconds > np.maximum(_BREAK_FACTOR * expected, expected + _BREAK_SECONDS)
    modelled = breaks | (np.isnan(seconds) & has_labels)
    charged = np.where(modelled, expected, np.nan_to_num(seconds))

    def error_of(estimates: Floats) -> float | None:
        known = usable & ~np.isnan(estimates)
        if known.sum() < MIN_TIMES:
            return None
        return float(np.median(np.abs(estimates[known] / seconds[known] - 1)))

    source = "measured" if usable.sum() >= MIN_TIMES else "assumed"
    fit = CostFit(model, source, int(usable.sum()), error_of(expected), error_of(predicted))
    return TimeSpent(fit, charged, float(charged[modelled].sum()), int(breaks.sum()))
