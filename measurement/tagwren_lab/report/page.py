"""Writing a run's table, profile, plots and page from what its folder holds."""

from tagwren.io import Progress, StrPath, TagwrenError, silent
from tagwren.io.csvfile import csv_file
from tagwren.power.profile_file import PROFILE_FILE, write_profile
from tagwren_lab.report import plots, sections, wording
from tagwren_lab.report.fit import fit_profile
from tagwren_lab.report.html import PAGE_FILE, write_page
from tagwren_lab.runs.folder import PLOTS, PROFILE, REPORT, RESULTS, RunFolder
from tagwren_lab.runs.results import COLUMNS, Results, Row, collect


def require_figures(results: Results) -> None:
    if not results.rows:
        flags = "; ".join(dict.fromkeys(results.failed.values()))
        cause = f"every one was flagged ({flags})" if flags else "the run stopped before the first"
        raise TagwrenError(
            f"No point in {results.folder} has figures: {cause}. Run `tagwren measure` again."
        )


def write_report(run_dir: StrPath, *, progress: Progress = silent) -> Results:
    """Writes results.csv, profile.toml, report.html and plots/, for a finished run or not."""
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
    drawn = {
        "power": plots.power_by_step(setup, fitted, base),
        "by_model": plots.energy_by_model(results) if best else None,
        "by_step": plots.energy_by_step(results, best.model) if best else None,
        "accuracy": plots.accuracy(results, focus.deadline_s) if results.ranked_by_score else None,
        "trace": plots.trace(results, folder, traced),
    }
    files = {RESULTS: csv_file(COLUMNS), PROFILE: PROFILE_FILE, REPORT: PAGE_FILE}
    for plot in filter(None, drawn.values()):
        files |= plot.files(f"{PLOTS}/")
    out.check_files(files)
    results.write_table(out)
    write_profile(fitted, out / PROFILE)
    for plot in filter(None, drawn.values()):
        plot.save(out / PLOTS)
    write_page(
        out / REPORT,
        "report",
        title=f"{setup.source.capitalize()} power and deadlines on {setup.board}",
        results=results,
        setup=setup,
        best=best,
        focus=focus,
        traced=traced,
        plots=drawn,
        same_rail=base is not None and base.rail == setup.wiring.rail,
        say=wording,
        tables=sections,
    )
    progress("Writing the report", 1, 1)
    return results


def _row_to_trace(results: Results, focus: Row) -> Row:
    """A periodic load shows jobs and idling in turn, best of all at half duty. A batch is flat."""
    periodic = [row for row in results.rows if row.method == "periodic"]
    return min(periodic, key=lambda row: abs(row.latency_s / row.deadline_s - 0.5), default=focus)
