"""A whole run: every model, step and deadline, in a shuffled order, resumed where it stopped."""

import logging
import random
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial

from tagwren.boards.board import BoardError, Status
from tagwren.boards.ports import open_board
from tagwren.io import Progress, StrPath, TagwrenError, silent
from tagwren.io.clock import Clock
from tagwren.power.profile import Profile, board_names
from tagwren.power.profile_file import load_profile
from tagwren.sim.simulate import simulate
from tagwren_lab.meters.connect import open_meter
from tagwren_lab.meters.meter import Meter, MeterError
from tagwren_lab.runs.attempts import ranging
from tagwren_lab.runs.attempts.attempt import Attempt, Instruments
from tagwren_lab.runs.attempts.point import PointAttempt
from tagwren_lab.runs.attempts.rest import RestAttempt
from tagwren_lab.runs.attempts.stand_in import StandIn
from tagwren_lab.runs.attempts.supply import Supply
from tagwren_lab.runs.inputs import RunInputs, describe, load_inputs
from tagwren_lab.runs.outside.signalling import signalled
from tagwren_lab.runs.results.collect import Results, collect
from tagwren_lab.runs.results.folder import RunFolder, models_begun, open_for
from tagwren_lab.runs.results.records import Point, PredictedJob, Setup, Try
from tagwren_lab.runs.run import Run
from tagwren_lab.runs.set_up import set_up

_log = logging.getLogger(__name__)
_TRIES = 2


def take_points(run: Run, out_dir: StrPath, clock: Clock, progress: Progress = silent) -> Results:
    """Measures every point, on a real or virtual clock. It writes results.csv but no report."""
    inputs = load_inputs(run, models_begun(out_dir))
    folder = open_for(out_dir, describe(run, inputs))
    setup = folder.setup
    if setup and folder.done >= set(setup.points) and folder.done_rests.keys() >= set(setup.rests):
        _log.info("Every point is already in %s.", folder.path)
    else:
        try:
            setup = _take(run, inputs, folder, clock, progress)
        except TagwrenError as error:
            if not folder.begun:
                raise
            raise type(error)(f"{error} {_saved(folder)}") from error
        except KeyboardInterrupt:
            if folder.begun:
                _log.info("Stopped. %s", _saved(folder))
            raise
    predictions = setup.predictions or _predict(setup, inputs, folder.base_profile, progress)
    # These change no reading, so a finished run can take new ones.
    asked = replace(setup, battery=run.battery, period=run.period, margin=run.margin)
    folder.save_setup(replace(asked, predictions=predictions))
    return collect(folder)


def _saved(folder: RunFolder) -> str:
    if folder.signalled:
        return (
            f"Keep the recording: `tagwren trace FILE --run {folder.path}` reads the points that "
            "it holds. The same command as this then runs the others."
        )
    total = len(folder.setup.points) if folder.setup else 0
    return (
        f"{len(folder.done)} of {total} points are saved in {folder.path}; "
        "the same command goes on from there."
    )


def _take(
    run: Run, inputs: RunInputs, folder: RunFolder, clock: Clock, progress: Progress
) -> Setup:
    with _meter(run, clock) as meter:
        supply = Supply(meter, run.wiring)
        supply.suit_any_step()
        ranging.check_power(meter, run.wiring)
        with open_board(run.port) as board:
            instruments = Instruments(board, meter, supply, clock, inputs)
            with _restoring_clock(instruments) as status:
                setup = _begin(run, instruments, folder, status)
                _sweep(instruments, folder, setup, progress)
    return setup


def _meter(run: Run, clock: Clock) -> AbstractContextManager[Meter]:
    if run.external:
        _log.info(
            "No meter is read. The recorder must be running, with the marker pin as an input."
        )
        return nullcontext(StandIn(clock))
    return open_meter(run.meter, clock, source=bool(run.wiring.current_limit))


def _begin(run: Run, instruments: Instruments, folder: RunFolder, status: Status) -> Setup:
    if setup := folder.to_resume({"meter": instruments.meter.identity, "board": status.board}):
        _log.info("Resuming: %d of %d points are done.", len(folder.done), len(setup.points))
        return setup
    setup = set_up(run, instruments, status)
    built_in = load_profile(status.board) if status.board in board_names() else None
    folder.start(setup, run.profile or built_in)
    return setup


@contextmanager
def _restoring_clock(instruments: Instruments) -> Iterator[Status]:
    board = instruments.board
    status = board.status()
    board.check_jobs()
    if status.usb:
        raise TagwrenError(
            f"The {status.board} at {board.port} is connected by its own USB port, which powers it "
            "around the shunt and draws current. Unplug that, and connect to its UART."
        )
    try:
        yield status
    finally:
        with suppress(MeterError):  # Closing the meter reports it.
            instruments.supply.suit_any_step()
        try:
            board.restore(status)
        except BoardError:
            _log.warning("The board's clock could not be put back to %g MHz.", status.mhz)


def _shuffled(setup: Setup) -> list[Point]:
    """Each model's points stay together, since flashing at every point would wear the board."""
    rng = random.Random(setup.method.seed)
    turn = {model.name: rng.random() for model in setup.models}
    return sorted(setup.points, key=lambda point: (turn[point[0]], rng.random()))


def _sweep(instruments: Instruments, folder: RunFolder, setup: Setup, progress: Progress) -> None:
    def measure(model: str, attempt: Callable[[], Attempt[Try]]) -> Try:
        result = None
        for _ in range(_TRIES):
            instruments.load(model)
            if setup.external:
                result = signalled(instruments, folder, model, attempt())
            else:
                result = attempt().run(previous=result)
                result = replace(result, flags=folder.add(result))
                collect(folder).write_table(folder.out)
            if not result.flags:
                break
            _log.warning("%s: %s. That try is left out.", result.title, "; ".join(result.flags))
        assert result is not None
        return result

    points, tried, bench = _shuffled(setup), folder.done, (instruments, folder, setup)
    for point in points:
        progress("Measuring", len(tried), len(points))
        if point not in tried:
            tried |= set(measure(point[0], partial(PointAttempt, *bench, point)).points)
    progress("Measuring", len(points), len(points))
    for done, name in enumerate(setup.rests):
        progress("Measuring the rests", done, len(setup.rests))
        if name not in folder.done_rests:
            measure(points[-1][0], partial(RestAttempt, *bench, name))
        progress("Measuring the rests", done + 1, len(setup.rests))


def _predict(
    setup: Setup, inputs: RunInputs, profile: Profile | None, progress: Progress
) -> tuple[PredictedJob, ...]:
    if profile is None or profile.core is None:
        return ()
    predictions, warm = [], setup.method.caches == "warm"
    for done, (name, tagger) in enumerate(inputs.taggers.items()):
        progress("Predicting", done, len(inputs.taggers))
        first, *more = inputs.passages[name]
        try:
            steps = simulate(tagger, first, profile, more=more, warm=warm).rows
        except TagwrenError as error:
            _log.warning("There is no prediction for %s: %s", name, error)
            continue
        predictions += [
            PredictedJob(name, s.mhz, s.mean_seconds, s.mean_job_energy_j) for s in steps
        ]
    progress("Predicting", len(inputs.taggers), len(inputs.taggers))
    return tuple(predictions)
