"""Which recorder wrote a CSV, and which of its columns to read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tagwren.io import TagwrenError
from tagwren_lab.traces.formats import cells, recorders
from tagwren_lab.traces.formats.columns import (
    UNITS,
    Column,
    Role,
    fold,
    names_a_supply,
    same_name,
    unit_of,
)
from tagwren_lab.traces.formats.layout import Layout
from tagwren_lab.traces.formats.recorders import Recorder
from tagwren_lab.traces.formats.rows import BITS
from tagwren_lab.traces.formats.source import Hints

BIT_NAMES = tuple(f"D{bit}" for bit in range(8))

_STATISTICS = {"current", "voltage", "power", "charge", "energy"}
_PPK2_HEADINGS = {"timestamp(ms)", "current(ua)"}
_UNSTATED_SI = (recorders.JOULESCOPE, recorders.OTII_ARC, recorders.OTII_ACE)
_PREFERRED = r"\b(main|supply|bus|avg|average|mean)\b"


@dataclass(frozen=True)
class Choice:
    recorder: Recorder
    time: Column | None
    current: Column
    voltage: Column | None
    digital: tuple[Column, ...]
    has_siblings: bool
    """Whether the other channels are files beside this one."""


def is_one_channel(layout: Layout) -> bool:
    """Otii's shape, where only the file's name says what the values are."""
    headings = [fold(column.heading) for column in layout.columns if column.heading]
    return headings == ["timestamp", "value"]


def choose_columns(layout: Layout, name: str, hints: Hints) -> Choice:
    columns = [_seen_in_cells(column, layout) for column in layout.columns if column.heading]
    recorder, stem = _recorder(columns, name), Path(name).name
    if one_channel := is_one_channel(layout):
        if other := re.match(r"(.* (voltage|power|energy)|gpi ?\d) - ", fold(stem)):
            raise TagwrenError(
                f"{name} holds Otii's {other[1]}, not the current. Name the file whose name starts "
                "with 'Main current'; the voltage and the marker are read from beside it."
            )
        columns[1] = replace(columns[1], role="current")
        one_channel = "current - " in fold(stem)
        if re.search("main.current|otii", fold(stem)) and recorder is recorders.UNKNOWN:
            recorder = recorders.OTII_ARC
    if recorder in _UNSTATED_SI:
        columns = [replace(column, scale=column.scale or 1.0) for column in columns]
    current = _current(columns, name, hints.column)
    time = _time(columns, layout, name, hints.rate_hz)
    voltage = _voltage([c for c in columns if "".join(_cells(c, layout)).strip()], current)
    time, chosen, voltage = (
        column and _with_unit(column, layout, name, hints.units)
        for column in (time, current, voltage)
    )
    assert chosen
    # With no inputs recorded, a Power Profiler heads eight columns and writes one empty cell.
    written = [column for column in columns if column.index < max(map(len, layout.sample))]
    digital = _digital(written, hints.marker, (current.index, time.index if time else None))
    if voltage and any(voltage.index == column.index for column in digital):
        voltage = None
    return Choice(recorder, time, chosen, voltage, digital, one_channel)


def _recorder(columns: Sequence[Column], name: str) -> Recorder:
    headings = {fold(column.heading) for column in columns}
    if headings - set(map(fold, BIT_NAMES)) <= _PPK2_HEADINGS or fold(BITS) in headings:
        return recorders.PPK2
    if headings >= _STATISTICS or any(column.is_joulescope for column in columns):
        return recorders.JOULESCOPE
    stem = fold(Path(name).name) if headings == {"timestamp", "value"} else ""
    text = "\n".join([*headings, stem])
    if match := re.search(r"^(arc|ace) main current|current - (ace)?", text, re.MULTILINE):
        return recorders.OTII_ACE if "ace" in match.groups() else recorders.OTII_ARC
    return recorders.UNKNOWN


def _cells(column: Column, layout: Layout) -> list[str]:
    return [row[column.index] for row in layout.sample[:50] if column.index < len(row)]


def _cell_role(column: Column, layout: Layout) -> Role | None:
    """What the cells say that they are, by a unit or by being clock times."""
    for cell in _cells(column, layout):
        if cells.is_clock(cell):
            return "time"
        if (match := cells.QUANTITY.fullmatch(cells.clean(cell))) and match[2] in UNITS:
            return UNITS[match[2]][0]
    return None


def _seen_in_cells(column: Column, layout: Layout) -> Column:
    if fold(column.heading) == fold(BITS):
        return replace(column, heading=BITS, role="digital")
    role = _cell_role(column, layout)
    return replace(column, role=role) if role and column.role == "other" else column


def _listed(columns: Sequence[Column]) -> str:
    return ", ".join(repr(column.heading[:40]) for column in columns[:16])


def _preferred(columns: Sequence[Column], role: Role) -> list[Column]:
    found = [column for column in columns if column.role == role]
    return [c for c in found if re.search(_PREFERRED, fold(c.heading).replace("_", " "))] or found


def _current(columns: Sequence[Column], name: str, asked: str | None) -> Column:
    found = _preferred(columns, "current")
    if asked:
        found = [column for column in columns if same_name(column.heading, asked)]
    if len(found) > 1:
        raise TagwrenError(
            f"{name} has several currents: {_listed(found)}. Name the board's with --column."
        )
    if not found:
        raise TagwrenError(
            f"{name} has no column {repr(asked) if asked else 'of current'}: it has "
            f"{_listed(columns)}. Export the current, or name its column with --column."
        )
    if found[0].role != "current" and found[0].scale:
        raise TagwrenError(f"{name}: {found[0].heading!r} is not a current. Name one that is.")
    return replace(found[0], role="current")


def _time(
    columns: Sequence[Column], layout: Layout, name: str, rate: float | None
) -> Column | None:
    if rate:
        return None
    if not (found := [column for column in columns if column.role == "time"]):
        raise TagwrenError(
            f"{name} has no column of times: it has {_listed(columns)}. Export the timestamps "
            "too, or give the samples a second, as in --rate 100kHz."
        )
    return min(found, key=lambda column: (not column.scale, not _cell_role(column, layout)))


def _voltage(columns: Sequence[Column], current: Column) -> Column | None:
    supplies = [c for c in columns if c.is_joulescope or names_a_supply(c.heading)]
    found = _preferred(supplies, "voltage")
    if current.is_joulescope:
        found = [column for column in found if column.heading[:-1] == current.heading[:-1]]
    found = [column for column in found if not re.search(r"\badc\b", fold(column.heading))]
    return found[0] if len(found) == 1 else None


def _with_unit(column: Column, layout: Layout, name: str, units: Sequence[str]) -> Column:
    given = dict(filter(None, map(unit_of, units))).get(column.role)
    if given and column.scale not in (None, given):
        raise TagwrenError(
            f"{name} gives {column.heading!r} another unit than --units does. Leave it out of "
            "--units, or mend the header."
        )
    if not (given or column.scale or _cell_role(column, layout)):
        example = "s,mA,V" if column.role == "voltage" else "s,mA"
        raise TagwrenError(
            f"{name} gives no units for {column.heading!r}. Put them in the header, as in "
            f"'Time (s),Current (mA)', or give them, as in --units {example}."
        )
    return replace(column, scale=column.scale or given)


def _digital(
    columns: Sequence[Column], marker: str | None, taken: Sequence[int | None]
) -> tuple[Column, ...]:
    found = [column for column in columns if column.role == "digital"]
    if any(column.heading == BITS for column in found):
        found = [column for column in found if column.heading.upper() not in BIT_NAMES]
    if marker:
        named = [c for c in columns if same_name(c.heading, marker) and c.index not in taken]
        found = named[:1] + [column for column in found if column not in named[:1]]
    return tuple(replace(column, role="digital", scale=1.0) for column in found)
