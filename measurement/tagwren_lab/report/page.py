"""Writing a run's table, profile, plots and page from what its folder holds."""

import logging
from collections.abc import Iterator

from tagwren.io import Output, Progress, StrPath, TagwrenError, silent
from tagwren.io.csvfile import csv_file
from tagwren.io.plotting import PLOT_FILE
from tagwren.io.table import LATEX_FILE
from tagwren.power.profile_file import PROFILE_FILE, write_profile
from tagwren_lab.report import plots, sections, wording
from tagwren_lab.report.fit import fit_profile
from tagwren_lab.report.html import PAGE_FILE, write_page
from tagwren_lab.report.trace import trace, traced_period
from tagwren_lab.runs.attempts.ranging import MAX_BURDEN_SHARE
from tagwren_lab.runs.results.collect import Results, collect
from tagwren_lab.runs.results.folder import PLOTS, PROFILE, REPORT, RESULTS, TABLES, RunFolder
from tagwren_lab.runs.results.rows import BELOW_FLOOR, COLUMNS, Row

_log = logging.getLogger(__name__)


def require_figures(results: Results) -> None:
    if results.awaiting and not results.rows and not results.failed:
        raise TagwrenError(
            f"The run in {results.folder} has no figures until its recording is read: "
            f"tagwren trace FILE --run {results.folder}"
        )
    if not results.rows:
        flags = "; ".join(dict.fromkeys(results.failed.values()))
        cause = f"every one was flagged ({flags})" if flags else "the run stopped before the first"
        raise TagwrenError(
            f"No point in {results.folder} has figures: {cause}. Run `tagwren measure` again."
        )


def write_report(run_dir: StrPath, *, progress: Progress = silent) -> Results:
    """Writes results.csv, profile.toml, report.html, plots/ and tables/, finished or not."""
    folder = RunFolder(run_dir)
    results = collect(folder)
    require_figures(results)
    out = folder.out
    progress("Writing the report", 0, 1)
    setup, base = results.setup, folder.base_profile
    fitted = fit_profile(results, base)
    best = results.recommendation
    # When nothing meets a deadline, the page is about the nearest miss.
    focus = best or results.nearest
    traced = _row_to_trace(results, focus)
    scored = (r for r in results.rows if r.deadline_s == focus.deadline_s and r.score is not None)
    ranked = results.ranked_by_score and any(scored)
    drawn = {
        "power-frequency": plots.power_by_step(setup, fitted, base),
        "energy-deadline": plots.energy_by_model(results) if best else None,
        "energy-deadline-steps": plots.energy_by_step(results, best.model) if best else None,
        "accuracy-energy": plots.accuracy(results, focus.deadline_s) if ranked else None,
        "trace": trace(results, folder, traced),
    }
    tables = {
        "choices": sections.choices(results),
        "rests": sections.rests(results),
        "spread": sections.spread(results, focus.mhz),
        "battery": sections.batteries(results, focus.deadline_s),
        "budget": sections.budget(results, focus),
        "points": sections.every_point(results),
    }
    latex = {f"{TABLES}/{name}.tex": table for name, table in tables.items() if table.rows}
    caveats = [*results.caveats, *_meter_caveats(results)]
    for caveat in caveats:
        _log.warning(caveat)
    files = {RESULTS: csv_file(COLUMNS), PROFILE: PROFILE_FILE, REPORT: PAGE_FILE}
    for plot in filter(None, drawn.values()):
        files |= plot.files(f"{PLOTS}/")
    out.check_files(files | dict.fromkeys(latex, LATEX_FILE))
    results.write_table(out)
    write_profile(fitted, out / PROFILE)
    for plot in filter(None, drawn.values()):
        plot.save(out / PLOTS)
    for name, table in latex.items():
        table.write_latex(out / name, wording.provenance(setup))
    # The trace stays, since it may be all that is left of readings that were deleted.
    undrawn = [name for name, plot in drawn.items() if not plot and name != "trace"]
    _remove_outdated(out, undrawn, [name for name, table in tables.items() if not table.rows])
    write_page(
        out / REPORT,
        "report",
        title=f"{setup.source.capitalize()} power and deadlines on {setup.board}",
        results=results,
        setup=setup,
        best=best,
        focus=focus,
        caveats=caveats,
        traced=traced,
        traced_period=traced_period(results, traced),
        plots=drawn,
        same_rail=base is not None and base.rail == setup.wiring.rail,
        say=wording,
        tables=tables,
        sections=sections,
    )
    progress("Writing the report", 1, 1)
    return results


def _remove_outdated(out: Output, plot_names: list[str], table_names: list[str]) -> None:
    """What an earlier report had and this one lacks, so that no paper goes on using it."""
    outdated = [out.path / TABLES / f"{name}.tex" for name in table_names]
    outdated = [path for path in outdated if path.is_file() and LATEX_FILE.matches(path)]
    for rows in (out.path / PLOTS / f"{name}.csv" for name in plot_names):
        # A user's own matplotlib figure looks like ours, so its numbers must be ours too.
        if rows.is_file() and plots.ROWS_FILE.matches(rows):
            outdated.append(rows)
            if (figure := rows.with_suffix(".pdf")).is_file() and PLOT_FILE.matches(figure):
                outdated.append(figure)
    for path in outdated:
        _log.info(f"Removed {path}, which this report no longer has.")
        path.unlink()


def _meter_caveats(results: Results) -> Iterator[str]:
    if faint := dict.fromkeys(row.rest for row in results.rows if BELOW_FLOOR in row.flags):
        yield (
            f"The power between jobs ({', '.join(faint)}) is below the meter's floor, so it may be "
            "far out, as its interval shows. Use a larger shunt, or a smaller current range."
        )
    if (drop := max(_burden_share(results, row) for row in results.rows)) > MAX_BURDEN_SHARE:
        yield (
            f"The meter's current range dropped about {drop:.0%} of the supply, so the board ran "
            "below its voltage, and the intervals are wide. Use a shunt."
        )


def _burden_share(results: Results, row: Row) -> float:
    one = results.measurement(row)
    if results.setup.wiring.shunt_ohms or not one.range:
        return 0.0
    return row.busy_power_w * one.range.burden_ohms / row.volts**2


def _row_to_trace(results: Results, focus: Row) -> Row:
    """A batch is flat. With no trace of its own, a periodic load at half duty shows the most."""
    if results.measurement(focus).trace:
        return focus
    periodic = [row for row in results.rows if row.method == "periodic"]
    return min(periodic, key=lambda row: abs(row.latency_s / row.deadline_s - 0.5), default=focus)
