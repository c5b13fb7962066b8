"""Checking the arguments that a Python caller gives to `train` and `select`."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

from tagwren.io import TagwrenError
from tagwren.io.units import MAX_SEED, parse_size

_MAX_LABEL_BYTES = 100


def as_int(name: str, value: Any, low: int, high: float = math.inf) -> Any:
    """A caller's number, which may be a float or numpy's, as an int. None stays None."""
    if value is None:
        return None
    if not (isinstance(value, Real) and low <= float(value) <= high):
        limits = f"from {low} up" if high == math.inf else f"from {low} to {high}"
        raise TagwrenError(f"{name} must be a number {limits}, not {value!r}.")
    return int(min(float(value), 2**53))


def as_seed(seed: Any) -> Any:
    return as_int("seed", seed, 0, MAX_SEED)


def as_bytes(name: str, size: int | str | None) -> Any:
    return as_int(name, parse_size(size) if isinstance(size, str) else size, 1)


def check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise TagwrenError(f"{value!r} is no choice for {name}: use {' or '.join(choices)}.")


def check_label(label: str) -> None:
    if "\0" in label or len(label.encode()) > _MAX_LABEL_BYTES:
        raise TagwrenError(f"The label's name must be under {_MAX_LABEL_BYTES} bytes, with no NUL.")
