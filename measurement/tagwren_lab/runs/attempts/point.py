"""Measuring one model at one step and one deadline."""

from dataclasses import replace
from itertools import chain

from tagwren.sim.job import Passage, spread
from tagwren.tagging.passages import rules_of
from tagwren.tagging.tagger import Tagger
from tagwren.text.raw import RawJob
from tagwren.text.tokeniser import tokenise
from tagwren_lab.meters.ranges import Range
from tagwren_lab.runs.attempts import ranging, windows
from tagwren_lab.runs.attempts.attempt import SETTLE_S, Attempt, FlaggedError, Instruments
from tagwren_lab.runs.results.folder import RunFolder
from tagwren_lab.runs.results.records import Measurement, Point, Setup, Trace, Window

WRONG_TAGS = "tags differ"

# A round period is often a multiple of the meter's interval, so each window stretches it a little.
_PERIOD_DITHER = (0.001, 0.005)
_SHORTEST_JOB_S = 1e-6
_TRACE_READINGS = 1000


def _tokens_for(tagger: Tagger, passage: Passage) -> Passage:
    """Each model of a run splits raw text by its own rules."""
    if not isinstance(passage, RawJob):
        return passage
    return [[token.text for token in one] for one in tokenise(passage.text, **rules_of(tagger))]


class PointAttempt(Attempt[Measurement]):
    def __init__(
        self, instruments: Instruments, folder: RunFolder, setup: Setup, point: Point
    ) -> None:
        self._model, mhz, self._deadline = point
        result = Measurement(folder.next_number(), self._model, mhz, (self._deadline,))
        super().__init__(instruments, folder, setup, result, point)
        self._passages = instruments.inputs.passages[self._model]
        self._cold = setup.method.caches == "cold"
        self._latency = 0.0

    def _measure(self, range_above: float) -> Measurement:
        setup = self._setup
        self._set_clock(self._mhz)
        hardest = tuple(self._time(one)[0] for one in self._instruments.hardest(self._model))
        cold, own = zip(*map(self._time, self._passages), strict=True)
        self._latency = max(own)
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
        self._sleep(SETTLE_S)
        idle, _ = self._record("idle", span, setup.method.window_s, *windows.dithers(1, self._rng))
        self._check_wiring("pilot", busy, idle)
        count = setup.method.windows
        turns = zip(spread(range(len(own)), count), windows.dithers(count, self._rng), strict=True)
        taken = tuple(
            self._window(f"window{n}", span, schedule, *turn) for n, turn in enumerate(turns, 1)
        )
        tagger = self._instruments.inputs.taggers[self._model]
        expected = tagger.tag_many(_tokens_for(tagger, self._passages[taken[-1].passage]))
        if self._board.job_tags(tagger) != list(chain(*expected)):
            raise FlaggedError(WRONG_TAGS)
        # A lead that came off during the windows would otherwise look like low power.
        self._check_wiring("check", self._busy_pilot("check", span), idle)
        return replace(
            self._result,
            idle=windows.blocks(idle.readings),
            windows=taken,
            latencies_s=own,
            cold_latencies_s=cold,
            hardest_s=hardest,
            trace=None if schedule.periodic else self._trace(span),
        )

    def _time(self, passage: Passage) -> tuple[float, float]:
        """From cold caches, and with the run's own."""
        self._instruments.load_job(passage)
        cold = max(self._board.time_job(cold=True), _SHORTEST_JOB_S)
        return cold, cold if self._cold else max(self._board.time_job(), _SHORTEST_JOB_S)

    def _schedule(self, deadline: float) -> windows.Schedule:
        setup = self._setup
        return windows.schedule(self._latency, deadline, setup.method, self._meter, setup.trigger)

    def _warm_up_and_range(self, above: float) -> Range:
        self._start_batch()
        self._sleep(self._setup.method.warm_up_s)
        burst = self._pilot("ranging", seconds=self._latency)
        self._board.stop_repeat()
        return ranging.choose_range(self._meter, self._setup.wiring, burst, above)

    def _window(
        self, part: str, span: Range, schedule: windows.Schedule, passage: int, dither: float
    ) -> Window:
        self._instruments.load_job(self._passages[passage])
        period = None
        if schedule.periodic:
            period = round(self._deadline * (1 + self._rng.uniform(*_PERIOD_DITHER)), 6)
            self._board.start_repeat(period, cold=self._cold)
        else:
            self._start_batch()
        burst, raw = self._record(part, span, schedule.seconds, dither, self._wait_s(period))
        counts = self._board.stop_repeat()
        status = self._check_board()

        latency, timing = counts.busy_s / counts.jobs, burst.timing
        readings = burst.readings
        if period is not None:
            lengths = latency / timing.interval_s, period / timing.interval_s
            if self._setup.trigger and (edge := self._meter.trigger_edge):
                readings = windows.triggered_periods(readings, *lengths, edge)
            else:
                readings = windows.whole_periods(readings, *lengths)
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
            passage=passage,
        )

    def _wait_s(self, period: float | None) -> float:
        """For the trigger. A batch needs none, and its marker is hardly ever low."""
        return period if period and self._setup.trigger else 0.0

    def _trace(self, span: Range) -> Trace | None:
        """A batch is flat, so this shows a few jobs apart. No figure rests on it."""
        if not self._meter.evenly_spaced:
            return None
        period = max(3 * self._latency, 10 * self._meter.min_interval_s)
        self._board.start_repeat(period, cold=self._cold)
        burst = self._meter.record(
            self._setup.wiring.function,
            span,
            3 * period,
            _TRACE_READINGS,
            wait_s=self._wait_s(period),
        )
        self._board.stop_repeat()
        raw = self._keep("trace", burst)
        return None if burst.faults else Trace(raw, burst.timing.interval_s, period)
