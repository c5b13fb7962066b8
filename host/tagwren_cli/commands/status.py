import click

from tagwren.boards.ports import is_ssh, open_board
from tagwren.io import TagwrenError
from tagwren.io.units import MEGAHERTZ, parse_quantity
from tagwren_cli.board_options import port_option, print_status
from tagwren_cli.options import Parsed, json_option
from tagwren_cli.output import notice

_CLOCK = Parsed("clock", lambda text: round(parse_quantity(text, MEGAHERTZ, "312 or 1.2GHz"), 6))


@click.command()
@port_option(required=True)
@click.option("--set-mhz", type=_CLOCK, metavar="MHZ", help="First change the clock to this step.")
@json_option
def command(port: str, set_mhz: float | None, as_json: bool) -> None:
    """Show a board's clock and models.

    \b
    Example:
      tagwren status --port /dev/ttyUSB0 --set-mhz 312
    """
    with open_board(port) as board:
        reached = None if set_mhz is None else board.set_clock(set_mhz)
        print_status(board.status(), as_json)
    if set_mhz is not None and reached != set_mhz:
        raise TagwrenError(
            f"The board was asked for {set_mhz:g} MHz, but reads back {reached:g} MHz. Its clock "
            "may be capped, by heat or by a limit of its own."
        )
    if set_mhz is not None and is_ssh(port):
        notice("The agent has now ended with its connection, and has put the clock back.")
