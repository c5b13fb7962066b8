"""What the harness asks of any meter."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from tagwren.io import TagwrenError
from tagwren_lab.meters.ranges import Range

Function = Literal["voltage", "current"]
Readings = NDArray[np.float64]

NODES: Mapping[Function, str] = {"voltage": "VOLT", "current": "CURR"}

OVERLOAD = "overload"
WRAPPED = "memory wrapped"
COERCED = "rate coerced"
SIMULATED_SERIAL_NUMBER = "SIMULATED"


class MeterError(TagwrenError):
    """The meter cannot be used any further."""


class LateReplyError(MeterError):
    """A reply did not come in time, but the meter answers again, and the old reply is gone."""


@dataclass(frozen=True)
class Timing:
    """Read back from the meter. Without a sample timer the interval is only nominal."""

    interval_s: float
    aperture_s: float
    coerced: bool = False


@dataclass(frozen=True)
class Burst:
    readings: Readings
    range: Range
    timing: Timing
    faults: tuple[str, ...]


class Meter(ABC):
    """A multimeter that takes bursts of readings."""

    voltage_ranges: ClassVar[tuple[Range, ...]]
    current_ranges: ClassVar[tuple[Range, ...]]
    min_interval_s: float
    max_readings: ClassVar[float] = math.inf
    """Per burst: the memory's size, unless the meter can be read out while it measures."""
    evenly_spaced: ClassVar[bool] = True
    identity: str

    @classmethod
    def ranges(cls, function: Function) -> tuple[Range, ...]:
        """From the smallest up."""
        return cls.voltage_ranges if function == "voltage" else cls.current_ranges

    @property
    def simulated(self) -> bool:
        return f",{SIMULATED_SERIAL_NUMBER}," in self.identity

    def interval_for(self, seconds: float, readings: int) -> float:
        """The spacing that covers `seconds` in at most `readings`, as far as this meter can."""
        return max(self.min_interval_s, seconds / min(readings, self.max_readings))

    def record(
        self, function: Function, span: Range, seconds: float, readings: int, dither: float = 0.0
    ) -> Burst:
        """Covers `seconds` without a break. `dither` stretches the spacing by that fraction."""
        timing = self._configure(
            function, span, self.interval_for(seconds, readings) * (1 + dither)
        )
        count = int(min(max(2, math.ceil(seconds / timing.interval_s)), self.max_readings))
        values = self._take(count, timing)
        found = {
            OVERLOAD: not np.all(np.abs(values) < 1e37),
            WRAPPED: len(values) != count or self._wrapped(),
            COERCED: timing.coerced,
        }
        return Burst(values, span, timing, tuple(fault for fault in found if found[fault]))

    @abstractmethod
    def reset(self) -> None:
        """Undoes whatever was set before, and stops any burst."""

    @abstractmethod
    def close(self) -> None:
        """Hands the meter back to its front panel, if it still answers. Never raises."""

    @abstractmethod
    def _configure(self, function: Function, span: Range, interval_s: float) -> Timing:
        """Sets the longest aperture that fits the interval, and reads the settings back."""

    @abstractmethod
    def _take(self, count: int, timing: Timing) -> Readings:
        """Starts a burst and returns all its readings."""

    def _wrapped(self) -> bool:
        """Whether the meter says that the last burst overran its memory."""
        return False


def differs(read_back: float, asked: float) -> bool:
    return not math.isclose(read_back, asked, rel_tol=2e-3, abs_tol=1e-6)
