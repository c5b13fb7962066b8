"""A folder of models, and the manifest that gives their task and scores."""

import hashlib
import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tagwren.io import FileKind, Output, StrPath, TagwrenError, json_text
from tagwren.io.records import NonNegative, Share, read_record
from tagwren.modelfile.header import metric_of
from tagwren.tagging.loading import SUFFIX, load, locate
from tagwren.tagging.tagger import Tagger

MANIFEST_NAME = "manifest.json"
MANIFEST_VERSION = 1
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labelling:
    """What a model's training set cost. `tokens` are those that were labelled."""

    strategy: str
    seconds: NonNegative
    tokens: int
    sentences: int
    seed: int
    budget_seconds: NonNegative
    source: str
    """Whether the seconds are measured or assumed."""
    set: str
    """The file of the labelled sentences, from the manifest's folder."""
    origin: str
    """A digest of the corpus or project that they came from."""
    options: str = ""
    """A digest of the options for training, by which a study knows what it has done."""


@dataclass(frozen=True)
class Entry:
    """One model. Its scores are measured."""

    name: str
    path: Path
    task: str
    metric: str
    learner: str
    layout: str
    features: int
    bytes: int
    crc32: str
    dev_score: float | None = None
    float_dev_score: float | None = None
    test_score: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    dev_digest: str | None = None
    """Of the data that gave `dev_score`."""
    tags: tuple[str, ...] = ()
    labelling: Labelling | None = None

    def to_json(self) -> dict[str, Any]:
        facts = {k: value for k, value in asdict(self).items() if k not in ("name", "path", "tags")}
        if not self.labelling:
            del facts["labelling"]
        return {"name": self.name, "file": self.path.name} | facts


@dataclass(frozen=True)
class Manifest:
    """`data` says what the models learned from: files or credit, and licence."""

    models: tuple[Entry, ...]
    data: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def of(entries: Iterable[Entry], data: dict[str, Any]) -> "Manifest":
        return Manifest(tuple(sorted(entries, key=lambda entry: (entry.bytes, entry.name))), data)

    def to_json(self) -> dict[str, Any]:
        models = [entry.to_json() for entry in self.models]
        return {
            "version": MANIFEST_VERSION,
            "source": "measured",
            "data": self.data,
            "models": models,
        }


@dataclass(frozen=True)
class _StoredEntry:
    crc32: str
    file: str
    dev_score: Share | None = None
    float_dev_score: Share | None = None
    test_score: Share | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    dev_digest: str | None = None
    labelling: Labelling | None = None


@dataclass(frozen=True)
class _StoredManifest:
    version: int
    models: list[_StoredEntry]
    data: dict[str, Any] = field(default_factory=dict)


def _read_manifest(path: Path) -> _StoredManifest:
    refusal = f"{path} is not a Tagwren manifest. Fix it, or run `tagwren sweep --force`."
    return read_record(_StoredManifest, path, MANIFEST_VERSION, refusal)


def _is_manifest(path: Path) -> bool:
    with suppress(TagwrenError):
        return bool(_read_manifest(path).models)
    return False


MANIFEST_FILE = FileKind("a manifest that this Tagwren can read", _is_manifest)


def write_manifest(manifest: Manifest, folder: StrPath) -> None:
    (Output.of(folder) / MANIFEST_NAME).write(json_text(manifest.to_json()), MANIFEST_FILE)


def describe(tagger: Tagger, path: Path, **recorded: Any) -> Entry:
    info = tagger.info
    tags = hashlib.sha256("\0".join(sorted(info.tags + info.intents)).encode()).hexdigest()[:6]
    task = f"{info.label or 'label'} ({len(info.tags)} tags, set {tags})"
    task = f"commands ({len(info.intents)} intents, set {tags})" if info.intents else task
    metric = metric_of(info)
    facts = (info.learner, info.layout, info.features, info.bytes, info.crc32)
    return Entry(path.stem, path, task, metric, *facts, tags=tuple(info.tags), **recorded)


def read_models(folder: StrPath, *, scored: bool = True) -> Manifest:
    """Every model in a folder, or in a ready one such as `penn`, the smallest first.

    Facts come from the files. If `scored`, the manifest adds scores to those whose CRC it records.
    """
    found = locate(folder)
    if found.is_file() and found.name == MANIFEST_NAME:
        found = found.parent
    paths = [found] if found.is_file() else sorted(found.glob(f"*{SUFFIX}"))
    if not paths:
        problem = "holds no .twm file" if found.is_dir() else "does not exist"
        raise TagwrenError(
            f"{folder} {problem}. Give a folder that `tagwren sweep` wrote, or a ready one: penn."
        )
    path = paths[0].parent / MANIFEST_NAME
    stored = _read_manifest(path) if scored and path.exists() else _StoredManifest(1, [])
    records = {record.crc32: vars(record) for record in stored.models}
    listed = {record.file: record for record in stored.models}
    entries = []
    for path in paths:
        tagger = load(path)
        record = records.get(tagger.info.crc32, {})
        # Two strategies can buy the same set, and so give the same bytes.
        if path.name in listed and listed[path.name].crc32 == tagger.info.crc32:
            record = vars(listed[path.name])
        if not record and path.name in listed:
            _log.warning("%s has changed since its manifest was written: it has no score.", path)
        recorded = {key: record[key] for key in record.keys() - {"crc32", "file"}}
        entries.append(describe(tagger, path, **recorded))
    if found.is_dir():
        for name in sorted(listed.keys() - {path.name for path in paths}):
            _log.warning("%s is in the manifest but not in %s.", name, found)
    return Manifest.of(entries, stored.data)
