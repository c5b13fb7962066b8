"""Keysight 34465A and 34470A: a 34461A with a sample timer and a free choice of aperture."""

import math

from tagwren_lab.meters.keysight34461a import Keysight34461A
from tagwren_lab.meters.meter import Timing, differs

_COVERAGE = 0.8
_LONGEST_APERTURE_S = 1.0


class Keysight34465A(Keysight34461A):
    model_pattern = r",\s*344(65|70)A,"
    memory = 50_000

    def reset(self) -> None:
        super().reset()
        # 20 µs with the digitising option, and 200 µs without it.
        self.fastest_interval_s = self._number("VOLT:DC:APER? MIN") / _COVERAGE

    def _pace(self, node: str, interval_s: float) -> Timing:
        aperture = min(_COVERAGE * interval_s, _LONGEST_APERTURE_S)
        self._set(f"{node}:APER {aperture:.6f}", "TRIG:DEL 0", "SAMP:SOUR TIM")
        # The timer counts microseconds. Rounding up keeps a small dither from being lost.
        interval_s = math.ceil(round(interval_s * 1e6, 3)) / 1e6
        # The least interval depends on all the other settings, so the timer comes last.
        interval_s = max(interval_s, self._number("SAMP:TIM? MIN"))
        refused = self._next_error(f"SAMP:TIM {interval_s:.6f}") is not None
        found = self._number("SAMP:TIM?")
        return Timing(found, self._number(f"{node}:APER?"), refused or differs(found, interval_s))
