"""How two runs' job energies differ, with the errors that they share cancelled."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tagwren_lab.runs.results.analysis import Component, Figures, Part, expand
from tagwren_lab.runs.results.collect import Results
from tagwren_lab.runs.results.records import Setup


@dataclass(frozen=True)
class Difference:
    """One model at one step in a later run, against the same in the first."""

    run: str
    model: str
    mhz: float
    first_latency_s: float
    latency_s: float
    first_job_energy_j: float
    job_energy_j: float
    difference_j: float
    uncertainty_j: float
    """Half of the difference's 95% interval."""
    significant: bool
    first_source: str
    source: str
    first_rail: str
    rail: str
    shared: str
    """The parts of the bench whose errors were cancelled."""


def shared_parts(one: Setup, other: Setup) -> list[Part]:
    """Those that the two runs describe alike. Each seed simulates another bench."""
    if one.source != other.source or (
        one.source == "simulated" and one.method.seed != other.method.seed
    ):
        return []
    own, others = one.wiring, other.wiring
    steps = set(one.steps) & set(other.steps)
    alike: dict[Part, bool] = {
        "shunt": own.shunt_ohms is not None
        and (own.shunt_ohms, own.shunt_tolerance) == (others.shunt_ohms, others.shunt_tolerance),
        "supply": (own.rail, own.volts_tolerance) == (others.rail, others.volts_tolerance)
        and all(own.volts_at(mhz) == others.volts_at(mhz) for mhz in steps),
        "meter": one.instrument == other.instrument,
        "board": one.board == other.board,
    }
    return [part for part in alike if alike[part]]


def differences(
    first: Results, name: str, other: Results, shared: list[Part]
) -> Iterator[Difference]:
    before = {(row.model, row.mhz): row for row in first.by_step()}
    for row in other.by_step():
        if old := before.get((row.model, row.mhz)):
            gap = row.job_energy_j - old.job_energy_j
            budget = _budget(first.estimate(old).budget, other.estimate(row).budget, shared)
            uncertainty = expand(budget).job_energy_j
            yield Difference(
                *(name, row.model, row.mhz, old.latency_s, row.latency_s),
                *(old.job_energy_j, row.job_energy_j, gap, uncertainty, abs(gap) > uncertainty),
                *(old.source, row.source, old.rail, row.rail, " ".join(shared)),
            )


def _budget(
    first: tuple[Component, ...], other: tuple[Component, ...], shared: list[Part]
) -> list[Component]:
    """A shared error moves both energies, so only the difference of its two effects counts."""
    remaining = {(part.name, part.basis): part for part in other}
    budget = []
    for part in first:
        if part.part in shared and (twin := remaining.pop((part.name, part.basis), None)):
            moves = (b - a for a, b in zip(part.standard, twin.standard, strict=True))
            part = replace(part, standard=Figures(*moves))
        budget.append(part)
    return budget + list(remaining.values())
