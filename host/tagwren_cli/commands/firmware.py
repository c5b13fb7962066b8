from pathlib import Path

import click

from tagwren.boards.table import BOARDS
from tagwren.io import Output
from tagwren_cli.options import PATH, json_option
from tagwren_cli.output import notice, print_result
from tagwren_cli.output_options import out_dir_option, writes


@click.command(epilog=f"BOARD is {', '.join(BOARDS)} or micropython.")
@click.argument(
    "board", type=click.Choice((*BOARDS, "micropython"), case_sensitive=False), metavar="BOARD"
)
@out_dir_option
@click.option(
    "-D",
    "--define",
    "defines",
    multiple=True,
    metavar="NAME[=VALUE]",
    help="A C macro, such as MARKER_GPIO=17 or TW_NO_DENSE.",
)
@click.option(
    "--source",
    "sources",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help="A C file of your own to build in, such as a core voltage hook.",
)
@json_option
@writes
def command(
    board: str, out: Output, defines: tuple[str, ...], sources: tuple[Path, ...], as_json: bool
) -> None:
    """Build the agent for a board. It runs any model, so it goes on the board only once.

    \b
    Example:
      tagwren firmware microbit -o firmware
    """
    from tagwren.boards.firmware.build import build_firmware

    if board in BOARDS:
        notice(f"Building the {board} firmware. A board's first build can take a minute or two.")
    firmware = build_firmware(board, out, defines=defines, sources=sources)
    files = [str(path) for path in firmware.files]
    print_result(
        as_json,
        {"board": board, "image": str(firmware.image), "files": files},
        f"Wrote {firmware.image}. {firmware.install}",
    )
