"""Giving a run's signalled tries their readings, from a recording."""

import itertools
import logging
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tagwren.io import Progress, StrPath, TagwrenError, format_si
from tagwren_lab.meters.meter import OVERLOAD, Burst, Readings, Timing
from tagwren_lab.meters.ranges import Range
from tagwren_lab.runs.attempts import windows, wiring_checks
from tagwren_lab.runs.attempts.attempt import FlaggedError
from tagwren_lab.runs.outside.code import UNIT_S
from tagwren_lab.runs.outside.stretches import Cut, cut, place_tries
from tagwren_lab.runs.results.folder import RunFolder
from tagwren_lab.runs.results.records import Measurement, RestMeasurement, Setup, Signalled, Window
from tagwren_lab.traces.jobs import FLAT_SHARE, MOVING_SHARE
from tagwren_lab.traces.samples import Recording
from tagwren_lab.traces.survey import Survey, survey

GAP = "gap in the recording"
WRONG_MARKER = "marker differs"

_log = logging.getLogger(__name__)
_MAX_INTERVAL_S = UNIT_S / 10
_MAX_LOST = 0.002
_MAX_STRAY_MARKER = 0.01
_RECORDED_VOLTS_TOLERANCE = 0.002
_MAX_VOLTS_CORRECTION = 0.1


def fill_run(
    run_dir: StrPath, recording: Recording, volts: float | None, progress: Progress
) -> None:
    """Adds to the folder every try that the recording holds whole. `volts` is only checked."""
    folder = RunFolder(run_dir)
    if not (folder.setup and folder.signalled):
        raise TagwrenError(
            f"{folder.path} holds no run for an outside recorder. Give the folder of a "
            '`tagwren measure` whose run file has resource = "external".'
        )
    wiring = folder.setup.wiring
    if volts and not np.allclose([wiring.min_volts, wiring.max_volts], volts):
        raise TagwrenError(
            f"The run in {folder.path} has its own rail.volts, which is not {volts:g} V. "
            "Leave out --volts."
        )
    if not recording.has_marker:
        raise TagwrenError(
            f"{recording.name} has no marker channel, which is what names the points. Record the "
            "board's marker pin on a digital input, export that too, and name it with --marker."
        )
    found = survey(recording)
    if found.interval_s > 1.01 * _MAX_INTERVAL_S:
        raise TagwrenError(
            f"{recording.name} has a sample every {format_si(found.interval_s, 's')}, too few to "
            f"read the marker's codes. Record at least {1 / _MAX_INTERVAL_S:g} a second."
        )
    placed = place_tries(recording, folder.signalled)
    if not placed:
        raise TagwrenError(
            f"{recording.name} holds no whole point of the run in {folder.path}. Check that it was "
            "recorded during that run, and that --marker names the board's marker pin."
        )
    tries = {one.code: one for one in folder.signalled if one.code in placed}
    edges = dict(_edges(tries, placed, found, folder.setup.method.readings))
    source = "simulated" if recording.simulated else folder.setup.source
    folder.setup = replace(folder.setup, source=source, recorder=recording.recorder)
    good = {one.number for one in folder.measurements if not one.flags}
    good |= {one.number for one in folder.rests if not one.flags}
    cuts = cut(recording, found, edges, progress)
    for code, parts in itertools.groupby(cuts, lambda pair: pair[0][0]):
        one = tries[code]
        named = {part: each for (_, part), each in parts}
        if recording.has_volts and "idle" in named and not folder.done:
            folder.setup = _at_recorded_volts(folder.setup, named["idle"])
        filler = _Filler(folder, recording, one, named)
        taken = filler.fill()
        if not (taken.flags and taken.number in good):
            folder.save_setup(folder.setup)
            filler.save_readings()
            if flags := folder.add(taken):
                _log.warning("%s: %s. It has no figures.", taken.title, "; ".join(flags))


def _edges(
    tries: dict[int, Signalled], placed: dict[int, tuple[float, float]], found: Survey, most: int
) -> Iterator[tuple[tuple[int, str], Readings]]:
    for code, (start, rate) in placed.items():
        for stretch in tries[code].stretches:
            count = min(max(round(stretch.seconds / found.interval_s), 2), most)
            times = stretch.start_s + np.linspace(0, stretch.seconds, count + 1)
            yield (code, stretch.part), start + rate * times


def _at_recorded_volts(setup: Setup, idle: Cut) -> Setup:
    """A rail of one voltage takes the recorded one, if that is plainly the same rail's."""
    wiring = setup.wiring
    if wiring.shunt_ohms or wiring.min_volts != wiring.max_volts or idle.lost > _MAX_LOST:
        return setup
    error = abs(idle.volts / wiring.min_volts - 1)
    if not wiring.volts_tolerance / 2 < error < _MAX_VOLTS_CORRECTION:
        return setup
    _log.warning(
        "The recorded %.4g V is used in place of the run's %g V.", idle.volts, wiring.min_volts
    )
    return replace(setup, wiring=replace(wiring, volts=round(idle.volts, 4)))


class _Filler:
    """For one try. It analyses each stretch as that try would a meter's burst."""

    def __init__(
        self, folder: RunFolder, recording: Recording, one: Signalled, cuts: dict[str, Cut]
    ) -> None:
        assert folder.setup is not None
        self._folder, self._recording, self._one, self._cuts = folder, recording, one, cuts
        self._setup, self._wiring = folder.setup, folder.setup.wiring
        # As a meter would have read it: in volts, if there is a shunt.
        self._scale = self._wiring.shunt_ohms or 1.0
        peak = self._scale * max(np.abs(each.amps).max() for each in cuts.values())
        self._range = Range(
            10.0 ** math.ceil(math.log10(max(peak, 1e-9))),
            100 * recording.gain_limit,
            0,
            self._scale * recording.offset_limit,
        )
        self._bursts: dict[str, Burst] = {}

    def fill(self) -> Measurement | RestMeasurement:
        taken = self._one.taken
        try:
            return self._point(taken) if isinstance(taken, Measurement) else self._rest(taken)
        except FlaggedError as fault:
            if isinstance(taken, Measurement):
                return Measurement(
                    taken.number, taken.model, taken.mhz, taken.deadlines, fault.args
                )
            return RestMeasurement(taken.number, taken.name, taken.mhz, fault.args)

    def save_readings(self) -> None:
        for part, burst in self._bursts.items():
            self._folder.add_raw(self._one.taken.number, part, burst, self._setup)

    def _point(self, one: Measurement) -> Measurement:
        idle = self._burst("idle", marked=False)
        idle_moves = self._cut("idle").unchanged < MOVING_SHARE
        for part in ("pilot", "check"):
            if idle_moves and self._cut(part).unchanged >= FLAT_SHARE:
                raise FlaggedError(OVERLOAD)
            self._check_wiring(part, idle)
        self._check_volts(one.mhz)
        trace = one.trace
        if trace and not self._faults("trace"):
            interval_s = self._burst("trace").timing.interval_s
            trace = replace(trace, raw=self._raw("trace"), interval_s=interval_s)
        else:
            trace = None
        return replace(
            one,
            range=self._range,
            idle=windows.blocks(idle.readings),
            windows=tuple(map(self._window, one.windows)),
            trace=trace,
        )

    def _window(self, window: Window) -> Window:
        burst = self._burst(window.raw, marked=None if window.period_s else True)
        readings, interval_s = burst.readings, burst.timing.interval_s
        if window.period_s:
            starts = np.flatnonzero(np.diff((self._cuts[window.raw].marker > 0.5) * 1) > 0) + 1
            if not windows.are_regular(starts.astype(float), window.period_s / interval_s):
                raise FlaggedError(WRONG_MARKER)
            readings = readings[starts[0] : starts[-1]]
        return replace(
            window,
            level=windows.level(readings),
            readings=len(readings),
            interval_s=interval_s,
            aperture_s=interval_s,
            raw=self._raw(window.raw),
        )

    def _rest(self, one: RestMeasurement) -> RestMeasurement:
        resting = self._burst("resting", marked=False)
        self._check_wiring("check", resting)
        filled = []
        for wakes in one.wakes:
            cycles = []
            for number, cycle in enumerate(wakes.cycles, 1):
                burst = self._burst(f"{wakes.mhz:g}-window{number}", marked=False)
                period = cycle.period_s / burst.timing.interval_s
                level = windows.level(windows.nominal_periods(burst.readings, period))
                cycles.append(replace(cycle, level=level))
            filled.append(replace(wakes, range=self._range, cycles=tuple(cycles)))
        levels = windows.blocks(resting.readings)
        return replace(one, range=self._range, levels=levels, wakes=tuple(filled))

    def _cut(self, part: str) -> Cut:
        if part not in self._cuts:
            number = self._one.taken.number
            raise TagwrenError(f"{self._folder.path} is damaged: try {number} has no {part}.")
        return self._cuts[part]

    def _faults(self, part: str) -> list[str]:
        return [OVERLOAD] * self._cut(part).clipped + [GAP] * (self._cut(part).lost > _MAX_LOST)

    def _burst(self, part: str, marked: bool | None = None) -> Burst:
        """`marked` says whether jobs ran all through it, or none did."""
        if faults := self._faults(part):
            raise FlaggedError(*faults)
        one = self._cuts[part]
        # Between a batch's jobs the marker is low, for much of the time if they are short.
        shares = (block.mean for block in windows.blocks(one.marker))
        if marked is not None and any((share > _MAX_STRAY_MARKER) != marked for share in shares):
            raise FlaggedError(WRONG_MARKER)
        seconds = next(each.seconds for each in self._one.stretches if each.part == part)
        interval_s = seconds / len(one.amps)
        self._bursts[part] = Burst(
            self._scale * one.amps, self._range, Timing(interval_s, interval_s), ()
        )
        return self._bursts[part]

    def _raw(self, part: str) -> str:
        return self._folder.raw_name(self._one.taken.number, part)

    def _check_wiring(self, part: str, idle: Burst) -> None:
        busy = self._burst(part, marked=True)
        if (amps := float(self._cuts[part].amps.mean())) < 0:
            raise wiring_checks.WiringError(
                f"{self._recording.name} shows {format_si(amps, 'A')} while the board is busy. "
                "Swap the recorder's leads, and run and record again."
            )
        wiring_checks.check_rise(self._wiring, busy, idle)

    def _check_volts(self, mhz: float) -> None:
        """The figures use the run's voltage, so one that was recorded must bear that out."""
        idle, stated = self._cuts["idle"], self._wiring.volts_at(mhz)
        allowed = stated * (self._wiring.volts_tolerance + _RECORDED_VOLTS_TOLERANCE)
        drop = idle.amps.mean() * (self._wiring.shunt_ohms or 0)
        if self._recording.has_volts and not -allowed <= stated - idle.volts <= allowed + drop:
            raise TagwrenError(
                f"{self._recording.name} shows {idle.volts:.3g} V at {mhz:g} MHz, but the run's "
                f"rail.volts is {stated:g} V. Correct the run file, and run and record again."
            )
