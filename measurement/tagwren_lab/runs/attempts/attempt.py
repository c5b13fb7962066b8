"""One try at measuring something. Any fault ends it, so that no suspect reading is averaged in."""

import math
import random
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Generic

from tagwren.boards.board import Board, BoardRestarted, Status
from tagwren.io.clock import Clock
from tagwren.sim.harness import pack_text
from tagwren.sim.job import Passage
from tagwren_lab.meters.meter import OVERLOAD, Burst, LateReplyError, Meter
from tagwren_lab.meters.ranges import Range
from tagwren_lab.runs.attempts import ranging, wiring_checks
from tagwren_lab.runs.attempts.stand_in import StandIn
from tagwren_lab.runs.attempts.supply import Supply
from tagwren_lab.runs.inputs import RunInputs
from tagwren_lab.runs.results.folder import RunFolder
from tagwren_lab.runs.results.records import Setup, Try

WRONG_CLOCK = "clock not taken"
REBOOTED = "board rebooted"
THROTTLED = "throttled"
LATE_REPLY = "late reply"

SETTLE_S = 0.05


class FlaggedError(Exception):
    """Ends a try. Its arguments are the flags."""


@dataclass
class Instruments:
    """The open board and meter, and the models and text to measure."""

    board: Board
    meter: Meter
    supply: Supply
    clock: Clock
    inputs: RunInputs
    boot_id: object = None
    """The board's, when a model was last loaded."""
    _job: Passage | None = None

    def load(self, model: str) -> None:
        """Leaves the board with the model and its first passage, sending only what it lacks."""
        self.supply.suit_any_step()
        tagger, status = self.inputs.taggers[model], self.board.status()
        if status.model_crc32 != tagger.info.crc32:
            self.board.flash(tagger)
            status = self.board.status()
        if status.boot_id != self.boot_id:
            self.boot_id, self._job = status.boot_id, None
        self.load_job(self.inputs.passages[model][0])

    def load_job(self, sentences: Passage) -> None:
        if sentences != self._job:
            self._job = None
            self.board.load_job(sentences)
            self._job = sentences

    def hardest(self, model: str) -> list[Passage]:
        """The model's hardest passages, without any that is too long to be a job on this board."""
        room, found = self.board.status().job_bytes, self.inputs.hardest[model]
        # Each tag takes a byte too.
        return [one for one in found if len(pack_text(one)) + sum(map(len, one)) <= room]

    def set_clock(self, mhz: float) -> float | None:
        """Returns the clock that the board reads back. One that cannot be set stays as it is."""
        self.supply.suit_any_step()
        if self.board.takes_any_clock or (status := self.board.status()).steps_mhz:
            reached: float | None = self.board.set_clock(mhz)
        else:
            reached = status.mhz
        if _is_at(reached, mhz):
            self.supply.suit(mhz)
        return reached


def _is_at(reached: float | None, mhz: float) -> bool:
    return reached is not None and math.isclose(reached, mhz, rel_tol=1e-3)


class Attempt(ABC, Generic[Try]):
    """On a board that already holds a model and a job."""

    def __init__(
        self,
        instruments: Instruments,
        folder: RunFolder,
        setup: Setup,
        result: Try,
        seed: object,
    ) -> None:
        self._instruments, self._folder, self._setup = instruments, folder, setup
        self._board, self._meter = instruments.board, instruments.meter
        self._sleep = instruments.clock.sleep
        self._result: Try = result
        self._rng = random.Random(f"{setup.method.seed} {seed} {result.number}")
        self._mhz = result.mhz

    @property
    def blank(self) -> Try:
        """What is known of it so far."""
        return self._result

    @abstractmethod
    def _measure(self, range_above: float) -> Try: ...

    def run(self, previous: Try | None) -> Try:
        """`previous` is the failed try that this one repeats, if any."""
        overloaded = previous.range if previous and OVERLOAD in previous.flags else None
        try:
            return self._measure(range_above=overloaded.full_scale if overloaded else 0.0)
        except FlaggedError as fault:
            flags = fault.args
        except BoardRestarted:
            flags = (REBOOTED,)
        except LateReplyError:
            if previous and LATE_REPLY in previous.flags:
                raise
            self._meter.reset()
            flags = (LATE_REPLY,)
        return replace(self._result, flags=flags)

    def _set_clock(self, mhz: float) -> None:
        self._mhz = mhz
        self._check_clock(self._instruments.set_clock(mhz))

    def _start_batch(self) -> None:
        self._board.start_repeat(0, cold=self._setup.method.caches == "cold")
        self._sleep(SETTLE_S)

    def _pilot(self, part: str, span: Range | None = None, seconds: float = 0.0) -> Burst:
        burst = ranging.pilot(self._meter, self._setup.wiring, span, seconds)
        self._save(part, burst)
        return burst

    def _busy_pilot(self, part: str, span: Range | None, seconds: float = 0.0) -> Burst:
        self._start_batch()
        burst = self._pilot(part, span, seconds)
        self._board.stop_repeat()
        return burst

    def _check_wiring(self, part: str, busy: Burst, idle: Burst) -> None:
        """`busy` is the pilot called `part`. A recording is checked when it is read."""
        setup = self._setup
        if not setup.external:
            wiring_checks.check_leads(setup.wiring, busy, idle)
            if not wiring_checks.rises(busy, idle):
                # A pilot may be too short for a noisy board.
                longer = self._busy_pilot(f"{part}-longer", busy.range, setup.method.window_s)
                wiring_checks.check_rise(setup.wiring, longer, idle)

    def _record(
        self, part: str, span: Range, seconds: float, dither: float, wait_s: float = 0.0
    ) -> tuple[Burst, str]:
        function, readings = self._setup.wiring.function, self._setup.method.readings
        burst = self._meter.record(function, span, seconds, readings, dither, wait_s)
        return burst, self._save(part, burst)

    def _keep(self, part: str, burst: Burst) -> str:
        if isinstance(self._meter, StandIn):
            return self._meter.name_last(part)
        return self._folder.add_raw(self._result.number, part, burst, self._setup)

    def _save(self, part: str, burst: Burst) -> str:
        """Saves a burst, then ends the try if the burst has faults."""
        name = self._keep(part, burst)
        if burst.faults:
            raise FlaggedError(*burst.faults)
        return name

    def _check_board(self) -> Status:
        status = self._board.status()
        if status.boot_id != self._instruments.boot_id:
            raise FlaggedError(REBOOTED)
        if status.throttled:
            raise FlaggedError(THROTTLED)
        self._check_clock(status.mhz)
        return status

    def _check_clock(self, mhz: float | None) -> None:
        if not _is_at(mhz, self._mhz):
            raise FlaggedError(WRONG_CLOCK)
