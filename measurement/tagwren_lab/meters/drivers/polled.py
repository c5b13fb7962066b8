"""Meters with no timer and no timestamps, whose bursts are timed by polling their memory."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from tagwren_lab.meters.meter import Timing, UnfinishedError
from tagwren_lab.meters.scpi import ScpiMeter
from tagwren_lab.meters.waiting import POLL_S, TRIGGER_GRACE_S, poll

# A burst on 60 Hz mains may take five sixths of its time at 50 Hz.
_SHORTEST_SHARE = 0.8


@dataclass(frozen=True)
class _Poll:
    asked_s: float
    readings: int
    answered_s: float


class PolledMeter(ScpiMeter):
    """Its stated rates are only nominal, so the interval is corrected by what the polls show."""

    paces: ClassVar[Mapping[float, tuple[float, float]]]
    """At each NPLC, the interval and the aperture. They are for 50 Hz, which it cannot confirm."""

    def _timing_found(self, stated: Timing) -> Timing:
        interval_s = self._interval_s
        coerced = stated.coerced or interval_s < _SHORTEST_SHARE * stated.interval_s
        return Timing(interval_s, min(stated.aperture_s, interval_s), coerced)

    @abstractmethod
    def _readings_taken(self) -> int | None:
        """How many readings of this burst there have been so far. None if some were lost."""

    def _pace(self, node: str, interval_s: float) -> Timing:
        fitting = (nplc for nplc, pace in self.paces.items() if pace[0] <= interval_s)
        nplc = max(fitting, default=min(self.paces))
        reading_s, aperture_s = self.paces[nplc]
        return self._pace_by_delay(node, {nplc: aperture_s}, reading_s - aperture_s, interval_s)

    def _run_burst(self, count: int, timing: Timing, wait_s: float, max_pause_s: float) -> None:
        """Starts a burst, and waits until it has ended or has lost readings."""
        self._set(f"SAMP:COUN {count}")
        started = self._clock.now()
        self._set("INIT")
        polls = [_Poll(started, 0, self._clock.now())]
        pause_s, lost = min(max(count * timing.interval_s / 8, POLL_S), max_pause_s), False

        def moved() -> bool:
            nonlocal lost
            asked, taken = self._clock.now(), self._readings_taken()
            lost = taken is None
            polls.append(_Poll(asked, count if taken is None else taken, self._clock.now()))
            return polls[-1].readings > polls[-2].readings

        due_s = wait_s + 2 * timing.interval_s + TRIGGER_GRACE_S  # It may be slower than stated.
        if not wait_s:
            moved()
        elif not poll(self._clock, moved, due_s, pause_s):
            raise UnfinishedError(f"The meter {self.identity} got no trigger.")
        # It is given up on when it stands still, not when it is only slower than stated.
        while polls[-1].readings < count:
            self._clock.sleep(pause_s)
            self._wait_until(moved, timing.interval_s, pause_s)
        self._interval_s = timing.interval_s if lost else _interval(polls, timing.interval_s)


def _interval(polls: list[_Poll], nominal_s: float) -> float:
    """The nominal interval, or the nearest one that the polls allow."""
    count = polls[-1].readings
    # The first reading came after the last poll that found none.
    before = [one for one in polls if not one.readings][-1]
    longest = (polls[-1].answered_s - before.asked_s) / max(1, count - 1)
    during = [one for one in polls if 0 < one.readings < count]
    if len(during) < 2:
        return min(nominal_s, longest)
    first, last = during[0], during[-1]
    between = last.readings - first.readings
    shortest = (last.asked_s - first.answered_s) / (between + 1)
    if between > 1:
        longest = min(longest, (last.answered_s - first.asked_s) / (between - 1))
    return min(max(nominal_s, shortest), longest)
