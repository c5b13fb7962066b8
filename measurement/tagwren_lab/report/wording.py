"""Formatting figures for the report."""

import math

from tagwren.io import format_si
from tagwren.io.units import format_duration, si_scale
from tagwren.planning.reasons import waiting
from tagwren.tagging.scoring import METRIC_NAMES
from tagwren_lab.runs.results.records import Setup
from tagwren_lab.runs.results.rows import Row


def plus_minus(value: float, uncertainty: float, unit: str) -> str:
    """The uncertainty to two figures, and the value to the same place."""
    factor, unit = si_scale(max(abs(value), uncertainty), unit)
    places = max(0, 1 - math.floor(math.log10(max(uncertainty / factor, 1e-6))))
    return f"{value / factor:.{places}f} ± {uncertainty / factor:.{places}f} {unit}"


def job_energy(row: Row) -> str:
    return plus_minus(row.job_energy_j, row.job_uncertainty_j, "J")


def period_energy(row: Row) -> str:
    return plus_minus(row.period_energy_j, row.period_uncertainty_j, "J")


def joules(value: float) -> str:
    return format_si(value, "J")


def seconds(value: float) -> str:
    return format_si(value, "s")


def score(row: Row) -> str:
    return "unknown" if row.score is None else f"{row.score:.1%}"


def battery_life(row: Row) -> str:
    return format_duration(86400 * row.battery_days) if row.battery_days else "too long to tell"


def lowest_power(row: Row) -> str:
    """That of the board's lowest rest, over which the row's energy is added."""
    return format_si((row.period_energy_j - row.added_energy_j) / row.period_s, "W")


def between_jobs(row: Row) -> str:
    return waiting(row.rest)


def provenance(setup: Setup) -> str:
    """The source and the rail, which are shown with every figure."""
    return f"{setup.source}, {setup.wiring.rail} rail"


def metric_name(setup: Setup) -> str:
    return METRIC_NAMES.get(setup.models[0].metric, "score")
