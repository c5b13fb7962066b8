"""Measuring one point, on a board that already holds the model."""

import math
import random
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from tagwren.boards.board import Board, BoardRestarted, Status
from tagwren.io.clock import Clock
from tagwren_lab.meters.meter import OVERLOAD, Burst, LateReplyError, Meter
from tagwren_lab.meters.ranges import Range
from tagwren_lab.runs import ranging, windows
from tagwren_lab.runs.folder import RunFolder
from tagwren_lab.runs.inputs import RunInputs
from tagwren_lab.runs.records import Measurement, Point, Setup, Window

WRONG_CLOCK = "clock not taken"
REBOOTED = "board rebooted"
THROTTLED = "throttled"
WRONG_TAGS = "tags differ"
LATE_REPLY = "late reply"

SETTLE_S = 0.05
_IDLE_BLOCKS = 5
# A round period is often a multiple of the meter's interval, so each window stretches it a little.
_PERIOD_DITHER = (0.001, 0.005)


class _FlaggedError(Exception):
    """Ends a try. Its arguments are the flags."""


@dataclass
class Instruments:
    """The open board and meter, and the models and text to measure."""

    board: Board
    meter: Meter
    clock: Clock
    inputs: RunInputs
    boot_id: object = None
    """The board's, when the job was last loaded."""

    def load(self, model: str) -> None:
        """Flashes the model if the board lacks it, and loads the job if the board rebooted."""
        tagger, status = self.inputs.taggers[model], self.board.status()
        if status.model_crc32 != tagger.info.crc32:
            self.board.flash(tagger)
            status = self.board.status()
        if status.boot_id != self.boot_id:
            self.board.load_job(self.inputs.sentences)
            self.boot_id = status.boot_id

    def set_clock(self, mhz: float) -> float | None:
        """Returns the clock that the board reads back. One that has no steps stays as it is."""
        status = self.board.status()
        return self.board.set_clock(mhz) if status.steps_mhz else status.mhz


class Attempt:
    """One try at one point. Any fault ends it, so that no suspect reading is averaged in."""

    def __init__(
        self, instruments: Instruments, folder: RunFolder, setup: Setup, point: Point
    ) -> None:
        self._instruments, self._folder, self._setup = instruments, folder, setup
        self._board, self._meter = instruments.board, instruments.meter
        self._model, self._mhz, self._deadline = point
        self._result = Measurement(folder.next_number(), self._model, self._mhz, (self._deadline,))
        self._rng = random.Random(f"{setup.method.seed} {point} {self._result.number}")
        self._latency = 0.0

    def run(self, previous: Measurement | None) -> Measurement:
        """`previous` is the failed try that this one repeats, if any."""
        overloaded = previous.range if previous and OVERLOAD in previous.flags else None
        try:
            return self._measure(range_above=overloaded.full_scale if overloaded else 0.0)
        except _FlaggedError as fault:
            flags = fault.args
        except BoardRestarted:
            flags = (REBOOTED,)
        except LateReplyError:
            if previous and LATE_REPLY in previous.flags:
                raise
            self._meter.reset()
            flags = (LATE_REPLY,)
        return replace(self._result, flags=flags)

    def _measure(self, range_above: float) -> Measurement:
        setup, inputs = self._setup, self._instruments.inputs
        self._check_clock(self._instruments.set_clock(self._mhz))
        cold_latency = self._board.time_job(cold=True)
        self._latency = max(self._board.time_job(), 1e-6)
        schedule = self._schedule(self._deadline)
        if not schedule.periodic:
            # One batch serves every deadline that needs a batch and is not yet measured.
            done = self._folder.done
            batched = (d for d in setup.deadlines if not self._schedule(d).periodic)
            served = tuple(d for d in batched if (self._model, self._mhz, d) not in done)
            self._result = replace(self._result, deadlines=served)

        span = self._warm_up_and_range(range_above)
        self._result = replace(self._result, range=span)
        busy = self._busy_pilot("pilot", span)
        self._instruments.clock.sleep(SETTLE_S)
        idle, _ = self._record("idle", span, setup.method.window_s, *windows.dithers(1, self._rng))
        ranging.check_wiring(setup.wiring, busy, idle)
        dithers = enumerate(windows.dithers(setup.method.windows, self._rng), 1)
        taken = tuple(self._window(f"window{n}", span, schedule, dither) for n, dither in dithers)
        tagger = inputs.taggers[self._model]
        if self._board.job_tags(tagger) != list(chain(*tagger.tag_many(inputs.sentences))):
            raise _FlaggedError(WRONG_TAGS)
        # A lead that came off during the windows would otherwise look like low power.
        ranging.check_wiring(setup.wiring, self._busy_pilot("check", span), idle)

        blocks = np.array_split(idle.readings, min(_IDLE_BLOCKS, len(idle.readings)))
        levels = tuple(map(windows.level, blocks))
        return replace(self._result, idle=levels, windows=taken, cold_latency_s=cold_latency)

    def _schedule(self, deadline: float) -> windows.Schedule:
        return windows.schedule(self._latency, deadline, self._setup.method, self._meter)

    def _start_batch(self) -> None:
        self._board.start_repeat(0)
        self._instruments.clock.sleep(SETTLE_S)

    def _warm_up_and_range(self, above: float) -> Range:
        self._start_batch()
        self._instruments.clock.sleep(self._setup.method.warm_up_s)
        burst = ranging.pilot(self._meter, self._setup.wiring, seconds=self._latency)
        self._save("ranging", burst)
        self._board.stop_repeat()
        return ranging.choose_range(self._meter, self._setup.wiring, burst, above)

    def _busy_pilot(self, part: str, span: Range) -> Burst:
        self._start_batch()
        burst = ranging.pilot(self._meter, self._setup.wiring, span)
        self._save(part, burst)
        self._board.stop_repeat()
        return burst

    def _window(self, part: str, span: Range, schedule: windows.Schedule, dither: float) -> Window:
        period = None
        if schedule.periodic:
            period = round(self._deadline * (1 + self._rng.uniform(*_PERIOD_DITHER)), 6)
            self._board.start_repeat(period)
        else:
            self._start_batch()
        burst, raw = self._record(part, span, schedule.seconds, dither)
        counts = self._board.stop_repeat()
        status = self._check_board()

        latency, timing = counts.busy_s / counts.jobs, burst.timing
        readings = burst.readings
        if period is not None:
            interval = timing.interval_s
            readings = windows.whole_periods(readings, latency / interval, period / interval)
        return Window(
            level=windows.level(readings),
            readings=len(readings),
            interval_s=timing.interval_s,
            aperture_s=timing.aperture_s,
            period_s=period,
            latency_s=latency,
            overruns=counts.overruns if period else 0,
            temperature_c=status.temperature_c,
            raw=raw,
        )

    def _record(self, part: str, span: Range, seconds: float, dither: float) -> tuple[Burst, str]:
        function, readings = self._setup.wiring.function, self._setup.method.readings
        burst = self._meter.record(function, span, seconds, readings, dither)
        return burst, self._save(part, burst)

    def _save(self, part: str, burst: Burst) -> str:
        """Saves a burst, then ends the try if the burst has faults."""
        name = self._folder.add_raw(self._result.number, part, burst, self._setup)
        if burst.faults:
            raise _FlaggedError(*burst.faults)
        return name

    def _check_board(self) -> Status:
        status = self._board.status()
        if status.boot_id != self._instruments.boot_id:
            raise _FlaggedError(REBOOTED)
        if status.throttled:
            raise _FlaggedError(THROTTLED)
        self._check_clock(status.mhz)
        return status

    def _check_clock(self, mhz: float | None) -> None:
        if mhz is None or not math.isclose(mhz, self._mhz, rel_tol=1e-3):
            raise _FlaggedError(WRONG_CLOCK)
