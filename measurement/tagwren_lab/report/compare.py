"""Runs side by side, each against the first."""

import logging
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path

from tagwren.io import Output, StrPath, TagwrenError
from tagwren.io.csvfile import csv_file, write_csv
from tagwren_lab.report import plots, sections, wording
from tagwren_lab.report.fit import fit_profile
from tagwren_lab.report.html import PAGE_FILE, write_page
from tagwren_lab.report.page import require_figures
from tagwren_lab.runs.records import Setup
from tagwren_lab.runs.results import Results, read_results

_log = logging.getLogger(__name__)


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
    """Half of the difference's 95% interval, if the two runs' errors are independent."""
    significant: bool
    first_source: str
    source: str
    first_rail: str
    rail: str


@dataclass(frozen=True)
class RunComparison:
    page: Path
    runs: dict[str, Results]
    differences: tuple[Difference, ...]

    def summary(self) -> sections.TextTable:
        headers = ("Run", "Source", "Choice", "Deadline", "Job energy", "Period energy")
        rows = []
        for name, results in self.runs.items():
            cells = ["none is in time", "", "", ""]
            if row := results.recommendation:
                cells = [f"{row.model} at {row.mhz:g} MHz", wording.seconds(row.deadline_s)]
                cells += [wording.job_energy(row), wording.period_energy(row)]
            rows.append([name, wording.provenance(results.setup), *cells])
        return sections.TextTable(headers, rows, 3)


def compare(run_dirs: Sequence[StrPath], out_dir: StrPath) -> RunComparison:
    """Writes comparison.html and comparison.csv, and changes nothing of the runs' own."""
    runs = dict(zip(_names(run_dirs), map(read_results, run_dirs), strict=True))
    for results in runs.values():
        require_figures(results)
    out, (first, *others) = Output.of(out_dir), runs
    headers = [column.name for column in fields(Difference)]
    drawn = _plots(runs)
    files = {name: kind for plot in drawn for name, kind in plot.files().items()}
    out.check_files({"comparison.html": PAGE_FILE, "comparison.csv": csv_file(headers)} | files)
    differences = tuple(d for name in others for d in _differences(runs[first], name, runs[name]))
    comparison = RunComparison(out.path / "comparison.html", runs, differences)
    caveats = list(_caveats([results.setup for results in runs.values()]))
    for caveat in caveats:
        _log.warning(caveat)

    for plot in drawn:
        plot.save(out)
    write_csv(out / "comparison.csv", headers, map(astuple, differences))
    write_page(
        out / "comparison.html",
        "comparison",
        title=f"{', '.join(others)} against {first}",
        comparison=comparison,
        first=first,
        caveats=caveats,
        plots=drawn,
        changes={name: _changes([d for d in differences if d.run == name]) for name in others},
        tables=sections,
    )
    return comparison


def _names(run_dirs: Sequence[StrPath]) -> list[str]:
    """Each folder's own name, with as much of its path as tells it from the others."""
    paths = [Path(folder).resolve() for folder in run_dirs]
    if len(set(paths)) < len(paths):
        raise TagwrenError("The same folder is given twice. Name two different runs.")
    if len({path.name for path in paths}) == len(paths):
        return [path.name for path in paths]
    shared = Path(os.path.commonpath([path.parent for path in paths]))
    return [path.relative_to(shared).as_posix() for path in paths]


def _differences(first: Results, name: str, other: Results) -> Iterator[Difference]:
    before = {(row.model, row.mhz): row for row in first.by_step()}
    for row in other.by_step():
        if old := before.get((row.model, row.mhz)):
            gap = row.job_energy_j - old.job_energy_j
            uncertainty = math.hypot(row.job_uncertainty_j, old.job_uncertainty_j)
            yield Difference(
                *(name, row.model, row.mhz, old.latency_s, row.latency_s),
                *(old.job_energy_j, row.job_energy_j, gap, uncertainty, abs(gap) > uncertainty),
                *(old.source, row.source, old.rail, row.rail),
            )


def _changes(differences: list[Difference]) -> sections.TextTable:
    rows = [
        {
            "Model": one.model,
            "MHz": f"{one.mhz:g}",
            "Latency": sections.change(one.first_latency_s, one.latency_s),
            "Job energy": sections.change(one.first_job_energy_j, one.job_energy_j)
            + f" ± {one.uncertainty_j / one.first_job_energy_j:.1%}",
            "Significant": "yes" if one.significant else "no",
        }
        for one in differences
    ]
    return sections.TextTable.of(rows)


def _caveats(setups: list[Setup]) -> Iterator[str]:
    if len({setup.wiring.rail for setup in setups}) > 1:
        yield "The runs are on different rails, so their power is not of the same thing."
    if len({setup.request.get("text") for setup in setups}) > 1:
        yield "The runs tagged different text, so their jobs differ."
    files = {(model.name, model.crc32) for setup in setups for model in setup.models}
    if len(files) > len(dict(files)):
        yield "Models of the same name are different files in these runs."


def _plots(runs: dict[str, Results]) -> list[plots.Plot]:
    """Power, and energy if any run meets a deadline. Sources that differ go in the legend."""
    sources = {name: wording.provenance(results.setup) for name, results in runs.items()}
    source, *others = set(sources.values())
    if others:
        source = "sources and rails as marked"
    labels = {name: f"{name} ({sources[name]})" if others else name for name in runs}
    profiles = {labels[name]: fit_profile(results, None) for name, results in runs.items()}
    power = plots.power_plot("compared-power", "Power", source, profiles)
    best = {
        labels[name]: list(filter(None, map(results.best, results.setup.deadlines)))
        for name, results in runs.items()
    }
    if not any(best.values()):
        return [power]
    energy = plots.energy_plot("compared-energy", "Energy", source, best)
    run_column = [label for label, rows in best.items() for _ in rows]
    rows = [[label, *cells] for label, cells in zip(run_column, energy.rows, strict=True)]
    return [power, replace(energy, headers=("run", *energy.headers), rows=rows)]
