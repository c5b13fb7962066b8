"""What a run's folder holds."""

from dataclasses import dataclass
from statistics import fmean
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from tagwren.io.records import Count, NonNegative, Number, Positive, Share
from tagwren.io.units import LARGEST
from tagwren.power.battery import Battery
from tagwren.power.energy import Deadline
from tagwren.power.profile import idle_at
from tagwren.sim.job import describe_job
from tagwren_lab.meters.ranges import Range
from tagwren_lab.runs.run import EXTERNAL, Method, Wiring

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
    dev_digest: str | None = None
    tags: tuple[str, ...] = ()

    @property
    def dev_score(self) -> float | None:
        return self.score


@dataclass(frozen=True)
class PredictedJob:
    """The simulator's figures for the mean passage, under the board's profile."""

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
    period: Positive | None = None
    margin: Share = 0.0
    rests: tuple[str, ...] = ()
    rest_mhz: Positive | None = None
    """The board's lowest step, at whose voltage it rests."""
    raw: bool = False
    """Whether each job started from raw text."""
    rough_timer: bool = False
    trigger: bool = False
    """Whether the marker pin started the bursts of periodic loads."""
    recorder: str = ""
    """The outside recorder, once a recording of the run has been read."""

    @property
    def external(self) -> bool:
        return self.meter == EXTERNAL

    @property
    def instrument(self) -> str:
        return self.recorder or self.meter

    @property
    def timer_tolerance(self) -> float:
        """Assumed: an RC oscillator at room temperature, or an ordinary crystal."""
        return 1e-2 if self.rough_timer else 1e-4

    @property
    def job(self) -> str:
        return describe_job(self.words, self.raw, any(m.layout == "commands" for m in self.models))

    def deadline(self, seconds: float) -> Deadline:
        return Deadline(seconds, max(self.period or 0, seconds), self.margin)

    @property
    def points(self) -> list[Point]:
        return [(m.name, s, d) for m in self.models for s in self.steps for d in self.deadlines]


@dataclass(frozen=True)
class Level:
    """Readings reduced to the two means that their mean power needs."""

    mean: Number
    mean_square: Annotated[float, Field(ge=0, le=LARGEST**2)]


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
    passage: Annotated[int, Field(ge=0)] = 0


@dataclass(frozen=True)
class Trace:
    """A burst that shows a few jobs apart, one every `period_s`."""

    raw: str
    interval_s: Positive
    period_s: Positive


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
    """Only in the first release's folders."""
    latencies_s: tuple[Positive, ...] = ()
    """Each passage, timed once with the run's caches."""
    cold_latencies_s: tuple[Positive, ...] = ()
    hardest_s: tuple[Positive, ...] = ()
    """The hardest passages, from cold caches."""
    trace: Trace | None = None

    @property
    def complete(self) -> bool:
        """Whether it has flags, or else all that its figures need."""
        timed = all(window.passage < max(1, len(self.latencies_s)) for window in self.windows)
        enough = self.range and len(self.idle) > 1 and len(self.windows) > 1
        return bool(self.flags or (enough and timed))

    @property
    def title(self) -> str:
        return f"{self.model} at {self.mhz:g} MHz"

    @property
    def points(self) -> list[Point]:
        return [(self.model, self.mhz, deadline) for deadline in self.deadlines]

    def to_mean_passage(self, window: Window) -> float:
        """How long the mean passage takes, as a multiple of the window's."""
        timed = self.latencies_s or (1.0,)
        return fmean(timed) / timed[window.passage]


@dataclass(frozen=True)
class Cycle:
    """A window in which the board only woke and rested again, once every `period_s`."""

    level: Level
    period_s: Positive
    wake_s: NonNegative
    resting: Level | None = None
    """Where a source meter held the step's voltage throughout: the rest at that voltage."""


@dataclass(frozen=True)
class Wakes:
    """Waking from a rest to one step."""

    mhz: Positive
    range: Range
    cycles: Annotated[tuple[Cycle, ...], Field(min_length=2)]


@dataclass(frozen=True)
class RestMeasurement:
    """`rests/NUMBER.json`: one try at a rest. Flags mean what they do in a `Measurement`."""

    number: int
    name: str
    mhz: Positive
    """The step at whose voltage the board rests."""
    flags: tuple[str, ...] = ()
    range: Range | None = None
    levels: tuple[Level, ...] = ()
    wakes: tuple[Wakes, ...] = ()

    @property
    def complete(self) -> bool:
        return bool(self.flags or (self.range and len(self.levels) > 1 and self.wakes))

    @property
    def title(self) -> str:
        return f"The rest {self.name}"

    @property
    def is_step_change(self) -> bool:
        return self.name == idle_at(self.mhz)

    def wakes_at(self, mhz: float) -> Wakes:
        return next(wakes for wakes in self.wakes if wakes.mhz == mhz)


Try = TypeVar("Try", Measurement, RestMeasurement)


@dataclass(frozen=True)
class Stretch:
    """A part of a try, in which a meter would have taken a burst."""

    part: str
    start_s: NonNegative
    """From the first time that the try's code was sent, by this computer's clock."""
    seconds: Positive


@dataclass(frozen=True)
class Signalled:
    """`signalled/NUMBER.json`: a try that was run for an outside recorder.

    It holds all that the board said. Its levels are zero, for the recording to fill in.
    """

    code: int
    """Sent on the marker pin before the try, and again `seconds` later, after it."""
    seconds: Positive
    stretches: tuple[Stretch, ...]
    point: Measurement | None = None
    rest: RestMeasurement | None = None

    @property
    def complete(self) -> bool:
        return bool(self.point) != bool(self.rest) and self.taken.complete

    @property
    def taken(self) -> Measurement | RestMeasurement:
        taken = self.point or self.rest
        assert taken is not None
        return taken
