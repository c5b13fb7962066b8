import time
from contextlib import suppress
from pathlib import Path

import click

from tagwren.io import Output, format_si
from tagwren_cli.options import PATH, seed_option
from tagwren_cli.output import notice
from tagwren_cli.output_options import OUT_PATH, writes
from tagwren_cli.signals import stopping_cleanly
from tagwren_lab.meters.drivers import DEFAULT_METER, SCPI_METERS

_PAUSE_S = 0.2


@click.command(epilog=f"NAME is one of these. {SCPI_METERS.describe()}.")
@click.argument("name", required=False)
@click.option("--serial", is_flag=True, help="Serve on a pseudo-terminal, as if over RS-232.")
@click.option(
    "--probe", metavar="ADDRESS", help="Read the board that `tagwren board --probe` is running."
)
@click.option(
    "--run-file",
    type=PATH,
    metavar="RUN.toml",
    help="With --probe: wire the shunt and the supply as this says.  "
    "[default: 0.25 ohms, and the profile's voltages]",
)
@click.option(
    "--record",
    type=OUT_PATH,
    metavar="FILE",
    help="With --probe: be an outside recorder instead, and write this CSV.",
)
@seed_option
@writes
def command(
    name: str | None,
    serial: bool,
    probe: str | None,
    run_file: Path | None,
    record: Output | None,
    seed: int,
) -> None:
    """Run a simulated meter until it is stopped.

    With --probe it measures a simulated board. Otherwise it reads a steady 200 mA, or 50 mV across
    a shunt of 0.25 ohms. The first line printed is its VISA resource, on loopback.

    \b
    Example:
      tagwren meter 34461A
      tagwren meter 34461A --probe probe://127.0.0.1:40000 --run-file run.toml
    """
    if probe is None and (run_file or record):
        raise click.UsageError("--run-file and --record go with --probe.")
    if probe is None and name is None:
        raise click.UsageError(f"Missing argument 'NAME', such as {DEFAULT_METER}.")
    if record and (name or serial):
        raise click.UsageError("--record takes the place of a meter: leave out NAME and --serial.")
    with suppress(KeyboardInterrupt), stopping_cleanly():
        if probe is not None:
            _on_probe(probe, name, serial, run_file, record, seed)
        elif name is not None:
            from tagwren_lab.bench.steady import steady_meter

            with steady_meter(name, serial=serial, seed=seed) as server:
                _announce(server.resource)
                while True:
                    time.sleep(1)


def _on_probe(
    address: str,
    name: str | None,
    serial: bool,
    run_file: Path | None,
    record: Output | None,
    seed: int,
) -> None:
    from tagwren.io.clock import Clock, RealClock
    from tagwren.power.profile_file import load_profile
    from tagwren_lab.bench.circuit import Circuit
    from tagwren_lab.bench.probe import Probe
    from tagwren_lab.bench.recorder import recording
    from tagwren_lab.bench.server import MeterServer
    from tagwren_lab.bench.session import probe_wiring, usual_meter
    from tagwren_lab.runs.runfile import read_run

    with Probe(address) as probe:
        profile = load_profile(probe.board)
        wiring = read_run(run_file).wiring if run_file else probe_wiring(profile, not record)
        circuit = Circuit(probe, profile, wiring, seed)
        clock: Clock = RealClock()
        if record:
            clock = probe.enter_context(recording(record, probe.board, circuit, clock, seed))
        else:
            meter = circuit.attach(name or usual_meter(wiring), clock)
            _announce(probe.enter_context(MeterServer(meter, serial=serial)).resource)
        volts = dict.fromkeys(format_si(v, "V") for v in (wiring.min_volts, wiring.max_volts))
        shunt = f"a shunt of {wiring.shunt_ohms:g} ohms" if wiring.shunt_ohms else "no shunt"
        notice(f"The {probe.board} is on {' to '.join(volts)}, with {shunt}.")
        while True:
            clock.sleep(_PAUSE_S)
            probe.check()


def _announce(resource: str) -> None:
    click.echo(resource)
    notice("This meter is simulated. Ctrl-C stops it.")
