"""Checking the tables of a TOML file that a person wrote, such as a profile or a run file."""

import difflib
import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, Self, TypeVar, get_args

from tagwren import units
from tagwren.errors import TagwrenError

Units = dict[str, float]
"""Factors by lower-case unit. The first unit after the empty one is shown in examples."""

PLAIN: Units = {"": 1.0}
WATTS: Units = {"": 1.0, "w": 1.0, "mw": 1e-3, "uw": 1e-6, "µw": 1e-6, "μw": 1e-6}
VOLTS: Units = {"": 1.0, "v": 1.0, "mv": 1e-3}
MEGAHERTZ: Units = {"": 1.0, "mhz": 1.0, "khz": 1e-3, "ghz": 1e3}
SECONDS: Units = {"": 1.0, "s": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "min": 60.0}

_T = TypeVar("_T")
_SMALLEST, _LARGEST = 1e-12, 1e12  # Beyond any board, and safe to multiply and divide.


class Table:
    """One table of the file. Every refusal names the file, the key and the fix."""

    if_missing = "Add it."

    def __init__(self, values: object, place: str, keys: str) -> None:
        self.place = place
        if not isinstance(values, Mapping):
            self.refuse(f"expected a table with the keys {', '.join(keys.split())}.")
        self._values = {key.lower().replace("-", "_"): value for key, value in values.items()}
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
            text, shown = value, next(filter(None, unit), "")
            example = f'1.5 or "1.5 {shown}"' if shown else "15"
            is_zero = re.fullmatch(r"\s*0+([.,]0*)?\s*[^\d\s]*\s*", text)
            value = (
                0
                if is_zero
                else self.checked(lambda: units.parse_quantity(text, unit, example), key)
            )
        if isinstance(value, bool) or not isinstance(value, int | float):
            self.refuse(f"{key} must be a number, not {value!r}.")
        if not (0 if zero else _SMALLEST) <= value <= _LARGEST:
            bound = "zero or more" if zero else "above zero"
            self.refuse(f"{key} must be {bound} and below {_LARGEST:g}, not {value!r}.")
        return float(value)

    def whole(self, key: str, least: int, most: int, default: int | None = None) -> int:
        value = self.number(key, PLAIN, default, zero=True)
        if value != math.floor(value) or not least <= value <= most:
            self.refuse(f"{key} must be a whole number from {least} to {most}, not {value:g}.")
        return int(value)
