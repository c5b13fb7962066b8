"""A profile's TOML: checking what a user wrote, and writing it back."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import tomlkit

from tagwren import units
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
from tagwren.settings import MEGAHERTZ, SECONDS, VOLTS, WATTS, Table, Units, read_settings

FORMAT_VERSION = 1

_MAX_MEMORY_BYTES = 256 << 20


class _Table(Table):
    if_missing = "Add it; docs/simulate.md shows a whole profile."

    def size(self, key: str) -> int:
        text = str(self.get(key))
        size = self.checked(lambda: units.parse_size(text), key)
        if size > _MAX_MEMORY_BYTES:
            self.refuse(f"{key} can be at most {units.format_size(_MAX_MEMORY_BYTES)}.")
        return size

    def figure(self, key: str, unit: Units, *, zero: bool = False) -> Figure:
        """A bare number names no source, so it counts as assumed."""
        if not isinstance(self.get(key), Mapping):
            return Figure(self.number(key, unit, zero=zero), "assumed")
        table = self.table(key, "value source note uncertainty")
        return Figure(
            table.number("value", unit, zero=zero),
            table.choice("source", Source, "assumed"),
            table.text("note", ""),
            table.number("uncertainty", unit, zero=True) if "uncertainty" in table else None,
        )


def read(path: Path) -> Profile:
    document = read_settings(path, "profile", FORMAT_VERSION)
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
        table.number("mhz", MEGAHERTZ),
        table.figure("busy_power_w", WATTS),
        table.figure("idle_power_w", WATTS, zero=True),
        table.number("volts", VOLTS) if "volts" in table else None,
    )


def _latency(table: _Table) -> Latency:
    crc32 = table.text("crc32").lower()
    if not re.fullmatch("[0-9a-f]{8}", crc32):
        table.refuse("crc32 must be the eight hex digits that `tagwren inspect` shows.")
    return Latency(
        table.text("model"),
        crc32,
        table.number("mhz", MEGAHERTZ),
        table.whole("words", 1, 2**31),
        table.figure("seconds", SECONDS),
        table.figure("busy_power_w", WATTS) if "busy_power_w" in table else None,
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
    """The TOML that `read` reads back to the same profile."""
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
