"""Runs side by side, each against the first."""

import logging
import math
import os
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from tagwren.io import Output, StrPath, TagwrenError
from tagwren.io.csvfile import csv_file, write_csv
from tagwren_lab.report import plots, sections, wording
from tagwren_lab.report.fit import fit_profile
from tagwren_lab.report.html import PAGE_FILE, write_page
from tagwren_lab.report.page import require_figures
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
    out.check_files({"comparison.html": PAGE_FILE, "comparison.csv": csv_file(headers)})
    differences = tuple(d for name in others for d in _differences(runs[first], name, runs[name]))
    comparison = RunComparison(out.path / "comparison.html", runs, differences)
    caveats = _caveats(runs)
    for caveat in caveats:
        _log.warning(caveat)

    drawn = [_power(runs), _energy(runs)]
    for plot in filter(None, drawn):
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


def _differences(first: Results, name: str, other: Results) -> list[Difference]:
    before = {(row.model, row.mhz): row for row in first.by_step()}
    differences = []
    for row in other.by_step():
        if old := before.get((row.model, row.mhz)):
            gap = row.job_energy_j - old.job_energy_j
            doubt = math.hypot(row.job_uncertainty_j, old.job_uncertainty_j)
            differences.append(
                Difference(
                    *(name, row.model, row.mhz, old.latency_s, row.latency_s),
                    *(old.job_energy_j, row.job_energy_j, gap, doubt, abs(gap) > doubt),
                    *(old.source, row.source, old.rail, row.rail),
                )
            )
    return differences


def _changes(differences: list[Difference]) -> sections.TextTable:
    rows = [
        [
            one.model,
            f"{one.mhz:g}",
            sections.change(one.first_latency_s, one.latency_s),
            sections.change(one.first_job_energy_j, one.job_energy_j)
            + f" ± {one.uncertainty_j / one.first_job_energy_j:.1%}",
            "yes" if one.significant else "no",
        ]
        for one in differences
    ]
    return sections.TextTable(("Model", "MHz", "Latency", "Job energy", "Significant"), rows)


def _caveats(runs: dict[str, Results]) -> list[str]:
    setups = [results.setup for results in runs.values()]
    files = {(model.name, model.crc32) for setup in setups for model in setup.models}
    unlike = {
        "The runs are on different rails, so their power is not of the same thing.": (
            len({setup.wiring.rail for setup in setups}) > 1
        ),
        "The runs tagged different text, so their jobs differ.": (
            len({setup.request.get("text") for setup in setups}) > 1
        ),
        "Models of the same name are different files in these runs.": (
            len(files) > len(dict(files))
        ),
    }
    return [caveat for caveat in unlike if unlike[caveat]]


def _provenance(runs: dict[str, Results]) -> str:
    labels = {wording.provenance(results.setup) for results in runs.values()}
    return labels.pop() if len(labels) == 1 else "sources and rails as marked"


def _label(name: str, runs: dict[str, Results]) -> str:
    own = wording.provenance(runs[name].setup)
    return name if own == _provenance(runs) else f"{name} ({own})"


def _power(runs: dict[str, Results]) -> plots.Plot:
    figure, axes = plots.canvas("Power", _provenance(runs), "Clock, MHz", "")
    rows = []
    for index, (name, results) in enumerate(runs.items()):
        rows += plots.draw_power(axes, fit_profile(results, None), _label(name, runs), index)
    axes.set_ylim(bottom=0)
    plots.add_legend(figure, axes)
    return plots.Plot("compared-power", figure, plots.POWER_HEADERS, rows)


def _energy(runs: dict[str, Results]) -> plots.Plot | None:
    series = {
        _label(name, runs): list(filter(None, map(results.best, results.setup.deadlines)))
        for name, results in runs.items()
    }
    if not any(series.values()):
        return None
    figure, axes = plots.canvas("Energy", _provenance(runs), "Deadline", "Energy of one period")
    plots.draw_deadlines(axes, series)
    plots.add_legend(figure, axes)
    keys = (
        "model",
        "mhz",
        "deadline_s",
        "period_energy_j",
        "period_uncertainty_j",
        "source",
        "rail",
    )
    rows = [[name, *(getattr(row, key) for key in keys)] for name in series for row in series[name]]
    return plots.Plot("compared-energy", figure, ("run", *keys), rows)
