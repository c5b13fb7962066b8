"""A whole run: every model, step and deadline, in a shuffled order, resumed where it stopped."""

import logging
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from tagwren.boards.board import Board, BoardError, BoardRestarted, Status
from tagwren.boards.ports import open_board
from tagwren.io import Progress, StrPath, TagwrenError, silent
from tagwren.io.clock import Clock
from tagwren.power.profile import Profile, board_names
from tagwren.power.profile_file import load_profile
from tagwren.sim.simulate import simulate
from tagwren_lab.meters.connect import open_meter
from tagwren_lab.runs import ranging
from tagwren_lab.runs.folder import RunFolder, open_for
from tagwren_lab.runs.inputs import RunInputs, describe, load_inputs
from tagwren_lab.runs.point import Attempt, Instruments
from tagwren_lab.runs.records import Point, PredictedJob, Setup
from tagwren_lab.runs.results import Results, collect
from tagwren_lab.runs.run import Run

_log = logging.getLogger(__name__)
_TRIES = 2
_AUTO_DEADLINES = 4
_AUTO_MARGIN = 1.1
_AUTO_TIMINGS = 3


def take_points(run: Run, out_dir: StrPath, clock: Clock, progress: Progress = silent) -> Results:
    """Measures every point, on a real or virtual clock. It writes results.csv but no report."""
    inputs = load_inputs(run)
    folder = open_for(out_dir, describe(run, inputs))
    setup = folder.setup
    if setup and folder.done and folder.done >= set(setup.points):
        _log.info("Every point is already in %s.", folder.path)
    else:
        try:
            setup = _take(run, inputs, folder, clock, progress)
        except TagwrenError as error:
            if not folder.done:
                raise
            raise type(error)(f"{error} {_saved(folder)}") from error
        except KeyboardInterrupt:
            if folder.done:
                _log.info("Stopped. %s", _saved(folder))
            raise
    predictions = setup.predictions or _predict(inputs, folder.base_profile, progress)
    folder.save_setup(replace(setup, battery=run.battery, predictions=predictions))
    return collect(folder)


def _saved(folder: RunFolder) -> str:
    total = len(folder.setup.points) if folder.setup else 0
    return (
        f"{len(folder.done)} of {total} points are saved in {folder.path}; "
        "the same command goes on from there."
    )


def _take(
    run: Run, inputs: RunInputs, folder: RunFolder, clock: Clock, progress: Progress
) -> Setup:
    with open_meter(run.meter, clock) as meter:
        # The meter goes first: behind an open shunt the board has no power and would seem absent.
        ranging.pilot(meter, run.wiring)
        with open_board(run.port) as board, _restoring_clock(board) as status:
            instruments = Instruments(board, meter, clock, inputs)
            if setup := folder.to_resume({"meter": meter.identity, "board": status.board}):
                _log.info(
                    "Resuming: %d of %d points are done.", len(folder.done), len(setup.points)
                )
            else:
                setup = _set_up(run, instruments, status)
                built_in = load_profile(status.board) if status.board in board_names() else None
                folder.start(setup, run.profile or built_in)
            _sweep(instruments, folder, setup, progress)
    return setup


@contextmanager
def _restoring_clock(board: Board) -> Iterator[Status]:
    status = board.status()
    try:
        yield status
    finally:
        try:
            with suppress(BoardRestarted):
                board.stop_repeat()
            if status.mhz in status.steps_mhz:
                board.set_clock(status.mhz)
        except BoardError:
            _log.warning("The board's clock could not be put back to %g MHz.", status.mhz)


def _set_up(run: Run, instruments: Instruments, status: Status) -> Setup:
    own_steps = status.steps_mhz or tuple(filter(None, [status.mhz]))
    if not own_steps:
        raise TagwrenError(
            f"The {status.board} at {run.port} can neither set nor tell its clock. "
            "On Linux, the agent needs cpufreq, and root to use it."
        )
    steps = tuple(float(mhz) for mhz in run.steps or own_steps)
    for mhz in steps:
        if not any(abs(mhz - known) < 1e-3 for known in own_steps):
            known = ", ".join(f"{step:g}" for step in own_steps)
            raise TagwrenError(f"{status.board} has no step of {mhz:g} MHz. Choose from {known}.")
        run.wiring.volts_at(mhz)
    for tagger in instruments.inputs.taggers.values():
        instruments.board.check_fit(tagger)
    deadlines = _timed_deadlines(instruments, steps) if run.deadlines == "auto" else run.deadlines
    return Setup(
        request=describe(run, instruments.inputs),
        source="simulated" if instruments.meter.simulated else "measured",
        meter=instruments.meter.identity,
        board=status.board,
        wiring=run.wiring,
        method=run.method,
        battery=run.battery,
        words=instruments.inputs.words,
        models=instruments.inputs.models,
        steps=steps,
        deadlines=deadlines,
    )


def _timed_deadlines(instruments: Instruments, steps: Sequence[float]) -> tuple[float, ...]:
    latencies = []
    for model in instruments.inputs.taggers:
        instruments.load(model)
        for mhz in (min(steps), max(steps)):
            instruments.set_clock(mhz)
            # The slowest of a few, since timings vary under Linux.
            latencies.append(
                max(instruments.board.time_job(cold=True) for _ in range(_AUTO_TIMINGS))
            )
    return auto_deadlines(latencies)


def auto_deadlines(latencies: Sequence[float]) -> tuple[float, ...]:
    """Round deadlines, from one that only the quickest job meets to one that all do."""
    low, high = (_AUTO_MARGIN * max(limit(latencies), 1e-6) for limit in (min, max))
    spread = np.geomspace(low, max(high, 2 * low), _AUTO_DEADLINES)
    return tuple(sorted({float(f"{seconds:.2g}") for seconds in spread}))


def _shuffled(setup: Setup) -> list[Point]:
    """Each model's points stay together, since flashing at every point would wear the board."""
    rng = random.Random(setup.method.seed)
    turn = {model.name: rng.random() for model in setup.models}
    return sorted(setup.points, key=lambda point: (turn[point[0]], rng.random()))


def _sweep(instruments: Instruments, folder: RunFolder, setup: Setup, progress: Progress) -> None:
    points, tried = _shuffled(setup), folder.done
    for point in points:
        progress("Measuring", len(tried), len(points))
        if point in tried:
            continue
        model, mhz, _ = point
        result = None
        for _ in range(_TRIES):
            instruments.load(model)
            result = Attempt(instruments, folder, setup, point).run(previous=result)
            folder.add(result)
            collect(folder).write_table(folder.out)
            if not result.flags:
                break
            _log.warning(
                "%s at %g MHz: %s. That try is left out.", model, mhz, "; ".join(result.flags)
            )
        tried |= set(folder.measurements[-1].points)
    progress("Measuring", len(points), len(points))


def _predict(
    inputs: RunInputs, profile: Profile | None, progress: Progress
) -> tuple[PredictedJob, ...]:
    if profile is None or profile.core is None:
        return ()
    predictions = []
    for done, (name, tagger) in enumerate(inputs.taggers.items()):
        progress("Predicting", done, len(inputs.taggers))
        try:
            steps = simulate(tagger, inputs.sentences, profile, warm=True).steps
        except TagwrenError as error:
            _log.warning("There is no prediction for %s: %s", name, error)
            continue
        predictions += [PredictedJob(name, s.mhz, s.seconds, s.job_energy_j) for s in steps]
    return tuple(predictions)
