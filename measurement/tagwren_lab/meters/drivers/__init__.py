"""The meters, one file each: its driver and, for SCPI, its simulator."""

from typing import TYPE_CHECKING

from tagwren.io import Registry, TagwrenError

if TYPE_CHECKING:
    from collections.abc import Callable

    from tagwren.io.clock import Clock
    from tagwren_lab.meters.meter import Meter
    from tagwren_lab.meters.scpi import ScpiMeter

# Reached through VISA, and recognised by their answer to *IDN?.
SCPI_METERS: "Registry[type[ScpiMeter]]" = Registry(
    "simulated meter",
    __name__,
    {
        "34461A": ("keysight34461a:Keysight34461A", "Keysight"),
        "34465A": ("keysight34465a:Keysight34465A", "Keysight"),
        "34401A": ("hp34401a:HP34401A", "HP"),
        "2000": ("keithley2000:Keithley2000", "Keithley"),
        "DMM6500": ("dmm6500:KeithleyDMM6500", "Keithley"),
        "generic": ("generic:GenericMeter", "any other"),
    },
)
# Reached through a vendor's library, by an address that starts with the name and a colon.
VENDOR_METERS: "Registry[Callable[[str, Clock, float], Meter]]" = Registry(
    "meter", __name__, {"ni": ("ni:NiDmm", "NI")}
)
DEFAULT_METER = "34465A"


def meter_name(typed: str) -> str:
    """The name in `SCPI_METERS`. The maker's may come first, as in `Keithley 2000`."""
    for name in sorted(SCPI_METERS.names, key=len, reverse=True):
        if typed.strip().lower().endswith(name.lower()):
            return name
    known = ", ".join(SCPI_METERS.names)
    raise TagwrenError(f"There is no simulated meter {typed!r}. Choose {known}.")
