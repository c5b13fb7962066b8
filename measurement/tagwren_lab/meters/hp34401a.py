"""HP, Agilent and Keysight 34401A: 512 readings a burst, fetched when it has ended."""

from tagwren_lab.meters.meter import Function, Range, Readings, Timing, amps, volts
from tagwren_lab.meters.scpi import NODES, ScpiMeter

# It cannot say its line frequency; at 60 Hz the long apertures are a sixth shorter than these.
_APERTURES = {0.02: 400e-6, 0.2: 3e-3, 1.0: 20e-3, 10.0: 200e-3}
_DEAD_TIME_S = 600e-6


class HP34401A(ScpiMeter):
    model_pattern = r",\s*34401A,"
    # One-year limits. They add up to those of the service guide's gain verification.
    voltage_ranges = (volts(0.1, 0.005, 0.0035), volts(1, 0.004, 0.0007), volts(10, 0.0035, 0.0005))
    current_ranges = (
        amps(0.01, 0.05, 0.02, 5),
        amps(0.1, 0.05, 0.005, 5),
        amps(1, 0.1, 0.01, 0.1),
        amps(3, 0.12, 0.02, 0.1),
    )
    fastest_interval_s = 1e-3
    longest_burst = 512

    def _configure(self, function: Function, span: Range, interval_s: float) -> Timing:
        node = f"{NODES[function]}:DC"
        self._set(f"CONF:{node} {span.full_scale:g}", "ZERO:AUTO OFF", "TRIG:SOUR IMM")
        self._check_range(f"{node}:RANG?", span)
        return self._pace_by_delay(node, _APERTURES, _DEAD_TIME_S, interval_s)

    def _take(self, count: int, timing: Timing) -> Readings:
        self._set(f"SAMP:COUN {count}")
        readings = self._fetch("INIT", "FETC?", count=count, busy_s=1.5 * count * timing.interval_s)
        self._check_errors()
        return readings
