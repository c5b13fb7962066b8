"""Choosing a model, a clock step and a rest for a deadline."""

import logging
import math
from dataclasses import asdict, dataclass
from typing import Any

from tagwren.io import Progress, TagwrenError, silent
from tagwren.planning import ranking, reasons
from tagwren.planning.firmness import Doubt, doubts
from tagwren.planning.options import Limits, Option, all_options
from tagwren.planning.times import Times, job_times, recorded_times
from tagwren.power.figure import weakest
from tagwren.power.profile import Profile
from tagwren.sim.counting import in_parallel
from tagwren.sim.harness import DoesNotFit
from tagwren.sim.job import JobText, describe_job
from tagwren.tagging.loading import load
from tagwren.tagging.manifest import Entry, Manifest
from tagwren.tagging.scoring import METRIC_NAMES
from tagwren.tagging.tagger import Tagger

_log = logging.getLogger(__name__)

_TRUSTED_GAP = 0.1


@dataclass(frozen=True)
class Plan:
    profile: Profile
    words: int
    metric: str
    limits: Limits
    rows: list[Option]
    """Each model at each step, the best score first."""
    choice: Option | None
    """None if nothing fits."""
    doubts: list[Doubt]
    left_out: dict[str, str]
    """Each model that could not be costed, with the reason."""
    caveats: list[str]
    raw: bool
    """Whether a job starts from raw text."""
    counts: dict[str, int]
    """With intents: the text's `utterances`, and how many were `rejected`."""
    crcs: dict[str, str]
    """By the model's name."""

    @property
    def job(self) -> str:
        return describe_job(self.words, self.raw, bool(self.counts))

    @property
    def metric_name(self) -> str:
        return METRIC_NAMES[self.metric]

    @property
    def provenance(self) -> str:
        time = weakest(*(option.latency_source for option in self.rows))
        energy = weakest(*(option.period_energy_source for option in self.rows))
        return f"{time} time, {energy} energy, {self.profile.rail} rail"

    @property
    def nearest(self) -> Option:
        """The option that breaks the limits least."""
        return min(self.rows, key=self._violation)

    def best_steps(self) -> list[Option]:
        """Each model at its cheapest step within the limits, or else at its nearest miss."""
        return [
            min((option for option in self.rows if option.model == model), key=self._violation)
            for model in dict.fromkeys(option.model for option in self.rows)
        ]

    def _violation(self, option: Option) -> tuple[float, float]:
        return math.prod(self.limits.broken_by(option).values()), option.period_energy_j

    @property
    def why(self) -> str:
        """Why the choice won, or why there is none."""
        if self.choice is None:
            nearest = self.nearest
            return (
                f"Nothing fits. The nearest miss is {nearest.model} at {nearest.mhz:g} MHz, which "
                f"{' and '.join(self.limits.broken_by(nearest))}. Relax a limit, or sweep other "
                "sizes."
            )
        choice, candidates = _candidate(self.choice), [_candidate(row) for row in self.rows]
        rests = self.profile.rests_at(self.profile.step(choice.mhz))
        parts = [
            reasons.why_model(choice, candidates, self.metric_name)
            if self.limits.min_score is None
            else "It is the cheapest that scores well enough.",
            reasons.why_step(choice, candidates),
            reasons.why_rest(choice, rests, self.limits.deadline),
        ]
        return " ".join(filter(None, parts))

    def to_json(self) -> dict[str, Any]:
        choice, nearest, deadline = self.choice, asdict(self.nearest), self.limits.deadline
        return {
            **(asdict(choice) if choice else dict.fromkeys(nearest) | {"nearest_miss": nearest}),
            "board": self.profile.name,
            "rail": self.profile.rail,
            "words": self.words,
            "raw": self.raw,
            **self.counts,
            "deadline_s": deadline.seconds,
            "period_s": deadline.period,
            "margin": deadline.margin,
            "battery_j": self.limits.battery.joules,
            "metric": self.metric,
            "why": self.why,
            "firm": bool(choice) and not any(doubt.instead for doubt in self.doubts),
            "doubts": [asdict(doubt) for doubt in self.doubts],
            "caveats": self.caveats,
            "options": [asdict(option) for option in self.rows],
            "left_out": self.left_out,
        }


def _candidate(option: Option) -> ranking.Candidate:
    return ranking.Candidate(*(getattr(option, key) for key in ranking.Candidate._fields))


def taggers_to_rank(manifest: Manifest) -> list[Tagger]:
    """Raises if their tasks differ, before any text is read for them."""
    if refusal := ranking.refusal(manifest.models):
        raise TagwrenError(refusal)
    return [load(entry.path) for entry in manifest.models]


def make_plan(
    manifest: Manifest, profile: Profile, text: JobText, limits: Limits, progress: Progress = silent
) -> Plan:
    """Costs each model at each step, for tagging one passage of `text` in every period."""
    models = list(manifest.models)
    if not models:
        raise TagwrenError("There are no models to plan with. Make some with `tagwren sweep`.")
    if refusal := ranking.refusal(models):
        raise TagwrenError(refusal)
    if limits.max_labelling and not any(entry.labelling for entry in models):
        raise TagwrenError(
            "No model has a record of its labelling time. Give a folder that `tagwren active "
            "study` or `sweep --labelling` wrote."
        )
    profile = _for_jobs(profile, text.raw)
    times, left_out = _time_models(models, profile, text, progress)
    if not times:
        name = min(models, key=lambda entry: entry.bytes).name
        raise TagwrenError(f"No model can be planned on {profile.name}. {left_out[name]}")
    for reason in left_out.values():
        _log.info("Left out: %s", reason)
    options = all_options(models, times, profile, limits)
    caveats = ranking.caveats([entry for entry in models if entry.name in times])
    caveats += _mixed_sources(options)
    for caveat in caveats:
        _log.warning(caveat)
    choice = limits.choose(options)
    return Plan(
        profile=profile,
        words=text.words,
        metric=models[0].metric,
        limits=limits,
        rows=options,
        choice=choice,
        doubts=doubts(models, times, profile, limits, choice) if choice else [],
        left_out=left_out,
        caveats=caveats,
        raw=text.raw,
        counts=text.counts,
        crcs={entry.name: entry.crc32 for entry in models},
    )


def _for_jobs(profile: Profile, raw: bool) -> Profile:
    own = profile.for_jobs(raw=raw)
    if profile.latencies and not own.latencies:
        kind, option = ("tokens", "without") if raw else ("raw text", "with")
        _log.warning(
            "The profile's times are for jobs of %s, so they are used only %s --raw.", kind, option
        )
    return own


def _time_models(
    models: list[Entry], profile: Profile, text: JobText, progress: Progress
) -> tuple[dict[str, Times], dict[str, str]]:
    """The times by model, and why each of the other models has none."""

    def time(entry: Entry, watch: Progress) -> Times | str:
        if not profile.core:
            command = "tagwren measure" + " --raw" * text.raw
            lacking = f"The profile has no latency for {entry.name}. Run `{command}` with it."
            return recorded_times(entry.crc32, text.words, profile) or lacking
        try:
            return job_times(load(entry.path), text, profile, progress=watch)
        except DoesNotFit as error:
            return str(error)

    found = (
        in_parallel(time, models, profile, "Simulating models", progress, text.raw)
        if profile.core
        else [time(entry, silent) for entry in models]
    )
    named = list(zip((entry.name for entry in models), found, strict=True))
    times = {name: own for name, own in named if not isinstance(own, str)}
    return times, {name: own for name, own in named if isinstance(own, str)}


def _mixed_sources(options: list[Option]) -> list[str]:
    """An option that was never measured can win only because the simulator flatters it."""
    ratios = [option.over_simulated for option in options if option.over_simulated]
    gap = max((ratio - 1 for ratio in ratios), key=abs, default=0.0)
    if abs(gap) <= _TRUSTED_GAP or len(ratios) == len(options):
        return []
    return [
        f"Recorded times differ from the simulator's by up to {gap:+.0%}, and "
        f"{len(options) - len(ratios)} of the {len(options)} options have only the simulator's. "
        "Measure those too."
    ]
