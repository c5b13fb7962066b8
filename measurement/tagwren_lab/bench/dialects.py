"""The simulated meters, by name."""

from collections.abc import Mapping

from tagwren.errors import TagwrenError
from tagwren_lab.bench import scpi
from tagwren_lab.bench.instrument import Instrument
from tagwren_lab.bench.keithley import Simulated2000, SimulatedDMM6500
from tagwren_lab.bench.keysight import Simulated34401A, Simulated34461A, Simulated34465A
from tagwren_lab.meters.generic import GenericMeter


class SimulatedGeneric(Instrument):
    """A slow meter that no driver knows."""

    identity = "Tagwren,Plain SCPI meter,{},1.0"
    driver = GenericMeter
    memory_size = 1
    dead_time_s = 25e-3

    def _function_settings(self) -> Mapping[str, scpi.Setting]:
        return {"NPLC": scpi.next_up(1, (1, 10))}


DIALECTS: Mapping[str, type[Instrument]] = {
    "34461A": Simulated34461A,
    "34465A": Simulated34465A,
    "34401A": Simulated34401A,
    "2000": Simulated2000,
    "DMM6500": SimulatedDMM6500,
    "generic": SimulatedGeneric,
}


def dialect_name(name: str) -> str:
    """The key in `DIALECTS`. A maker's name may come first, as in `Keithley 2000`."""
    for known in DIALECTS:
        if name.strip().lower().endswith(known.lower()):
            return known
    raise TagwrenError(f"There is no simulated meter {name!r}. Choose {', '.join(DIALECTS)}.")
