"""The rail's voltage, where a source meter supplies it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tagwren_lab.meters.meter import Meter, MeterError, SourceMeter
from tagwren_lab.meters.ranges import Range
from tagwren_lab.runs.run import Wiring


class Supply:
    """Does nothing with any other meter, since the rail then has a supply of its own."""

    def __init__(self, meter: Meter, wiring: Wiring) -> None:
        self._source = meter if isinstance(meter, SourceMeter) else None
        self._wiring = wiring
        self._volts = self._limit = 0.0

    @property
    def tolerance(self) -> float:
        """The source's own limit of error, as a share of the rail's lowest voltage."""
        low, high = self._wiring.min_volts, self._wiring.max_volts
        return self._source.supply_error(low, high) / low if self._source else 0.0

    def suit_any_step(self) -> None:
        """Before the clock changes, and whenever the board may have restarted at another.

        The board may have been found at a faster step than any of the run's.
        """
        if self._source:
            self._give(max(self._wiring.max_volts, self._source.found_volts))

    def suit(self, mhz: float) -> None:
        if self._source:
            self._give(self._wiring.volts_at(mhz))

    @contextmanager
    def limited_to(self, span: Range) -> Iterator[None]:
        """A source meter has no range under its limit. Only for a board that is resting."""
        volts = self._volts
        try:
            self._give(volts, span.full_scale)
            yield
        except BaseException:
            with suppress(MeterError):  # It must not hide Ctrl-C.
                self._give(volts)
            raise
        self._give(volts)

    def _give(self, volts: float, at_most_amps: float = float("inf")) -> None:
        if self._source and self._wiring.current_limit:
            limit = min(self._wiring.current_limit, at_most_amps)
            if (volts, limit) != (self._volts, self._limit):
                self._limit = 0.0  # Unknown, if this is interrupted.
                self._source.supply(volts, limit)
                self._volts, self._limit = volts, limit
