"""The instrument's side of SCPI: splitting messages, and reading and writing values."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

Value = bool | int | float | str

_OUTSIDE_QUOTES = r"""(?:"[^"]*"|'[^']*'|[^{}])+"""
_OPTIONAL_NODES = {"SENS", "DC", "SEQ", "IMM", "EVEN", "UPP", "NEXT"}


class ScpiError(Exception):
    def __init__(self, code: int, text: str) -> None:
        super().__init__(f'{code:+d},"{text}"')


def short(word: str) -> str:
    """SCPI's rule: four letters, or three if the fourth is a vowel."""
    word = word.upper()
    if len(word) <= 4:
        return word
    return word[:3] if word[3] in "AEIOU" else word[:4]


def canonical(header: str) -> str:
    """`SENSe:VOLTage:DC:RANGe` is `VOLT:RANG`."""
    nodes = (short(node) for node in header.split(":") if node)
    return ":".join(node for node in nodes if node not in _OPTIONAL_NODES)


def commands(message: str) -> Iterator[tuple[str, list[str]]]:
    """Each canonical header, with `?` if it is a query, and its arguments."""
    path = ""
    for part in re.findall(_OUTSIDE_QUOTES.format(";"), message):
        if not part.strip():
            continue
        header, *rest = part.split(None, 1)
        if header.lstrip(":").startswith("*"):
            name = header.lstrip(":").upper()
        else:
            # After a semicolon, a header with no leading colon stays in the same subsystem.
            header = header if header.startswith(":") else f"{path}:{header}"
            path = header.rpartition(":")[0]
            name = canonical(header.removesuffix("?")) + "?" * header.endswith("?")
        yield name, [a.strip() for a in re.findall(_OUTSIDE_QUOTES.format(","), "".join(rest))]


def reply(value: Value) -> str:
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, int):
        return f"{value:+d}"
    return f"{value:+.8E}" if isinstance(value, float) else value


@dataclass(frozen=True)
class Setting:
    """A value that `HEADER value` sets, `HEADER?` reads and `*RST` puts back."""

    default: Value
    parse: Callable[[str], Value]


def read_number(text: str, minimum: float, maximum: float) -> float:
    limits = {"MIN": minimum, "MAX": maximum}
    try:
        value = limits[short(text)] if short(text) in limits else float(text)
    except ValueError:
        raise ScpiError(-104, "Data type error") from None
    if not minimum <= value <= maximum:
        raise ScpiError(-222, "Data out of range")
    return float(value)


def number(default: float, minimum: float, maximum: float, step: float = 0.0) -> Setting:
    def parse(text: str) -> float:
        value = read_number(text, minimum, maximum)
        return round(value / step) * step if step else value

    return Setting(float(default), parse)


def integer(default: int, minimum: int, maximum: int) -> Setting:
    return Setting(default, lambda text: round(read_number(text, minimum, maximum)))


def stepped(default: float, steps: Sequence[float]) -> Setting:
    """A number that is rounded up to one of `steps`, as ranges and NPLC are."""

    def parse(text: str) -> float:
        value = read_number(text, 0, steps[-1])
        return float(next(step for step in steps if step >= value * (1 - 1e-9)))

    return Setting(float(default), parse)


def choice(default: str, *others: str) -> Setting:
    def parse(text: str) -> str:
        if short(text) not in (default, *others):
            raise ScpiError(-224, "Illegal parameter value")
        return short(text)

    return Setting(default, parse)


def switch(default: bool) -> Setting:
    words = choice("OFF", "0", "ONCE", "ON", "1")
    return Setting(default, lambda text: words.parse(text) in ("ON", "1"))
