"""A run's folder. Files are written atomically, and a measurement's are never rewritten."""

import io
import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

import numpy as np

from tagwren.io import OR_FORCE, Output, StrPath, TagwrenError, json_text, readable, write_bytes
from tagwren.io.records import RecordError, read_record
from tagwren.power.profile import Profile
from tagwren.power.profile_file import load_profile, write_profile
from tagwren_lab.meters.meter import Burst, Readings
from tagwren_lab.runs.records import Measurement, Point, RestMeasurement, Setup

FORMAT_VERSION = 2
RESULTS, PROFILE, REPORT = "results.csv", "profile.toml", "report.html"
PLOTS, TABLES = "plots", "tables"
_SETUP, _BASE_PROFILE = "run.json", "board.toml"
# What the first release did, which its folders do not state.
_UNSTATED = {"caches": "warm", "passages": "1", "rests": "()", "job": "tokens"}

T = TypeVar("T")
Try = TypeVar("Try", Measurement, RestMeasurement)


class RunFolder:
    def __init__(self, path: StrPath, *, read: bool = True) -> None:
        self.out, self.path = Output.of(path), Path(path)
        self.setup: Setup | None = None
        self.measurements: list[Measurement] = []
        self.rests: list[RestMeasurement] = []
        if read and (self.path / _SETUP).is_file():
            self.setup = setup = _read(self.path / _SETUP, Setup)
            self.measurements = self._read_tries("points", Measurement)
            self.rests = self._read_tries("rests", RestMeasurement)
            for one in self.measurements:
                self._check_fit(setup, one, set(one.points) <= set(setup.points))
            for rest in self.rests:
                known = rest.name in setup.rests and rest.mhz == setup.rest_mhz
                self._check_fit(
                    setup, rest, known and {w.mhz for w in rest.wakes} <= {*setup.steps}
                )

    def _read_tries(self, folder: str, kind: type[Try]) -> list[Try]:
        tries = (_read(file, kind) for file in self.path.glob(f"{folder}/[0-9]*.json"))
        return sorted(tries, key=lambda one: one.number)

    def _check_fit(self, setup: Setup, one: Measurement | RestMeasurement, is_known: bool) -> None:
        spans = [one.range, *(wakes.range for wakes in getattr(one, "wakes", ()))]
        has_ohms = setup.wiring.shunt_ohms or all(span.burden_ohms for span in spans if span)
        if not (is_known and has_ohms):
            raise RecordError(
                f"{self.path} is damaged: point {one.number} does not fit its {_SETUP}. Restore it."
            )

    @property
    def done_rests(self) -> dict[str, RestMeasurement]:
        return {rest.name: rest for rest in self.rests if not rest.flags}

    @property
    def done(self) -> set[Point]:
        return {point for one in self.measurements if not one.flags for point in one.points}

    @property
    def base_profile(self) -> Profile | None:
        """The board's profile as it was before the run, if it has one."""
        path = self.path / _BASE_PROFILE
        return load_profile(path) if path.is_file() else None

    def check_resumable(self, request: dict[str, str]) -> None:
        """Refuses a folder that holds another run's results, or files from something else."""
        if self.setup is None:
            for name in (RESULTS, PROFILE, REPORT, _BASE_PROFILE, "points", "rests", "raw", PLOTS):
                if (self.path / name).exists():
                    raise TagwrenError(
                        f"{self.path} already holds {name} from something else. {OR_FORCE}"
                    )
        self.to_resume(request)

    def to_resume(self, facts: dict[str, str]) -> Setup | None:
        """The setup of a run with figures and these facts. Another run is refused unless forced."""
        if not (self.setup and self.done):
            return None
        earlier = (
            _UNSTATED | self.setup.request | {"meter": self.setup.meter, "board": self.setup.board}
        )
        for key, now in facts.items():
            if (before := earlier.get(key, now)) != now:
                if self.out.force:
                    self.measurements, self.rests = [], []
                    return None
                raise TagwrenError(
                    f"{self.path} holds the results of a different run ({key}: {before[:120]} "
                    f"then, {now[:120]} now). {OR_FORCE}"
                )
        return self.setup

    def start(self, setup: Setup, profile: Profile | None) -> None:
        """Begins afresh, deleting tries that gave no figures or, if forced, another run."""
        for pattern in (
            "points/[0-9]*.json",
            "rests/[0-9]*.json",
            "raw/[0-9]*.npz",
            _BASE_PROFILE,
            RESULTS,
        ):
            for old in self.path.glob(pattern):
                old.unlink()
        self.measurements, self.rests = [], []
        self.save_setup(setup)
        if profile is not None:
            write_profile(profile, self.path / _BASE_PROFILE)

    def save_setup(self, setup: Setup) -> None:
        _write(self.path / _SETUP, setup)
        self.setup = setup

    def next_number(self) -> int:
        """Past every number in use, also by the readings of a try that was cut short."""
        numbers = [path.name.partition("-")[0] for path in self.path.glob("raw/*.npz")]
        used = [int(number) for number in numbers if number.isdecimal()]
        used += [one.number for one in self.measurements] + [one.number for one in self.rests]
        return 1 + max(used, default=0)

    def add(self, one: Measurement | RestMeasurement) -> None:
        folder = "points" if isinstance(one, Measurement) else "rests"
        _write(self.path / folder / f"{one.number:04d}.json", one)
        if isinstance(one, Measurement):
            self.measurements.append(one)
        else:
            self.rests.append(one)

    def add_raw(self, number: int, part: str, burst: Burst, setup: Setup) -> str:
        """Keeps a burst with the settings that it was taken at, and returns its file's name."""
        name = f"raw/{number:04d}-{part}.npz"
        settings = {
            "version": FORMAT_VERSION,
            "meter": setup.meter,
            "function": setup.wiring.function,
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


def _read(path: Path, kind: type[T]) -> T:
    damaged = f"{path} is damaged, or is not from `tagwren measure`. Restore it or move it."
    record = read_record(kind, path, FORMAT_VERSION, damaged)
    if isinstance(record, Measurement | RestMeasurement) and not record.complete:
        raise RecordError(f"{damaged} (Its readings are missing.)")
    return record


def _write(path: Path, record: Setup | Measurement | RestMeasurement) -> None:
    write_bytes(path, readable(json_text({"version": FORMAT_VERSION, **asdict(record)})).encode())


def models_begun(path: StrPath) -> list[str]:
    """The names of the models of a run that the folder holds and that is not to be replaced."""
    with suppress(TagwrenError):  # `open_for` reports it.
        folder = RunFolder(path)
        if folder.setup and folder.done and not folder.out.force:
            return [model.name for model in folder.setup.models]
    return []


def open_for(path: StrPath, request: dict[str, str]) -> RunFolder:
    """The folder to measure in. With --force, one that cannot be resumed counts as empty."""
    try:
        folder = RunFolder(path)
        folder.check_resumable(request)
    except TagwrenError:
        if not Output.of(path).force:
            raise
        return RunFolder(path, read=False)
    return folder
