"""A run's folder. Files in it are written whole, and a measurement's are never written twice."""

import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from tagwren.errors import TagwrenError
from tagwren.files import StrPath, check_writable, write_bytes, write_json
from tagwren.power.profile import Profile, load_profile, write_profile
from tagwren.textfile import read_json
from tagwren_lab.meters.meter import Burst, Function, Readings
from tagwren_lab.runs.records import Measurement, Point, Setup, from_json

FORMAT_VERSION = 1
RESULTS, PROFILE, REPORT, PLOTS = "results.csv", "profile.toml", "report.html", "plots"
_SETUP, _BASE_PROFILE = "run.json", "board.toml"


class RunFolder:
    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        self.setup: Setup | None = None
        self.measurements: list[Measurement] = []
        if (self.path / _SETUP).is_file():
            self.setup = _read(self.path / _SETUP, Setup)
            files = self.path.glob("points/[0-9]*.json")
            self.measurements = sorted(
                (_read(file, Measurement) for file in files), key=lambda one: one.number
            )

    @property
    def done(self) -> set[Point]:
        return {point for one in self.measurements if not one.flags for point in one.points}

    @property
    def base_profile(self) -> Profile | None:
        """The board's profile as it was before the run, if it has one."""
        path = self.path / _BASE_PROFILE
        return load_profile(path) if path.is_file() else None

    def resumable(self, request: dict[str, str]) -> Setup | None:
        """The run to go on with, or None for a fresh start. Refuses to touch another's results."""
        check_writable(self.path)
        if self.setup is None:
            ours = (RESULTS, PROFILE, REPORT, _BASE_PROFILE, "points", "raw", PLOTS)
            taken = [name for name in ours if (self.path / name).exists()]
            if taken:
                raise TagwrenError(
                    f"{self.path} already holds {taken[0]} from something else. "
                    "Choose another folder with -o."
                )
            return None
        if not self.done:
            return None
        for key, value in request.items():
            self.require_same(key, self.setup.request.get(key, value), value)
        return self.setup

    def require_same(self, what: str, before: str, now: str) -> None:
        if before != now:
            raise TagwrenError(
                f"{self.path} holds the results of a different run ({what}: {before[:120]} then, "
                f"{now[:120]} now). Choose another folder with -o."
            )

    def start(self, setup: Setup, profile: Profile | None) -> None:
        """Begins afresh. Tries that gave no figures are all that can be here, and they go."""
        for pattern in ("points/[0-9]*.json", "raw/[0-9]*.npz", _BASE_PROFILE, RESULTS):
            for old in self.path.glob(pattern):
                old.unlink()
        self.measurements = []
        self.save_setup(setup)
        if profile is not None:
            write_profile(profile, self.path / _BASE_PROFILE)

    def save_setup(self, setup: Setup) -> None:
        write_json(self.path / _SETUP, {"version": FORMAT_VERSION, **asdict(setup)})
        self.setup = setup

    def next_number(self) -> int:
        """Past every number in use, also by the readings of a try that was cut short."""
        numbers = [path.name.partition("-")[0] for path in self.path.glob("raw/*.npz")]
        used = [int(number) for number in numbers if number.isdecimal()]
        return 1 + max([0, *used, *(one.number for one in self.measurements)])

    def add(self, measurement: Measurement) -> None:
        path = self.path / "points" / f"{measurement.number:04d}.json"
        write_json(path, {"version": FORMAT_VERSION, **asdict(measurement)})
        self.measurements.append(measurement)

    def add_raw(self, number: int, part: str, burst: Burst, function: Function, meter: str) -> str:
        """Keeps a burst with the settings that it was taken at, and returns its file's name."""
        name = f"raw/{number:04d}-{part}.npz"
        settings = {
            "version": FORMAT_VERSION,
            "meter": meter,
            "function": function,
            "range": burst.range.full_scale,
            "faults": burst.faults,
            **asdict(burst.timing),
        }
        data = io.BytesIO()
        np.savez(data, readings=burst.readings.astype(np.float32), settings=json.dumps(settings))
        write_bytes(self.path / name, data.getvalue())
        return name

    def read_raw(self, name: str) -> Readings | None:
        """None if the readings have been deleted or damaged: the figures do not need them."""
        try:
            with np.load(self.path / "raw" / Path(name).name) as stored:
                return stored["readings"].astype(np.float64)
        except (OSError, ValueError, KeyError, EOFError, BadZipFile):
            return None


@contextmanager
def claim(path: StrPath) -> Iterator[RunFolder]:
    """The folder, for this process alone. One that it made and left empty is removed again."""
    check_writable(path)
    folder = Path(path)
    made = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with _locked(folder):
            yield RunFolder(folder)
    finally:
        if made and not any(folder.iterdir()):
            folder.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    if sys.platform == "win32":  # There, the board's port already admits only one program.
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise TagwrenError(
                f"Another run is writing in {folder}. Wait for it, or choose another folder."
            ) from None
        except OSError:
            pass  # Some network drives have no locks.
        yield
    finally:
        os.close(handle)


def _read(path: Path, kind: type) -> Any:
    stored = read_json(path)
    version = stored.get("version") if isinstance(stored, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise TagwrenError(
            f"{path} is in format {version}, and this Tagwren reads up to {FORMAT_VERSION}. "
            "Upgrade Tagwren."
        )
    try:
        record = from_json(kind, stored)
        if isinstance(record, Measurement) and not record.whole:
            raise ValueError("its readings are missing")
        return record
    except ValueError as error:
        raise TagwrenError(
            f"{path} is damaged, or is not from `tagwren measure`: {error}. Restore it or move it."
        ) from error
