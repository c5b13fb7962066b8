"""Measuring one point, on a board that already holds the model."""

import math
import random
from dataclasses import dataclass, replace

import numpy as np

from tagwren.boards.board import Board, BoardRestarted, Status
from tagwren.io.clock import Clock
from tagwren.tagging.tagger import Tagger
from tagwren_lab.meters.meter import OVERLOAD, Burst, LateReplyError, Meter, Range
from tagwren_lab.runs import ranging, windows
from tagwren_lab.runs.folder import RunFolder
from tagwren_lab.runs.records import Measurement, Point, Setup, Window

WRONG_CLOCK = "clock not taken"
REBOOTED = "board rebooted"
THROTTLED = "throttled"
WRONG_TAGS = "tags differ"
LATE_REPLY = "late reply"

SETTLE_S = 0.05
_IDLE_BLOCKS = 5
# A round period is a multiple of many a meter's spacing, so each window stretches it a little.
_PERIOD_DITHER = (0.001, 0.005)


class _FlaggedError(Exception):
    """Ends a try. Its arguments are the flags."""


@dataclass(frozen=True)
class Instruments:
    """The open instruments, and where their readings go."""

    board: Board
    meter: Meter
    clock: Clock
    folder: RunFolder
    setup: Setup


def set_clock(board: Board, mhz: float) -> float | None:
    """The clock that the board then reads back. One that has no steps stays as it is."""
    status = board.status()
    return board.set_clock(mhz) if status.steps_mhz else status.mhz


class Attempt:
    """One try at one point. Any fault ends it, so that nothing doubtful is averaged in."""

    def __init__(self, instruments: Instruments, point: Point, boot_id: object) -> None:
        model, self._mhz, self._deadline = point
        self._instruments = instruments
        self._boot_id = boot_id
        self._result = Measurement(
            instruments.folder.next_number(), model, self._mhz, (self._deadline,)
        )
        self._rng = random.Random(f"{instruments.setup.method.seed} {point} {self._result.number}")
        self._latency = 0.0

    def run(self, tagger: Tagger, tags: list[str], before: Measurement | None) -> Measurement:
        """`tags` are the host's. `before` is the failed try that this one repeats, if any."""
        overloaded = before.range if before and OVERLOAD in before.flags else None
        try:
            return self._measure(tagger, tags, overloaded.full_scale if overloaded else 0.0)
        except _FlaggedError as fault:
            flags = fault.args
        except BoardRestarted:
            flags = (REBOOTED,)
        except LateReplyError:
            if before and LATE_REPLY in before.flags:
                raise
            self._instruments.meter.reset()
            flags = (LATE_REPLY,)
        return replace(self._result, flags=flags)

    def _measure(self, tagger: Tagger, tags: list[str], above: float) -> Measurement:
        board, setup = self._instruments.board, self._instruments.setup
        self._check_clock(set_clock(board, self._mhz))
        cold_latency = board.time_job(cold=True)
        self._latency = max(board.time_job(), 1e-6)
        schedule = self._schedule(self._deadline)
        if not schedule.periodic:
            done = self._instruments.folder.done
            served = tuple(
                deadline
                for deadline in setup.deadlines
                if not self._schedule(deadline).periodic
                and (self._result.model, self._mhz, deadline) not in done
            )
            self._result = replace(self._result, deadlines=served)

        span = self._warm_up_and_range(above)
        self._result = replace(self._result, range=span)
        busy = self._busy_pilot("pilot", span)
        self._instruments.clock.sleep(SETTLE_S)
        idle, _ = self._record("idle", span, setup.method.window_s, *windows.dithers(1, self._rng))
        ranging.check_wiring(setup.wiring, busy, idle)
        dithers = enumerate(windows.dithers(setup.method.windows, self._rng), 1)
        taken = tuple(self._window(f"window{n}", span, schedule, dither) for n, dither in dithers)
        if board.job_tags(tagger) != tags:
            raise _FlaggedError(WRONG_TAGS)
        # A lead that came off during the windows would otherwise pass for a saving.
        ranging.check_wiring(setup.wiring, self._busy_pilot("check", span), idle)

        blocks = np.array_split(idle.readings, min(_IDLE_BLOCKS, len(idle.readings)))
        levels = tuple(map(windows.level, blocks))
        return replace(self._result, idle=levels, windows=taken, cold_latency_s=cold_latency)

    def _schedule(self, deadline: float) -> windows.Schedule:
        return windows.schedule(
            self._latency, deadline, self._instruments.setup.method, self._instruments.meter
        )

    def _start_batch(self) -> None:
        self._instruments.board.start_repeat(0)
        self._instruments.clock.sleep(SETTLE_S)

    def _warm_up_and_range(self, above: float) -> Range:
        instruments, wiring = self._instruments, self._instruments.setup.wiring
        self._start_batch()
        instruments.clock.sleep(instruments.setup.method.warm_up_s)
        burst = ranging.pilot(instruments.meter, wiring, seconds=self._latency)
        self._keep("ranging", burst)
        instruments.board.stop_repeat()
        return ranging.choose_range(instruments.meter, wiring, burst, above)

    def _busy_pilot(self, part: str, span: Range) -> Burst:
        self._start_batch()
        burst = ranging.pilot(self._instruments.meter, self._instruments.setup.wiring, span)
        self._keep(part, burst)
        self._instruments.board.stop_repeat()
        return burst

    def _window(self, part: str, span: Range, schedule: windows.Schedule, dither: float) -> Window:
        board = self._instruments.board
        period = None
        if schedule.periodic:
            period = round(self._deadline * (1 + self._rng.uniform(*_PERIOD_DITHER)), 6)
            board.start_repeat(period)
        else:
            self._start_batch()
        burst, raw = self._record(part, span, schedule.seconds, dither)
        counts = board.stop_repeat()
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
        setup = self._instruments.setup
        function, readings = setup.wiring.function, setup.method.readings
        burst = self._instruments.meter.record(function, span, seconds, readings, dither)
        return burst, self._keep(part, burst)

    def _keep(self, part: str, burst: Burst) -> str:
        """Saves a burst, sound or not, and ends the try if it is not."""
        setup = self._instruments.setup
        name = self._instruments.folder.add_raw(
            self._result.number, part, burst, setup.wiring.function, setup.meter
        )
        if burst.faults:
            raise _FlaggedError(*burst.faults)
        return name

    def _check_board(self) -> Status:
        status = self._instruments.board.status()
        if status.boot_id != self._boot_id:
            raise _FlaggedError(REBOOTED)
        if status.throttled:
            raise _FlaggedError(THROTTLED)
        self._check_clock(status.mhz)
        return status

    def _check_clock(self, mhz: float | None) -> None:
        if mhz is None or not math.isclose(mhz, self._mhz, rel_tol=1e-3):
            raise _FlaggedError(WRONG_CLOCK)
