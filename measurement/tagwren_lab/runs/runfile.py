"""Reading a run file. Everything wrong with one is refused here, with its key and the fix."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, replace
from pathlib import Path

from pyvisa import rname

from tagwren.boards.ports import is_micropython
from tagwren.io import EMPTY_FILE, Output, StrPath, TagwrenError
from tagwren.io.settings import SettingsFile
from tagwren.power.battery import Battery
from tagwren.power.energy import Deadline
from tagwren.power.profile_file import load_profile
from tagwren.sim.job import job_text
from tagwren.tagging.passages import rules_of
from tagwren_lab.meters.connect import MeterAddress
from tagwren_lab.meters.framing import Framing
from tagwren_lab.meters.recognise import driver_name
from tagwren_lab.runs.inputs import load_models
from tagwren_lab.runs.run import COLD_METHOD, EXTERNAL, Method, Rests, Run, Wiring
from tagwren_lab.runs.runfile_tables import MeterTable, RunFile, ShuntTable

FORMAT_VERSION = 2

_IF_MISSING = "Add it; `tagwren measure --init` writes a whole run file."
_SETTINGS = SettingsFile("run file", FORMAT_VERSION, 1, _IF_MISSING, ("deadlines", "steps"))
_READING_KEYS = ("format", "word", "encoding")

_Volts = float | tuple[tuple[float, float], ...]


def write_example(path: StrPath) -> None:
    """Writes a commented run file."""
    Output.of(path).write(Path(__file__).with_name("example.toml").read_bytes(), EMPTY_FILE)


def read_run(path: StrPath) -> Run:
    """Checks the file, and the models and text that it names. No hardware is touched."""
    (file, version), home = _SETTINGS.read(RunFile, path), Path(path).parent
    port = file.board.port.strip()

    @contextmanager
    def checking(key: str) -> Iterator[None]:
        try:
            yield
        except TagwrenError as error:
            raise TagwrenError(f"{path}, {key}: {_with_keys_for_options(str(error))}") from error

    with checking("board"):
        board = file.board.profile
        profile = None if board is None else load_profile(_resolve(home, board))
        if profile and is_micropython(port):
            raise TagwrenError("a profile describes the C agent, so leave it out for MicroPython.")
        if not port:
            raise TagwrenError('port is empty. Give one like "COM3".')
    with checking("meter"):
        meter, mode = _meter_address(file.meter), _mode(file)
        needs_marker = meter.resource == EXTERNAL or file.meter.trigger == "marker"
        if needs_marker and is_micropython(port) and "," not in port:
            raise TagwrenError(f'it needs a marker pin. Name one, as in port = "{port},marker=15".')
    with checking("shunt"):
        ohms, tolerance = _shunt(file.shunt, mode)
    with checking("rail"):
        known_steps = file.steps or tuple(step.mhz for step in (profile.steps if profile else ()))
        volts = _volts(file.rail.volts, known_steps)
        wiring = Wiring(
            file.rail.name, volts, file.rail.tolerance, ohms, tolerance, file.meter.current_limit
        )
    with checking("steps"):
        if is_micropython(port) and not file.steps:
            raise TagwrenError(
                "MicroPython lists no clocks, so name them, as in steps = [48, 125]."
            )
        for mhz in file.steps or ():
            wiring.volts_at(mhz)
            if profile:
                profile.step(mhz)
    with checking("models"):
        loaded = load_models(models := tuple(_resolve(home, name) for name in file.models))
    with checking("period"):
        if file.period and file.deadlines != "auto":
            Deadline(max(file.deadlines), file.period)
    text, reading = None, {}
    if file.text is not None:
        reading = {key: vars(file)[key] for key in _READING_KEYS if vars(file)[key] is not None}
        with checking("text"):
            text = _resolve(home, file.text)
            # A model with intents reads formats that others do not.
            job_text(text, 1, **rules_of(loaded[0][1]), **reading)
    # A file of version 1 asks for what it always did.
    usual = Method() if version == 1 else COLD_METHOD
    rests: Rests = () if version == 1 else "all"
    caches, passages = file.method.caches or usual.caches, file.method.passages or usual.passages
    return Run(
        port=port,
        meter=meter,
        wiring=wiring,
        models=models,
        text=text,
        reading=reading,
        words=file.words,
        steps=file.steps and tuple(sorted(file.steps)),
        deadlines=file.deadlines,
        profile=profile,
        method=replace(Method(*astuple(file.method)), caches=caches, passages=passages),
        battery=Battery(*astuple(file.battery)),
        period=file.period,
        margin=file.margin,
        rests=rests if file.rests is None else file.rests,
        raw=file.raw,
        trigger=file.meter.trigger == "marker",
    )


def _with_keys_for_options(message: str) -> str:
    """The text readers' errors suggest command-line options. In a run file those are keys."""
    message = re.sub(r"--(encoding|format) (cp1252|text)\b", r'\1 = "\2"', message)
    return re.sub(rf"--({'|'.join(_READING_KEYS)})\b", r"the key `\1`", message)


def _resolve(home: Path, name: str) -> str | Path:
    """A path from the run file's folder, or else the name itself, which may be a ready one."""
    with suppress(UnicodeError):  # The locale may be unable to encode the file's name.
        name = os.fsdecode(name.encode())
    for spelling in (name, name.replace("\\", "/")):
        with suppress(OSError, RuntimeError):  # Too long, or ~user names nobody.
            path = home / Path(spelling.strip()).expanduser()
            if path.exists():
                return path
    return name.strip().replace("\0", "\\0")


def _meter_address(table: MeterTable) -> MeterAddress:
    if table.resource.strip().lower() == EXTERNAL:
        return MeterAddress(EXTERNAL)
    address = MeterAddress(
        table.resource.strip(),
        table.visa.strip(),
        table.timeout,
        table.baud,
        # The meters that offer a parity put it in place of the eighth bit.
        Framing(table.data_bits or 8 - (table.parity != "none"), table.parity, table.stop_bits),
        None if table.driver is None else driver_name(table.driver),
    )
    if address.vendor and address.driver:
        raise TagwrenError(f"driver is for SCPI meters, and {address.resource} is none. Remove it.")
    if address.vendor or address.visa != MeterAddress.visa:  # A vendor's VISA has aliases.
        return address
    head, *rest = address.resource.split("::")
    head = re.sub(r"^(asrl|tcpip|usb|gpib)", lambda m: m[0].upper(), head, flags=re.I)
    rest = [part.upper() if part.upper() in ("INSTR", "SOCKET") else part for part in rest]
    resource = "::".join([head, *rest])
    try:
        rname.parse_resource_name(resource)
    except (ValueError, IndexError):
        serial = resource.upper().startswith(("/DEV/", "COM"))
        fix = f"ASRL{resource}::INSTR" if serial else "TCPIP::192.168.0.5::5025::SOCKET"
        raise TagwrenError(
            f'resource {resource!r} is not a VISA address. Write it like "{fix}".'
        ) from None
    return replace(address, resource=resource)


def _mode(file: RunFile) -> str:
    table = file.meter
    if table.resource.strip().lower() == EXTERNAL:
        if table.mode == "source" or table.current_limit or table.trigger != "none":
            raise TagwrenError(
                "an outside recorder is not controlled from here. Remove mode, current_limit and "
                "trigger."
            )
        return table.mode or ("shunt" if file.shunt.ohms else "current")
    mode = table.mode or ("source" if table.current_limit else "shunt")
    if mode == "source" and not table.current_limit:
        raise TagwrenError(
            'a source meter needs current_limit, like "200mA": a little over the most that the '
            "board draws."
        )
    if mode != "source" and table.current_limit:
        raise TagwrenError(
            'current_limit is for a source meter. Remove it, or set mode = "source".'
        )
    return mode


def _shunt(table: ShuntTable, mode: str) -> tuple[float | None, float]:
    ohms, tolerance = astuple(table)
    if mode != "shunt":
        if ohms is not None:
            raise TagwrenError(f'mode is "{mode}", which uses no shunt. Remove [shunt], or mode.')
        return None, 0.0
    if ohms is None or tolerance is None:
        raise TagwrenError(f"{'tolerance' if ohms else 'ohms'} is missing. {_IF_MISSING}")
    return ohms, tolerance


def _volts(given: dict[float, float] | tuple[float, ...], steps: tuple[float, ...]) -> _Volts:
    if isinstance(given, dict):
        return tuple(sorted(given.items()))
    if len(given) == 1:
        return given[0]
    if len(given) != len(steps):
        raise TagwrenError(
            f"volts lists {len(given)} values, and `steps` lists {len(steps)}. "
            "Give one for each step, or name the steps: volts = { 104 = 0.9, 520 = 1.45 }."
        )
    return tuple(sorted(zip(steps, given, strict=True)))
