import contextlib
import signal
from pathlib import Path

import click

from tagwren_cli.board_options import AGENT_BOARDS
from tagwren_cli.options import PATH
from tagwren_cli.output import notice


@click.command()
@click.argument("board", type=click.Choice(AGENT_BOARDS, case_sensitive=False), metavar="BOARD")
@click.option("--qemu", is_flag=True, help="Run it in QEMU, which checks behaviour but not timing.")
@click.option(
    "--flash-file",
    type=PATH,
    metavar="FILE",
    help="Keep the board's flash, and so its models, in this file.",
)
def command(board: str, qemu: bool, flash_file: Path | None) -> None:
    """Run a simulated board until it is stopped. The first line printed is its port.

    BOARD is pxa270 or microbit. With --qemu it may also be linux-armv5, linux-armv7 or
    linux-aarch64.

    \b
    Example:
      tagwren board pxa270 --flash-file board.flash
    """
    if board.startswith("linux") and not qemu:
        raise click.UsageError(f"Only QEMU runs the {board} firmware: add --qemu.")
    from tagwren.boards.qemu import QemuBoard
    from tagwren.power.profile import load_profile
    from tagwren.sim.board import SimulatedBoard

    # So that `kill`, or closing the terminal, stops QEMU too.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with (
        contextlib.suppress(KeyboardInterrupt),
        (
            QemuBoard(board, flash_file=flash_file)
            if qemu
            else SimulatedBoard(load_profile(board), flash_file=flash_file)
        ) as running,
    ):
        click.echo(running.port)
        notice(f"A simulated {board} is running: give --port {running.port}. Ctrl-C stops it.")
        running.wait()
