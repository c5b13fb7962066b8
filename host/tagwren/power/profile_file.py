"""A profile's TOML: checking what a user wrote, and writing it back."""

import difflib
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NoReturn, TypeVar, get_args

import tomlkit

from tagwren import units
from tagwren.errors import TagwrenError
from tagwren.power.profile import (
    MAX_MISS_PENALTY,
    Cache,
    Core,
    Cpu,
    Figure,
    Latency,
    Profile,
    Rail,
    Replacement,
    Source,
    Step,
)

FORMAT_VERSION = 1

_T = TypeVar("_T")
_Units = dict[str, float]
_WATTS: _Units = {"": 1.0, "w": 1.0, "mw": 1e-3, "uw": 1e-6, "µw": 1e-6, "μw": 1e-6}
_VOLTS: _Units = {"": 1.0, "v": 1.0, "mv": 1e-3}
_MEGAHERTZ: _Units = {"": 1.0, "mhz": 1.0, "khz": 1e-3, "ghz": 1e3}
_SECONDS: _Units = {"": 1.0, "s": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "μs": 1e-6}
_SMALLEST, _LARGEST = 1e-12, 1e12  # Beyond any board, and safe to multiply and divide.
_MAX_MEMORY_BYTES = 256 << 20


def _plain(key: str) -> str:
    return key.lower().replace("-", "_")


class _Table:
    """One table of the file. Every refusal names the file, the key and the fix."""

    def __init__(self, values: object, place: str, keys: str) -> None:
        self.place = place
        if not isinstance(values, Mapping):
            self.refuse(f"expected a table with the keys {', '.join(keys.split())}.")
        self._values = {_plain(key): value for key, value in values.items()}
        if len(self._values) < len(values):
            self.refuse("a key is given twice, in different spellings. Keep one.")
        for key in self._values:
            if key not in keys.split():
                close = difflib.get_close_matches(key, keys.split(), n=1, cutoff=0.4)
                fix = f"Did you mean {close[0]}?" if close else f"Use {', '.join(keys.split())}."
                self.refuse(f"unknown key {key!r}. {fix}")

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def refuse(self, problem: str) -> NoReturn:
        raise TagwrenError(f"{self.place}: {problem}")

    def checked(self, make: Callable[[], _T], key: str = "") -> _T:
        try:
            return make()
        except TagwrenError as error:
            self.refuse(f"{key}: {error}" if key else str(error))

    def _get(self, key: str, default: object = None) -> Any:
        if key not in self and default is None:
            self.refuse(f"{key} is missing. Add it; docs/simulate.md shows a whole profile.")
        return self._values.get(key, default)

    def table(self, key: str, keys: str) -> "_Table":
        return _Table(self._get(key), f"{self.place}, {key}", keys)

    def tables(self, key: str, keys: str) -> list["_Table"]:
        found = self._get(key, [])
        found = found if isinstance(found, list) else [found]
        return [_Table(v, f"{self.place}, [[{key}]] {n}", keys) for n, v in enumerate(found, 1)]

    def text(self, key: str, default: str | None = None) -> str:
        value = self._get(key, default)
        if not isinstance(value, str):
            self.refuse(f"{key} must be text in quotes, not {value!r}.")
        return value

    def choice(self, key: str, literal: Any, default: str | None = None) -> Any:
        value = re.sub(r"[ _]", "-", self.text(key, default).strip().lower())
        if value not in get_args(literal):
            self.refuse(f"{key} must be one of {', '.join(get_args(literal))}, not {value!r}.")
        return value

    def number(self, key: str, unit: _Units, *, zero: bool = False) -> float:
        value = self._get(key)
        if isinstance(value, str):
            example = f'1.5 or "1.5 {list(unit)[-1]}"'
            is_zero = re.fullmatch(r"\s*0+([.,]0*)?\s*[^\W\d]*\s*", value)
            text = value
            value = (
                0
                if is_zero
                else self.checked(lambda: units.parse_quantity(text, unit, example), key)
            )
        if isinstance(value, bool) or not isinstance(value, int | float):
            self.refuse(f"{key} must be a number, not {value!r}.")
        if not (0 if zero else _SMALLEST) <= value <= _LARGEST:
            bound = "zero or more" if zero else "above zero"
            self.refuse(f"{key} must be {bound} and below {_LARGEST:g}, not {value!r}.")
        return float(value)

    def whole(self, key: str, least: int, most: int) -> int:
        value = self.number(key, {"": 1.0}, zero=True)
        if value != math.floor(value) or not least <= value <= most:
            self.refuse(f"{key} must be a whole number from {least} to {most}, not {value:g}.")
        return int(value)

    def size(self, key: str) -> int:
        text = str(self._get(key))
        size = self.checked(lambda: units.parse_size(text), key)
        if size > _MAX_MEMORY_BYTES:
            self.refuse(f"{key} can be at most {units.format_size(_MAX_MEMORY_BYTES)}.")
        return size

    def figure(self, key: str, unit: _Units, *, zero: bool = False) -> Figure:
        """A bare number names no source, so it counts as assumed."""
        if not isinstance(self._get(key), Mapping):
            return Figure(self.number(key, unit, zero=zero), "assumed")
        table = self.table(key, "value source note uncertainty")
        return Figure(
            table.number("value", unit, zero=zero),
            table.choice("source", Source, "assumed"),
            table.text("note", ""),
            table.number("uncertainty", unit, zero=True) if "uncertainty" in table else None,
        )


def parse(document: Mapping[str, Any], path: Path) -> Profile:
    # The version comes first, since a newer file may have keys that this code does not know.
    versions = {key: v for key, v in document.items() if _plain(key) == "format_version"}
    version = _Table(versions, str(path), "format_version").whole("format_version", 1, 2**31)
    if version > FORMAT_VERSION:
        raise TagwrenError(
            f"{path} is a profile of version {version}, and this Tagwren reads up to "
            f"version {FORMAT_VERSION}. Upgrade Tagwren."
        )
    top = _Table(document, str(path), "format_version name description rail core steps latencies")
    steps = [_step(table) for table in top.tables("steps", "mhz volts busy_power_w idle_power_w")]
    if not steps:
        top.refuse("there are no clock steps. Add a [[steps]] table for each.")
    if len({step.mhz for step in steps}) < len(steps):
        top.refuse("two [[steps]] have the same mhz. Keep one.")
    keys = "model crc32 mhz words seconds busy_power_w"
    latencies = top.tables("latencies", keys)
    profile = Profile(
        name=top.text("name", path.stem),
        rail=top.choice("rail", Rail),
        steps=tuple(sorted(steps, key=lambda step: step.mhz)),
        core=_core(top) if "core" in top else None,
        latencies=tuple(_latency(table) for table in latencies),
        description=top.text("description", ""),
    )
    top.checked(lambda: [profile.step(row.mhz) for row in profile.latencies], "[[latencies]]")
    return profile


def _step(table: _Table) -> Step:
    return Step(
        table.number("mhz", _MEGAHERTZ),
        table.figure("busy_power_w", _WATTS),
        table.figure("idle_power_w", _WATTS, zero=True),
        table.number("volts", _VOLTS) if "volts" in table else None,
    )


def _latency(table: _Table) -> Latency:
    crc32 = table.text("crc32").lower()
    if not re.fullmatch("[0-9a-f]{8}", crc32):
        table.refuse("crc32 must be the eight hex digits that `tagwren inspect` shows.")
    return Latency(
        table.text("model"),
        crc32,
        table.number("mhz", _MEGAHERTZ),
        table.whole("words", 1, 2**31),
        table.figure("seconds", _SECONDS),
        table.figure("busy_power_w", _WATTS) if "busy_power_w" in table else None,
    )


def _core(top: _Table) -> Core:
    table = top.table("core", "cpu flash_bytes ram_bytes miss_penalty icache dcache source note")
    needs_penalty = any(key in table for key in ("icache", "dcache", "miss_penalty"))
    return Core(
        table.choice("cpu", Cpu),
        table.size("flash_bytes"),
        table.size("ram_bytes"),
        table.whole("miss_penalty", 0, MAX_MISS_PENALTY) if needs_penalty else 0,
        _cache(table, "icache"),
        _cache(table, "dcache"),
        table.choice("source", Source, "assumed"),
        table.text("note", ""),
    )


def _cache(core: _Table, key: str) -> Cache | None:
    if key not in core:
        return None
    table = core.table(key, "size ways line replacement")
    size, ways, line = table.size("size"), table.whole("ways", 1, 1024), table.size("line")
    replacement = table.choice("replacement", Replacement, "round-robin")
    return table.checked(lambda: Cache(size, ways, line, replacement))


def render(profile: Profile) -> str:
    """The TOML that `parse` reads back to the same profile."""
    document = tomlkit.document()
    document.add(tomlkit.comment("A Tagwren board profile, for `plan` and `simulate --profile`."))
    document.update({"format_version": FORMAT_VERSION, **_stated(asdict(profile))})
    return tomlkit.dumps(document)


def _stated(value: Any) -> Any:
    """`value` without its empty fields, and with each figure on one line."""
    if isinstance(value, tuple):
        return [_stated(item) for item in value]
    if isinstance(value, float):
        return float(value)  # Not numpy's.
    if not isinstance(value, dict):
        return value
    fields = {key: _stated(item) for key, item in value.items() if item is not None}
    fields = {key: item for key, item in fields.items() if item != "" and item != []}
    if "value" not in fields:
        return fields
    inline = tomlkit.inline_table()
    inline.update(fields)
    return inline
