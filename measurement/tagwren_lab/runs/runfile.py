"""Reading a run file. Everything wrong with one is refused here, with its key and the fix."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pyvisa import rname

from tagwren.errors import TagwrenError
from tagwren.files import StrPath, write_text
from tagwren.power.profile import Profile, Rail, load_profile
from tagwren.settings import MEGAHERTZ, SECONDS, VOLTS, Table, Units, read_settings
from tagwren.sim.limits import JOB_WORDS
from tagwren.sim.text import job_text
from tagwren_lab.meters.connect import NI_PREFIX, MeterAddress
from tagwren_lab.runs.run import (
    DEFAULT_DEADLINES,
    MOST_WORDS,
    Battery,
    Deadlines,
    Method,
    Run,
    Wiring,
    checked_deadlines,
)
from tagwren_lab.runs.work import load_models

FORMAT_VERSION = 1

_READING_KEYS = ("format", "word", "encoding")
_TOP_KEYS = f"format_version models text words steps deadlines {' '.join(_READING_KEYS)}"
_TABLES = {
    "board": "port profile",
    "meter": "resource mode baud timeout visa",
    "shunt": "ohms tolerance",
    "rail": "name volts tolerance",
    "method": "windows window readings warm_up seed",
    "battery": "capacity volts duty",
}
_OHMS = Units(
    "Ω",
    {"": 1.0}
    | {
        prefix + ohm: factor
        for prefix, factor in (("", 1.0), ("m", 1e-3), ("k", 1e3))
        for ohm in ("ohm", "ohms", "ω", "r")
    },
)
_PERCENT = Units("%", {"%": 0.01, "ppm": 1e-6})
_MILLIAMP_HOURS = Units("mAh", {"": 1.0, "mah": 1.0, "ah": 1e3})
_DEFAULT_SUPPLY_TOLERANCE = "1%"
_MOST_IN_A_LIST = 64


class _RunTable(Table):
    if_missing = "Add it; `tagwren measure --init` writes a whole run file."

    def _if_unknown(self, key: str, keys: list[str]) -> str:
        if key in _TOP_KEYS.split():
            return "Move it to the top of the file, above the first [table]."
        homes = [f"[{name}]" for name, known in _TABLES.items() if key in known.split()]
        return f"Move it under {' or '.join(homes)}." if homes else super()._if_unknown(key, keys)

    def part(self, name: str) -> "_RunTable":
        return _RunTable(self.get(name, {}), f"{self.place}, [{name}]", _TABLES[name])

    def share(self, key: str, default: str | None = None, *, most: float) -> float:
        """A bare 0.1 could be 10% or 0.1%, so the sign is required."""
        value = self.get(key, default)
        text = value.strip().removeprefix("±").removeprefix("+/-") if isinstance(value, str) else ""
        if not text.lower().endswith(tuple(_PERCENT.factors)):
            self.refuse(f'{key} needs quotes and a percent sign, like "1%", not {value!r}.')
        found = self.quantity(key, text, _PERCENT, zero=True)
        if found > most:
            self.refuse(f"{key} can be at most {most:.0%}, not {value}.")
        return found

    def time(self, key: str, default: float, least: float, most: float) -> float:
        seconds = self.number(key, SECONDS, default, zero=True)
        if not least <= seconds <= most:
            self.refuse(f"{key} must be from {least:g} to {most:g} s, not {seconds:g} s.")
        return seconds

    def numbers(self, key: str, unit: Units) -> tuple[float, ...]:
        """In the order given."""
        values = tuple(round(self.quantity(key, item, unit), 9) for item in self.items(key))
        if not 1 <= len(values) <= _MOST_IN_A_LIST:
            self.refuse(f"{key} must list from 1 to {_MOST_IN_A_LIST} values, not {len(values)}.")
        return values

    def distinct(self, key: str, unit: Units) -> tuple[float, ...]:
        values = self.numbers(key, unit)
        if len(set(values)) < len(values):
            self.refuse(f'{key} lists a value twice. Keep one; write decimals as 1.5 or "1,5".')
        return values


def write_example(path: StrPath) -> None:
    """Writes a commented run file, unless there is a file there already."""
    if Path(path).exists():
        raise TagwrenError(f"{path} exists already. Give another name, or delete it first.")
    write_text(path, Path(__file__).with_name("example.toml").read_text(encoding="utf-8"))


def read_run(path: StrPath) -> Run:
    """Checks the file, and the models and text that it names. No hardware is touched."""
    document = read_settings(path, "run file", FORMAT_VERSION, default_version=1)
    top = _RunTable(document, str(path), f"{_TOP_KEYS} {' '.join(_TABLES)}")
    board, home = top.part("board"), Path(path).parent
    profile = None
    if "profile" in board:
        name = _beside(home, board.text("profile"))
        profile = board.checked(lambda: load_profile(name), "profile")
    steps = top.distinct("steps", MEGAHERTZ) if "steps" in top else None
    run = Run(
        port=board.text("port").strip() or board.refuse('port is empty. Give one like "COM3".'),
        meter=_meter(top.part("meter")),
        wiring=_wiring(top, steps, profile),
        models=_models(top, home),
        words=top.whole("words", 1, MOST_WORDS, JOB_WORDS),
        steps=steps and tuple(sorted(steps)),
        deadlines=_deadlines(top),
        profile=profile,
        method=_method(top.part("method")),
        battery=_battery(top.part("battery")),
    )
    if "text" in top:
        reading = {key: str(top.get(key)).strip() for key in _READING_KEYS if key in top}
        run = replace(run, text=_beside(home, top.text("text")), reading=reading)
        try:
            job_text(run.text, 1, **reading)
        except TagwrenError as error:
            top.refuse(f"text: {_with_keys_for_options(str(error))}")
    return run


def _with_keys_for_options(message: str) -> str:
    """The readers advise options of the command line, which are keys here."""
    message = re.sub(r"--(encoding|format) (cp1252|text)\b", r'\1 = "\2"', message)
    return re.sub(rf"--({'|'.join(_READING_KEYS)})\b", r"the key `\1`", message)


def _beside(home: Path, name: str) -> str | Path:
    """A path from the run file's folder, or else the name itself, which may be a ready one."""
    with suppress(UnicodeError):  # The locale may have no way to spell what the disk holds.
        name = os.fsdecode(name.encode())
    for spelling in (name, name.replace("\\", "/")):
        with suppress(OSError, RuntimeError):  # Too long, or in the home of no known user.
            path = home / Path(spelling.strip()).expanduser()
            if path.exists():
                return path
    return name.strip().replace("\0", "\\0")


def _models(top: _RunTable, home: Path) -> tuple[str | Path, ...]:
    top.get("models")
    names = top.items("models")
    if not names or not all(isinstance(name, str) and name.strip() for name in names):
        top.refuse('models must be a name in quotes, like "penn", or a list of them.')
    models = tuple(_beside(home, name) for name in names)
    top.checked(lambda: load_models(models), "models")
    return models


def _deadlines(top: _RunTable) -> Deadlines:
    if "deadlines" not in top:
        return DEFAULT_DEADLINES
    if [str(item).strip().lower() for item in top.items("deadlines")] == ["auto"]:
        return "auto"
    deadlines = top.distinct("deadlines", SECONDS)
    return top.checked(lambda: checked_deadlines(deadlines), "deadlines")


def _meter(table: _RunTable) -> MeterAddress:
    resource, default = table.text("resource").strip(), MeterAddress("")
    visa = table.text("visa", default.visa).strip()
    if not resource.lower().startswith(NI_PREFIX) and visa == default.visa:  # Others have aliases.
        head, *rest = resource.split("::")
        head = re.sub(r"^(asrl|tcpip|usb|gpib)", lambda m: m[0].upper(), head, flags=re.I)
        rest = [part.upper() if part.upper() in ("INSTR", "SOCKET") else part for part in rest]
        resource = "::".join([head, *rest])
        try:
            rname.parse_resource_name(resource)
        except (ValueError, IndexError):
            serial = resource.upper().startswith(("/DEV/", "COM"))
            fix = f"ASRL{resource}::INSTR" if serial else "TCPIP::192.168.0.5::5025::SOCKET"
            table.refuse(f'resource {resource!r} is not a VISA address. Write it like "{fix}".')
    return MeterAddress(
        resource,
        visa,
        table.time("timeout", default.timeout_s, 0.05, 600),
        table.whole("baud", 300, 4_000_000, default.baud),
    )


def _wiring(top: _RunTable, steps: tuple[float, ...] | None, profile: Profile | None) -> Wiring:
    meter, shunt, rail = top.part("meter"), top.part("shunt"), top.part("rail")
    ohms, tolerance = None, 0.0
    if meter.choice("mode", Literal["shunt", "current"], "shunt") == "shunt":
        ohms, tolerance = shunt.number("ohms", _OHMS), shunt.share("tolerance", most=0.2)
    elif "ohms" in shunt:
        meter.refuse('mode is "current", which uses no shunt. Remove [shunt], or remove mode.')
    known_steps = steps or (tuple(step.mhz for step in profile.steps) if profile else None)
    wiring = Wiring(
        rail=rail.choice("name", Rail),
        volts=_volts(rail, known_steps),
        volts_tolerance=rail.share("tolerance", _DEFAULT_SUPPLY_TOLERANCE, most=0.2),
        shunt_ohms=ohms,
        shunt_tolerance=tolerance,
    )
    for mhz in steps or ():
        top.checked(lambda: wiring.volts_at(mhz))  # noqa: B023
        if profile is not None:
            top.checked(lambda: profile.step(mhz), "steps")  # noqa: B023
    return wiring


def _volts(
    rail: _RunTable, steps: tuple[float, ...] | None
) -> float | tuple[tuple[float, float], ...]:
    value = rail.get("volts")
    if isinstance(value, dict) and value:
        pairs = {
            rail.quantity("volts", mhz, MEGAHERTZ): rail.quantity(f"volts.{mhz}", volts, VOLTS)
            for mhz, volts in value.items()
        }
        return tuple(sorted(pairs.items()))
    values = rail.numbers("volts", VOLTS)
    if len(values) == 1:
        return values[0]
    if steps is None or len(values) != len(steps):
        rail.refuse(
            f"volts lists {len(values)} values, and `steps` lists {len(steps or ())}. "
            "Give one for each step, or name the steps: volts = { 104 = 0.9, 520 = 1.45 }."
        )
    return tuple(sorted(zip(steps, values, strict=True)))


def _method(table: _RunTable) -> Method:
    default = Method()
    return Method(
        windows=table.whole("windows", 2, 100, default.windows),
        window_s=table.time("window", default.window_s, 0.1, 600),
        readings=table.whole("readings", 100, 900_000, default.readings),
        warm_up_s=table.time("warm_up", default.warm_up_s, 0, 3600),
        seed=table.whole("seed", 0, 2**32 - 1, default.seed),
    )


def _battery(table: _RunTable) -> Battery:
    default = Battery()
    return Battery(
        capacity_mah=table.number("capacity", _MILLIAMP_HOURS, default.capacity_mah),
        volts=table.number("volts", VOLTS, default.volts),
        duty=table.share("duty", "100%", most=1.0),
    )
