"""The steps, in an order that leaves what could lose the board until last."""

import contextlib
import logging
import os
from collections.abc import Callable
from functools import partial

from tagwren.boards.board import (
    CHECK_TEXT,
    REBUILD,
    Board,
    BoardError,
    ClockRefused,
    PortUnavailable,
    Status,
    log,
)
from tagwren.boards.checkup import timing
from tagwren.boards.checkup.privacy import anonymous
from tagwren.boards.diagnosis import Check, versions
from tagwren.boards.ports import open_board
from tagwren.io import TagwrenError, format_si, format_size
from tagwren.io.clock import Clock, RealClock
from tagwren.tagging.loading import load, ready_names
from tagwren.tagging.tagger import Tagger

# One for each kernel that a ready model has, since firmware may leave any out.
_SMALL_MODELS = (
    "penn/maxent-8KB",
    "penn/cascade-16KB",
    "snips/cascade-32KB",
    "home-assistant/commands-32KB",
)
_LONG_TEXT = list(CHECK_TEXT) * 10
_LINE_ROUNDS = 3
_SHORT_JOB_S = 0.005
_COMMON_MHZ = (80, 48)


class _NotChecked(Exception):
    """Its argument says why."""


def _explained(error: Exception) -> str:
    if isinstance(error, TagwrenError):
        return str(error)
    return f"Tagwren failed with {error!r}. Please report this."


class _Checkup:
    def __init__(
        self, board: Board, before: Status, clock: Clock, report: Callable[[Check], None]
    ) -> None:
        self._board, self._before, self._clock, self._report = board, before, clock, report
        self._answers = True
        self._working_mhz: list[float] = []
        self._tagger: Tagger | None = None
        self._text = list(CHECK_TEXT)
        self._job_s: float | None = None

    def run(self, model: Tagger | None) -> None:
        try:
            self._step("Line", self._line)
            self._step("RAM", self._ram)
            self._clock_steps()
            try:
                self._step("Store", partial(self._store, model))
                self._step("Tags", self._tags)
                self._step("Job", self._job)
                self._step("Speed", self._speed)
                for name, check in (("Timer", timing.check_timer), ("Repeat", timing.check_repeat)):
                    self._step(name, partial(self._with_job, check))
            finally:
                if model and self._before.model_crc32 not in (None, model.info.crc32):
                    self._step("Model restored", self._restore_model)
            for rest in self._before.rests:
                self._step(f"Rest: {rest}", partial(self._rest, rest))
        finally:
            self._step("Clock restored", self._restore_clock)
        self._step("Steady", self._steady)

    def _step(self, name: str, check: Callable[[], str]) -> None:
        try:
            if not self._answers:
                raise _NotChecked("the board no longer answers")
            found = Check(name, True, check())
        except _NotChecked as reason:
            found = Check(name, None, f"not checked: {reason}")
        except Exception as error:
            found = Check(name, False, _explained(error))
        self._report(found)
        if found.ready is False:
            try:
                self._board.status()
            except Exception:
                self._answers = False  # Or each later step would wait out its timeout.

    def _line(self) -> str:
        """A job's text is the one long request that needs no model and changes no flash."""
        board, damaged = self._board, self._board.damaged_frames
        try:
            board.check_jobs()
            takes_jobs = bool(self._before.job_bytes)
        except BoardError:
            takes_jobs = False  # The step Job says why.
        for _ in range(_LINE_ROUNDS):
            board.status()
            if takes_jobs:
                board.load_job(_LONG_TEXT)
        if damaged := board.damaged_frames - damaged:
            raise BoardError(
                f"Requests or replies were damaged, {damaged} in all, and had to be sent again. "
                "Check the cable and its ground, or try a shorter one."
            )
        return "no request or reply was damaged"

    def _ram(self) -> str:
        if fault := self._board.faults.get("ram"):
            raise BoardError(fault)
        room = format_size(self._before.workspace_bytes)
        return f"{room} for a model's work, and the firmware reports no fault"

    def _clock_steps(self) -> None:
        for mhz in self._before.steps_mhz:
            self._step(f"Clock: {mhz:g} MHz", partial(self._clock_step, mhz))
        if not self._before.steps_mhz:
            self._step("Clock", self._any_lower_clock)

    def _own_clock(self) -> None:
        """Flash is written only at this one, since the board's voltage may not allow another."""
        with contextlib.suppress(BoardError):  # A later step reports it.
            self._board.restore(self._before)

    def _clock_step(self, mhz: float) -> str:
        board = self._board
        reached, damaged = board.set_clock(mhz), board.damaged_frames
        if abs(reached - mhz) >= 1e-3 or board.status().mhz != reached:
            raise BoardError(f"It reads back {board.status().mhz or 0:g} MHz.")
        self._working_mhz.append(mhz)
        if board.damaged_frames > damaged:
            raise BoardError("It reads back, but the line damages requests at this clock.")
        return "set and read back, and the line works"

    def _any_lower_clock(self) -> str:
        """A board that lists no steps is never tried above the clock that it runs at."""
        own, reason = self._before.mhz, "it lists no steps"
        if own and self._board.takes_any_clock:
            for mhz in (mhz for mhz in (own / 2, *_COMMON_MHZ) if mhz < own):
                try:
                    found = self._clock_step(mhz)
                except ClockRefused as error:
                    reason = str(error)
                else:
                    self._working_mhz.append(own)
                    return f"{mhz:g} MHz was {found}"
        raise _NotChecked(reason)

    def _store(self, model: Tagger | None) -> str:
        board, active = self._board, self._before.model_crc32
        self._own_clock()
        if not model and (fault := board.faults.get("store")):
            raise BoardError(fault)
        if not model and active:
            ready = map(load, ready_names())
            self._tagger = next((one for one in ready if one.info.crc32 == active), None)
            raise _NotChecked(f"it holds model {active}, so nothing was written; --model allows it")
        tagger = model or self._small_model()
        flashed, self._tagger = board.install(tagger), tagger
        board.require_model(tagger)
        if not flashed.sent_bytes:
            raise _NotChecked(f"it already holds model {tagger.info.crc32}, so none was sent")
        name, size = tagger.name or "the model", format_size(tagger.info.bytes)
        return f"{name} ({size}) was written and verified{'' if active else ', and stays there'}"

    def _small_model(self) -> Tagger:
        for tagger in map(load, _SMALL_MODELS):
            with contextlib.suppress(BoardError):
                self._board.check_fit(tagger)
                return tagger
        return load(_SMALL_MODELS[0])  # Its refusal says why.

    def _tags(self) -> str:
        if not (tagger := self._tagger):
            raise _NotChecked("give the board's model with --model")
        if not self._board.agrees_with_host(tagger):
            raise BoardError(f"The board tags differently from this computer. {REBUILD}")
        return f"all {sum(map(len, CHECK_TEXT))} tokens got this computer's tags"

    def _job(self) -> str:
        board, text = self._board, self._text
        if not board.status().model_crc32:
            raise _NotChecked("the board holds no model")
        board.load_job(text)
        seconds = timing.job_seconds(board)
        if seconds < _SHORT_JOB_S:  # Too few ticks to compare.
            board.load_job(text := _LONG_TEXT)
            seconds = timing.job_seconds(board)
        self._text, self._job_s = text, seconds
        if tagger := self._tagger:
            expected = [tag for tags in tagger.tag_many(text) for tag in tags]
            if board.job_tags(tagger) != expected:
                raise BoardError(f"A timed job's tags are not this computer's. {REBUILD}")
        return f"{sum(map(len, text))} tokens take {format_si(seconds, 's')}"

    def _reload_job(self) -> float:
        """In case the board has restarted. Returns the job's seconds, as last timed."""
        if self._job_s is None:
            raise _NotChecked("no job could be timed")
        self._board.load_job(self._text)
        return self._job_s

    def _speed(self) -> str:
        if len(self._working_mhz) < 2:
            raise _NotChecked("it needs two clocks that work")
        self._reload_job()
        seconds = {}
        for mhz in sorted(self._working_mhz):
            self._board.set_clock(mhz)
            seconds[mhz] = self._job_s = timing.job_seconds(self._board)
        return timing.check_scaling(seconds)

    def _with_job(self, check: Callable[[Board, Clock, float], str]) -> str:
        return check(self._board, self._clock, self._reload_job())

    def _rest(self, rest: str) -> str:
        """From the highest step that works, so that waking has the most to restart."""
        if self._working_mhz:
            self._board.set_clock(max(self._working_mhz))
        return timing.check_rest(self._board, self._clock, rest)

    def _restore_model(self) -> str:
        active = self._before.model_crc32
        self._own_clock()
        if self._board.status().model_crc32 != active:
            self._board.rollback()
        if self._board.status().model_crc32 != active:
            raise BoardError(f"Model {active} is no longer active. Flash it again.")
        return f"model {active} is active"

    def _restore_clock(self) -> str:
        was = self._board.restore(self._before)
        mhz = self._board.status().mhz
        if not was:
            raise _NotChecked("it was not at a clock that can be set")
        if mhz != was:
            raise BoardError(f"It reads back {mhz or 0:g} MHz, and was at {was:g} MHz.")
        return f"{was:g} MHz"

    def _steady(self) -> str:
        status = self._board.status()
        if status.boot_id != self._before.boot_id:
            raise BoardError("The board restarted during these steps. Check its power supply.")
        if status.throttled:
            raise BoardError("The board is throttled. Check its cooling and its power supply.")
        return "the board did not restart"


def check_board(
    port: str,
    model: Tagger | None = None,
    *,
    on_check: Callable[[Check], None] = lambda _: None,
    clock: Clock | None = None,
    timeout_s: float = 10.0,
) -> list[Check]:
    """Only an empty board, or `model`, lets it write to the store. It raises no error."""
    checks: list[Check] = []
    home = os.path.expanduser("~")  # noqa: PTH111

    def report(check: Check) -> None:
        checks.append(Check(check.name, check.ready, anonymous(check.detail, port, home)))
        on_check(checks[-1])

    def hide_names(record: logging.LogRecord) -> bool:
        record.msg, record.args = anonymous(record.getMessage(), port, home), ()
        return True

    report(versions())
    with contextlib.ExitStack() as stack:
        log.addFilter(hide_names)
        stack.callback(log.removeFilter, hide_names)
        try:
            board = stack.enter_context(open_board(port, timeout_s=timeout_s))
            before = board.status()
        except PortUnavailable as error:
            report(Check("Port", False, str(error)))
            return checks
        except Exception as error:
            report(Check("Port", True, port))
            report(Check("Greeting", False, _explained(error)))
            return checks
        report(Check("Port", True, port))
        mhz = f"{before.mhz:g} MHz" if before.mhz else "an unknown clock"
        found = f"{before.board}, running {board.firmware} at {mhz}"
        found += ", from an RC oscillator" * before.rough_timer
        found += ", over its own USB, with no slower steps or rests" * before.usb
        report(Check("Greeting", True, found))
        _Checkup(board, before, clock or RealClock(), report).run(model)
    return checks
