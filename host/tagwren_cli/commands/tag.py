import shlex
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import click

from tagwren import load
from tagwren.corpus.writing import OUTPUTS, format_tagged
from tagwren.io import TagwrenError
from tagwren_cli.board_options import port_option
from tagwren_cli.corpus_options import token_options
from tagwren_cli.output import notice

_SENTENCES_PER_REQUEST = 32


@click.command("tag")
@click.argument("model")
@click.argument("file", default="-")
@click.option(
    "--output",
    type=click.Choice(OUTPUTS, case_sensitive=False),
    default="columns",
    help="json is one object a sentence, with spans, offsets and confidences.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --output json.")
@token_options
@port_option(required=False)
def command(
    model: str, file: str, output: str, as_json: bool, port: str | None, **reading: Any
) -> None:
    """Tag FILE, or standard input, with MODEL: a .twm file or a ready model's name.

    The text may be raw, or in any format of a corpus, and of any size. In raw text a line break
    ends a sentence.

    \b
    Examples:
      echo "Owls hunt at night." | tagwren tag my.twm
      tagwren tag my.twm notes.txt --output json
    """
    from tagwren.corpus.passages import read_passages
    from tagwren.tagging.passages import rules_of, tag_passages, tag_passages_with

    if as_json and output == "conllu":
        raise click.UsageError("--json means --output json. Give it or --output conllu, not both.")
    if " " in file and not Path(file).suffix[1:].isalnum() and not Path(file).exists():
        raise TagwrenError(
            f"There is no file {file!r}. To tag those words, pipe them in: "
            f"echo {shlex.quote(file)} | tagwren tag {shlex.quote(model)}"
        )
    tagger = load(model)
    output = "json" if as_json else output
    live = file == "-"
    if live and sys.stdin and sys.stdin.isatty():
        notice("Type a sentence on each line, and end with Ctrl-D.")
    passages = read_passages(file, lenient=True, **rules_of(tagger), **reading)
    with ExitStack() as stack:
        if port:
            from tagwren.boards.ports import open_board

            board = stack.enter_context(open_board(port))
            board.require_model(tagger)
            batch = 1 if live else _SENTENCES_PER_REQUEST
            on_board = partial(board.tag_with_percents, tagger, wanted=output == "json")
            tagged = tag_passages_with(on_board, passages, batch)
        else:
            tagged = tag_passages(tagger, passages, confidence=output == "json")
        # Bytes, so that the output is UTF-8 whatever the locale.
        for text in format_tagged(tagged, output, tagger.tags, tagger.info.label):
            sys.stdout.buffer.write(text.encode())
            if live:
                sys.stdout.buffer.flush()
