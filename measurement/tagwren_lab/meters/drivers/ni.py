"""NI's PXI-4071 and its relatives, as waveform digitisers through the `nidmm` package."""

import importlib
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from tagwren.io.clock import Clock
from tagwren_lab.meters.meter import (
    Function,
    Meter,
    MeterError,
    Readings,
    Timing,
    UnfinishedError,
    differs,
)
from tagwren_lab.meters.ranges import Range, amps, volts
from tagwren_lab.meters.waiting import POLL_S, TRIGGER_GRACE_S, poll

_TIMEBASE_HZ = 1_800_000
_MIN_RATE = 10
# The 4070 and 4072, and their successors the 4080 and 4082.
_OTHER_MODELS = re.compile(r"40[78][02]")
_OTHER_CURRENT_RANGES = (
    amps(0.02, 0.1, 0.05, 0.5, burden_volts=0.02),
    amps(0.2, 0.1, 0.05, 0.5, burden_volts=0.2),
    amps(1, 0.1, 0.05, 0.5, burden_volts=0.8),
)


class NiDmm(Meter):
    # Assumed: we found no figures for its waveform mode.
    voltage_ranges = (volts(0.1, 0.05, 0.03), volts(1, 0.05, 0.03), volts(10, 0.05, 0.03))
    current_ranges = (
        amps(0.01, 0.1, 0.05, 5, burden_volts=0.06),
        amps(0.1, 0.1, 0.05, 0.5, burden_volts=0.1),
        amps(1, 0.1, 0.05, 0.1, burden_volts=0.25),
    )
    min_interval_s = 1 / _TIMEBASE_HZ
    # NI-DMM's default. The nidmm package has no way to choose the slope.
    trigger_edge = "falling"
    # Past its range it may give NaN, or only a warning and a clipped value.
    overrange = 1.0

    def __init__(self, device: str, clock: Clock, timeout_s: float) -> None:
        try:
            self._nidmm = importlib.import_module("nidmm")
        except ImportError as error:
            raise MeterError(
                "NI meters need `pip install 'tagwren[ni]'` and NI's NI-DMM runtime."
            ) from error
        self._device, self._clock, self._timeout_s = device, clock, timeout_s
        with self._driver_errors():
            self._session = session = self._nidmm.Session(device)
            self.identity = (
                f"National Instruments,{session.instrument_model},{session.serial_number},"
                f"{session.instrument_firmware_revision}"
            )

    def ranges(self, function: Function) -> tuple[Range, ...]:  # type: ignore[override]
        """These depend on the model, which only the open session knows."""
        if function == "current" and _OTHER_MODELS.search(self.identity.split(",")[1]):
            return _OTHER_CURRENT_RANGES
        return super().ranges(function)

    def reset(self) -> None:
        with self._driver_errors():
            self._session.reset()

    def close(self) -> None:
        with suppress(self._nidmm.Error):
            self._session.close()

    def _configure(self, function: Function, span: Range, interval_s: float) -> Timing:
        # Ask for a rate that it can make, so that any other is a fault.
        divisor = min(math.ceil(interval_s * _TIMEBASE_HZ), _TIMEBASE_HZ // _MIN_RATE)
        rate = _TIMEBASE_HZ / divisor
        kind = self._nidmm.Function[f"WAVEFORM_{function.upper()}"]
        with self._driver_errors():
            self._session.configure_waveform_acquisition(kind, span.full_scale, rate, 2)
            found = self._session.waveform_rate
            coerced = differs(found, rate) or differs(self._session.range, span.full_scale)
        return Timing(1 / found, 1 / found, coerced)

    def _take(self, count: int, timing: Timing, wait_s: float) -> Readings:
        values: list[float] = []

        def is_full() -> bool:
            if backlog := self._session.read_status()[0]:
                values.extend(self._session.fetch_waveform(backlog))
            return len(values) >= count

        due_s = wait_s + timing.interval_s + TRIGGER_GRACE_S
        burst_s = 2 * count * timing.interval_s + self._timeout_s
        with self._driver_errors():
            sources = self._nidmm.TriggerSource
            self._session.configure_trigger(sources.EXTERNAL if wait_s else sources.IMMEDIATE)
            self._session.waveform_points = count
            with self._session.initiate():  # Leaving the block aborts it.
                begun = not wait_s or poll(self._clock, lambda: is_full() or values, due_s, POLL_S)
                if not (begun and poll(self._clock, is_full, burst_s, POLL_S)):
                    raise UnfinishedError(f"The meter {self._device} did not finish a burst.")
        return np.array(values, dtype=np.float64)

    @contextmanager
    def _driver_errors(self) -> Iterator[None]:
        try:
            yield
        except self._nidmm.Error as error:
            raise MeterError(f"NI-DMM failed on {self._device}: {error}") from error
