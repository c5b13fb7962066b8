"""The models and the text of a run, and what makes it the same run as another."""

import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from tagwren.io import TagwrenError, readable
from tagwren.sim.job import JobText, Passage
from tagwren.sim.utterances import read_jobs
from tagwren.tagging.loading import is_ready_folder, load
from tagwren.tagging.manifest import Entry, read_models
from tagwren.tagging.tagger import Tagger
from tagwren.text.raw import RawJob
from tagwren_lab.runs.results.records import Model
from tagwren_lab.runs.run import Run

MAX_WORDS = 10_000


@dataclass(frozen=True)
class RunInputs:
    models: tuple[Model, ...]
    taggers: dict[str, Tagger]
    passages: dict[str, list[Passage]]
    """By model, since a dense one gets fewer. All start with the same one."""
    hardest: dict[str, list[Passage]]
    text: JobText

    @property
    def first(self) -> Passage:
        return next(iter(self.passages.values()))[0]

    @property
    def words(self) -> int:
        return self.text.words


def load_inputs(run: Run, begun_with: Collection[str] = ()) -> RunInputs:
    """`begun_with` names the models of the run to resume, if there is one."""
    if run.words is not None and not 1 <= run.words <= MAX_WORDS:
        raise TagwrenError(f"A job can have from 1 to {MAX_WORDS:,} words, not {run.words:,}.")
    loaded = load_models(run.models)
    # A folder of ready models gains more with each release, and a run that was begun must go on.
    if begun_with and all(map(is_ready_folder, run.models)):
        earlier = [pair for pair in loaded if pair[0].name in begun_with]
        loaded = earlier if len(earlier) == len(begun_with) else loaded
    taggers = {model.name: tagger for model, tagger in loaded}
    count = run.method.passages
    text = read_jobs([*taggers.values()], run.text, run.words, count, raw=run.raw, **run.reading)
    passages = {name: text.passages(tagger) for name, tagger in taggers.items()}
    hardest = {name: text.hardest(tagger) for name, tagger in taggers.items()}
    return RunInputs(tuple(model for model, _ in loaded), taggers, passages, hardest, text)


def load_models(sources: Sequence[str | Path]) -> list[tuple[Model, Tagger]]:
    # A name must be the same once it has been stored, or the run could not resume.
    entries = [
        replace(entry, name=readable(entry.name))
        for source in sources
        for entry in read_models(source).models
    ]
    names = [entry.name for entry in entries]
    if twice := [name for name in names if names.count(name) > 1]:
        raise TagwrenError(f"Two models are called {twice[0]}. Leave one out, or rename its file.")
    return [(_recorded(entry), load(entry.path)) for entry in entries]


def _recorded(entry: Entry) -> Model:
    facts = entry.name, entry.crc32, entry.bytes, entry.layout, entry.task, entry.metric
    return Model(*facts, entry.dev_score, entry.dev_digest, entry.tags)


def describe(run: Run, inputs: RunInputs) -> dict[str, str]:
    """What must match for a run to resume: all that affects a reading."""
    longest = max(inputs.passages.values(), key=len)
    jobs = (one.text if isinstance(one, RawJob) else one for one in longest)
    text = hashlib.sha256("".join(map(json.dumps, jobs)).encode()).hexdigest()[:12]
    parts = {
        "bench": run.bench or "real",
        "models": ", ".join(f"{model.name} {model.crc32}" for model in inputs.models),
        "steps": run.steps or "the board's own",
        "deadlines": run.deadlines,
        **asdict(run.wiring),
        **asdict(run.method),
        "job": "raw text" if run.raw else "tokens",
        "text": f"{inputs.words} words, {text}",
        "rests": run.rests,
        "trigger": run.trigger,
    }
    return {key: str(value) for key, value in parts.items()}
