"""A run file's tables and keys, and how each value may be written."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from itertools import product
from typing import Annotated, Literal

from pydantic import Field

from tagwren.io import TagwrenError
from tagwren.io.settings import (
    MEGAHERTZ,
    SECONDS,
    VOLTS,
    Choice,
    Seconds,
    Section,
    Unit,
    Volts,
    Whole,
    as_list,
    parsed,
)
from tagwren.io.units import MAX_SEED, prefixed
from tagwren.power.battery import Battery
from tagwren.power.profile import Caches, Rail
from tagwren.sim.limits import MAX_PASSAGES
from tagwren_lab.meters.connect import MeterAddress
from tagwren_lab.meters.framing import Framing, Parity
from tagwren_lab.runs.inputs import MAX_WORDS
from tagwren_lab.runs.run import Deadlines, Method, Rests, Run, checked_deadlines

_OHM_SPELLINGS = product((("", 1.0), ("m", 1e-3), ("k", 1e3)), ("ohm", "ohms", "ω", "r"))
_OHMS = Unit("Ω", {"": 1.0} | {prefix + ohm: factor for (prefix, factor), ohm in _OHM_SPELLINGS})
_PERCENT = Unit("%", {"%": 0.01, "ppm": 1e-6})
_MILLIAMP_HOURS = Unit("mAh", {"": 1.0, "mah": 1.0, "ah": 1e3})
_AMPS = Unit("A", prefixed("a"))
_MAX_LIST_LENGTH = 64


def _percent(value: object, maximum: float) -> float:
    """A bare 0.1 could be 10% or 0.1%, so the sign is required."""
    text = value.strip().removeprefix("±").removeprefix("+/-") if isinstance(value, str) else ""
    if not text.lower().endswith(tuple(_PERCENT.factors)):
        raise TagwrenError(f'it needs quotes and a percent sign, like "1%", not {value!r}.')
    if (share := _PERCENT.read(text, zero=True)) > maximum:
        raise TagwrenError(f"it can be at most {maximum:.0%}, not {value}.")
    return share


def _numbers(given: object, unit: Unit, distinct: bool = True) -> tuple[float, ...]:
    values = tuple(round(unit.read(item), 9) for item in as_list(given))
    if not 1 <= len(values) <= _MAX_LIST_LENGTH:
        raise TagwrenError(f"it must list from 1 to {_MAX_LIST_LENGTH} values, not {len(values)}.")
    if distinct and len(set(values)) < len(values):
        raise TagwrenError('it lists a value twice. Keep one; write decimals as 1.5 or "1,5".')
    return values


def _deadlines(given: object) -> Deadlines:
    is_auto = [str(item).strip().lower() for item in as_list(given)] == ["auto"]
    return "auto" if is_auto else checked_deadlines(_numbers(given, SECONDS))


def _rail_volts(given: object) -> dict[float, float] | tuple[float, ...]:
    if isinstance(given, dict) and given:
        return {MEGAHERTZ.read(mhz): VOLTS.read(volts) for mhz, volts in given.items()}
    return _numbers(given, VOLTS, distinct=False)


def _model_names(given: object) -> list[str]:
    if not (names := as_list(given)) or not all(isinstance(n, str) and n.strip() for n in names):
        raise TagwrenError('it must be a name in quotes, like "penn", or a list of them.')
    return names


def _rests(given: object) -> Rests:
    names = as_list(given)
    if not all(isinstance(name, str) for name in names):
        raise TagwrenError('it must be "all", "none", or a list of names like ["standby"].')
    words = [name.strip().lower() for name in names]
    return "all" if words == ["all"] else () if words == ["none"] else tuple(names)


_Tolerance = Annotated[float, parsed(_percent, 0.2)]
_Text = Annotated[str | None, parsed(lambda value: str(value).strip())]


class _Section(Section):
    @classmethod
    def hint(cls, key: str, keys: Collection[str]) -> str:
        if key in {"format_version", *RunFile.__annotations__} - _TABLES.keys():
            return "Move it to the top of the file, above the first [table]."
        homes = [f"[{name}]" for name, table in _TABLES.items() if key in table.__annotations__]
        return f"Move it under {' or '.join(homes)}." if homes else super().hint(key, keys)


@dataclass(frozen=True)
class BoardTable(_Section):
    port: str
    profile: str | None = None


@dataclass(frozen=True)
class MeterTable(_Section):
    resource: str
    mode: Choice[Literal["shunt", "current", "source"]] | None = None
    current_limit: Annotated[float | None, parsed(_AMPS.read)] = None
    trigger: Choice[Literal["marker", "none"]] = "none"
    baud: Annotated[Whole, Field(ge=300, le=4_000_000)] = MeterAddress.baud
    timeout: Annotated[Seconds, Field(ge=0.05, le=600)] = MeterAddress.timeout_s
    visa: str = MeterAddress.visa
    parity: Choice[Parity] = Framing.parity
    data_bits: Annotated[Whole, Field(ge=7, le=8)] | None = None
    stop_bits: Annotated[Whole, Field(ge=1, le=2)] = Framing.stop_bits
    driver: _Text = None


@dataclass(frozen=True)
class ShuntTable(_Section):
    ohms: Annotated[float | None, parsed(_OHMS.read)] = None
    tolerance: _Tolerance | None = None


@dataclass(frozen=True)
class RailTable(_Section):
    name: Choice[Rail]
    volts: Annotated[dict[float, float] | tuple[float, ...], parsed(_rail_volts)]
    tolerance: _Tolerance = 0.01


@dataclass(frozen=True)
class MethodTable(_Section):
    windows: Annotated[Whole, Field(ge=2, le=100)] = Method.windows
    window: Annotated[Seconds, Field(ge=0.1, le=600)] = Method.window_s
    readings: Annotated[Whole, Field(ge=100, le=900_000)] = Method.readings
    warm_up: Annotated[Seconds, Field(le=3600)] = Method.warm_up_s
    seed: Annotated[Whole, Field(le=MAX_SEED)] = Method.seed
    caches: Choice[Caches] | None = None
    passages: Annotated[Whole, Field(ge=1, le=MAX_PASSAGES)] | None = None


@dataclass(frozen=True)
class BatteryTable(_Section):
    capacity: Annotated[float, parsed(_MILLIAMP_HOURS.read)] = Battery.capacity_mah
    volts: Volts = Battery.volts
    duty: Annotated[float, parsed(_percent, 1.0)] = Battery.duty


@dataclass(frozen=True)
class RunFile(_Section):
    models: Annotated[list[str], parsed(_model_names)]
    board: BoardTable
    meter: MeterTable
    rail: RailTable
    shunt: ShuntTable = ShuntTable()
    method: MethodTable = MethodTable()
    battery: BatteryTable = BatteryTable()
    text: str | None = None
    format: _Text = None
    word: _Text = None
    encoding: _Text = None
    words: Annotated[Whole, Field(ge=1, le=MAX_WORDS)] | None = None
    raw: bool = False
    steps: Annotated[tuple[float, ...] | None, parsed(_numbers, MEGAHERTZ)] = None
    deadlines: Annotated[Deadlines, parsed(_deadlines)] = Run.deadlines
    period: Annotated[float | None, parsed(SECONDS.read)] = None
    margin: Annotated[float, parsed(_percent, 1.0)] = Run.margin
    rests: Annotated[Rests | None, parsed(_rests)] = None


_TABLES = {f.name: f.type for f in fields(RunFile) if f.type in _Section.__subclasses__()}
