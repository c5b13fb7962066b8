from typing import Any

import click

from tagwren import load
from tagwren.io import Output, format_size
from tagwren.sim.limits import FWINS, TUNING_WORDS, WWINS
from tagwren_cli import output
from tagwren_cli.job_options import FWIN, WWIN, Job, describe, job_options, warm_option
from tagwren_cli.options import Parsed, json_option, list_of
from tagwren_cli.output_options import output_file, plot_file, writes


def _plot_or_folder(text: str) -> Output:
    out = output_file(text)
    is_folder = not out.is_stream and (out.path.is_dir() or not out.path.suffix)
    return out / "tune.png" if is_folder else plot_file(text)


@click.command()
@click.argument("model")
@job_options(TUNING_WORDS)
@click.option(
    "--wwin",
    "wwins",
    type=list_of(WWIN),
    default=",".join(map(str, WWINS)),
    help="The word windows to try.",
)
@click.option(
    "--fwin",
    "fwins",
    type=list_of(FWIN),
    default=",".join(map(str, FWINS)),
    help="The feature windows to try.",
)
@warm_option
@click.option(
    "-o",
    "--out",
    "plot",
    type=Parsed("path", _plot_or_folder),
    default="tune.png",
    help="The heat map: a .png, .svg or .pdf file, or a folder for tune.png.",
)
@json_option
@writes
def command(model: str, job: Job, plot: Output, as_json: bool, **search: Any) -> None:
    """Find the windows at which a dense model takes the fewest cycles, and draw a heat map.

    Without FILE, the text is the bundled sample.

    \b
    Example:
      tagwren tune penn/nb-paper-dense-3000 --dcache 4KB --words 20
    """
    from tagwren.io.plotting import PLOT_FILE, save_plot
    from tagwren.sim.tune import check_dense, tune
    from tagwren.sim.tune_plot import heat_map

    plot.check(PLOT_FILE)
    check_dense(tagger := load(model))
    job = job._replace(words=job.words or TUNING_WORDS)
    with output.progress_bar() as progress:
        tuning = tune(tagger, job.text([tagger], 1).first, job.profile, progress=progress, **search)
    save_plot(heat_map(tuning), plot)
    if as_json:
        output.print_json({"board": job.profile.name, "plot": str(plot)} | tuning.to_json())
        return

    def beside(value: int, baseline: int) -> str:
        change = f" ({value / baseline - 1:+.1%})" if value != baseline else ""
        return f"{value:,}{change}"

    base = tuning.baseline
    rows = {f"Best at WWIN {base.wwin}": base, "Fewest cycles": tuning.best}
    if base.dcache_misses:
        rows["Fewest misses"] = tuning.fewest_misses
    click.echo(f"Simulated: {tuning.words:,} words on {describe(job.profile)}\n")
    output.print_table(
        ["", "WWIN", "FWIN", "Cycles", "Data-cache misses", "Workspace"],
        [
            (
                name,
                cell.wwin,
                cell.fwin,
                beside(cell.cycles, base.cycles),
                beside(cell.dcache_misses, base.dcache_misses),
                format_size(cell.workspace_bytes),
            )
            for name, cell in rows.items()
        ],
    )
    click.echo(
        f"\nUse --wwin {tuning.best.wwin} --fwin {tuning.best.fwin}. The heat map is {plot}."
    )
