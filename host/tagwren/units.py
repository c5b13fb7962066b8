"""Quantities as people type and read them."""

import math
import re

from tagwren.errors import TagwrenError

_QUANTITY = re.compile(r"\s*([0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(e[-+]?[0-9]+)?\s*(\S*)\s*")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")
_PREFIXES = {"": 1.0, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "n": 1e-9}
_BYTES = {"": 1, "b": 1} | {
    prefix + ending: factor
    for prefix, factor in (("k", 1 << 10), ("m", 1 << 20))
    for ending in ("", "b", "ib")
}
_SECONDS = {"": 1.0, "min": 60.0, "h": 3600.0} | {p + "s": f for p, f in _PREFIXES.items()}
_JOULES = {"": 1.0} | {p + "j": f for p, f in _PREFIXES.items()}


def parse_quantity(text: str, units: dict[str, float], example: str) -> float:
    """A positive number times one of `units`, whose keys are in lower case."""
    match = _QUANTITY.fullmatch(text.lower())
    if not match or match[3] not in units:
        raise TagwrenError(f"Cannot read {text!r}: write it like {example}.")
    if _THOUSANDS.fullmatch(match[1]):
        whole, decimal = match[1].replace(",", ""), match[1].replace(",", ".")
        raise TagwrenError(f"The comma in {text!r} is ambiguous: write {whole} or {decimal}.")
    value = float(match[1].replace(",", ".") + (match[2] or "")) * units[match[3]]
    if not 0 < value < math.inf:
        raise TagwrenError(f"{text!r} must be above zero and finite, like {example}.")
    return value


def parse_size(text: str) -> int:
    """Bytes: `32KB` is 32,768."""
    return math.ceil(parse_quantity(text, dict(_BYTES), "32KB, 1MB or 4096"))


def parse_duration(text: str) -> float:
    """Seconds."""
    return parse_quantity(text, _SECONDS, "1.5s, 20ms or 2h")


def parse_energy(text: str) -> float:
    """Joules."""
    return parse_quantity(text, _JOULES, "2mJ or 150uJ")


def format_size(size: int) -> str:
    if size < 1 << 10:
        return f"{size} B"
    value, unit = (size / (1 << 10), "KB") if size < 1 << 20 else (size / (1 << 20), "MB")
    return f"{value:.1f}".removesuffix(".0") + f" {unit}"


def format_si(value: float, unit: str) -> str:
    """Three figures and a prefix: `format_si(0.00213, "J")` is `2.13 mJ`."""
    value = float(f"{value:.3g}")
    for prefix in ("", "m", "µ", "n"):
        if abs(value) >= _PREFIXES[prefix]:
            return f"{value / _PREFIXES[prefix]:g} {prefix}{unit}"
    return f"{value:g} {unit}"
