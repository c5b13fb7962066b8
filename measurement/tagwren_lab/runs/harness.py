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
from tagwren_lab.meters.meter import Meter
from tagwren_lab.runs import ranging
from tagwren_lab.runs.folder import RunFolder, open_for
from tagwren_lab.runs.inputs import RunInputs, describe, load_inputs
from tagwren_lab.runs.point import Attempt, Instruments, set_clock
from tagwren_lab.runs.records import Point, PredictedJob, Setup
from tagwren_lab.runs.results import Results, collect
from tagwren_lab.runs.run import Run

_log = logging.getLogger(__name__)
_TRIES = 2
_AUTO_DEADLINES = 4
_AUTO_MARGIN = 1.1
_AUTO_TIMINGS = 3


def take_points(run: Run, out_dir: StrPath, clock: Clock, progress: Progress = silent) -> Results:
    """The measuring alone, on any clock. Of the reports, it writes only results.csv."""
    inputs = load_inputs(run)
    request = describe(run, inputs)
    folder, setup = open_for(out_dir, request)
    if setup is not None and folder.done >= set(setup.points):
        _log.info("Every point is already in %s.", folder.path)
    else:
        try:
            setup = _take(run, inputs, request, setup, folder, clock, progress)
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
    run: Run,
    inputs: RunInputs,
    request: dict[str, str],
    setup: Setup | None,
    folder: RunFolder,
    clock: Clock,
    progress: Progress,
) -> Setup:
    with open_meter(run.meter, clock) as meter:
        # Behind an open shunt the board has no power, and would only seem to be absent.
        ranging.pilot(meter, run.wiring)
        with open_board(run.port) as board, _restoring_clock(board) as status:
            loader = _Loader(board, inputs)
            if setup is None:
                setup = _set_up(run, inputs, request, meter, loader, status)
                built_in = load_profile(status.board) if status.board in board_names() else None
                folder.start(setup, run.profile or built_in)
            else:
                folder.require_same("meter", setup.meter, meter.identity)
                folder.require_same("board", setup.board, status.board)
                _log.info(
                    "Resuming: %d of %d points are done.", len(folder.done), len(setup.points)
                )
            _sweep(Instruments(board, meter, clock, folder, setup), loader, inputs, progress)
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


class _Loader:
    """Keeps the right model and the job on the board, also across a reboot."""

    def __init__(self, board: Board, inputs: RunInputs) -> None:
        self.board = board
        self._inputs = inputs
        self._boot_id: object = None

    def load(self, model: str) -> object:
        """Returns the boot id under which both are in place."""
        tagger, status = self._inputs.taggers[model], self.board.status()
        if status.model_crc32 != tagger.info.crc32:
            self.board.flash(tagger)
            status = self.board.status()
        if status.boot_id != self._boot_id:
            self.board.load_job(self._inputs.sentences)
            self._boot_id = status.boot_id
        return status.boot_id


def _set_up(
    run: Run,
    inputs: RunInputs,
    request: dict[str, str],
    meter: Meter,
    loader: _Loader,
    status: Status,
) -> Setup:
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
    for tagger in inputs.taggers.values():
        loader.board.check_fit(tagger)
    return Setup(
        request=request,
        source="simulated" if meter.simulated else "measured",
        meter=meter.identity,
        board=status.board,
        wiring=run.wiring,
        method=run.method,
        battery=run.battery,
        words=inputs.words,
        models=inputs.models,
        steps=steps,
        deadlines=_span_latencies(loader, inputs, steps)
        if run.deadlines == "auto"
        else run.deadlines,
    )


def _span_latencies(
    loader: _Loader, inputs: RunInputs, steps: Sequence[float]
) -> tuple[float, ...]:
    latencies = []
    for model in inputs.taggers:
        loader.load(model)
        for mhz in (min(steps), max(steps)):
            set_clock(loader.board, mhz)
            # The slowest of a few, since under Linux no two are alike.
            latencies.append(max(loader.board.time_job(cold=True) for _ in range(_AUTO_TIMINGS)))
    return spanning(latencies)


def spanning(latencies: Sequence[float]) -> tuple[float, ...]:
    """Round deadlines, from one that only the quickest job meets to one that all do."""
    least, most = (_AUTO_MARGIN * max(limit(latencies), 1e-6) for limit in (min, max))
    spread = np.geomspace(least, max(most, 2 * least), _AUTO_DEADLINES)
    return tuple(sorted({float(f"{seconds:.2g}") for seconds in spread}))


def _shuffled(setup: Setup) -> list[Point]:
    """The models, then each one's points: flashing at every point would wear the board out."""
    rng = random.Random(setup.method.seed)
    turn = {model.name: rng.random() for model in setup.models}
    return sorted(setup.points, key=lambda point: (turn[point[0]], rng.random()))


def _sweep(
    instruments: Instruments, loader: _Loader, inputs: RunInputs, progress: Progress
) -> None:
    folder, points = instruments.folder, _shuffled(instruments.setup)
    settled = folder.done
    tags = {
        name: [tag for sentence in tagger.tag_many(inputs.sentences) for tag in sentence]
        for name, tagger in inputs.taggers.items()
    }
    for point in points:
        progress("Measuring", len(settled), len(points))
        if point in settled:
            continue
        model, mhz, _ = point
        result = None
        for _ in range(_TRIES):
            attempt = Attempt(instruments, point, loader.load(model))
            result = attempt.run(inputs.taggers[model], tags[model], before=result)
            folder.add(result)
            collect(folder).write_table(folder.out)
            if not result.flags:
                break
            _log.warning(
                "%s at %g MHz: %s. That try is left out.", model, mhz, "; ".join(result.flags)
            )
        settled |= set(folder.measurements[-1].points)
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
