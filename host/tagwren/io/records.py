"""Checking stored JSON against the dataclass that it was written from."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from tagwren.io.errors import TagwrenError
from tagwren.io.files import StrPath
from tagwren.io.textfile import read_text
from tagwren.io.units import LARGEST, SMALLEST

T = TypeVar("T")

Number = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
NonNegative = Annotated[float, Field(ge=0, le=LARGEST)]
Positive = Annotated[float, Field(ge=SMALLEST, le=LARGEST)]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1, le=LARGEST)]

_MAX_RECORD_BYTES = 16 << 20

adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)


class RecordError(TagwrenError):
    """The JSON is not the record that was asked for."""


@dataclass(frozen=True)
class _Versioned:
    version: int = 1


def parse_record(kind: type[T], text: str | bytes, refusal: str) -> T:
    """`refusal` is the error's message. The first problem found is added to it."""
    try:
        return adapter(kind).validate_json(text, strict=True)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(str(part) for part in fault["loc"] if str(part).isidentifier())
        raise RecordError(f"{refusal} ({key}{': ' * bool(key)}{fault['msg']}.)") from error


def read_record(kind: type[T], path: StrPath, newest_version: int, refusal: str) -> T:
    text = read_text(path, limit=_MAX_RECORD_BYTES)
    # The version comes first, since a newer record may have another shape.
    check_version(path, parse_record(_Versioned, text, refusal).version, newest_version)
    return parse_record(kind, text, refusal)


def check_version(path: StrPath, version: int, newest: int) -> None:
    if version > newest:
        raise TagwrenError(
            f"{path} is of format version {version}, and this Tagwren reads up to version "
            f"{newest}. Upgrade Tagwren."
        )
