"""Measuring a rest: its power, and the time and energy of waking from it to each step."""

from dataclasses import replace

from tagwren.boards.board import RepeatCounts
from tagwren_lab.meters.meter import Burst
from tagwren_lab.meters.ranges import Range
from tagwren_lab.runs.attempts import ranging, windows
from tagwren_lab.runs.attempts.attempt import SETTLE_S, Attempt, FlaggedError, Instruments
from tagwren_lab.runs.results.folder import RunFolder
from tagwren_lab.runs.results.records import Cycle, RestMeasurement, Setup, Wakes

NOT_TAKEN = "rest not taken"

_PILOT_PERIODS_S = (0.05, 0.5, 5.0, 100.0)
_MIN_CYCLE_S = 1e-3
_MIN_CYCLES = 20
_FOREVER_S = 86400.0


class RestAttempt(Attempt[RestMeasurement]):
    def __init__(
        self, instruments: Instruments, folder: RunFolder, setup: Setup, name: str
    ) -> None:
        assert setup.rest_mhz is not None
        result = RestMeasurement(folder.next_number(), name, setup.rest_mhz)
        super().__init__(instruments, folder, setup, result, name)

    def _measure(self, range_above: float) -> RestMeasurement:
        result = self._result
        steps = [mhz for mhz in self._setup.steps if mhz > result.mhz or not result.is_step_change]
        wakes = tuple(self._wakes(mhz, range_above) for mhz in steps)
        resting = self._resting(wakes[-1])
        # A lead that came off would otherwise look like a very deep sleep.
        wide = self._busy_pilot("check-ranging", None)
        span = ranging.choose_range(self._meter, self._setup.wiring, wide, 0.0)
        self._check_wiring("check", self._busy_pilot("check", span), resting)
        return replace(
            result, range=resting.range, levels=windows.blocks(resting.readings), wakes=wakes
        )

    def _cycle(self, period: float) -> None:
        """The board wakes once a period, and rests again at once."""
        self._board.start_repeat(period, batch=0, rest=self._result.name)

    def _stop(self) -> RepeatCounts:
        counts = self._board.stop_repeat()
        self._check_board()
        return counts

    def _wake_time(self) -> float:
        for period in _PILOT_PERIODS_S:
            self._cycle(period)
            self._sleep(3.5 * period)
            if (counts := self._stop()).wakes and not counts.overruns:
                return counts.waking_s / counts.wakes
        raise FlaggedError(NOT_TAKEN)

    def _wakes(self, mhz: float, range_above: float) -> Wakes:
        self._set_clock(mhz)
        period = max(2 * self._wake_time(), _MIN_CYCLE_S)
        self._cycle(period)
        pilot = self._pilot(f"{mhz:g}-ranging", seconds=2 * period)
        self._stop()
        span = ranging.choose_range(self._meter, self._setup.wiring, pilot, range_above)
        self._result = replace(self._result, range=span)  # For the next try, if this overloads.
        dithers = enumerate(windows.dithers(self._setup.method.windows, self._rng), 1)
        cycles = (self._window(f"{mhz:g}-window{n}", span, period, dither) for n, dither in dithers)
        return Wakes(mhz, span, tuple(cycles))

    def _window(self, part: str, span: Range, shortest: float, dither: float) -> Cycle:
        # Each window has a period and a phase of its own, so that their errors are independent.
        period = round(shortest * self._rng.uniform(1, 1.2), 5)
        self._cycle(period)
        self._sleep(SETTLE_S + period * self._rng.uniform(1, 2))
        seconds = max(self._setup.method.window_s, _MIN_CYCLES * period)
        burst, _ = self._record(part, span, seconds, dither)
        counts = self._stop()
        # The board stays awake while it is spoken to, which is before and after the window.
        if counts.overruns or counts.wakes < max(1, counts.periods - 2 - SETTLE_S / period):
            raise FlaggedError(NOT_TAKEN)
        readings = windows.nominal_periods(burst.readings, period / burst.timing.interval_s)
        cycle = Cycle(windows.level(readings), period, counts.waking_s / counts.wakes)
        if self._is_held_high():
            self._rest(period)
            burst, _ = self._record(f"{part}-resting", span, self._setup.method.window_s, dither)
            self._stop()
            cycle = replace(cycle, resting=windows.level(burst.readings))
        return cycle

    def _is_held_high(self) -> bool:
        """Whether a source meter keeps the rail above the voltage that the board rests at."""
        wiring = self._setup.wiring
        volts = wiring.volts_at(self._mhz), wiring.volts_at(self._result.mhz)
        return bool(wiring.current_limit) and volts[0] != volts[1]

    def _rest(self, settle_s: float) -> None:
        self._cycle(_FOREVER_S)
        self._sleep(SETTLE_S + settle_s)

    def _resting(self, wakes: Wakes) -> Burst:
        """On the smallest range that holds it, which is chosen only once the board is resting."""
        if self._is_held_high():
            self._set_clock(self._result.mhz)
        self._rest(self._setup.method.warm_up_s + wakes.cycles[0].period_s)
        pilot = self._pilot("ranging", wakes.range)
        span = ranging.resting_range(self._meter, self._setup.wiring, pilot)
        function, method = self._setup.wiring.function, self._setup.method
        with self._instruments.supply.limited_to(span):
            burst = self._meter.record(function, span, method.window_s, method.readings)
        self._keep("resting", burst)
        # Behind a small current range's inner shunt, the board could brown out as it wakes.
        ranging.pilot(self._meter, self._setup.wiring, wakes.range)
        if burst.faults:
            raise FlaggedError(*burst.faults)
        self._stop()
        return burst
