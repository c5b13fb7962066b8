"""What a run's folder holds."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from tagwren.io.records import Count, NonNegative, Number, Positive, Share
from tagwren_lab.meters.ranges import Range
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
    score: Share | None


@dataclass(frozen=True)
class PredictedJob:
    """The simulator's figures for one job with warm caches, under the board's profile."""

    model: str
    mhz: Positive
    seconds: Positive
    job_energy_j: Positive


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
    words: Count
    models: Annotated[tuple[Model, ...], Field(min_length=1)]
    steps: tuple[Positive, ...]
    deadlines: tuple[Positive, ...]
    predictions: tuple[PredictedJob, ...] = ()

    @property
    def points(self) -> list[Point]:
        return [(m.name, s, d) for m in self.models for s in self.steps for d in self.deadlines]


@dataclass(frozen=True)
class Level:
    """Readings reduced to the two means that their mean power needs."""

    mean: Number
    mean_square: NonNegative


@dataclass(frozen=True)
class Window:
    level: Level
    readings: Count
    interval_s: Positive
    aperture_s: Positive
    period_s: Positive | None
    """None when the jobs ran back to back."""
    latency_s: Positive
    overruns: int
    temperature_c: Number | None
    raw: str
    """The file that holds the readings."""


@dataclass(frozen=True)
class Measurement:
    """`points/NUMBER.json`: one try at a point. A batch serves several deadlines at once.

    One that has flags has no figures, and is kept only as a record of what went wrong.
    """

    number: int
    model: str
    mhz: Positive
    deadlines: tuple[Positive, ...]
    flags: tuple[str, ...] = ()
    range: Range | None = None
    idle: tuple[Level, ...] = ()
    windows: tuple[Window, ...] = ()
    cold_latency_s: NonNegative | None = None

    @property
    def complete(self) -> bool:
        """Whether it has flags, or else all that its figures need."""
        return bool(self.flags or (self.range and len(self.idle) > 1 and len(self.windows) > 1))

    @property
    def points(self) -> list[Point]:
        return [(self.model, self.mhz, deadline) for deadline in self.deadlines]
