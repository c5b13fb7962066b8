"""A board's profile: its core, its clock steps and its power, each with a source.

A profile is a TOML file, described in docs/simulate.md. The built-in ones are in `profiles/`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from tagwren.io import StrPath, TagwrenError, format_size
from tagwren.io.settings import (
    SECONDS,
    WATTS,
    Choice,
    Megahertz,
    Section,
    Unit,
    Volts,
    Whole,
    as_list,
    parsed,
    plain_key,
)
from tagwren.io.units import parse_size
from tagwren.toolchain.targets import Cpu

Source = Literal["measured", "simulated", "assumed"]
Rail = Literal["core", "board"]
Replacement = Literal["round-robin", "lru"]

MAX_CACHE_BYTES = 16 << 20
MAX_MISS_PENALTY = 100_000
_MAX_MEMORY_BYTES = 256 << 20
_BY_STRENGTH: tuple[Source, ...] = ("assumed", "simulated", "measured")
_BUILT_IN = Path(__file__).with_name("profiles")


def weakest(*sources: Source) -> Source:
    """The source of a figure that is worked out from figures with these sources."""
    return min(sources, key=_BY_STRENGTH.index)


@dataclass(frozen=True)
class Figure(Section):
    """A number and where it came from. `uncertainty` is half of a 95% interval."""

    value: float
    source: Choice[Source] = "assumed"
    note: str = ""
    uncertainty: float | None = None

    @property
    def origin(self) -> str:
        return f"{self.source} ({self.note})" if self.note else self.source


def _figure(given: object, unit: Unit, zero: bool = False) -> dict[str, Any]:
    """A bare number names no source, so it counts as assumed."""
    table = dict(given) if isinstance(given, Mapping) else {"value": given}
    for key in table:
        if plain_key(key) in ("value", "uncertainty"):
            table[key] = unit.read(table[key], zero or plain_key(key) == "uncertainty")
    return table


def _size(given: object) -> int:
    if (size := parse_size(str(given))) > _MAX_MEMORY_BYTES:
        raise TagwrenError(f"it can be at most {format_size(_MAX_MEMORY_BYTES)}.")
    return size


def _crc32(given: object) -> str:
    if not (isinstance(given, str) and re.fullmatch("[0-9a-f]{8}", given.lower())):
        raise TagwrenError("it must be the eight hex digits of `tagwren inspect`, in quotes.")
    return given.lower()


_Power = Annotated[Figure, parsed(_figure, WATTS)]
_Size = Annotated[int, parsed(_size)]


@dataclass(frozen=True)
class Step(Section):
    mhz: Megahertz
    busy_power_w: _Power
    idle_power_w: Annotated[Figure, parsed(_figure, WATTS, True)]
    volts: Volts | None = None


@dataclass(frozen=True)
class Latency(Section):
    """The time that one model took to tag `words` words at one step, and its busy power."""

    model: str
    crc32: Annotated[str, parsed(_crc32)]
    mhz: Megahertz
    words: Annotated[Whole, Field(ge=1, le=2**31)]
    seconds: Annotated[Figure, parsed(_figure, SECONDS)]
    busy_power_w: _Power | None = None


@dataclass(frozen=True)
class Cache(Section):
    """`size` and `line` are in bytes. The number of sets need not be a power of two."""

    size: _Size
    ways: Annotated[Whole, Field(ge=1, le=1024)]
    line: _Size
    replacement: Choice[Replacement] = "round-robin"

    def __post_init__(self) -> None:
        if not 4 <= self.line <= 4096 or self.line & (self.line - 1):
            raise TagwrenError(
                f"A cache line of {self.line} bytes is impossible: "
                "use a power of two from 4 to 4096."
            )
        if self.size > MAX_CACHE_BYTES:
            raise TagwrenError(f"A cache can have at most {format_size(MAX_CACHE_BYTES)}.")
        if self.ways < 1 or self.size < 1 or self.size % (self.ways * self.line):
            raise TagwrenError(
                f"A cache of {self.size} bytes does not divide into {self.ways} ways of "
                f"{self.line}-byte lines: make the size a multiple of ways × line."
            )

    def resized(self, size: int) -> "Cache":
        """The same cache at another size. One too small for all its ways keeps a single set."""
        return replace(self, size=size, ways=max(1, min(self.ways, size // self.line)))


@dataclass(frozen=True)
class Core(Section):
    """What the simulator needs. Where there is no cache, memory answers without delay."""

    cpu: Choice[Cpu]
    flash_bytes: _Size
    """The flash available for one model."""
    ram_bytes: _Size
    miss_penalty: Annotated[Whole, Field(le=MAX_MISS_PENALTY)] = 0
    """Cycles, the same at every step."""
    icache: Cache | None = None
    dcache: Cache | None = None
    source: Choice[Source] = "assumed"
    note: str = ""


def _with_penalty(core: object) -> object:
    keys = set(map(plain_key, core)) if isinstance(core, Mapping) else set()
    if keys & {"icache", "dcache"} and "miss_penalty" not in keys:
        raise TagwrenError("miss_penalty is missing. A core with a cache needs one.")
    return core


def _sorted_steps(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    if not steps or len({step.mhz for step in steps}) < len(steps):
        raise ValueError("give one [[steps]] table for each clock, and no two with the same mhz.")
    return tuple(sorted(steps, key=lambda step: step.mhz))


@dataclass(frozen=True)
class Profile(Section):
    """A board. Without a `core` it cannot be simulated, and plans use its `latencies`."""

    name: str
    rail: Choice[Rail]
    steps: Annotated[tuple[Step, ...], parsed(as_list), AfterValidator(_sorted_steps)]
    core: Annotated[Core | None, parsed(_with_penalty)] = None
    latencies: Annotated[tuple[Latency, ...], parsed(as_list)] = ()
    description: str = ""

    def step(self, mhz: float) -> Step:
        for step in self.steps:
            if abs(step.mhz - mhz) < 1e-6:
                return step
        known = ", ".join(f"{step.mhz:g}" for step in self.steps)
        raise TagwrenError(f"{self.name} has no step of {mhz:g} MHz. Its steps are {known}.")

    def busy_power(self, step: Step, crc32: str) -> Figure:
        """The power recorded for this model at `step`, or else the step's own."""
        own = (row for row in self.latencies if (row.crc32, row.mhz) == (crc32, step.mhz))
        return next((row.busy_power_w for row in own if row.busy_power_w), step.busy_power_w)

    def simulated_core(self) -> Core:
        if self.core is None:
            raise TagwrenError(
                f"{self.name} cannot be simulated: its profile has no [core] table. "
                "`tagwren plan` can still use the latencies that were measured on it."
            )
        return self.core

    def what_if(self, *, dcache: int | None = None, miss_penalty: int | None = None) -> "Profile":
        """This board with a data cache of another size, or another miss penalty."""
        if dcache is None and miss_penalty is None:
            return self
        core = self.simulated_core()
        if core.dcache is None and (dcache is not None or core.icache is None):
            raise TagwrenError(
                f"{self.name} has no data cache, so neither its size nor its miss penalty can "
                "change. To try one, add a [core.dcache] table to a copy of the profile."
            )
        if core.dcache is not None and dcache is not None:
            core = replace(core, dcache=core.dcache.resized(dcache), source="assumed")
        if miss_penalty is not None:
            if not 0 <= miss_penalty <= MAX_MISS_PENALTY:
                raise TagwrenError(f"A miss penalty must be from 0 to {MAX_MISS_PENALTY} cycles.")
            core = replace(core, miss_penalty=miss_penalty, source="assumed")
        return replace(self, core=core)


def board_names() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def profile_path(name_or_path: StrPath) -> Path:
    """The file of a built-in board, a user's file, or the profile in a run's folder."""
    if str(name_or_path).lower() in board_names():
        return _BUILT_IN / f"{str(name_or_path).lower()}.toml"
    path = Path(name_or_path)
    path = path / "profile.toml" if path.is_dir() else path
    if not path.exists():
        raise TagwrenError(
            f"There is no board or profile called {path}. "
            f"Give a profile's file, or one of {', '.join(board_names())}."
        )
    return path
