"""The options for models with intents."""

from pathlib import Path

import click

from tagwren.corpus.slots import VALUE_KINDS
from tagwren.io import TagwrenError
from tagwren_cli.options import SHARE, Decorator, Parsed, together


def _list(text: str) -> tuple[str, Path]:
    name, _, file = (part.strip() for part in text.partition("="))
    if not name or not file:
        raise TagwrenError(f"{text!r} is not like room=rooms.txt.")
    return name, Path(file).expanduser()


def _value(text: str) -> tuple[str, str]:
    slot, _, kind = (part.strip() for part in text.rpartition("="))
    if not slot or kind.lower() not in VALUE_KINDS:
        raise TagwrenError(f"{text!r} is not a slot, = and one of {', '.join(VALUE_KINDS)}.")
    return slot, kind.lower()


def threshold_option(help: str) -> Decorator:
    return click.option("--threshold", type=SHARE, help=help)


list_option = click.option(
    "--list",
    "lists",
    type=Parsed("TYPE=FILE", _list),
    multiple=True,
    metavar="TYPE=FILE",
    help="Names for a slot or a template's list: one on each line, with synonyms after tabs.",
)
reject_option = click.option(
    "--reject", metavar="LABEL", help="The intent in FILE that means none of the others."
)
command_options = together(
    click.option(
        "--intents",
        is_flag=True,
        help="Learn each sentence's intent with its slots and their values. This has its own "
        "learner.",
    ),
    reject_option,
    threshold_option("The confidence below which to reject.  [default: chosen on the dev data]"),
    list_option,
    click.option(
        "--value",
        "values",
        type=Parsed("TYPE=KIND", _value),
        multiple=True,
        metavar="TYPE=KIND",
        help="How a slot's value is read: text, number, or in seconds a duration or a time of day.",
    ),
    click.option(
        "--numbers",
        metavar="LANGUAGE",
        help="The words for numbers: en, es, fr, or a file of your own.  [default: en]",
    ),
)
