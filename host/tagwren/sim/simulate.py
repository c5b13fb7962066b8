"""What a model costs on a board: its cycles, and the time and energy at each clock step."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from operator import truediv
from statistics import fmean
from typing import Any

from tagwren.power.core import Core
from tagwren.power.figure import Source, weakest
from tagwren.power.profile import Profile, Step
from tagwren.sim.core.timing import Counters
from tagwren.sim.counting import count
from tagwren.sim.job import JobText, Passage
from tagwren.tagging.tagger import Tagger
from tagwren.text.raw import RawJob


@dataclass(frozen=True)
class StepCost:
    """One step. `cycles`, `seconds` and `job_energy_j` are the first passage's."""

    mhz: float
    seconds: float
    job_energy_j: float
    busy_power_w: float
    power_source: Source
    power_note: str
    energy_source: Source
    cycles: int
    mean_seconds: float
    worst_seconds: float
    mean_job_energy_j: float


@dataclass(frozen=True)
class Simulation:
    """Counts are the highest step's and, unless they are a mean or a worst, the first passage's."""

    words: int
    tags: list[str]
    """The ARM code's output, in one flat list."""
    counters: Counters
    rows: list[StepCost]
    workspace_bytes: int
    functions: dict[str, Counters]
    """Each function's own share, most cycles first, if that was asked for."""
    passage_cycles: list[int]
    """Of the evenly spread passages."""
    worst_cycles: int
    """Of those and the hardest."""
    mean_cycles_per_word: float
    worst_cycles_per_word: float
    tokeniser_cycles: int | None = None
    """In a raw job, those of the tokeniser run alone."""
    token_job_cycles: int | None = None
    """In a raw job, those of tagging the same words when they come as tokens."""
    counts: dict[str, int] = field(default_factory=dict)
    """With intents, where a passage is an utterance: the text's `utterances` and `rejected`."""

    @property
    def cycles_per_word(self) -> float:
        return self.counters.cycles / self.words

    @property
    def mean_cycles(self) -> float:
        return fmean(self.passage_cycles)

    def to_json(self) -> dict[str, Any]:
        functions = [{"name": name, **asdict(own)} for name, own in self.functions.items()]
        raw = self.tokeniser_cycles is not None
        parts = {key: getattr(self, key) for key in ("tokeniser_cycles", "token_job_cycles")}
        per_utterance = {"mean_cycles": self.mean_cycles, "worst_cycles": self.worst_cycles}
        return {
            "source": "simulated",
            "raw": raw,
            "words": self.words,
            **asdict(self.counters),
            "cycles_per_word": self.cycles_per_word,
            **(parts if raw else {}),
            "passages": len(self.passage_cycles),
            "mean_cycles_per_word": self.mean_cycles_per_word,
            "worst_cycles_per_word": self.worst_cycles_per_word,
            **(per_utterance | self.counts if self.counts else {}),
            "workspace_bytes": self.workspace_bytes,
            "steps": [asdict(row) for row in self.rows],
            **({"functions": functions} if functions else {}),
            "tags": self.tags,
        }


def simulate(
    tagger: Tagger,
    sentences: Passage,
    profile: Profile,
    *,
    more: Sequence[Passage] = (),
    hardest: Sequence[Passage] = (),
    **how: Any,
) -> Simulation:
    """`more` are further passages, and `hardest` count only for the worst.

    `how` holds the options of `count`.
    """
    profile = profile.for_jobs(raw=isinstance(sentences, RawJob))
    cores = [profile.core_at(step) for step in profile.steps]
    counted = count(tagger, [sentences, *more, *hardest], cores, **how)
    cycles = [[one.counters.cycles for one in passes] for passes in counted]
    even = 1 + len(more)
    first, lengths = counted[-1][0], [len(one.tags) for one in counted[-1]]
    parts = _parts(tagger, sentences, cores[-1], how) if isinstance(sentences, RawJob) else {}
    return Simulation(
        words=len(first.tags),
        tags=[tagger.tags[index] for index in first.tags],
        counters=first.counters,
        rows=[
            _cost(tagger, profile, *pair, even) for pair in zip(profile.steps, cycles, strict=True)
        ],
        workspace_bytes=first.workspace_bytes,
        functions=first.functions,
        passage_cycles=cycles[-1][:even],
        worst_cycles=max(cycles[-1]),
        mean_cycles_per_word=fmean(cycles[-1][:even]) / fmean(lengths[:even]),
        worst_cycles_per_word=max(map(truediv, cycles[-1], lengths)),
        **parts,
    )


def _parts(tagger: Tagger, job: RawJob, core: Core, how: dict[str, Any]) -> dict[str, Any]:
    how = {key: how[key] for key in ("wwin", "fwin", "warm") if key in how}
    [[split]] = count(tagger, [job], [core], split_only=True, **how)
    [[tagged]] = count(tagger, [job.sentences], [core], **how)
    return {"tokeniser_cycles": split.counters.cycles, "token_job_cycles": tagged.counters.cycles}


def simulate_text(tagger: Tagger, text: JobText, profile: Profile, **how: Any) -> Simulation:
    first, *more = text.passages(tagger)
    found = simulate(tagger, first, profile, more=more, hardest=text.hardest(tagger), **how)
    return replace(found, counts=text.counts)


def _cost(tagger: Tagger, profile: Profile, step: Step, cycles: list[int], even: int) -> StepCost:
    seconds = [count / (step.mhz * 1e6) for count in cycles]
    power = profile.busy_power(step, tagger.info.crc32)
    return StepCost(
        mhz=step.mhz,
        seconds=seconds[0],
        job_energy_j=power.value * seconds[0],
        busy_power_w=power.value,
        power_source=power.source,
        power_note=power.note,
        energy_source=weakest("simulated", power.source),
        cycles=cycles[0],
        mean_seconds=fmean(seconds[:even]),
        worst_seconds=max(seconds),
        mean_job_energy_j=power.value * fmean(seconds[:even]),
    )
