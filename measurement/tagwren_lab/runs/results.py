"""A run's results: one row per point, and what they recommend."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from statistics import fmean

from tagwren.io import Output, StrPath, TagwrenError
from tagwren.io.csvfile import write_csv
from tagwren_lab.runs.analysis import estimate
from tagwren_lab.runs.folder import PROFILE, REPORT, RESULTS, RunFolder
from tagwren_lab.runs.records import Measurement, Model, Point, Setup


@dataclass(frozen=True)
class Row:
    """One line of results.csv. Uncertainties are half of a 95% interval."""

    model: str
    mhz: float
    deadline_s: float
    latency_s: float
    met: bool
    busy_power_w: float
    idle_power_w: float
    job_energy_j: float
    period_energy_j: float
    job_uncertainty_j: float
    period_uncertainty_j: float
    source: str
    rail: str
    flags: str
    """What went wrong in earlier tries at this point. None of their readings is in the figures."""
    volts: float
    words: int
    method: str
    """`periodic` or `batch`."""
    caches: str
    cold_latency_s: float | None
    latency_uncertainty_s: float
    busy_uncertainty_w: float
    idle_uncertainty_w: float
    coverage: float
    """The share of the time for which the meter was integrating."""
    temperature_c: float | None
    score: float | None
    crc32: str

    @property
    def point(self) -> Point:
        return self.model, self.mhz, self.deadline_s


COLUMNS = tuple(column.name for column in fields(Row))


@dataclass(frozen=True)
class Results:
    """All that a run's folder says. Points that no try gave figures for are in `failed`."""

    folder: Path
    setup: Setup
    rows: tuple[Row, ...]
    failed: dict[Point, str]
    """Each with its flags."""
    measurements: dict[Point, Measurement] = field(repr=False)

    @property
    def table(self) -> Path:
        return self.folder / RESULTS

    @property
    def profile(self) -> Path:
        return self.folder / PROFILE

    @property
    def report(self) -> Path:
        return self.folder / REPORT

    @property
    def missing(self) -> int:
        """How many points have not been tried yet."""
        return len(self.setup.points) - len(self.rows) - len(self.failed)

    @property
    def ranked_by_score(self) -> bool:
        """Scores compare only if every model has one, for the same task."""
        models = self.setup.models
        return all(m.score is not None for m in models) and len({m.task for m in models}) == 1

    @property
    def recommendation(self) -> Row | None:
        """The choice for the tightest deadline that anything meets."""
        return next(filter(None, map(self.best, self.setup.deadlines)), None)

    @property
    def nearest(self) -> Row:
        """The row whose latency is the least share of its deadline."""
        return min(self.rows, key=lambda row: row.latency_s / row.deadline_s)

    def best(self, deadline: float) -> Row | None:
        """The best-scoring model that meets the deadline, at the step of least period energy."""

        def rank(row: Row) -> tuple[float, float]:
            return (-(row.score or 0) if self.ranked_by_score else 0, row.period_energy_j)

        return min(self.cheapest(deadline), key=rank, default=None)

    def cheapest(self, deadline: float) -> list[Row]:
        """For each model that can meet the deadline, its row of least period energy."""
        by_model = defaultdict(list)
        for row in self.rows:
            if row.met and row.deadline_s == deadline:
                by_model[row.model].append(row)
        return [min(rows, key=lambda row: row.period_energy_j) for rows in by_model.values()]

    def by_step(self) -> list[Row]:
        """A row for each model and step: the one with the least uncertain job energy."""
        rows = sorted(self.rows, key=lambda row: -row.job_uncertainty_j)
        chosen = {(row.model, row.mhz): row for row in rows}
        return [row for row in self.rows if chosen[row.model, row.mhz] is row]

    def records(self) -> list[dict[str, object]]:
        """Every point that has been tried, in order. A failed one has flags and no figures."""
        records = {row.point: asdict(row) for row in self.rows}
        for point, flags in self.failed.items():
            known = dict(zip(("model", "mhz", "deadline_s"), point, strict=True), flags=flags)
            known |= {"source": self.setup.source, "rail": self.setup.wiring.rail}
            records[point] = dict.fromkeys(COLUMNS) | known
        return [records[point] for point in self.setup.points if point in records]

    def write_table(self, folder: Output) -> None:
        write_csv(folder / RESULTS, COLUMNS, [list(record.values()) for record in self.records()])


def read_results(folder: StrPath) -> Results:
    """The results of the run in `folder`, finished or not."""
    return collect(RunFolder(folder))


def collect(folder: RunFolder) -> Results:
    setup = folder.setup
    if setup is None:
        raise TagwrenError(
            f"{folder.path} holds no run: it has no run.json. "
            "Give the folder that `tagwren measure -o` wrote."
        )
    valid: dict[Point, Measurement] = {}
    flags: dict[Point, dict[str, None]] = defaultdict(dict)
    for measurement in folder.measurements:
        for point in measurement.points:
            flags[point] |= dict.fromkeys(measurement.flags)
            if not measurement.flags:
                valid[point] = measurement
    models = {model.name: model for model in setup.models}
    tried = {point: "; ".join(flags[point]) for point in setup.points if point in flags}
    rows = tuple(
        _row(setup, models[point[0]], valid[point], point[2], text)
        for point, text in tried.items()
        if point in valid
    )
    if any(not row.job_energy_j or not row.period_energy_j for row in rows):
        raise TagwrenError(f"{folder.path} is damaged: a point has no energy. Restore it.")
    failed = {point: text for point, text in tried.items() if point not in valid}
    return Results(folder.path, setup, rows, failed, valid)


def _row(setup: Setup, model: Model, measurement: Measurement, deadline: float, flags: str) -> Row:
    found = estimate(measurement, setup.wiring, deadline)
    value, uncertainty, windows = found.value, found.uncertainty, measurement.windows
    temperatures = [w.temperature_c for w in windows if w.temperature_c is not None]
    return Row(
        model=model.name,
        mhz=measurement.mhz,
        deadline_s=deadline,
        **value._asdict(),
        met=value.latency_s <= deadline and not any(window.overruns for window in windows),
        job_uncertainty_j=uncertainty.job_energy_j,
        period_uncertainty_j=uncertainty.period_energy_j,
        source=setup.source,
        rail=setup.wiring.rail,
        flags=flags,
        volts=setup.wiring.volts_at(measurement.mhz),
        words=setup.words,
        method="periodic" if windows[0].period_s else "batch",
        caches="warm",
        cold_latency_s=measurement.cold_latency_s,
        latency_uncertainty_s=uncertainty.latency_s,
        busy_uncertainty_w=uncertainty.busy_power_w,
        idle_uncertainty_w=uncertainty.idle_power_w,
        coverage=round(fmean(window.aperture_s / window.interval_s for window in windows), 3),
        temperature_c=max(temperatures, default=None),
        score=model.score,
        crc32=model.crc32,
    )
