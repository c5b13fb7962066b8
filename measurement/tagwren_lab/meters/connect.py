"""Opening a meter by its address, with the driver that its identity calls for."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from tagwren.io.clock import Clock
from tagwren_lab.meters.drivers import SCPI_METERS, VENDOR_METERS, meter_name
from tagwren_lab.meters.meter import Meter, MeterError
from tagwren_lab.meters.simulator.instrument import Instrument, Signal
from tagwren_lab.meters.visa import VisaConnection


@dataclass(frozen=True)
class MeterAddress:
    resource: str
    """A VISA resource, or `ni:` and an NI device's name."""
    visa: str = "@py"
    timeout_s: float = 5.0
    baud: int = 9600

    @property
    def vendor(self) -> str | None:
        prefix = self.resource.partition(":")[0].lower()
        return prefix if prefix in VENDOR_METERS.names else None


@contextmanager
def open_meter(address: MeterAddress, clock: Clock) -> Iterator[Meter]:
    """The meter, reset. However the block ends, the meter is stopped and freed."""
    with closing(_connect(address, clock)) as meter:
        meter.reset()
        yield meter


def _connect(address: MeterAddress, clock: Clock) -> Meter:
    if address.vendor:
        device = address.resource.partition(":")[2]
        return VENDOR_METERS[address.vendor](device, clock, address.timeout_s)
    connection = VisaConnection(
        address.resource, visa=address.visa, timeout_s=address.timeout_s, baud=address.baud
    )
    for name in sorted(SCPI_METERS.names, key=lambda name: name == "generic"):
        driver = SCPI_METERS[name]
        if re.search(driver.model_pattern, connection.identity, re.IGNORECASE):
            return driver(connection, clock)
    connection.close()
    raise MeterError(
        f"What answers at {address.resource} is not a SCPI meter: it calls itself "
        f"{connection.identity[:60]!r}. Check meter.resource in the run file."
    )


def simulated_meter(name: str, signal: Signal, clock: Clock, seed: int = 0) -> Instrument:
    driver = SCPI_METERS[meter_name(name)]
    return driver.simulator(driver, signal, clock, seed)
