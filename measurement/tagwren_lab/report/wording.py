"""Formatting figures for the report."""

import math

from tagwren.io import format_si
from tagwren.io.units import si_scale
from tagwren_lab.runs.records import Setup
from tagwren_lab.runs.results import Row

_DURATION_UNITS = (
    (2 * 365.25 * 86400, 365.25 * 86400, "years"),
    (4 * 86400, 86400, "days"),
    (7200, 3600, "h"),
)


def plus_minus(value: float, uncertainty: float, unit: str) -> str:
    """The uncertainty to two figures, and the value to the same place."""
    factor, unit = si_scale(value, unit)
    places = max(0, 1 - math.floor(math.log10(max(uncertainty / factor, 1e-6))))
    return f"{value / factor:.{places}f} ± {uncertainty / factor:.{places}f} {unit}"


def job_energy(row: Row) -> str:
    return plus_minus(row.job_energy_j, row.job_uncertainty_j, "J")


def period_energy(row: Row) -> str:
    return plus_minus(row.period_energy_j, row.period_uncertainty_j, "J")


def seconds(value: float) -> str:
    return format_si(value, "s")


def score(row: Row) -> str:
    return "unknown" if row.score is None else f"{row.score:.1%}"


def duration(total_s: float) -> str:
    for minimum, length, unit in _DURATION_UNITS:
        if total_s >= minimum:
            return f"{total_s / length:.1f} {unit}"
    return f"{total_s / 60:.0f} min" if total_s >= 90 else f"{total_s:.0f} s"


def provenance(setup: Setup) -> str:
    """The source and the rail, which are shown with every figure."""
    return f"{setup.source}, {setup.wiring.rail} rail"


def metric_name(setup: Setup) -> str:
    return "F1" if setup.models[0].metric == "f1" else "accuracy"
