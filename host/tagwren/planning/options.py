"""What each model costs at each step, with its best rest, and the limits that it must keep."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tagwren.io import format_si, format_time
from tagwren.planning import ranking
from tagwren.planning.times import JobTime, Times
from tagwren.power.battery import Battery
from tagwren.power.energy import Deadline, cheapest_rest, period_energy
from tagwren.power.figure import Source, weakest
from tagwren.power.profile import Caches, Profile, Rest
from tagwren.tagging.manifest import Entry


@dataclass(frozen=True)
class Option:
    """One model at one step, with its cheapest rest. Times and energies are means."""

    model: str
    mhz: float
    rest: str
    seconds: float
    worst_seconds: float
    wake_seconds: float
    met: bool
    """Whether waking and the worst time, with the margin, fit in the deadline."""
    fits: bool
    """Whether it keeps every limit."""
    job_energy_j: float
    period_energy_j: float
    added_energy_j: float
    """Over that of a board that only rests."""
    battery_days: float
    score: float | None
    bytes: int
    min_mhz: float
    """The clock, not limited to the steps, at which the job would only just meet the deadline."""
    caches: Caches
    over_simulated: float | None
    latency_source: Source
    job_energy_source: Source
    period_energy_source: Source
    labelling_seconds: float | None = None
    """What the model's training set cost, if its manifest says."""


@dataclass(frozen=True)
class Limits:
    deadline: Deadline
    min_score: float | None = None
    max_energy: float | None = None
    """Joules per job."""
    battery: Battery = field(default_factory=Battery)
    max_labelling: float | None = None
    """Seconds."""

    def broken_by(self, option: Option) -> dict[str, float]:
        """Each limit that `option` breaks, in words, with the factor by which it does."""
        broken = {}
        if not option.met:
            needed = self.deadline.needed(option.worst_seconds, option.wake_seconds)
            took = format_si(needed, "s") + " with the margin" * bool(self.deadline.margin)
            allowed = format_si(self.deadline.seconds, "s")
            broken[f"takes {took} against a deadline of {allowed}"] = needed / self.deadline.seconds
        if self.max_energy is not None and option.job_energy_j > self.max_energy:
            used, allowed = format_si(option.job_energy_j, "J"), format_si(self.max_energy, "J")
            factor = option.job_energy_j / self.max_energy
            broken[f"uses {used} a job against a limit of {allowed}"] = factor
        if self.min_score and option.score is None:
            broken["has no dev score"] = math.inf
        elif self.min_score and option.score is not None and option.score < self.min_score:
            # A ratio of error rates: 0.85 is far from 0.95, though the scores' ratio is near one.
            factor = (1 - option.score) / max(1 - self.min_score, 1e-6)
            broken[f"scores {option.score:.4f} against a minimum of {self.min_score:g}"] = factor
        if self.max_labelling and option.labelling_seconds is None:
            broken["has no record of its labelling time"] = math.inf
        elif self.max_labelling and (spent := option.labelling_seconds or 0) > self.max_labelling:
            took, allowed = format_time(spent), format_time(self.max_labelling)
            broken[f"took {took} to label against a limit of {allowed}"] = (
                spent / self.max_labelling
            )
        return broken

    def choose(self, options: Iterable[Option]) -> Option | None:
        """With `min_score`, energy comes before the score. None if nothing fits."""
        fitting = (option for option in options if option.fits)
        return ranking.best(fitting, energy_first=self.min_score is not None)


def all_options(
    entries: Sequence[Entry], times: Mapping[str, Times], profile: Profile, limits: Limits
) -> list[Option]:
    """The best score first. `times` are by the model's name."""
    options = [
        option(entry, mhz, time, profile, limits)
        for entry in entries
        for mhz, time in times.get(entry.name, {}).items()
    ]
    return sorted(options, key=ranking.by_score)


def option(
    entry: Entry,
    mhz: float,
    time: JobTime,
    profile: Profile,
    limits: Limits,
    rest: Rest | None = None,
) -> Option:
    """With `rest`, or else with the cheapest."""
    step, deadline = profile.step(mhz), limits.deadline
    busy = profile.busy_power(step, entry.crc32)
    rest = rest or cheapest_rest(profile.rests_at(step), time.seconds, time.worst_seconds, deadline)
    job_j = busy.value * time.seconds
    period_j = period_energy(job_j, time.seconds, rest, deadline.period)
    resting = (rest.power_w.source, rest.wake_time.source, rest.wake_energy_j.source)
    costed = Option(
        model=entry.name,
        mhz=step.mhz,
        rest=rest.name,
        seconds=time.seconds,
        worst_seconds=time.worst_seconds,
        wake_seconds=rest.wake_time.value,
        met=deadline.is_met(time.worst_seconds, rest.wake_time.value),
        fits=True,
        job_energy_j=job_j,
        period_energy_j=period_j,
        added_energy_j=period_j - profile.lowest_power.value * deadline.period,
        battery_days=limits.battery.days(period_j / max(deadline.period, time.seconds)),
        score=entry.dev_score,
        bytes=entry.bytes,
        min_mhz=step.mhz * deadline.needed(time.worst_seconds) / deadline.seconds,
        caches=time.caches,
        over_simulated=time.over_simulated,
        latency_source=time.source,
        job_energy_source=weakest(time.source, busy.source),
        period_energy_source=weakest(time.source, busy.source, *resting),
        labelling_seconds=entry.labelling.seconds if entry.labelling else None,
    )
    return replace(costed, fits=False) if limits.broken_by(costed) else costed
