"""Rebuilds the ready models, byte for byte: `make models`, or name the folders to rebuild."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

import tagwren
from tagwren.corpus.public import catalog
from tagwren.io import format_size
from tagwren.tagging.manifest import Entry, Manifest, describe, write_manifest

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Task:
    corpus: str
    label: str | None
    licence: str
    models: dict[str, dict[str, Any]]


def _budgets(learner: str, *sizes: str) -> dict[str, dict[str, Any]]:
    return {f"{learner}-{size}": {"learner": learner, "budget": size} for size in sizes}


TASKS = {
    "penn": Task(
        "ewt",
        "xpos",
        "CC BY-SA 4.0",
        {
            "nb-paper-11000": {"templates": "paper", "features": 11_000},
            "nb-paper-dense-3000": {"templates": "paper", "features": 3000, "layout": "dense"},
            "nb-11000": {"features": 11_000},
            **_budgets("maxent", "8KB", "16KB", "32KB", "64KB", "128KB"),
            **_budgets("crf", "64KB"),
            **_budgets("cascade", "16KB", "32KB", "64KB"),
        },
    ),
    "upos": Task("ewt", "upos", "CC BY-SA 4.0", _budgets("maxent", "8KB", "32KB", "64KB")),
    "snips": Task(
        "snips",
        None,
        "CC0 1.0",
        _budgets("crf", "16KB", "32KB", "64KB")
        | _budgets("cascade", "32KB")
        | {"crf-speech-32KB": {"learner": "crf", "budget": "32KB", "normalise": "speech"}},
    ),
    "home-assistant": Task(
        "home-assistant", None, "CC BY 4.0", {"commands-32KB": {"intents": True, "budget": "32KB"}}
    ),
}


def build(folder: str, name: str, out: Path = HERE) -> Entry:
    task = TASKS[folder]
    intents = task.models[name].get("intents", False)
    parts = {
        part: tagwren.read_corpus(path, label=task.label, intents=intents, part=part)
        for part, path in catalog.get(task.corpus).items()
    }
    trained = tagwren.train(
        parts["train"].sentences,
        dev=parts["dev"].sentences if "dev" in parts else None,
        label=parts["train"].label,
        slots=parts["train"].slots,
        **task.models[name],
    )
    path = out / folder / f"{name}.twm"
    trained.save(path)
    return describe(
        trained.tagger,
        path,
        dev_score=trained.dev_score,
        float_dev_score=trained.float_score,
        test_score=tagwren.evaluate(trained.tagger, parts["test"].sentences).main,
        settings=trained.settings,
        dev_digest=trained.dev_digest,
    )


def main(folders: list[str]) -> None:
    for folder in folders or TASKS:
        task = TASKS[folder]
        source = catalog.describe(task.corpus)
        catalog.get(task.corpus)  # Once, before the workers all ask for it.
        entries = Parallel(n_jobs=-1)(delayed(build)(folder, name) for name in task.models)
        data = {"corpus": task.corpus, "credit": source.credit, "corpus_licence": source.licence}
        manifest = Manifest.of(entries, data | {"licence": task.licence})
        write_manifest(manifest, HERE / folder)
        for entry in manifest.models:
            print(
                f"{folder}/{entry.name:22}{format_size(entry.bytes):>9}  {entry.metric}: "
                f"dev {entry.dev_score:.2%}, test {entry.test_score:.2%} (measured)"
            )


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except tagwren.TagwrenError as error:
        sys.exit(f"Error: {error}")
