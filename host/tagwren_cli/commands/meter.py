import signal
import time

import click

from tagwren_cli.options import seed_option
from tagwren_cli.output import notice


@click.command()
@click.argument("name")
@click.option("--serial", is_flag=True, help="Serve on a pseudo-terminal, as if over RS-232.")
@seed_option
def command(name: str, serial: bool, seed: int) -> None:
    """Run a simulated multimeter until it is stopped.

    NAME is 34461A, 34465A, 34401A, 2000, DMM6500 or generic. It reads a steady 200 mA, or 50 mV
    across a shunt of 0.25 ohms. The first line printed is its VISA resource, on loopback.

    \b
    Example:
      tagwren meter 34461A
    """
    from tagwren_lab.bench.steady import steady_meter

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with steady_meter(name, serial=serial, seed=seed) as server:
        try:
            click.echo(server.resource)
            notice("This meter is simulated. Ctrl-C stops it.")
            while True:
                time.sleep(1)
        except KeyboardInterrupt:
            pass
