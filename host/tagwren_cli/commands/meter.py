import signal
import time
from contextlib import suppress

import click

from tagwren_cli.options import seed_option
from tagwren_cli.output import notice
from tagwren_lab.meters.drivers import SCPI_METERS


@click.command(epilog=f"NAME is one of these. {SCPI_METERS.describe()}.")
@click.argument("name")
@click.option("--serial", is_flag=True, help="Serve on a pseudo-terminal, as if over RS-232.")
@seed_option
def command(name: str, serial: bool, seed: int) -> None:
    """Run a simulated multimeter until it is stopped.

    It reads a steady 200 mA, or 50 mV across a shunt of 0.25 ohms. The first line printed is its
    VISA resource, on loopback.

    \b
    Example:
      tagwren meter 34461A
    """
    from tagwren_lab.bench.steady import steady_meter

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with steady_meter(name, serial=serial, seed=seed) as server, suppress(KeyboardInterrupt):
        click.echo(server.resource)
        notice("This meter is simulated. Ctrl-C stops it.")
        while True:
            time.sleep(1)
