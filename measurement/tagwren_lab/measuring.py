"""A whole run and its report, on a real bench or on the simulated one."""

from dataclasses import replace

from tagwren.boards.ports import is_micropython
from tagwren.io import Output, Progress, StrPath, TagwrenError, silent
from tagwren.io.clock import RealClock
from tagwren.power.profile_file import load_profile
from tagwren.sim.limits import DEFAULT_BOARD
from tagwren_lab.bench.recorder import next_recording
from tagwren_lab.bench.session import recorded_bench, simulated_bench
from tagwren_lab.report.page import write_report
from tagwren_lab.runs.harness import take_points
from tagwren_lab.runs.outside.filling import fill_run
from tagwren_lab.runs.results.collect import Results
from tagwren_lab.runs.run import Run
from tagwren_lab.traces.samples import Recording


def measure_run(run: Run, out_dir: StrPath, *, progress: Progress = silent) -> Results:
    """Writes results.csv, profile.toml and report.html.

    Points that `out_dir` already holds from the same run are kept, and flagged ones are tried
    again. However it ends, the board's clock is put back and the meter is freed. With an outside
    recorder, the files wait for `read_recording`.
    """
    with Output.of(out_dir).lock(wait=False):
        return _reported(take_points(run, out_dir, RealClock(), progress), out_dir, progress)


def rehearse(
    run: Run, out_dir: StrPath, *, meter: str | None = None, progress: Progress = silent
) -> Results:
    """`measure_run` on the simulated bench, whatever ports the run names."""
    if is_micropython(run.port):
        raise TagwrenError("The simulated bench runs only the C agent, so it cannot rehearse mpy:.")
    truth = run.profile or load_profile(DEFAULT_BOARD)
    run = replace(run, profile=truth, steps=run.steps or tuple(step.mhz for step in truth.steps))
    if run.external and meter:
        raise TagwrenError("The run file names an outside recorder, so leave the meter out.")
    with (out := Output.of(out_dir)).lock(wait=False):
        if run.external:
            with recorded_bench(run, truth, next_recording(out)) as (wired, clock, _):
                results = take_points(wired, out, clock, progress)
        else:
            with simulated_bench(run, truth, meter) as bench:
                results = take_points(bench.run, out, bench.clock, progress)
        return _reported(results, out, progress)


def read_recording(
    recording: Recording,
    run_dir: StrPath,
    volts: float | None = None,
    *,
    progress: Progress = silent,
) -> Results:
    """Finishes a run that was made for an outside recorder, as far as the recording goes."""
    with Output.of(run_dir).lock(wait=False):
        fill_run(run_dir, recording, volts, progress)
        return write_report(run_dir, progress=progress)


def _reported(results: Results, out_dir: StrPath, progress: Progress) -> Results:
    return results if results.awaiting else write_report(out_dir, progress=progress)
