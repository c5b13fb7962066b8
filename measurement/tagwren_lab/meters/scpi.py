"""What the SCPI meters have in common. A driver adds its own dialect to this."""

import re
from collections.abc import Callable, Mapping
from typing import ClassVar

import numpy as np

from tagwren.io.clock import Clock
from tagwren_lab.meters.meter import Meter, MeterError, Readings, Timing, UnfinishedError, differs
from tagwren_lab.meters.ranges import Range
from tagwren_lab.meters.simulator.instrument import Instrument
from tagwren_lab.meters.visa import VisaConnection
from tagwren_lab.meters.waiting import POLL_S, TRIGGER_GRACE_S, poll

_BYTES_PER_READING = 20
_MAX_QUEUED_ERRORS = 32
_TRIGGER_POLLS = 20
_HELD_REPLY_GRACE_S = 2.0
_NO_ERROR = re.compile(r'[-+]?0+\s*(,|$)|"?no error', re.IGNORECASE)
_OVERLOAD_WORDS = re.compile(r"(?<![\w.])([O0]\.?L|OVLD|OVER(LOAD|FLOW|RANGE)?)\b", re.IGNORECASE)


def parse_readings(reply: str) -> Readings:
    """Comma-separated, bare or in a `#` block, with or without units. Raises `ValueError`."""
    text = reply[2 + int(reply[1:2]) :] if reply.startswith("#") else reply
    text = text.replace("VDC", "").replace("ADC", "")
    try:
        return np.array(text.split(",") if text else [], dtype=np.float64)
    except ValueError:
        return np.array(_OVERLOAD_WORDS.sub("inf", text).split(","), dtype=np.float64)


class ScpiMeter(Meter):
    model_pattern: ClassVar[str]
    """A regular expression that finds this meter in the reply to `*IDN?`."""
    simulator: ClassVar[type[Instrument]]
    reset_commands: ClassVar[tuple[str, ...]] = ("*RST",)
    closing_commands: ClassVar[tuple[str, ...]] = ("*RST",)
    serial_closing_commands: ClassVar[tuple[str, ...]] = ("*RST", "SYST:LOC")

    def __init__(self, connection: VisaConnection, clock: Clock) -> None:
        self.identity = connection.identity
        self._connection = connection
        self._clock = clock

    def reset(self) -> None:
        self._ask(*self.reset_commands, "*CLS", "*OPC?")
        # *CLS should have emptied the queue; on some meters it does not.
        self._drain_errors()

    def close(self) -> None:
        self._connection.close(
            *(self.serial_closing_commands if self._connection.serial else self.closing_commands)
        )

    def _ask(self, *messages: str, busy_s: float = 0.0, reply_bytes: int = 0) -> str:
        reply = self._connection.ask(*messages, busy_s=busy_s, reply_bytes=reply_bytes)
        if not reply:
            raise self._not_a_number(messages[-1], reply)
        return reply

    def _drain_errors(self) -> None:
        for _ in range(_MAX_QUEUED_ERRORS):
            if self._next_error() is None:
                break

    def _set(self, *commands: str) -> None:
        """Checks the error queue after each command, which also paces a slow serial meter."""
        for command in commands:
            if error := self._next_error(command):
                raise MeterError(f"The meter {self.identity} refused {command}: {error}.")

    def _next_error(self, *commands: str) -> str | None:
        reply = self._ask(*commands, "SYST:ERR?")
        return None if _NO_ERROR.match(reply) else reply

    def _number(self, *messages: str, busy_s: float = 0.0) -> float:
        return self._as_number(messages[-1], self._ask(*messages, busy_s=busy_s))

    def _as_number(self, query: str, reply: str) -> float:
        try:
            return float(reply)
        except ValueError:
            raise self._not_a_number(query, reply) from None

    def _check_range(self, query: str, span: Range) -> None:
        if differs(found := self._number(query), span.full_scale):
            raise MeterError(
                f"The meter {self.identity} was set to its {span.full_scale:g} range, "
                f"but answers {found:g} to {query}"
            )

    def _fetch(self, *messages: str, count: int, busy_s: float = 0.0) -> Readings:
        """Comma-separated readings, bare or in a `#` block, with or without their units."""
        reply = self._ask(*messages, busy_s=busy_s, reply_bytes=_BYTES_PER_READING * count)
        return self._parse(messages[-1], reply)

    def _parse(self, query: str, reply: str) -> Readings:
        try:
            return parse_readings(reply)
        except ValueError:
            raise self._not_a_number(query, reply) from None

    def _await_trigger(
        self,
        query: str,
        triggered: Callable[[float], object],
        seconds: float,
        *,
        held_s: float | None = None,
        max_pause_s: float = 1.0,
    ) -> None:
        """Arms the meter, and polls `query` for `seconds`. With no trigger, it disarms it again.

        `held_s` is for a meter that may hold a query back until its burst, that long, has ended.
        """
        first: str | None
        if held_s is None:
            first = self._ask("INIT", query)
        else:
            busy_s = seconds + held_s + min(_HELD_REPLY_GRACE_S, self._connection.timeout_s)
            first = self._connection.try_ask("INIT", query, busy_s=busy_s, clear=True)
        unread = [] if first is None else [first]

        def has_come() -> object:
            return triggered(self._as_number(query, unread.pop() if unread else self._ask(query)))

        pause_s = min(max(POLL_S, seconds / _TRIGGER_POLLS), max_pause_s)
        if first is None or not poll(self._clock, has_come, seconds + TRIGGER_GRACE_S, pause_s):
            self._abort()
            raise UnfinishedError(f"The meter {self.identity} got no trigger.")

    def _abort(self) -> None:
        self._set("ABOR")

    def _wait_until(
        self, finished: Callable[[], bool], burst_s: float, max_pause_s: float = 1.0
    ) -> None:
        """Polls until a burst that should take `burst_s` has finished."""
        pause_s = min(max(POLL_S, burst_s / 4), max_pause_s)
        if not poll(self._clock, finished, 2 * burst_s + self._connection.timeout_s, pause_s):
            raise UnfinishedError(
                f"The meter {self.identity} did not finish a burst of {burst_s:.3g} s. "
                "Is another program using it?"
            )

    def _check_errors(self) -> None:
        if error := self._next_error():
            raise MeterError(f"The meter {self.identity} reported an error in a burst: {error}.")

    def _pace_by_delay(
        self, node: str, apertures: Mapping[float, float], dead_time_s: float, interval_s: float
    ) -> Timing:
        """For meters with no sample timer: the longest NPLC that fits, then a trigger delay."""
        fitting = [n for n in apertures if apertures[n] + dead_time_s <= interval_s]
        nplc = max(fitting, default=min(apertures))
        reading_s = apertures[nplc] + dead_time_s
        delay = round(max(0.0, interval_s - reading_s), 6)
        self._set(f"{node}:NPLC {nplc:g}", f"TRIG:DEL {delay:.6f}")
        found_nplc, found_delay = self._number(f"{node}:NPLC?"), self._number("TRIG:DEL?")
        # Delays are rounded to the meter's own step, at worst a millisecond.
        coerced = differs(found_nplc, nplc) or abs(found_delay - delay) > 1e-3
        return Timing(reading_s + found_delay, apertures[nplc], coerced)

    def _not_a_number(self, query: str, reply: str) -> MeterError:
        what = f"{reply[:40]!r}, which is not a number" if reply else "a blank reply"
        return MeterError(
            f"The meter {self.identity} answered {query} with {what}. "
            "Check its cable, and that no other program is using it."
        )
