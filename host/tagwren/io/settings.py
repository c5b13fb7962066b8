"""Checking a TOML file that a person wrote, such as a profile, against dataclasses."""

import dataclasses
import difflib
import numbers
import re
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from tagwren.io import units
from tagwren.io.errors import TagwrenError
from tagwren.io.files import StrPath
from tagwren.io.records import adapter, check_version
from tagwren.io.tomlfile import read_toml

T = TypeVar("T")

# A key at the top of the file that only this kind has.
_KINDS = {"models": "run file", "meter": "run file", "core": "profile", "latencies": "profile"}
_PROBLEMS = {
    "string_type": "must be text in quotes",
    "bool_type": "must be true or false",
    "bool_parsing": "must be true or false",
    "dataclass_type": "must be a table of keys",
    "literal_error": "must be {expected}",
    "int_from_float": "must be a whole number",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "can be at most {le}",
}


class Unit(NamedTuple):
    """`factors` are by lower-case unit. A value above `maximum` suggests a wrong unit."""

    symbol: str
    factors: Mapping[str, float]
    maximum: float = units.LARGEST

    def read(self, value: object, zero: bool = False) -> float:
        """A number above zero, or text that may carry a unit."""
        if isinstance(value, str):
            example = f'"1.5 {self.symbol}"' if self.symbol else "15"
            value = (
                0 if units.is_zero(value) else units.parse_quantity(value, self.factors, example)
            )
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise TagwrenError(f"it must be a number, not {value!r}.")
        if not (0 if zero else units.SMALLEST) <= value <= units.LARGEST:
            bound = "zero or more" if zero else "above zero"
            raise TagwrenError(f"it must be {bound} and below {units.LARGEST:g}, not {value!r}.")
        if value > self.maximum and not self.symbol:
            raise TagwrenError(f"it can be at most {self.maximum:g}, not {value:g}.")
        if value > self.maximum:
            raise TagwrenError(
                f"it can be at most {self.maximum:g} {self.symbol}, not {value:g}. A bare number "
                f"is in {self.symbol}; to use another unit, write it after the number."
            )
        return float(value)


WATTS = Unit("W", units.prefixed("w"), maximum=100)
VOLTS = Unit("V", units.prefixed("v"), maximum=100)
JOULES = Unit("J", units.prefixed("j"), maximum=100)
MEGAHERTZ = Unit("MHz", units.MEGAHERTZ, maximum=20_000)
SECONDS = Unit("s", units.SECONDS)
SHARE = Unit("", {"": 1.0, "%": 0.01}, maximum=1)


def argument(name: str, value: object, unit: Unit, zero: bool = False) -> float:
    """A quantity given to a public function, as a number or as text with its unit."""
    try:
        return unit.read(float(value) if isinstance(value, numbers.Real) else value, zero)
    except TagwrenError as error:
        raise TagwrenError(f"{name}: {error}") from error


def _as_value_error(function: Callable[..., T], *arguments: object) -> T:
    """pydantic records the place of a ValueError only."""
    try:
        return function(*arguments)
    except TagwrenError as error:
        raise ValueError(error) from error


def parsed(parse: Callable[..., object], *options: object) -> BeforeValidator:
    """For `Annotated`: the value goes through `parse` before its type is checked."""
    return BeforeValidator(lambda value: _as_value_error(parse, value, *options))


def as_list(value: object) -> list[Any]:
    """A single value is the short form of a list."""
    return value if isinstance(value, list) else [value]


Volts = Annotated[float, parsed(VOLTS.read)]
Megahertz = Annotated[float, parsed(MEGAHERTZ.read)]
Seconds = Annotated[float, parsed(SECONDS.read, True)]
Whole = Annotated[int, parsed(Unit("", {"": 1.0}).read, True)]
Choice = Annotated[T, parsed(lambda value: re.sub("[ _]", "-", str(value).strip().lower()))]


def plain_key(key: str) -> str:
    return key.lower().replace("-", "_")


class Section:
    """The base of a dataclass that is one table of the file. Keys may be in any case."""

    @classmethod
    def hint(cls, key: str, keys: Collection[str]) -> str:
        """What to do about an unknown key."""
        close = difflib.get_close_matches(key, keys, n=1, cutoff=0.4)
        return f"Did you mean {close[0]}?" if close else f"Use {', '.join(keys)}."

    @classmethod
    def check_typed(cls, values: Mapping[str, Any]) -> None:
        """Refuses keys that clash, before any is read."""

    @model_validator(mode="wrap")
    @classmethod
    def _check_keys(cls: Any, given: object, build: Callable[[object], object]) -> Any:
        if not isinstance(given, Mapping):
            return build(given)
        values = {plain_key(key): value for key, value in given.items()}
        if len(values) < len(given):
            raise ValueError("a key is given twice, in different spellings. Keep one.")
        keys = [field.name for field in dataclasses.fields(cls)]
        if unknown := [key for key in values if key not in keys]:
            raise ValueError(f"unknown key {unknown[0]!r}. {cls.hint(unknown[0], keys)}")
        _as_value_error(cls.check_typed, values)
        return _as_value_error(build, values)


class SettingsFile(NamedTuple):
    """One kind of file, and the advice for a key that it lacks."""

    kind: str
    newest_version: int
    default_version: int | None
    if_missing: str
    list_keys: Collection[str] = ()

    def read(self, section: type[T], path: StrPath, **defaults: object) -> tuple[T, int]:
        """The file's contents, and its version."""
        document = read_toml(path, self.list_keys)
        spelling = {plain_key(key): key for key in document}
        if (kinds := {_KINDS[key] for key in spelling if key in _KINDS}) and self.kind not in kinds:
            raise TagwrenError(f"{path} is a {kinds.pop()}. Give a {self.kind} here.")
        # The version comes first, since a newer file may have keys that this code does not know.
        stated = document.pop(spelling.get("format_version", ""), self.default_version)
        if stated is None:
            raise TagwrenError(f"{path}: format_version is missing. {self.if_missing}")
        version = self._check(Annotated[Whole, Field(ge=1)], stated, f"{path}, format_version")
        check_version(path, version, self.newest_version)
        defaults = {key: value for key, value in defaults.items() if key not in spelling}
        return self._check(section, defaults | document, str(path)), version

    def _check(self, kind: Any, value: object, place: str) -> Any:
        try:
            return adapter(kind).validate_python(value)
        except ValidationError as error:
            fault = error.errors()[0]
        place += "".join(f" {k + 1}" if isinstance(k, int) else f", {k}" for k in fault["loc"])
        if fault["type"] == "missing":
            raise TagwrenError(f"{place} is missing. {self.if_missing}")
        if problem := _PROBLEMS.get(fault["type"], "").format(**fault.get("ctx", {})):
            raise TagwrenError(f"{place} {problem}, not {fault['input']!r}.")
        problem = fault["msg"].removeprefix("Value error, ")
        raise TagwrenError(place + (problem[2:] if problem.startswith("it ") else f": {problem}"))
