"""A run's results: one row per point, and what they recommend."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tagwren.io import Output, StrPath, TagwrenError
from tagwren.io.csvfile import write_csv
from tagwren.planning import ranking, reasons
from tagwren.tagging.scoring import METRIC_NAMES
from tagwren_lab.runs.results.analysis import Estimate, estimate
from tagwren_lab.runs.results.folder import PROFILE, REPORT, RESULTS, RunFolder
from tagwren_lab.runs.results.records import Measurement, Point, RestMeasurement, Setup
from tagwren_lab.runs.results.rows import COLUMNS, Row, RowMaker, point_of


@dataclass(frozen=True)
class Results:
    """All that a run's folder says. Points that no try gave figures for are in `failed`."""

    folder: Path
    setup: Setup
    rows: list[Row]
    failed: dict[Point, str]
    """Each with its flags."""
    failed_rests: dict[str, str]
    measurements: dict[Point, Measurement] = field(repr=False)
    rests: dict[str, RestMeasurement] = field(repr=False)
    awaiting: int = 0
    """Points and rests that were run for an outside recorder, and that no recording has shown."""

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
    def missing_rests(self) -> list[str]:
        return [name for name in self.setup.rests if name not in self.rests | self.failed_rests]

    @property
    def ranked_by_score(self) -> bool:
        models = self.setup.models
        return any(model.score is not None for model in models) and not ranking.refusal(models)

    @property
    def caveats(self) -> list[str]:
        """What may make the ranking unfair."""
        if refusal := ranking.refusal(self.setup.models):
            return [f"{refusal} The choices here are simply those of least energy."]
        return ranking.caveats(self.setup.models)

    @property
    def recommendation(self) -> Row | None:
        """The choice for the tightest deadline that anything meets."""
        return next(filter(None, map(self.best, self.setup.deadlines)), None)

    @property
    def nearest(self) -> Row:
        """The row whose latency is the least share of its deadline."""
        return min(self.rows, key=lambda row: row.worst_latency_s / row.deadline_s)

    def best(self, deadline: float) -> Row | None:
        """The best-scoring model that meets the deadline, at the step of least period energy."""
        return ranking.best(self.cheapest(deadline), energy_first=not self.ranked_by_score)

    def why(self, row: Row) -> str:
        """Why `row` is the best for its deadline."""
        choice = _candidate(row)
        others = [_candidate(other) for other in self.rows if other.deadline_s == row.deadline_s]
        rests = RowMaker(self.setup, [], self.rests).rests_at(self.measurement(row))
        metric = METRIC_NAMES.get(self.setup.models[0].metric, "score")
        parts = [
            reasons.why_model(choice, others, metric) if self.ranked_by_score else "",
            reasons.why_step(choice, others),
            reasons.why_rest(choice, rests, self.setup.deadline(row.deadline_s)),
        ]
        return " ".join(filter(None, parts))

    def measurement(self, row: Row) -> Measurement:
        return self.measurements[point_of(row)]

    def estimate(self, row: Row, rest: str | None = None) -> Estimate:
        """The row's figures with their budget, for its own rest or for another."""
        resting = self.rests.get(rest or row.rest)
        one, setup = self.measurement(row), self.setup
        return estimate(one, resting, setup.wiring, row.period_s, setup.timer_tolerance)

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
        records = {point_of(row): asdict(row) for row in self.rows}
        for point, flags in self.failed.items():
            known = dict(zip(("model", "mhz", "deadline_s"), point, strict=True), flags=flags)
            known |= {"source": self.setup.source, "rail": self.setup.wiring.rail}
            records[point] = dict.fromkeys(COLUMNS) | known
        return [records[point] for point in self.setup.points if point in records]

    def write_table(self, folder: Output) -> None:
        write_csv(folder / RESULTS, COLUMNS, [list(record.values()) for record in self.records()])


def _candidate(row: Row) -> ranking.Candidate:
    figures = row.score, row.met, row.period_energy_j, row.worst_latency_s
    return ranking.Candidate(row.model, row.mhz, *figures, row.rest)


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
    rests = folder.done_rests
    maker = RowMaker(setup, [*valid.values()], rests)
    tried = {point: list(flags[point]) for point in setup.points if point in flags}
    rows = [maker.row(valid[p], p[2], faults) for p, faults in tried.items() if p in valid]
    if any(not row.job_energy_j or not row.period_energy_j for row in rows):
        raise TagwrenError(f"{folder.path} is damaged: a point has no energy. Restore it.")
    failed = {point: "; ".join(faults) for point, faults in tried.items() if point not in valid}
    failed_rests = {r.name: "; ".join(r.flags) for r in folder.rests if r.name not in rests}
    run = {point for one in folder.signalled if one.point for point in one.point.points}
    rested = {one.rest.name for one in folder.signalled if one.rest}
    awaiting = len(run - valid.keys()) + len(rested - rests.keys())
    return Results(folder.path, setup, rows, failed, failed_rests, valid, rests, awaiting)
