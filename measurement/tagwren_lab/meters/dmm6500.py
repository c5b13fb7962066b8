"""Keithley DMM6500: its digitiser, into a buffer made to fit the burst."""

from tagwren_lab.meters.meter import (
    Function,
    MeterError,
    Range,
    Readings,
    Timing,
    amps,
    differs,
    volts,
)
from tagwren_lab.meters.scpi import NODES, ScpiMeter

_BUFFER = '"defbuffer1"'
_SMALLEST_BUFFER = 10
_SLOWEST_RATE = 1000


class KeithleyDMM6500(ScpiMeter):
    model_pattern = r",\s*MODEL DMM6500,"
    # The digitiser is coarser than the data sheet's integrating figures. These are assumed.
    voltage_ranges = (volts(0.1, 0.04, 0.02), volts(1, 0.03, 0.01), volts(10, 0.03, 0.01))
    current_ranges = (
        amps(0.01, 0.07, 0.05, 10),
        amps(0.1, 0.07, 0.05, 1),
        amps(1, 0.07, 0.05, 0.1),
        amps(3, 0.1, 0.05, 0.1),
    )
    fastest_interval_s = 1e-6
    longest_burst = 1_000_000
    reset_commands = ("ABOR", "*RST")
    farewell = serial_farewell = ("ABOR", "*RST")

    def reset(self) -> None:
        if (language := self._link.ask("*LANG?")) != "SCPI":
            self._link.close()
            raise MeterError(
                f"The DMM6500's command set is {language}. Choose SCPI under MENU > System > "
                "Settings > Command Set, and let it reboot."
            )
        super().reset()

    def _configure(self, function: Function, span: Range, interval_s: float) -> Timing:
        node = f"DIG:{NODES[function]}"
        # Below the slowest rate, what is left of the interval still varies it, as dither must.
        rate = round(1 / interval_s)
        rate = rate if rate >= _SLOWEST_RATE else _SLOWEST_RATE + rate % 50
        self._set(f'DIG:FUNC "{NODES[function]}"', f"{node}:RANG {span.full_scale:g}")
        self._set(f"{node}:APER AUTO", f"{node}:SRAT {rate}")
        self._check_range(f"{node}:RANG?", span)
        found = self._number(f"{node}:SRAT?")
        return Timing(1 / found, 1 / found, differs(found, rate))

    def _take(self, count: int, timing: Timing) -> Readings:
        self._set(f"TRAC:POIN {max(count, _SMALLEST_BUFFER)},{_BUFFER}", f"TRAC:CLE {_BUFFER}")
        self._set(f"DIG:COUN {count}")
        seconds = count * timing.interval_s

        def full(*first: str) -> bool:
            return self._number(*first, f"TRAC:ACT? {_BUFFER}", busy_s=2 * seconds) >= count

        if not full(f"TRAC:TRIG:DIG {_BUFFER}"):
            self._wait_until(full, seconds)
        readings = self._fetch(f"TRAC:DATA? 1,{count},{_BUFFER},READ", count=count)
        self._check_errors()
        return readings
