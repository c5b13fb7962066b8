"""Checking the tables of a TOML file that a person wrote, such as a profile or a run file."""

import difflib
import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NoReturn, Self, TypeVar, get_args

from tagwren import units
from tagwren.errors import TagwrenError
from tagwren.files import StrPath
from tagwren.tomlfile import read_toml


class Units(NamedTuple):
    """`factors` are by lower-case unit. Past `most`, a number was surely meant in another."""

    symbol: str
    factors: Mapping[str, float]
    most: float = units.LARGEST


PLAIN = Units("", {"": 1.0})
WATTS = Units("W", units.prefixed("w"), most=100)
VOLTS = Units("V", units.prefixed("v"), most=100)
MEGAHERTZ = Units("MHz", units.MEGAHERTZ, most=20_000)
SECONDS = Units("s", units.SECONDS)

_T = TypeVar("_T")
# A key at the top of the file that only this kind has.
_KINDS = {"models": "run file", "meter": "run file", "core": "profile", "latencies": "profile"}


def read_settings(
    path: StrPath, kind: str, newest: int, default_version: int | None = None
) -> dict[str, Any]:
    """A run file or a profile, as `kind` says, unless it is the other or of a newer version."""
    document = read_toml(path)
    top = {_plain_key(key): value for key, value in document.items()}
    kinds = {_KINDS[key] for key in top if key in _KINDS}
    if kinds and kind not in kinds:
        raise TagwrenError(f"{path} is a {kinds.pop()}. Give a {kind} here.")
    # The version comes first, since a newer file may have keys that this code does not know.
    stated = {key: value for key, value in top.items() if key == "format_version"}
    version = Table(stated, str(path), "format_version").whole(
        "format_version", 1, 2**31, default_version
    )
    if version > newest:
        raise TagwrenError(
            f"{path} is a {kind} of version {version}, and this Tagwren reads up to "
            f"version {newest}. Upgrade Tagwren."
        )
    return document


def _plain_key(key: str) -> str:
    return key.lower().replace("-", "_")


class Table:
    """One table of the file. Every refusal names the file, the key and the fix."""

    if_missing = "Add it."

    def __init__(self, values: object, place: str, keys: str) -> None:
        self.place = place
        if not isinstance(values, Mapping):
            self.refuse(f"expected a table with the keys {', '.join(keys.split())}.")
        self._values = {_plain_key(key): value for key, value in values.items()}
        if len(self._values) < len(values):
            self.refuse("a key is given twice, in different spellings. Keep one.")
        for key in self._values:
            if key not in keys.split():
                self.refuse(f"unknown key {key!r}. {self._if_unknown(key, keys.split())}")

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def _if_unknown(self, key: str, keys: list[str]) -> str:
        close = difflib.get_close_matches(key, keys, n=1, cutoff=0.4)
        return f"Did you mean {close[0]}?" if close else f"Use {', '.join(keys)}."

    def refuse(self, problem: str) -> NoReturn:
        raise TagwrenError(f"{self.place}: {problem}")

    def checked(self, make: Callable[[], _T], key: str = "") -> _T:
        try:
            return make()
        except TagwrenError as error:
            self.refuse(f"{key}: {error}" if key else str(error))

    def get(self, key: str, default: object = None) -> Any:
        """Without a default, the key must be there."""
        if key not in self and default is None:
            self.refuse(f"{key} is missing. {self.if_missing}")
        return self._values.get(key, default)

    def table(self, key: str, keys: str, default: Mapping[str, object] | None = None) -> Self:
        return type(self)(self.get(key, default), f"{self.place}, {key}", keys)

    def items(self, key: str) -> list[Any]:
        """A list, of which a single value is the short form."""
        found = self.get(key, [])
        return found if isinstance(found, list) else [found]

    def tables(self, key: str, keys: str) -> list[Self]:
        found = enumerate(self.items(key), 1)
        return [type(self)(values, f"{self.place}, [[{key}]] {n}", keys) for n, values in found]

    def text(self, key: str, default: str | None = None) -> str:
        value = self.get(key, default)
        if not isinstance(value, str):
            self.refuse(f"{key} must be text in quotes, not {value!r}.")
        return value

    def choice(self, key: str, literal: Any, default: str | None = None) -> Any:
        value = re.sub(r"[ _]", "-", self.text(key, default).strip().lower())
        if value not in get_args(literal):
            self.refuse(f"{key} must be one of {', '.join(get_args(literal))}, not {value!r}.")
        return value

    def number(
        self, key: str, unit: Units, default: float | None = None, *, zero: bool = False
    ) -> float:
        return self.quantity(key, self.get(key, default), unit, zero=zero)

    def quantity(self, key: str, value: object, unit: Units, *, zero: bool = False) -> float:
        """`value`, found under `key`, as a number above zero. Text may carry a unit."""
        if isinstance(value, str):
            text, example = value, f'"1.5 {unit.symbol}"' if unit.symbol else "15"
            value = (
                0
                if units.is_zero(text)
                else self.checked(lambda: units.parse_quantity(text, unit.factors, example), key)
            )
        if isinstance(value, bool) or not isinstance(value, int | float):
            self.refuse(f"{key} must be a number, not {value!r}.")
        if not (0 if zero else units.SMALLEST) <= value <= units.LARGEST:
            bound = "zero or more" if zero else "above zero"
            self.refuse(f"{key} must be {bound} and below {units.LARGEST:g}, not {value!r}.")
        if value > unit.most:
            self.refuse(
                f"{key} can be at most {unit.most:g} {unit.symbol}, not {value:g}. A bare number "
                f"is in {unit.symbol}; to use another unit, write it after the number."
            )
        return float(value)

    def whole(self, key: str, least: int, most: int, default: int | None = None) -> int:
        value = self.number(key, PLAIN, default, zero=True)
        if value != math.floor(value) or not least <= value <= most:
            self.refuse(f"{key} must be a whole number from {least} to {most}, not {value:g}.")
        return int(value)
