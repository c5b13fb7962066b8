"""What a run asks for. A run file is one way to fill this in."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from tagwren.io import TagwrenError
from tagwren.io.records import Count, NonNegative, Positive, Share
from tagwren.power.battery import Battery
from tagwren.power.energy import Deadline
from tagwren.power.profile import Caches, Profile, Rail
from tagwren_lab.meters.connect import MeterAddress
from tagwren_lab.meters.meter import Function

EXTERNAL = "external"
"""In place of a meter's address, for a recorder that Tagwren does not control."""

_MIN_DEADLINE_S, _MAX_DEADLINE_S = 1e-6, 600.0

Deadlines = tuple[float, ...] | Literal["auto"]
Rests = tuple[str, ...] | Literal["all"]


def checked_deadlines(seconds: Iterable[float]) -> tuple[float, ...]:
    """Sorted, without repeats."""
    deadlines = tuple(sorted({float(deadline) for deadline in seconds}))
    for deadline in deadlines or (0.0,):
        if not _MIN_DEADLINE_S <= deadline <= _MAX_DEADLINE_S:
            raise TagwrenError(
                f"A deadline must be from 1 µs to {_MAX_DEADLINE_S:g} s, not {deadline:g} s. "
                'A bare number is in seconds; for milliseconds, write it like "1500ms".'
            )
    return deadlines


@dataclass(frozen=True)
class Wiring:
    """Tolerances are fractions, and are limits rather than standard deviations."""

    rail: Rail
    volts: Positive | Annotated[tuple[tuple[Positive, Positive], ...], Field(min_length=1)]
    """The supply's, ahead of the shunt: one for all steps, or pairs of MHz and volts."""
    volts_tolerance: Share
    shunt_ohms: Positive | None
    """None when the current goes through the meter's own current range."""
    shunt_tolerance: Share
    current_limit: Positive | None = None
    """In amperes, if a source meter supplies the rail."""

    @property
    def function(self) -> Function:
        return "current" if self.shunt_ohms is None else "voltage"

    @property
    def min_volts(self) -> float:
        return min(v for _, v in self.volts) if isinstance(self.volts, tuple) else self.volts

    @property
    def max_volts(self) -> float:
        return max(v for _, v in self.volts) if isinstance(self.volts, tuple) else self.volts

    def volts_at(self, mhz: float) -> float:
        if not isinstance(self.volts, tuple):
            return self.volts
        if mhz not in dict(self.volts):
            raise TagwrenError(
                f"rail.volts has no voltage for the {mhz:g} MHz step. Add it, or name only the "
                "steps that it has in `steps`."
            )
        return dict(self.volts)[mhz]


@dataclass(frozen=True)
class Method:
    windows: Count = 5
    window_s: Positive = 2.0
    readings: Count = 10_000
    """Per window, unless the meter is too slow or its memory too small."""
    warm_up_s: NonNegative = 1.0
    seed: int = 0
    caches: Caches = "warm"
    passages: Count | None = 1
    """None for the default number. These two default to what the first release did."""


COLD_METHOD = Method(caches="cold", passages=None)


@dataclass(frozen=True)
class Run:
    port: str
    meter: MeterAddress
    wiring: Wiring
    models: tuple[str | Path, ...]
    """Model files, folders of models, or ready names."""
    text: str | Path | None = None
    reading: dict[str, str] = field(default_factory=dict)
    """How to read the text: the keywords of `read_tokens`."""
    words: int | None = None
    """By default 200 or, with intents, whole utterances of any length."""
    steps: tuple[float, ...] | None = None
    """None for the board's own."""
    deadlines: Deadlines = (1.5, 2.0, 2.5, 3.0)
    profile: Profile | None = None
    """For the simulator's prediction. None for the built-in one of the board's name, if any."""
    method: Method = Method()
    battery: Battery = field(default_factory=Battery)
    period: float | None = None
    """The time between jobs. None for each deadline."""
    margin: float = 0.0
    rests: Rests = ()
    bench: str = ""
    """What tells one simulated bench from another; empty for a real one."""
    raw: bool = False
    """Whether a job starts from raw text, and so includes the tokeniser."""
    trigger: bool = False
    """Whether the board's marker pin is wired to the meter's trigger input."""

    @property
    def external(self) -> bool:
        return self.meter.resource == EXTERNAL

    def __post_init__(self) -> None:
        if self.period and not isinstance(self.deadlines, str):
            Deadline(max(self.deadlines), self.period)
