"""Opening a meter by its address, with the driver that its identity calls for."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from tagwren.clock import Clock
from tagwren_lab.meters.dmm6500 import KeithleyDMM6500
from tagwren_lab.meters.generic import GenericMeter
from tagwren_lab.meters.hp34401a import HP34401A
from tagwren_lab.meters.keithley2000 import Keithley2000
from tagwren_lab.meters.keysight34461a import Keysight34461A
from tagwren_lab.meters.keysight34465a import Keysight34465A
from tagwren_lab.meters.link import Link
from tagwren_lab.meters.meter import Meter, MeterError
from tagwren_lab.meters.ni import NiDmm
from tagwren_lab.meters.scpi import ScpiMeter

NI_PREFIX = "ni:"
# The first that matches is taken.
_DRIVERS: tuple[type[ScpiMeter], ...] = (
    Keysight34461A,
    Keysight34465A,
    HP34401A,
    Keithley2000,
    KeithleyDMM6500,
    GenericMeter,
)


@dataclass(frozen=True)
class MeterAddress:
    resource: str
    """A VISA resource, or `ni:` and an NI device's name."""
    visa: str = "@py"
    timeout_s: float = 5.0
    baud: int = 9600


@contextmanager
def open_meter(address: MeterAddress, clock: Clock) -> Iterator[Meter]:
    """The meter, reset. However the block ends, the meter is stopped and freed."""
    with closing(_connect(address, clock)) as meter:
        meter.reset()
        yield meter


def _connect(address: MeterAddress, clock: Clock) -> Meter:
    if address.resource.lower().startswith(NI_PREFIX):
        return NiDmm(address.resource[len(NI_PREFIX) :], clock, address.timeout_s)
    link = Link(address.resource, visa=address.visa, timeout_s=address.timeout_s, baud=address.baud)
    for driver in _DRIVERS:
        if re.search(driver.model_pattern, link.identity, re.IGNORECASE):
            return driver(link, clock)
    link.close()
    raise MeterError(
        f"What answers at {address.resource} is not a SCPI meter: it calls itself "
        f"{link.identity[:60]!r}. Check meter.resource in the run file."
    )
