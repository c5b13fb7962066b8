"""A run's folder. Files are written atomically, and a meter's tries are never rewritten."""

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
from tagwren_lab.runs.results.distrust import checked
from tagwren_lab.runs.results.records import (
    Measurement,
    Point,
    RestMeasurement,
    Setup,
    Signalled,
    Try,
)

FORMAT_VERSION = 2
RESULTS, PROFILE, REPORT = "results.csv", "profile.toml", "report.html"
PLOTS, TABLES = "plots", "tables"
_SETUP, _BASE_PROFILE = "run.json", "board.toml"
_TRIES = ("points", "rests", "signalled")
# What the first release did, which its folders do not state.
_UNSTATED = {"caches": "warm", "passages": "1", "rests": "()", "job": "tokens"}
_UNSTATED |= {"current_limit": "None", "trigger": "False"}

T = TypeVar("T")


class RunFolder:
    def __init__(self, path: StrPath, *, read: bool = True) -> None:
        self.out, self.path = Output.of(path), Path(path)
        self.setup: Setup | None = None
        self.measurements: list[Measurement] = []
        self.rests: list[RestMeasurement] = []
        self.signalled: list[Signalled] = []
        if read and (self.path / _SETUP).is_file():
            self.setup = setup = _read(self.path / _SETUP, Setup)
            self.measurements = self._read_tries("points", Measurement, setup)
            self.rests = self._read_tries("rests", RestMeasurement, setup)
            self.signalled = self._read_all("signalled", Signalled)
            for one in self.signalled:
                self._check_fit(setup, one.taken)

    def _read_all(self, folder: str, kind: type[T]) -> list[T]:
        return [_read(file, kind) for file in sorted(self.path.glob(f"{folder}/[0-9]*.json"))]

    def _read_tries(self, folder: str, kind: type[Try], setup: Setup) -> list[Try]:
        tries = sorted(self._read_all(folder, kind), key=lambda one: one.number)
        for one in tries:
            self._check_fit(setup, one)
        return [checked(one, setup) for one in tries]

    def _check_fit(self, setup: Setup, one: Measurement | RestMeasurement) -> None:
        if isinstance(one, Measurement):
            is_known = set(one.points) <= set(setup.points)
        else:
            is_known = one.name in setup.rests and one.mhz == setup.rest_mhz
            is_known &= {wakes.mhz for wakes in one.wakes} <= set(setup.steps)
        spans = [one.range, *(wakes.range for wakes in getattr(one, "wakes", ()))]
        needs_burden = not (setup.wiring.shunt_ohms or setup.wiring.current_limit or setup.external)
        if not is_known or (needs_burden and not all(s.burden_ohms for s in spans if s)):
            raise RecordError(
                f"{self.path} is damaged: point {one.number} does not fit its {_SETUP}. Restore it."
            )

    @property
    def begun(self) -> bool:
        """Whether it holds a try that gave figures, or that a recording may yet give them for."""
        return bool(self.done or self.signalled)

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
            for name in (RESULTS, PROFILE, REPORT, _BASE_PROFILE, *_TRIES, "raw", PLOTS):
                if (self.path / name).exists():
                    raise TagwrenError(
                        f"{self.path} already holds {name} from something else. {OR_FORCE}"
                    )
        self.to_resume(request)

    def to_resume(self, facts: dict[str, str]) -> Setup | None:
        """The setup of a run with figures and these facts. Another run is refused unless forced."""
        if not (self.setup and self.begun):
            return None
        earlier = (
            _UNSTATED | self.setup.request | {"meter": self.setup.meter, "board": self.setup.board}
        )
        for key, now in facts.items():
            if (before := earlier.get(key, now)) != now:
                if self.out.force:
                    self.measurements, self.rests, self.signalled = [], [], []
                    return None
                raise TagwrenError(
                    f"{self.path} holds the results of a different run ({key}: {before[:120]} "
                    f"then, {now[:120]} now). {OR_FORCE}"
                )
        return self.setup

    def start(self, setup: Setup, profile: Profile | None) -> None:
        """Begins afresh, deleting tries that gave no figures or, if forced, another run."""
        tries = (f"{folder}/[0-9]*.json" for folder in _TRIES)
        # Left in place, another run's profile and report would pass for this one's.
        reported = [PROFILE, REPORT] if self.out.force else []
        with suppress(TagwrenError):
            if reported and load_profile(self.path / PROFILE) == profile:
                reported.remove(PROFILE)  # This run reads it, and so would its resumption.
        for pattern in (*tries, "raw/[0-9]*.npz", _BASE_PROFILE, RESULTS, *reported):
            for old in self.path.glob(pattern):
                old.unlink()
        self.measurements, self.rests, self.signalled = [], [], []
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
        return 1 + max([0, *used, *(one.taken.number for one in self.signalled)])

    def add(self, one: Measurement | RestMeasurement) -> tuple[str, ...]:
        """Keeps a try. Returns its flags, with any that its figures earn."""
        if isinstance(one, Measurement):
            return self._add("points", self.measurements, one)
        return self._add("rests", self.rests, one)

    def _add(self, folder: str, tries: list[Try], one: Try) -> tuple[str, ...]:
        assert self.setup is not None
        one = checked(one, self.setup)
        _write(self.path / folder / f"{one.number:04d}.json", one)
        tries[:] = [other for other in tries if other.number != one.number]
        tries.append(one)
        return one.flags

    def add_signalled(self, one: Signalled) -> None:
        _write(self.path / "signalled" / f"{one.taken.number:04d}.json", one)
        self.signalled.append(one)

    @staticmethod
    def raw_name(number: int, part: str) -> str:
        return f"raw/{number:04d}-{part}.npz"

    def add_raw(self, number: int, part: str, burst: Burst, setup: Setup) -> str:
        """Keeps a burst with the settings that it was taken at, and returns its file's name."""
        name = self.raw_name(number, part)
        settings = {
            "version": FORMAT_VERSION,
            "meter": setup.instrument,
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
    if isinstance(record, Measurement | RestMeasurement | Signalled) and not record.complete:
        raise RecordError(f"{damaged} (Its readings are missing.)")
    return record


def _write(path: Path, record: Setup | Measurement | RestMeasurement | Signalled) -> None:
    write_bytes(path, readable(json_text({"version": FORMAT_VERSION, **asdict(record)})).encode())


def models_begun(path: StrPath) -> list[str]:
    """The names of the models of a run that the folder holds and that is not to be replaced."""
    with suppress(TagwrenError):  # `open_for` reports it.
        folder = RunFolder(path)
        if folder.setup and folder.begun and not folder.out.force:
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
