"""What Tagwren knows of a board: its core, its clock steps and its power, each with a source.

A profile is a TOML file, described in docs/simulate.md. The built-in ones are in `boards/`.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from tagwren.errors import TagwrenError
from tagwren.files import StrPath, write_text
from tagwren.units import format_size

Source = Literal["measured", "simulated", "assumed"]
Rail = Literal["core", "board"]
Cpu = Literal["xscale", "cortex-m0", "cortex-m4"]
Replacement = Literal["round-robin", "lru"]

MAX_CACHE_BYTES = 16 << 20
MAX_MISS_PENALTY = 100_000
_BY_STRENGTH: tuple[Source, ...] = ("assumed", "simulated", "measured")
_BUILT_IN = Path(__file__).with_name("boards")


def weakest(*sources: Source) -> Source:
    """The source of a figure that is worked out from figures with these sources."""
    return min(sources, key=_BY_STRENGTH.index)


@dataclass(frozen=True)
class Figure:
    """A number and where it came from. `uncertainty` is half of a 95% interval."""

    value: float
    source: Source
    note: str = ""
    uncertainty: float | None = None

    @property
    def origin(self) -> str:
        return f"{self.source} ({self.note})" if self.note else self.source


@dataclass(frozen=True)
class Step:
    mhz: float
    busy_power_w: Figure
    idle_power_w: Figure
    volts: float | None = None


@dataclass(frozen=True)
class Latency:
    """The time that one model took over `words` words at one step, and its power meanwhile."""

    model: str
    crc32: str
    mhz: float
    words: int
    seconds: Figure
    busy_power_w: Figure | None = None


@dataclass(frozen=True)
class Cache:
    """`size` and `line` are in bytes. The number of sets need not be a power of two."""

    size: int
    ways: int
    line: int
    replacement: Replacement = "round-robin"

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
class Core:
    """What the simulator needs. Where there is no cache, memory answers without delay."""

    cpu: Cpu
    flash_bytes: int
    """The room for one model."""
    ram_bytes: int
    miss_penalty: int = 0
    """Cycles, the same at every step."""
    icache: Cache | None = None
    dcache: Cache | None = None
    source: Source = "assumed"
    note: str = ""


@dataclass(frozen=True)
class Profile:
    """A board. Without a `core` it cannot be simulated, and plans rest on its `latencies`."""

    name: str
    rail: Rail
    steps: tuple[Step, ...]
    core: Core | None = None
    latencies: tuple[Latency, ...] = ()
    description: str = ""

    def step(self, mhz: float) -> Step:
        for step in self.steps:
            if abs(step.mhz - mhz) < 1e-6:
                return step
        known = ", ".join(f"{step.mhz:g}" for step in self.steps)
        raise TagwrenError(f"{self.name} has no step of {mhz:g} MHz. Its steps are {known}.")

    def busy_power(self, step: Step, crc32: str) -> Figure:
        """The power recorded for that very model at `step`, or else the step's own."""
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


def load_profile(name_or_path: StrPath) -> Profile:
    """A built-in board by name, or a profile from its file."""
    from tagwren.power.profile_file import read

    return read(profile_path(name_or_path))


def write_profile(profile: Profile, path: StrPath) -> None:
    from tagwren.power.profile_file import render

    write_text(path, render(profile))
