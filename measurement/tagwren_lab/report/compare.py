"""Runs side by side, each against the first."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path

from tagwren.io import Output, StrPath, TagwrenError
from tagwren.io.csvfile import csv_file, write_csv
from tagwren.io.table import LATEX_FILE, TextTable
from tagwren.planning import ranking
from tagwren_lab.report import plots, sections, wording
from tagwren_lab.report.difference import Difference, differences, shared_parts
from tagwren_lab.report.fit import fit_profile
from tagwren_lab.report.html import PAGE_FILE, write_page
from tagwren_lab.report.page import require_figures
from tagwren_lab.runs.results.collect import Results, read_results
from tagwren_lab.runs.results.records import Setup

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunComparison:
    page: Path
    runs: dict[str, Results]
    differences: tuple[Difference, ...]

    def summary(self) -> TextTable:
        headers = ("Run", "Source", "Choice", "Deadline", "Job energy", "Period energy")
        rows = []
        for name, results in self.runs.items():
            cells = ["none is in time", "", "", ""]
            if row := results.recommendation:
                cells = [f"{row.model} at {row.mhz:g} MHz", wording.seconds(row.deadline_s)]
                cells += [wording.job_energy(row), wording.period_energy(row)]
            rows.append([name, wording.provenance(results.setup), *cells])
        return TextTable(headers, rows, 3)


def compare(
    run_dirs: Sequence[StrPath], out_dir: StrPath, *, independent: bool = False
) -> RunComparison:
    """Writes comparison.html, .csv and .tex, and changes nothing of the runs' own.

    With `independent`, parts of the benches that are described alike are not taken to be the same.
    """
    runs = dict(zip(_names(run_dirs), map(read_results, run_dirs), strict=True))
    for results in runs.values():
        require_figures(results)
    out, (first, *others) = Output.of(out_dir), runs
    headers = [column.name for column in fields(Difference)]
    drawn = _plots(runs)
    files = {name: kind for plot in drawn for name, kind in plot.files().items()}
    files |= {"comparison.csv": csv_file(headers), "comparison.tex": LATEX_FILE}
    out.check_files({"comparison.html": PAGE_FILE} | files)
    base = runs[first]
    shared = {n: [] if independent else shared_parts(base.setup, runs[n].setup) for n in others}
    found = tuple(d for n in others for d in differences(base, n, runs[n], shared[n]))
    comparison = RunComparison(out.path / "comparison.html", runs, found)
    caveats = list(_caveats([results.setup for results in runs.values()]))
    for caveat in caveats:
        _log.warning(caveat)

    for plot in drawn:
        plot.save(out)
    write_csv(out / "comparison.csv", headers, map(astuple, found))
    comparison.summary().write_latex(out / "comparison.tex", "sources as marked")
    write_page(
        out / "comparison.html",
        "comparison",
        title=f"{', '.join(others)} against {first}",
        comparison=comparison,
        first=first,
        caveats=caveats,
        shared=shared,
        plots=drawn,
        changes={name: _changes([d for d in found if d.run == name]) for name in others},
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


def _changes(differences: list[Difference]) -> TextTable:
    rows = [
        {
            "Model": one.model,
            "MHz": f"{one.mhz:g}",
            "Latency": sections.change(one.first_latency_s, one.latency_s),
            "Job energy": sections.change(one.first_job_energy_j, one.job_energy_j)
            + f" ± {one.uncertainty_j / one.first_job_energy_j:.2%}",
            "Significant": "yes" if one.significant else "no",
        }
        for one in differences
    ]
    return TextTable.of(rows)


def _caveats(setups: list[Setup]) -> Iterator[str]:
    if len({setup.wiring.rail for setup in setups}) > 1:
        yield "The runs are on different rails, so their power is not of the same thing."
    if len({setup.raw for setup in setups}) > 1:
        yield "One run's jobs started from raw text and another's from tokens, so they differ."
    elif len({setup.request.get("text") for setup in setups}) > 1:
        yield "The runs tagged different text, so their jobs differ."
    if len({setup.period for setup in setups}) > 1:
        yield "The runs have different periods, so their period energies do not compare."
    files = {(model.name, model.crc32) for setup in setups for model in setup.models}
    if len(files) > len(dict(files)):
        yield "Models of the same name are different files in these runs."
    if len({setup.method.caches for setup in setups}) > 1:
        yield "One run's caches were cold and another's warm, so their jobs differ."
    models = list({model.crc32: model for setup in setups for model in setup.models}.values())
    yield from [refusal] if (refusal := ranking.refusal(models)) else ranking.caveats(models)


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
