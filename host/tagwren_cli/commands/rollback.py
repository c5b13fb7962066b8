import click

from tagwren.boards.ports import open_board
from tagwren_cli.board_options import port_option, print_status
from tagwren_cli.options import json_option


@click.command()
@port_option(required=True)
@json_option
def command(port: str, as_json: bool) -> None:
    """Go back to a board's previous model. A second rollback undoes the first.

    \b
    Example:
      tagwren rollback --port /dev/ttyACM0
    """
    with open_board(port) as board:
        print_status(board.rollback(), as_json)
