"""The report's tables, as text."""

from collections.abc import Sequence
from typing import NamedTuple

from tagwren.io import format_si
from tagwren_lab.report import wording
from tagwren_lab.runs.records import Setup
from tagwren_lab.runs.results import Results, Row
from tagwren_lab.runs.run import Battery


class TextTable(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1
    """How many columns are aligned left."""


def choices(results: Results) -> TextTable:
    """The recommendation for each deadline."""
    headers = ("Deadline", "Model", "MHz", "Period energy", "Job energy", "Latency")
    rows = []
    for deadline in results.setup.deadlines:
        cells = ["none meets it", "", "", "", ""]
        if row := results.best(deadline):
            cells = [row.model, f"{row.mhz:g}", wording.period_energy(row)]
            cells += [wording.job_energy(row), wording.seconds(row.latency_s)]
        rows.append([wording.seconds(deadline), *cells])
    return TextTable(headers, rows, 2)


def mean_power(row: Row, battery: Battery) -> float:
    """With a job in the battery's share of the periods, and idling in the rest."""
    working = row.period_energy_j / row.deadline_s
    return battery.duty * working + (1 - battery.duty) * row.idle_power_w


def battery_life(row: Row, battery: Battery) -> str:
    watts = mean_power(row, battery)
    return wording.duration(battery.joules / watts) if watts > 0 else "too long to tell"


def batteries(results: Results, deadline: float) -> TextTable:
    battery = results.setup.battery
    rows = [
        [
            row.model,
            f"{row.mhz:g}",
            format_si(mean_power(row, battery), "W"),
            battery_life(row, battery),
        ]
        for row in results.cheapest(deadline)
    ]
    return TextTable(("Model", "MHz", "Mean power", "Battery life"), rows)


def budget(results: Results, row: Row) -> TextTable:
    found = results.estimate(row)

    def shares(job: float, period: float) -> list[str]:
        return [f"{job / row.job_energy_j:.3%}", f"{period / abs(row.period_energy_j):.3%}"]

    parts = [(part.standard.job_energy_j, part.standard.period_energy_j) for part in found.budget]
    rows = [[p.name, p.basis, *shares(*pair)] for p, pair in zip(found.budget, parts, strict=True)]
    combined = (sum(value**2 for value in column) ** 0.5 for column in zip(*parts, strict=True))
    rows.append(["Combined", "", *shares(*combined)])
    rows.append(["95% interval", "", *shares(row.job_uncertainty_j, row.period_uncertainty_j)])
    return TextTable(("Cause", "Basis", "Job", "Period"), rows, 2)


def predictions(results: Results, mhz: float, same_rail: bool) -> TextTable:
    """The run beside the simulator at one step. Energy compares only on the profile's rail."""
    predicted = {(p.model, p.mhz): p for p in results.setup.predictions}
    rows = []
    for row in results.by_step():
        if row.mhz == mhz and (guess := predicted.get((row.model, mhz))):
            cells = [row.model, wording.seconds(row.latency_s), wording.seconds(guess.seconds)]
            cells += [change(guess.seconds, row.latency_s)]
            if same_rail:
                cells += [format_si(row.job_energy_j, "J"), format_si(guess.job_energy_j, "J")]
                cells += [change(guess.job_energy_j, row.job_energy_j)]
            rows.append(cells)
    headers = ["Model", "Latency", "Predicted", "Difference"]
    return TextTable(headers + ["Job energy", "Predicted", "Difference"] * same_rail, rows)


def change(before: float, after: float) -> str:
    return f"{after / before - 1:+z.1%}"


def every_point(results: Results) -> TextTable:
    headers = (
        "Model",
        "MHz",
        "Deadline",
        "Latency",
        "Met",
        "Job energy",
        "Period energy",
        "Method",
    )
    rows = [
        [
            row.model,
            f"{row.mhz:g}",
            wording.seconds(row.deadline_s),
            wording.seconds(row.latency_s),
            "yes" if row.met else "no",
            wording.job_energy(row),
            wording.period_energy(row),
            row.method,
        ]
        for row in results.rows
    ]
    return TextTable(headers, rows)


def flagged(results: Results) -> TextTable:
    found = [(point, flags, "no figures") for point, flags in results.failed.items()]
    found += [
        ((row.model, row.mhz, row.deadline_s), row.flags, "measured again")
        for row in results.rows
        if row.flags
    ]
    rows = [
        [model, flags, outcome, f"{mhz:g}", wording.seconds(deadline)]
        for (model, mhz, deadline), flags, outcome in found
    ]
    return TextTable(("Model", "Fault", "Outcome", "MHz", "Deadline"), rows, 3)


def conditions(results: Results) -> TextTable:
    setup, method = results.setup, results.setup.method
    coverages = [row.coverage for row in results.rows]
    temperatures = [row.temperature_c for row in results.rows if row.temperature_c is not None]
    rows = [
        ["Source", setup.source],
        ["Board", setup.board],
        ["Meter", setup.meter.replace(",", ", ")],
        ["Current", _sensing(setup)],
        ["Rail", f"{setup.wiring.rail}, ±{100 * setup.wiring.volts_tolerance:g}%: {_volts(setup)}"],
        ["Job", f"{setup.words} words, with warm caches"],
        ["Windows", f"{method.windows} a point, each of at least {method.window_s:g} s"],
    ]
    if coverages:
        least, most = f"{min(coverages):.0%}", f"{max(coverages):.0%}"
        share = least if least == most else f"{least} to {most}"
        rows.append(["Coverage", f"the meter was integrating {share} of the time"])
    if temperatures:
        rows.append(["Temperature", f"{min(temperatures):.0f} to {max(temperatures):.0f} °C"])
    return TextTable(("What", "Setting"), rows, 2)


def _sensing(setup: Setup) -> str:
    wiring = setup.wiring
    if wiring.shunt_ohms is None:
        return "through the meter's current range"
    return f"across a shunt of {wiring.shunt_ohms:g} Ω ±{100 * wiring.shunt_tolerance:g}%"


def _volts(setup: Setup) -> str:
    volts = {mhz: setup.wiring.volts_at(mhz) for mhz in setup.steps}
    if len(set(volts.values())) == 1:
        return f"{volts[setup.steps[0]]:g} V"
    return ", ".join(f"{value:g} V at {mhz:g} MHz" for mhz, value in volts.items())
