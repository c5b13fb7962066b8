"""The options of every command that reads text. They are `read_corpus`'s keywords."""

from typing import Any

import click

from tagwren.corpus.formats import FORMATS
from tagwren.io.textfile import check_encoding
from tagwren_cli.options import Parsed, together

_word = click.option(
    "--word",
    metavar="COLUMN",
    help="The words' column: a header's name, or a number from 1.  [default: from the content]",
)
_label = click.option(
    "--label",
    metavar="COLUMN",
    help="The labels' column: upos, xpos, a header's name, or a number from 1.  "
    "[default: from the content]",
)
encoding_option = click.option(
    "--encoding",
    type=Parsed("name", check_encoding),
    help="For text that is not UTF-8 or UTF-16, such as cp1252.",
)
_reading = together(
    click.option(
        "--format",
        type=click.Choice(FORMATS.names, case_sensitive=False),
        metavar="NAME",
        help=f"The format of the text: {', '.join(sorted(FORMATS.names))}.  "
        "[default: from the content]",
    ),
    encoding_option,
    click.option("--skip-bad", is_flag=True, help="Drop broken sentences, and say how many."),
)

corpus_options = together(_word, _label, _reading)
token_options = together(_word, _reading)


def pop_reading(given: dict[str, Any]) -> dict[str, Any]:
    """Takes these options out of a command's."""
    keys = ("word", "label", "format", "encoding", "skip_bad")
    return {key: given.pop(key) for key in keys if key in given}
