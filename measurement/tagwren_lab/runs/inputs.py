"""The models and the text of a run, and what makes it the same run as another."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from tagwren.io import TagwrenError, readable
from tagwren.sim.job import job_text
from tagwren.tagging.loading import load
from tagwren.tagging.manifest import read_models
from tagwren.tagging.tagger import Tagger
from tagwren_lab.runs.records import Model
from tagwren_lab.runs.run import Run

MAX_WORDS = 10_000


@dataclass(frozen=True)
class RunInputs:
    models: tuple[Model, ...]
    taggers: dict[str, Tagger]
    sentences: list[list[str]]

    @property
    def words(self) -> int:
        return sum(map(len, self.sentences))


def load_inputs(run: Run) -> RunInputs:
    if not 1 <= run.words <= MAX_WORDS:
        raise TagwrenError(f"A job can have from 1 to {MAX_WORDS:,} words, not {run.words:,}.")
    loaded = load_models(run.models)
    taggers = {model.name: tagger for model, tagger in loaded}
    contractions = loaded[0][1].info.contractions
    sentences = job_text(run.text, run.words, contractions=contractions, **run.reading)
    return RunInputs(tuple(model for model, _ in loaded), taggers, sentences)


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
    return [
        (Model(e.name, e.crc32, e.bytes, e.layout, e.task, e.metric, e.dev_score), load(e.path))
        for e in entries
    ]


def describe(run: Run, inputs: RunInputs) -> dict[str, str]:
    """What must match for a run to resume. The ports and the battery do not affect the figures."""
    text = hashlib.sha256(json.dumps(inputs.sentences).encode()).hexdigest()[:12]
    parts = {
        "bench": run.bench or "real",
        "models": ", ".join(f"{model.name} {model.crc32}" for model in inputs.models),
        "text": f"{inputs.words} words, {text}",
        "steps": run.steps or "the board's own",
        "deadlines": run.deadlines,
        **asdict(run.wiring),
        **asdict(run.method),
    }
    return {key: str(value) for key, value in parts.items()}
