"""A study's page: the dev score against hours of labelling, kilobytes and joules."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from matplotlib.figure import Figure

from tagwren.io import Progress, StrPath, format_si, format_size, format_time, plotting
from tagwren.io.table import TextTable
from tagwren.planning.times import job_times
from tagwren.power.figure import weakest
from tagwren.power.profile import Profile
from tagwren.sim.counting import in_parallel
from tagwren.sim.harness import DoesNotFit
from tagwren.sim.job import JobText
from tagwren.tagging.loading import load
from tagwren.tagging.manifest import Entry, Labelling, Manifest
from tagwren.tagging.scoring import METRIC_NAMES
from tagwren_lab.report.html import write_page

PAGE_NAME = "study.html"
_DASHES = ("-", "--", ":", "-.")


@dataclass(frozen=True)
class StudyRow:
    entry: Entry
    labelling: Labelling
    job_energy_j: float | None
    """At the step where it is least. None if the model does not fit the board."""

    @property
    def size(self) -> str:
        """The learner and the limit, such as `nb-8KB`."""
        return self.entry.name[self.entry.name.rindex(f"{self.entry.learner}-") :]


def cost_models(
    manifest: Manifest, profile: Profile, text: JobText, progress: Progress
) -> list[StudyRow]:
    profile = profile.for_jobs(raw=False)

    def energy(entry: Entry, watch: Progress) -> float | None:
        try:
            times = job_times(load(entry.path), text, profile, progress=watch)
        except DoesNotFit:
            return None
        powers = {mhz: profile.busy_power(profile.step(mhz), entry.crc32) for mhz in times}
        return min(powers[mhz].value * time.seconds for mhz, time in times.items())

    entries = [entry for entry in manifest.models if entry.labelling]
    energies = in_parallel(energy, entries, profile, "Simulating models", progress)
    pairs = zip(entries, energies, strict=True)
    rows = [StudyRow(entry, entry.labelling, joules) for entry, joules in pairs if entry.labelling]
    return sorted(rows, key=_order)


def _order(row: StudyRow) -> tuple[str, float, int, int]:
    return row.labelling.strategy, row.labelling.budget_seconds, row.entry.bytes, row.labelling.seed


def study_table(rows: Sequence[StudyRow]) -> TextTable:
    cells = [
        {
            "Model": row.entry.name,
            "Labelling": format_time(row.labelling.seconds),
            "Tokens": f"{row.labelling.tokens:,}",
            "Size": format_size(row.entry.bytes),
            f"Dev {METRIC_NAMES[row.entry.metric]}": f"{row.entry.dev_score or 0:.2%}",
            "A job": format_si(row.job_energy_j, "J") if row.job_energy_j else "too big",
        }
        for row in rows
    ]
    return TextTable.of(cells)


def sources(rows: Sequence[StudyRow], profile: Profile, words: int) -> str:
    timed = all(row.labelling.source == "measured" for row in rows)
    power = weakest(*(step.busy_power_w.source for step in profile.steps))
    return (
        "Scores and sizes are measured. "
        + ("Labelling times are recorded. " if timed else "Labelling times use assumed costs. ")
        + f"A job is {words:,} words on {profile.name}, at the step where it takes least energy, "
        f"from simulated time and {power} power on the {profile.rail} rail."
    )


def write_study_page(rows: Sequence[StudyRow], profile: Profile, words: int, path: StrPath) -> None:
    def budget(row: StudyRow) -> str:
        return format_time(row.labelling.budget_seconds)

    hours = _plot(
        rows, "Hours of labelling", lambda r: r.labelling.seconds / 3600, lambda r: r.size
    )
    size = _plot(rows, "Kilobytes", lambda row: row.entry.bytes / 1024, budget)
    energy = _plot(rows, "Energy a job", lambda row: row.job_energy_j, budget, "J")
    seeds = " Each point is a mean over seeds." * (len({row.labelling.seed for row in rows}) > 1)
    write_page(
        path,
        "study",
        title="What labelling time, size and energy buy",
        method=sources(rows, profile, words) + seeds,
        plots=[
            (hours, "A line for each strategy and size."),
            (size, "A line for each strategy and labelling budget."),
            (energy, "The same models. Resting is left out: a plan adds it."),
        ],
        models=study_table(rows),
    )


def _plot(
    rows: Sequence[StudyRow],
    x_label: str,
    x_of: Callable[[StudyRow], float | None],
    line_of: Callable[[StudyRow], str],
    unit: str = "",
) -> Figure:
    """A colour and a marker for each strategy, and a kind of dash for each `line_of`."""
    metric = f"Dev {METRIC_NAMES[rows[0].entry.metric]}"
    title = f"{metric} against {x_label.lower()}"
    figure, axes = plotting.new_plot(title, x_label, f"{metric}, %", (8.0, 4.4))
    lines: dict[tuple[str, str], dict[object, list[tuple[float, float]]]] = defaultdict(dict)
    for row in rows:
        if (x := x_of(row)) is not None:
            points = lines[row.labelling.strategy, line_of(row)]
            seeds = points.setdefault((row.size, row.labelling.budget_seconds), [])
            seeds.append((x, 100 * (row.entry.dev_score or 0)))
    strategies, kinds = (list(dict.fromkeys(key[n] for key in lines)) for n in (0, 1))
    for (strategy, kind), points in lines.items():
        means = sorted(tuple(map(fmean, zip(*own, strict=True))) for own in points.values())
        axes.plot(
            *zip(*means, strict=True),
            linestyle=_DASHES[kinds.index(kind) % len(_DASHES)],
            label=plotting.plain(f"{strategy}, {kind}"),
            **plotting.series_style(strategies.index(strategy)),
        )
    axes.set_xlim(left=0)
    plotting.round_ticks(axes.xaxis, unit)
    if lines:
        figure.legend(frameon=False, fontsize=8, handlelength=4, loc="outside right upper")
    return figure
