from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from tagwren.boards.table import SIMULATED_BOARDS
from tagwren.io import Output, TagwrenError, units
from tagwren.power.profile import Caches, board_names
from tagwren.sim.limits import DEFAULT_BOARD
from tagwren_cli.job_options import chosen_profile, passages_option, profile_option, raw_option
from tagwren_cli.options import DURATION, PATH, SHARE, Parsed, json_option, list_of
from tagwren_cli.output import print_facts, print_json, print_result, progress_bar
from tagwren_cli.output_options import OUT_PATH, guarded, output_file, writes
from tagwren_cli.signals import stopping_cleanly
from tagwren_lab.meters.drivers import DEFAULT_METER, SCPI_METERS, meter_name

if TYPE_CHECKING:
    from tagwren_lab.runs.run import Run


def _deadlines(text: str) -> str | list[float]:
    if text.strip().lower() == "auto":
        return "auto"
    return [units.parse_duration(part) for part in text.split(",")]


def _board(text: str) -> str:
    """A dry run can take any board, but only some have firmware to simulate."""
    if text.lower() not in board_names():
        raise TagwrenError(f"{text!r} is not one of {', '.join(SIMULATED_BOARDS)}.")
    return text.lower()


@click.command()
@click.argument("run_file", metavar="[RUN.toml]", type=PATH, required=False)
@click.option(
    "-o", "--out", type=OUT_PATH, metavar="DIR", help="The folder to write, or to resume."
)
@click.option("--init", is_flag=True, help="Write a commented run file, by default run.toml.")
@click.option("--dry-run", is_flag=True, help="Check the run and estimate its time; touch nothing.")
@click.option("--sim", is_flag=True, help="Use the simulated board and meter.")
@click.option(
    "--meter",
    metavar="NAME",
    help=f"With --sim: {', '.join(SCPI_METERS.names)}.  [default: {DEFAULT_METER}]",
)
@click.option(
    "--models",
    metavar="DIR",
    multiple=True,
    help="With --sim: a folder of models, a ready name or a model file. May be repeated.",
)
@click.option(
    "--board",
    type=Parsed("board", _board),
    metavar=f"[{'|'.join(SIMULATED_BOARDS)}]",
    help=f"With --sim: a built-in board.  [default: {DEFAULT_BOARD}]",
)
@profile_option
@click.option(
    "--text",
    type=PATH,
    metavar="FILE",
    help="With --sim: the text, or the models' commands.  [default: a sample]",
)
@click.option(
    "--words",
    type=click.IntRange(1),
    help="With --sim: a job's words.  [default: 200; with intents, whole utterances]",
)
@passages_option
@raw_option
@click.option(
    "--caches",
    type=click.Choice(get_args(Caches), case_sensitive=False),
    help="Whether they are emptied before each job.  [default: as the run file says, or cold]",
)
@click.option(
    "--period", type=DURATION, help="With --sim: the time between jobs.  [default: each deadline]"
)
@click.option("--margin", type=SHARE, help="With --sim: added to the worst time.  [default: 0%]")
@click.option(
    "--deadlines",
    type=Parsed("time,...", _deadlines),
    help="With --sim: the deadlines, or auto.  [default: 1.5s,2s,2.5s,3s]",
)
@click.option(
    "--steps",
    type=list_of(Parsed("mhz", lambda text: units.parse_quantity(text, units.MEGAHERTZ, "104"))),
    metavar="MHZ,...",
    help="With --sim: the clock steps.  [default: all]",
)
@click.option(
    "--seed",
    type=click.IntRange(0, units.MAX_SEED),
    help="With --sim: the same inputs and seed give the same result.  [default: 0]",
)
@json_option
@writes
def command(
    run_file: Path | None,
    out: Output | None,
    init: bool,
    dry_run: bool,
    sim: bool,
    meter: str | None,
    caches: Caches | None,
    raw: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Measure latency, power and energy for each model, clock step and deadline.

    RUN.toml names the board, the meter and the wiring. The same command again resumes a run that
    was stopped. With --sim no hardware is needed: give --models, or a run file to rehearse.

    \b
    Example:
      tagwren measure --sim --models penn -o out
      tagwren measure --init run.toml
      tagwren measure run.toml -o results
    """
    given = {name: value for name, value in options.items() if value not in (None, ())}
    if init:
        if out or dry_run or sim or meter or caches or raw or given:
            raise click.UsageError(
                "--init takes only a file's name: tagwren measure --init run.toml"
            )
        from tagwren_lab.runs.runfile import write_example

        path = run_file or Path("run.toml")
        write_example(out := replace(guarded(output_file(str(path))), inputs=()))
        advice = f"Edit it, then check it: tagwren measure {path} --dry-run"
        if not out.stdout:
            print_result(as_json, {"run_file": str(path)}, f"Wrote {path}. {advice}")
        return
    if run_file and given:
        raise click.UsageError(f"Set {next(iter(given))} in the run file, not with an option.")
    if not run_file and not (sim and "models" in given):
        raise click.UsageError("Give a run file (--init writes one), or --sim and --models.")
    if meter and not sim:
        raise click.UsageError("--meter goes with --sim. A real meter is named in the run file.")
    if not out and not dry_run:
        raise click.UsageError("Missing option '-o': the folder for the results.")

    from tagwren_cli.lab_output import print_awaiting, print_results
    from tagwren_lab.api import requested_run
    from tagwren_lab.measuring import measure_run, rehearse

    meter = meter and meter_name(meter)
    if not run_file:
        given["board"] = chosen_profile(given.get("board"), given.pop("profile", None))
    run = requested_run(run_file, out, caches, raw, **given)
    if dry_run or not out:
        _forecast(run, as_json)
        return
    with progress_bar() as progress, stopping_cleanly():
        if sim:
            results = rehearse(run, out, meter=meter, progress=progress)
        else:
            results = measure_run(run, out, progress=progress)
    if results.awaiting:
        print_awaiting(results, as_json)
    else:
        print_results(results, as_json)


def _forecast(run: "Run", as_json: bool) -> None:
    from tagwren.sim.job import describe_job
    from tagwren_lab.report import wording
    from tagwren_lab.runs.dry_run import forecast

    found = forecast(run)
    if as_json:
        print_json(asdict(found))
        return
    print_facts(
        [
            ("Models", ", ".join(found.models)),
            ("Steps", ", ".join(f"{mhz:g}" for mhz in found.steps) + " MHz"),
            ("Deadlines", ", ".join(map(wording.seconds, found.deadlines))),
            (
                "Points",
                f"{found.points}, of {describe_job(found.words, found.raw, found.commands)} each",
            ),
            ("Duration", f"about {units.format_duration(found.seconds)} on a real bench"),
            ("Assumed", found.assumes),
        ]
    )
