"""The report's tables, as text."""

from collections.abc import Sequence
from typing import NamedTuple

from tagwren.io import format_si
from tagwren_lab.report import wording
from tagwren_lab.runs.analysis import estimate
from tagwren_lab.runs.records import Setup
from tagwren_lab.runs.results import Results, Row
from tagwren_lab.runs.run import Battery, Wiring


class TextTable(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1
    """How many columns are aligned left."""

    @classmethod
    def of(cls, rows: Sequence[dict[str, str]], left: int = 1) -> "TextTable":
        """From rows of cells by header."""
        return cls(list(rows[0]) if rows else [], [list(row.values()) for row in rows], left)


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


def _mean_power(row: Row, battery: Battery) -> float:
    """With a job in the battery's share of the periods, and idling in the rest."""
    working = row.period_energy_j / row.deadline_s
    return battery.duty * working + (1 - battery.duty) * row.idle_power_w


def battery_life(row: Row, battery: Battery) -> str:
    watts = _mean_power(row, battery)
    return wording.duration(battery.joules / watts) if watts > 0 else "too long to tell"


def batteries(results: Results, deadline: float) -> TextTable:
    battery = results.setup.battery
    rows = [
        {
            "Model": row.model,
            "MHz": f"{row.mhz:g}",
            "Mean power": format_si(_mean_power(row, battery), "W"),
            "Battery life": battery_life(row, battery),
        }
        for row in results.cheapest(deadline)
    ]
    return TextTable.of(rows)


def budget(results: Results, row: Row) -> TextTable:
    found = estimate(results.measurements[row.point], results.setup.wiring, row.deadline_s)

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
        if row.mhz == mhz and (expected := predicted.get((row.model, mhz))):
            cells = [row.model, wording.seconds(row.latency_s), wording.seconds(expected.seconds)]
            cells += [change(expected.seconds, row.latency_s)]
            if same_rail:
                cells += [format_si(row.job_energy_j, "J"), format_si(expected.job_energy_j, "J")]
                cells += [change(expected.job_energy_j, row.job_energy_j)]
            rows.append(cells)
    headers = ["Model", "Latency", "Predicted", "Difference"]
    return TextTable(headers + ["Job energy", "Predicted", "Difference"] * same_rail, rows)


def change(before: float, after: float) -> str:
    return f"{after / before - 1:+z.1%}"


def every_point(results: Results) -> TextTable:
    rows = [
        {
            "Model": row.model,
            "MHz": f"{row.mhz:g}",
            "Deadline": wording.seconds(row.deadline_s),
            "Latency": wording.seconds(row.latency_s),
            "Met": "yes" if row.met else "no",
            "Job energy": wording.job_energy(row),
            "Period energy": wording.period_energy(row),
            "Method": row.method,
        }
        for row in results.rows
    ]
    return TextTable.of(rows)


def flagged(results: Results) -> TextTable:
    found = [(point, flags, "no figures") for point, flags in results.failed.items()]
    found += [(row.point, row.flags, "measured again") for row in results.rows if row.flags]
    rows = [
        [model, flags, outcome, f"{mhz:g}", wording.seconds(deadline)]
        for (model, mhz, deadline), flags, outcome in found
    ]
    return TextTable(("Model", "Fault", "Outcome", "MHz", "Deadline"), rows, 3)


def conditions(results: Results) -> TextTable:
    setup, method = results.setup, results.setup.method
    coverages = [row.coverage for row in results.rows]
    low, high = f"{min(coverages):.0%}", f"{max(coverages):.0%}"
    share = low if low == high else f"{low} to {high}"
    temperatures = [row.temperature_c for row in results.rows if row.temperature_c is not None]
    rows = [
        ["Source", setup.source],
        ["Board", setup.board],
        ["Meter", setup.meter.replace(",", ", ")],
        ["Current", _sensing(setup.wiring)],
        ["Rail", f"{setup.wiring.rail}, ±{100 * setup.wiring.volts_tolerance:g}%: {_volts(setup)}"],
        ["Job", f"{setup.words} words, with warm caches"],
        ["Windows", f"{method.windows} a point, each of at least {method.window_s:g} s"],
        ["Coverage", f"the meter was integrating {share} of the time"],
    ]
    if temperatures:
        rows.append(["Temperature", f"{min(temperatures):.0f} to {max(temperatures):.0f} °C"])
    return TextTable(("What", "Setting"), rows, 2)


def _sensing(wiring: Wiring) -> str:
    if wiring.shunt_ohms is None:
        return "through the meter's current range"
    return f"across a shunt of {wiring.shunt_ohms:g} Ω ±{100 * wiring.shunt_tolerance:g}%"


def _volts(setup: Setup) -> str:
    volts = {mhz: setup.wiring.volts_at(mhz) for mhz in setup.steps}
    if len(set(volts.values())) == 1:
        return f"{volts[setup.steps[0]]:g} V"
    return ", ".join(f"{value:g} V at {mhz:g} MHz" for mhz, value in volts.items())
