import contextlib

import click

from tagwren.boards.table import BOARDS, SIMULATED_BOARDS
from tagwren.io import Output
from tagwren_cli.output import notice
from tagwren_cli.output_options import OUT_PATH, writes
from tagwren_cli.signals import stopping_cleanly


@click.command(
    epilog=f"BOARD is one of {', '.join(SIMULATED_BOARDS)}. With --qemu it may be any of "
    f"{', '.join(name for name in BOARDS if BOARDS[name].qemu)}."
)
@click.argument("board", type=click.Choice(BOARDS, case_sensitive=False), metavar="BOARD")
@click.option("--qemu", is_flag=True, help="Run it in QEMU, which checks behaviour but not timing.")
@click.option(
    "--flash-file",
    type=OUT_PATH,
    metavar="FILE",
    help="Keep the board's flash, and so its models, in this file.",
)
@click.option(
    "--probe", is_flag=True, help="Print a second address, for `tagwren meter --probe` to read."
)
@writes
def command(board: str, qemu: bool, flash_file: Output | None, probe: bool) -> None:
    """Run a simulated board until it is stopped. The first line printed is its port.

    \b
    Example:
      tagwren board pxa270 --flash-file board.flash
    """
    if board not in SIMULATED_BOARDS and not qemu:
        raise click.UsageError(f"Only QEMU runs the {board} firmware: add --qemu.")
    if probe and qemu:
        raise click.UsageError("QEMU has no model of power, so --probe cannot go with --qemu.")
    from tagwren.boards.firmware.qemu import QemuBoard
    from tagwren.boards.ports import announcing_simulated
    from tagwren.power.profile_file import load_profile
    from tagwren.sim.board import SimulatedBoard

    with (
        contextlib.suppress(KeyboardInterrupt),
        stopping_cleanly(),  # So that `kill`, or closing the terminal, stops QEMU too.
        (
            QemuBoard(board, flash_file=flash_file)
            if qemu
            else SimulatedBoard(load_profile(board), flash_file=flash_file)
        ) as running,
        contextlib.ExitStack() as stack,
    ):
        stack.enter_context(announcing_simulated(running.port))
        click.echo(running.port)
        if probe and isinstance(running, SimulatedBoard):
            from tagwren_lab.bench.probe import serving_probe

            click.echo(address := stack.enter_context(serving_probe(running)))
            notice(f"For a meter on its supply: tagwren meter --probe {address}")
        notice(f"A simulated {board} is running: give --port {running.port}. Ctrl-C stops it.")
        running.wait()
