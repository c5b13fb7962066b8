"""Options and value types that mean the same in every command."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tagwren.io import TagwrenError, units

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Parsed(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """A value read by one of the library's parsers, whose refusal is a usage error."""

    def __init__(self, name: str, parse: Callable[[str], object]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not isinstance(value, str):
            return value
        try:
            return self._parse(value)
        except TagwrenError as error:
            self.fail(str(error), param, ctx)


def list_of(item: Any) -> Parsed:
    """Comma-separated values of the click type `item`."""
    return Parsed(
        f"{item.name.split()[0]},...",
        lambda text: [item.convert(part.strip(), None, None) for part in text.split(",")],
    )


def together(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, listed in `--help` in this order."""

    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


SHARE = Parsed("share", units.parse_share)
SIZE = Parsed("size", units.parse_size)
COUNT = Parsed("count", units.parse_count)
DURATION = Parsed("time", units.parse_duration)
ENERGY = Parsed("energy", units.parse_energy)
# Left unchecked: the library's own refusal says more, and exits 1 as a failure should.
PATH = click.Path(path_type=Path, readable=False)

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, units.MAX_SEED),
    default=0,
    help="The same inputs and seed give the same result.",
)
