"""A language's words for numbers and times, which a model carries as data."""

import enum
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from tagwren.io import StrPath, TagwrenError
from tagwren.io.records import check_version, parse_record
from tagwren.io.tomlfile import read_toml
from tagwren.text.tokeniser import COMMAND_RULES, split_words

_FOLDER = Path(__file__).with_name("numbers")
_FORMAT_VERSION = 1
_VALUE_LIMIT = 1 << 28

_Whole = Annotated[int, Field(ge=0, lt=_VALUE_LIMIT)]
_Hour = Annotated[int, Field(ge=0, lt=24)]


class Kind(enum.IntEnum):
    ONES = 1
    TENS = 2
    HUNDREDS = 3
    SCALE = 4
    FRACTION = 5
    MINUS = 6
    POINT = 7
    AND = 8
    UNIT = 9
    PART_OF_DAY = 10
    PAST = 11
    TO = 12
    CLOCK = 13


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1] = 1
    decimal_mark: Literal[".", ","] = "."
    minus: list[str] = []
    point: list[str] = []
    joining: list[str] = []
    past: list[str] = []
    to: list[str] = []
    unreadable: list[str] = []
    numbers: dict[str, _Whole] = {}
    scales: dict[str, Annotated[int, Field(gt=1)]] = {}
    fractions: dict[str, Annotated[float, Field(gt=0, lt=1)]] = {}
    units: dict[str, _Whole] = {}
    clock: dict[str, _Hour] = {}
    parts_of_day: dict[str, _Hour] = {}


@dataclass(frozen=True)
class NumberWords:
    decimal_mark: str
    words: dict[str, tuple[Kind, int]]

    def spell(self, digits: str, joined: bool = False) -> list[str] | None:
        """One way to say a number such as -21.5, or None if the words cannot.

        `joined` gives "two and a half" or "two hundred and five", where those words exist.
        """
        whole, point, decimals = digits.removeprefix("-").partition(".")
        if not (whole + decimals).isascii() or not (whole + decimals).isdecimal() or len(whole) > 9:
            return None
        words = [self._word(Kind.MINUS)] * digits.startswith("-") + self._spell(int(whole or 0))
        joining = [word for word, (kind, _) in self.words.items() if kind == Kind.AND] * joined
        if joining and decimals == "5":
            words += [*joining[:2], self._word(Kind.FRACTION, 50)]
        elif point:
            words += [self._word(Kind.POINT), *(self._word(Kind.ONES, int(d)) for d in decimals)]
        elif joining and int(whole) > 100 and (rest := int(whole) % 100):
            words.insert(-len(self._spell(rest)), joining[0])
        return words if all(words) else None

    def _word(self, kind: Kind, value: int = 0) -> str:
        return next((word for word, known in self.words.items() if known == (kind, value)), "")

    def _spell(self, number: int) -> list[str]:
        counting = [
            (value, word, kind)
            for word, (kind, value) in self.words.items()
            if kind <= Kind.SCALE and 0 < value <= number and (kind < Kind.SCALE or value >= 20)
        ]
        if not counting:
            return [self._word(Kind.ONES, number)]
        value, word, kind = max(counting, key=lambda known: known[0])
        count, rest = divmod(number, value) if kind == Kind.SCALE else (0, number - value)
        if kind != Kind.SCALE and rest >= value:
            return [""]
        before = self._spell(count) if count > (value < 100) else []
        return [*before, word, *(self._spell(rest) if rest else [])]


def languages() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load_number_words(source: StrPath) -> NumberWords:
    """A bundled language, such as `en`, or a file like those."""
    path = _FOLDER / f"{source}.toml" if source in languages() else Path(source)
    if not path.exists():
        raise TagwrenError(
            f"There are no number words for {source}. Give {', '.join(languages())}, or a TOML "
            f"file like {_FOLDER / 'en.toml'}."
        )
    table = read_toml(path)
    if isinstance(version := table.get("format_version"), int):
        check_version(source, version, _FORMAT_VERSION)
    typed = json.dumps(table, default=str)
    file = parse_record(_File, typed, f"{source} is not a file of number words.")
    plain = {Kind.MINUS: file.minus, Kind.POINT: file.point, Kind.AND: file.joining}
    plain |= {Kind.PAST: file.past, Kind.TO: file.to, Kind.SCALE: file.unreadable}
    words = {word: (kind, 0) for kind, listed in plain.items() for word in listed}
    words |= {word: (_kind_of(value), value) for word, value in file.numbers.items()}
    # A scale of 0 makes its number too large, which is better than leaving the word out of it.
    words |= {word: (Kind.SCALE, n * (n < _VALUE_LIMIT)) for word, n in file.scales.items()}
    words |= {word: (Kind.FRACTION, round(100 * n)) for word, n in file.fractions.items()}
    words |= {word: (Kind.UNIT, seconds) for word, seconds in file.units.items()}
    words |= {word: (Kind.CLOCK, 3600 * hour) for word, hour in file.clock.items()}
    words |= {word: (Kind.PART_OF_DAY, 3600 * hour) for word, hour in file.parts_of_day.items()}
    for word in words:
        if len(split_words(word, *COMMAND_RULES)) != 1:
            raise TagwrenError(f"{source}: {word!r} is not one word. Give each part on its own.")
    return NumberWords(file.decimal_mark, words)


def _kind_of(value: int) -> Kind:
    """What may be added to a word follows from its zeros."""
    return Kind.ONES if value % 10 or not value else Kind.TENS if value % 100 else Kind.HUNDREDS
