"""The report's tables, as text."""

import itertools

from tagwren.io import format_si
from tagwren.io.table import TextTable
from tagwren.planning.reasons import doing
from tagwren_lab.report import wording
from tagwren_lab.report.fit import fit_rest
from tagwren_lab.runs.results.collect import Results
from tagwren_lab.runs.results.records import Setup
from tagwren_lab.runs.results.rows import BELOW_FLOOR, Row, faults_of, point_of


def choices(results: Results) -> TextTable:
    """The recommendation for each deadline."""
    headers = ("Deadline", "Model", "Rest", "MHz", "Period energy", "Job energy", "Worst time")
    rows = []
    for deadline in results.setup.deadlines:
        cells = ["none meets it", "", "", "", "", ""]
        if row := results.best(deadline):
            cells = [row.model, row.rest, f"{row.mhz:g}", wording.period_energy(row)]
            cells += [wording.job_energy(row), wording.seconds(row.worst_latency_s)]
        rows.append([wording.seconds(deadline), *cells])
    return TextTable(headers, rows, 3)


def reasons(results: Results) -> list[tuple[str, str]]:
    """Each choice, and why it wins at the tightest of its deadlines."""
    found = []
    chosen = filter(None, map(results.best, results.setup.deadlines))
    for (model, mhz, rest), group in itertools.groupby(chosen, lambda r: (r.model, r.mhz, r.rest)):
        rows = list(group)
        span = dict.fromkeys(wording.seconds(row.deadline_s) for row in (rows[0], rows[-1]))
        choice = f"Within {' to '.join(span)}: {model} at {mhz:g} MHz, with {doing(rest)}."
        found.append((choice, results.why(rows[0])))
    return found


def batteries(results: Results, deadline: float) -> TextTable:
    rows = [
        {
            "Model": row.model,
            "Rest": row.rest,
            "MHz": f"{row.mhz:g}",
            "Added to a period": wording.joules(row.added_energy_j),
            "Battery life": wording.battery_life(row),
        }
        for row in results.cheapest(deadline)
    ]
    return TextTable.of(rows, 2)


def rests(results: Results) -> TextTable:
    rows = []
    for rest in filter(None, (fit_rest(results, name) for name in results.rests)):
        power, energy = rest.power_w, rest.wake_energy_j
        rows.append(
            {
                "Rest": rest.name + " (below the meter's floor)" * (power.note == BELOW_FLOOR),
                "Power": wording.plus_minus(power.value, power.uncertainty or 0, "W"),
                "Time to wake": wording.seconds(rest.wake_time.value),
                "Energy to wake": wording.plus_minus(energy.value, energy.uncertainty or 0, "J"),
            }
        )
    return TextTable.of(rows)


def spread(results: Results, mhz: float) -> TextTable:
    """How much a job differs between passages, beside how well the bench knows its energy."""
    rows = [
        {
            "Model": row.model,
            "Passages": str(row.passages),
            "Mean time": wording.seconds(row.latency_s),
            "Worst": wording.seconds(row.worst_latency_s),
            "Between texts": f"±{row.text_spread:.1%}",
            "Interval": f"±{row.job_uncertainty_j / row.job_energy_j:.2%}",
        }
        for row in results.by_step()
        if row.mhz == mhz and row.passages > 1
    ]
    return TextTable.of(rows)


def budget(results: Results, row: Row) -> TextTable:
    found = results.estimate(row)

    def shares(job: float, period: float) -> list[str]:
        return [f"{abs(job / row.job_energy_j):.3%}", f"{abs(period / row.period_energy_j):.3%}"]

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
            "Rest": row.rest,
            "MHz": f"{row.mhz:g}",
            "Deadline": wording.seconds(row.deadline_s),
            "Mean time": wording.seconds(row.latency_s),
            "Worst": wording.seconds(row.worst_latency_s),
            "Met": "yes" if row.met else "no",
            "Job energy": wording.job_energy(row),
            "Period energy": wording.period_energy(row),
            "Method": row.method,
        }
        for row in results.rows
    ]
    return TextTable.of(rows, 2)


def flagged(results: Results) -> TextTable:
    found = [(point, flags, "no figures") for point, flags in results.failed.items()]
    retried = filter(faults_of, results.rows)
    found += [(point_of(row), faults_of(row), "measured again") for row in retried]
    rows = [
        [model, flags, outcome, f"{mhz:g}", wording.seconds(deadline)]
        for (model, mhz, deadline), flags, outcome in found
    ]
    rows += [[name, flags, "no figures", "", ""] for name, flags in results.failed_rests.items()]
    return TextTable(("Model or rest", "Fault", "Outcome", "MHz", "Deadline"), rows, 3)


def conditions(results: Results) -> TextTable:
    setup, method = results.setup, results.setup.method
    coverages = [row.coverage for row in results.rows]
    low, high = f"{min(coverages):.0%}", f"{max(coverages):.0%}"
    share = low if low == high else f"{low} to {high}"
    temperatures = [row.temperature_c for row in results.rows if row.temperature_c is not None]
    rows = [
        ["Source", setup.source],
        ["Board", setup.board],
        ["Meter", setup.recorder or setup.meter.replace(",", ", ")],
        ["Current", _sensing(setup)],
        ["Rail", f"{setup.wiring.rail}, ±{100 * setup.wiring.volts_tolerance:g}%: {_volts(setup)}"],
        ["Job", f"{setup.job}, with {method.caches} caches"],
        ["Passages", str(max(row.passages for row in results.rows))],
        ["Margin", f"{100 * setup.margin:g}%"],
        ["Windows", f"{method.windows} a point, each of at least {method.window_s:g} s"],
        ["Coverage", f"the meter was integrating {share} of the time"],
    ]
    if setup.trigger:
        rows.append(["Trigger", "the marker pin, for periodic loads and traces"])
    if temperatures:
        rows.append(["Temperature", f"{min(temperatures):.0f} to {max(temperatures):.0f} °C"])
    return TextTable(("What", "Setting"), rows, 2)


def _sensing(setup: Setup) -> str:
    wiring = setup.wiring
    if wiring.current_limit:
        return f"supplied by the meter, up to {format_si(wiring.current_limit, 'A')}"
    if wiring.shunt_ohms is None:
        return "through the recorder" if setup.external else "through the meter's current range"
    return f"across a shunt of {wiring.shunt_ohms:g} Ω ±{100 * wiring.shunt_tolerance:g}%"


def _volts(setup: Setup) -> str:
    volts = {mhz: setup.wiring.volts_at(mhz) for mhz in setup.steps}
    if len(set(volts.values())) == 1:
        return f"{volts[setup.steps[0]]:g} V"
    return ", ".join(f"{value:g} V at {mhz:g} MHz" for mhz, value in volts.items())
