"""Keithley 2000: 1,024 readings a burst, through its buffer, since `FETC?` may repeat one."""

from tagwren_lab.meters.meter import Function, Range, Readings, Timing, amps, volts
from tagwren_lab.meters.scpi import NODES, ScpiMeter

_DEAD_TIME_S = 300e-6
_BUFFER_FULL = 512


class Keithley2000(ScpiMeter):
    model_pattern = r",\s*MODEL 2000,"
    # One-year limits, as the manuals of its relatives the 2015 and 2016 give them.
    voltage_ranges = (volts(0.1, 0.005, 0.0035), volts(1, 0.003, 0.0007), volts(10, 0.003, 0.0005))
    current_ranges = (
        amps(0.01, 0.05, 0.008, 10),
        amps(0.1, 0.05, 0.08, 0.1),
        amps(1, 0.08, 0.008, 0.1),
        amps(3, 0.12, 0.004, 0.1),
    )
    fastest_interval_s = 500e-6
    longest_burst = 1024
    # The buffer and the status registers outlive *RST.
    reset_commands = ("ABOR", "*RST", "STAT:PRES", "TRAC:FEED:CONT NEV", "TRAC:CLE")

    def _configure(self, function: Function, span: Range, interval_s: float) -> Timing:
        node = f"SENS:{NODES[function]}:DC"
        self._set("INIT:CONT OFF", "FORM:ELEM READ", "SYST:AZER:STAT OFF", "TRIG:DEL:AUTO OFF")
        # Not CONF: it autoranges, and a small current range's burden could starve the board.
        self._set(f"{node}:RANG {span.full_scale:g}", f'SENS:FUNC "{NODES[function]}:DC"')
        self._set(f"{node}:AVER:STAT OFF")
        self._check_range(f"{node}:RANG?", span)
        # Its trigger delay comes in whole milliseconds, but NPLC is continuous: use that.
        line_hz = self._number("SYST:LFR?")
        nplc = round(min(max((interval_s - _DEAD_TIME_S) * line_hz, 0.01), 10), 4)
        return self._pace_by_delay(node, {nplc: nplc / line_hz}, _DEAD_TIME_S, interval_s)

    def _take(self, count: int, timing: Timing) -> Readings:
        self._set("TRAC:CLE", f"TRAC:POIN {count}", f"TRIG:COUN {count}", "TRAC:FEED SENSE")
        self._set("TRAC:FEED:CONT NEXT", "*CLS")
        seconds = count * timing.interval_s

        def full(*first: str) -> bool:
            # The meter may hold a query back until the burst has ended.
            return bool(int(self._number(*first, "STAT:MEAS?", busy_s=2 * seconds)) & _BUFFER_FULL)

        if not full("INIT"):
            self._wait_until(full, seconds)
        readings = self._fetch("TRAC:DATA?", count=count)
        self._check_errors()
        return readings
