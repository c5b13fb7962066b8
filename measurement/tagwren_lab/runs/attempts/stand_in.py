"""What takes the meter's place while an outside recorder runs."""

import numpy as np

from tagwren.io.clock import Clock
from tagwren_lab.meters.meter import Function, Meter, Readings, Timing
from tagwren_lab.meters.ranges import Range
from tagwren_lab.runs.results.records import Stretch
from tagwren_lab.runs.run import EXTERNAL

# Our clock places a stretch in the recording only to within the serial line's delay.
_GUARD_S = 0.1


class StandIn(Meter):
    """Waits for as long as a burst would take, notes when that was, and reads zeros."""

    identity = EXTERNAL
    voltage_ranges = current_ranges = (Range(1, 0, 0),)
    min_interval_s = 1e-3

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._last = (0.0, 0.0)
        self._named: dict[str, tuple[float, float]] = {}

    def name_last(self, part: str) -> str:
        self._named[part] = self._last
        return part

    def take_stretches(self, since: float) -> tuple[Stretch, ...]:
        """The bursts that were named since the last call, timed from `since`."""
        named, self._named = self._named, {}
        return tuple(
            Stretch(part, start - since, length) for part, (start, length) in named.items()
        )

    def reset(self) -> None:
        """There is nothing to reset."""

    def close(self) -> None:
        """There is nothing to free."""

    def _configure(self, function: Function, span: Range, interval_s: float) -> Timing:
        return Timing(interval_s, interval_s)

    def _take(self, count: int, timing: Timing, wait_s: float) -> Readings:
        self._last = self._clock.now() + _GUARD_S, count * timing.interval_s
        self._clock.sleep(self._last[1] + 2 * _GUARD_S)
        return np.zeros(count)
