import dataclasses

import click

from tagwren.boards.ports import open_board
from tagwren.io import format_size
from tagwren.tagging.loading import load
from tagwren_cli.board_options import port_option
from tagwren_cli.options import json_option
from tagwren_cli.output import notice, print_json, progress_bar

_MESSAGES = {
    "uploaded": "Flashed {name}: {sent} sent.",
    "resumed": "Flashed {name}, resuming an earlier upload: {sent} sent.",
    "skipped": "The board already holds {name}: nothing sent.",
    "reactivated": "The board still had {name} as its previous model: nothing sent.",
}


@click.command()
@click.argument("model")
@port_option(required=True)
@json_option
def command(model: str, port: str, as_json: bool) -> None:
    """Put a model on a board, and check that it tags there as it does here.

    The board keeps its present model until the new one is whole and verified. If the upload is
    interrupted, the same command resumes it.

    \b
    Example:
      tagwren flash model.twm --port /dev/ttyACM0
    """
    tagger = load(model)
    try:
        with open_board(port) as board, progress_bar() as progress:
            flashed = board.flash(tagger, progress)
            status = board.status()
    except KeyboardInterrupt:
        notice("Stopped. The board keeps a whole model; run the same command again to resume.")
        raise
    if as_json:
        print_json(dataclasses.asdict(flashed) | dataclasses.asdict(status))
        return
    name = f"{model} ({tagger.info.crc32})"
    click.echo(_MESSAGES[flashed.action].format(name=name, sent=format_size(flashed.sent_bytes)))
    click.echo(f"The {status.board} gives the same tags as this computer.")
    if status.rollback_crc32:
        click.echo(f"`tagwren rollback` goes back to {status.rollback_crc32}.")
