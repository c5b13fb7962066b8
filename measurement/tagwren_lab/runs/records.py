"""What a run's folder holds, and its form in JSON."""

import dataclasses
import math
import types
import typing
from dataclasses import dataclass
from typing import Any, Literal

from tagwren_lab.meters.meter import Range
from tagwren_lab.runs.run import Battery, Method, Wiring

Point = tuple[str, float, float]
"""A model's name, a step in MHz and a deadline in seconds."""


@dataclass(frozen=True)
class Model:
    name: str
    crc32: str
    bytes: int
    layout: str
    task: str
    metric: str
    score: float | None


@dataclass(frozen=True)
class Prediction:
    """The simulator's figures for one job with warm caches, under the board's profile."""

    model: str
    mhz: float
    seconds: float
    job_energy_j: float


@dataclass(frozen=True)
class Setup:
    """`run.json`: all that the points of a run have in common."""

    request: dict[str, str]
    """What must be the same for a later command to resume this run."""
    source: Literal["measured", "simulated"]
    meter: str
    board: str
    wiring: Wiring
    method: Method
    battery: Battery
    words: int
    models: tuple[Model, ...]
    steps: tuple[float, ...]
    deadlines: tuple[float, ...]
    predictions: tuple[Prediction, ...] = ()

    @property
    def points(self) -> list[Point]:
        return [(m.name, s, d) for m in self.models for s in self.steps for d in self.deadlines]


@dataclass(frozen=True)
class Level:
    """Readings reduced to the two sums that their mean power needs."""

    mean: float
    mean_square: float


@dataclass(frozen=True)
class Window:
    level: Level
    readings: int
    interval_s: float
    aperture_s: float
    period_s: float | None
    """None when the jobs ran back to back."""
    latency_s: float
    overruns: int
    temperature_c: float | None
    raw: str
    """The file that holds the readings."""


@dataclass(frozen=True)
class Measurement:
    """`points/NUMBER.json`: one try at a point. A batch serves several deadlines at once.

    One that has flags has no figures, and stays only as a record of what went wrong.
    """

    number: int
    model: str
    mhz: float
    deadlines: tuple[float, ...]
    flags: tuple[str, ...] = ()
    range: Range | None = None
    idle: tuple[Level, ...] = ()
    windows: tuple[Window, ...] = ()
    cold_latency_s: float | None = None

    @property
    def whole(self) -> bool:
        """Whether it has flags, or else all that its figures need."""
        return bool(self.flags or (self.range and len(self.idle) > 1 and len(self.windows) > 1))

    @property
    def points(self) -> list[Point]:
        return [(self.model, self.mhz, deadline) for deadline in self.deadlines]


def from_json(kind: Any, value: Any) -> Any:
    """The inverse of `dataclasses.asdict` and JSON. Raises ValueError for what does not fit."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        for option in arguments:
            try:
                return from_json(option, value)
            except ValueError:
                continue
    elif isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, dict):
        hints = typing.get_type_hints(kind)
        try:
            return kind(**{key: from_json(hints[key], value[key]) for key in hints if key in value})
        except TypeError as error:
            raise ValueError(f"part of a {kind.__name__.lower()} is missing") from error
    elif origin is tuple and isinstance(value, list):
        kinds = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        return tuple(from_json(*pair) for pair in zip(kinds, value, strict=True))
    elif kind is float and type(value) in (int, float):
        if math.isfinite(value):
            return float(value)
    elif value in arguments if origin is Literal else type(value) is (origin or kind):
        return value
    raise ValueError(f"{str(value)[:40]} is out of place")
