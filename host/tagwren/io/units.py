"""Quantities as people type and read them."""

import math
import re
from collections.abc import Mapping

from tagwren.io.errors import TagwrenError

MAX_SEED = 2**32 - 1

_QUANTITY = re.compile(r"\s*([0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(e[-+]?[0-9]+)?\s*(\S*)\s*")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")
_PREFIXES = {"": 1.0, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "n": 1e-9}
_BYTES = {"": 1, "b": 1} | {
    prefix + ending: factor
    for prefix, factor in (("k", 1 << 10), ("m", 1 << 20))
    for ending in ("", "b", "ib")
}
_LONG_UNITS = (
    (2 * 365.25 * 86400, 365.25 * 86400, "years"),
    (4 * 86400, 86400, "days"),
    (7200, 3600, "h"),
)
SMALLEST, LARGEST = 1e-12, 1e12  # Beyond any board, and safe to multiply and divide.


def prefixed(symbol: str) -> dict[str, float]:
    """A bare number, the unit and its small multiples, for `parse_quantity`."""
    return {"": 1.0} | {prefix + symbol: factor for prefix, factor in _PREFIXES.items()}


SECONDS = prefixed("s") | {
    name + plural: factor
    for names, factor in (("sec second", 1.0), ("min minute", 60.0), ("h hr hour", 3600.0))
    for name in names.split()
    for plural in ("", "s")
}
MEGAHERTZ = {"": 1.0, "hz": 1e-6, "khz": 1e-3, "mhz": 1.0, "ghz": 1e3}


def parse_quantity(text: str, units: Mapping[str, float], example: str) -> float:
    """A positive number times one of `units`, whose keys are in lower case."""
    match = _QUANTITY.fullmatch(text.lower())
    if not match or match[3] not in units:
        raise TagwrenError(f"Cannot read {text!r}: write it like {example}.")
    if _THOUSANDS.fullmatch(match[1]):
        whole, decimal = match[1].replace(",", ""), match[1].replace(",", ".")
        raise TagwrenError(f"The comma in {text!r} is ambiguous: write {whole} or {decimal}.")
    value = float(match[1].replace(",", ".") + (match[2] or "")) * units[match[3]]
    if not SMALLEST <= value <= LARGEST:
        raise TagwrenError(f"{text!r} must be above zero and within reason, like {example}.")
    return value


def parse_size(text: str) -> int:
    """Bytes: `32KB` is 32,768."""
    return math.ceil(parse_quantity(text, _BYTES, "32KB, 1MB or 4096"))


def parse_count(text: str) -> int:
    """A whole number above zero, such as `3000` or `11k`."""
    match = re.fullmatch(r"\s*([0-9]{1,12})(k?)\s*", text.lower())
    if not match or not int(match[1]):
        raise TagwrenError(f"Cannot read {text!r}: give a whole number above zero, like 3000.")
    return int(match[1]) * (1000 if match[2] else 1)


def parse_duration(text: str) -> float:
    """Seconds."""
    return parse_quantity(text, SECONDS, "1.5s, 20ms, 30min or 2h")


def parse_energy(text: str) -> float:
    """Joules."""
    return parse_quantity(text, prefixed("j"), "2mJ or 150uJ")


def parse_share(text: str) -> float:
    """A fraction from 0 to 1, typed as one or as a percentage."""
    share = 0.0 if is_zero(text) else parse_quantity(text, {"": 1.0, "%": 0.01}, "0.9 or 90%")
    if share > 1:
        raise TagwrenError(f"The maximum is 1, so {text!r} is too high: write 0.9 or 90%.")
    return share


def is_zero(text: str) -> bool:
    """Whether the text is zero in any unit, which `parse_quantity` refuses."""
    return bool(re.fullmatch(r"\s*0+([.,]0*)?\s*[^\d\s]*\s*", text))


def format_size(size: int) -> str:
    if size < 1 << 10:
        return f"{size} B"
    value, unit = (size / (1 << 10), "KB") if size < 1 << 20 else (size / (1 << 20), "MB")
    return f"{value:.1f}".removesuffix(".0") + f" {unit}"


def si_scale(value: float, unit: str) -> tuple[float, str]:
    """What to divide `value` by, and the unit that goes with that."""
    prefix = next((p for p in ("", "m", "µ", "n") if abs(value) >= _PREFIXES[p]), "")
    return _PREFIXES[prefix], prefix + unit


def format_si(value: float, unit: str) -> str:
    """Three figures and a prefix: `format_si(0.00213, "J")` is `2.13 mJ`."""
    value = float(f"{value:.3g}")
    factor, unit = si_scale(value, unit)
    return f"{value / factor:g} {unit}"


def format_duration(seconds: float) -> str:
    """A run's length or a battery's life, from seconds up to years."""
    for minimum, length, unit in _LONG_UNITS:
        if seconds >= minimum:
            return f"{seconds / length:,.1f} {unit}"
    return f"{seconds / 60:.0f} min" if seconds >= 90 else f"{seconds:.0f} s"


def format_time(seconds: float) -> str:
    """Labelling time, as `45 s`, `12.5 min` or `2 h`."""
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{round(seconds / 60, 1):g} min" if seconds < 3600 else f"{seconds / 3600:.3g} h"
