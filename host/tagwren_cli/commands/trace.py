from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagwren.io import Output, format_si, units
from tagwren_cli.options import DURATION, PATH, SHARE, Parsed, json_option, list_of
from tagwren_cli.output import notice, print_facts, print_json, progress_bar
from tagwren_cli.output_options import OUT_PATH, writes

if TYPE_CHECKING:
    from tagwren_lab.traces.analysis import Analysis
    from tagwren_lab.traces.samples import Recording

_HERTZ = {"": 1.0, "hz": 1.0, "k": 1e3, "khz": 1e3, "mhz": 1e6}
VOLTS = Parsed("volts", partial(units.parse_quantity, units=units.prefixed("v"), example="3.3"))
RATE = Parsed("rate", partial(units.parse_quantity, units=_HERTZ, example="100kHz"))


@click.command()
@click.argument("file", type=PATH)
@click.option("-o", "--out", type=OUT_PATH, metavar="DIR", help="Write a plot and the jobs here.")
@click.option(
    "--run",
    type=OUT_PATH,
    metavar="DIR",
    help='The folder of a `measure` with resource = "external": finish it from this recording.',
)
@click.option("--volts", type=VOLTS, help="The board's supply, if the file has no voltage.")
@click.option(
    "--marker",
    metavar="CHANNEL",
    help="The channel that is high during a job: D0, or D0:low if it is low, or none to use the "
    "current.  [default: the one that changes]",
)
@click.option("--accuracy", type=SHARE, help="The recorder's limit of error, such as 1%.")
@click.option(
    "--units",
    "unit_names",
    type=list_of(click.STRING),
    metavar="UNIT,...",
    help="The units that the file does not give, such as ms,uA.",
)
@click.option("--rate", type=RATE, help="Samples a second, in place of the file's times.")
@click.option("--column", metavar="NAME", help="The board's current, if the file has several.")
@click.option("--shortest-job", type=DURATION, help="Anything shorter is a spike.")
@click.option("--shortest-rest", type=DURATION, help="Anything shorter is a dip within a job.")
@json_option
@writes
def command(
    file: Path,
    out: Output | None,
    run: Output | None,
    volts: float | None,
    marker: str | None,
    accuracy: float | None,
    unit_names: list[str] | None,
    rate: float | None,
    column: str | None,
    shortest_job: float | None,
    shortest_rest: float | None,
    as_json: bool,
) -> None:
    """Find the jobs in a recording of current, and give their time and energy.

    FILE is a CSV from a Power Profiler Kit II, a Joulescope or an Otii, a Joulescope's .jls, or any
    CSV of time and current.

    \b
    Example:
      tagwren trace ppk2.csv --volts 3.3 --marker D0 -o trace
      tagwren trace capture.jls --json
      tagwren trace ppk2.csv --run results
    """
    if run and (out or shortest_job or shortest_rest):
        raise click.UsageError(
            "With --run the results go in that folder, and the marker finds the jobs. Leave out "
            "-o, --shortest-job and --shortest-rest."
        )
    from tagwren_lab.traces import results
    from tagwren_lab.traces.analysis import analyse
    from tagwren_lab.traces.recording import open_recording

    if out:
        results.check_folder(out)
    with progress_bar() as progress:
        recording = open_recording(
            file,
            marker=marker,
            accuracy=accuracy,
            units=unit_names or (),
            rate_hz=rate,
            column=column,
            progress=progress,
        )
    if run:
        _finish_run(recording, run, volts, as_json)
        return
    analysis = analyse(recording, volts, shortest_job_s=shortest_job, shortest_rest_s=shortest_rest)
    for warning in analysis.warnings:
        notice(f"Warning: {warning}")
    files = results.write_folder(analysis, out) if out else {}
    if as_json:
        print_json(results.summary(analysis) | {name: str(path) for name, path in files.items()})
    else:
        _print_analysis(analysis, files)


def _finish_run(recording: "Recording", run: Output, volts: float | None, as_json: bool) -> None:
    from tagwren_cli.lab_output import print_results
    from tagwren_lab.measuring import read_recording

    with progress_bar() as progress:
        results = read_recording(recording, run, volts, progress=progress)
    print_results(results, as_json)


def _print_analysis(analysis: "Analysis", files: dict[str, Path]) -> None:
    from tagwren_lab.report.wording import plus_minus

    recording, figures, seen = analysis.recording, analysis.figures, analysis.survey
    by = f"the marker {recording.marker.channel}" if recording.marker else "the current"
    cut = int((~analysis.found.whole).sum())
    jobs = f"{analysis.kept.sum():,}, found from {by}"
    jobs += f"; {cut} more cut by an end of the file" if cut else ""
    means = {
        "Job energy": (figures.job_energy_j, "J"),
        "Latency": (figures.latency_s, "s"),
        "Busy power": (figures.busy_power_w, "W"),
        "Resting power": (figures.idle_power_w, "W"),
    }
    click.echo(f"The jobs in {recording.name} ({analysis.source}; means with 95% intervals):\n")
    print_facts(
        [
            ("Jobs", jobs),
            *(
                (name, plus_minus(i.value, i.uncertainty, unit))
                for name, (i, unit) in means.items()
            ),
            ("Voltage", format_si(analysis.volts, "V") + ", as given" * analysis.volts_given),
            (
                "Samples",
                f"{seen.samples:,}, {format_si(seen.interval_s, 's')} apart, "
                f"from {recording.recorder}",
            ),
            ("Limits", analysis.limits),
            *((name.capitalize(), path) for name, path in files.items()),
        ]
    )
