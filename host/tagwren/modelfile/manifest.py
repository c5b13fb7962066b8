"""A folder of models, and the manifest that gives their task and scores."""

import hashlib
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tagwren.errors import TagwrenError
from tagwren.files import StrPath, write_json
from tagwren.modelfile.loading import SUFFIX, load, locate
from tagwren.modelfile.tagger import Tagger
from tagwren.textfile import read_json

MANIFEST_NAME = "manifest.json"
MANIFEST_VERSION = 1
_SCORES = ("dev_score", "float_dev_score", "test_score")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """One model. Scores are measured, and only those of one `task` can be compared."""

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

    def to_json(self) -> dict[str, Any]:
        facts = {key: value for key, value in vars(self).items() if key not in ("name", "path")}
        return {"name": self.name, "file": self.path.name} | facts


@dataclass(frozen=True)
class Manifest:
    """`data` says what the models learned from: files or credit, and licence."""

    folder: Path
    models: tuple[Entry, ...]
    data: dict[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        models = [entry.to_json() for entry in self.models]
        return {
            "version": MANIFEST_VERSION,
            "source": "measured",
            "data": self.data,
            "models": models,
        }

    def write(self) -> None:
        write_json(self.folder / MANIFEST_NAME, self.to_json())


def describe(tagger: Tagger, path: Path, **recorded: Any) -> Entry:
    info = tagger.info
    tags = hashlib.sha256("\0".join(sorted(info.tags)).encode()).hexdigest()[:6]
    task = f"{info.label or 'label'} ({len(info.tags)} tags, set {tags})"
    metric = "f1" if info.spans else "accuracy"
    facts = (info.learner, info.layout, info.features, info.bytes, info.crc32)
    return Entry(path.stem, path, task, metric, *facts, **recorded)


def read_models(folder: StrPath) -> Manifest:
    """Every model in a folder, or in a ready one such as `penn`, the smallest first.

    Facts come from the files. The manifest adds scores, to the files whose CRC it records.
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
    data, records = _read_manifest(paths[0].parent / MANIFEST_NAME)
    listed = {record["file"] for record in records.values()}
    entries = []
    for path in paths:
        tagger = load(path)
        record = records.get(tagger.info.crc32, {})
        if not record and path.name in listed:
            _log.warning("%s has changed since its manifest was written: it has no score.", path)
        recorded = {k: record[k] for k in (*_SCORES, "settings") if k in record}
        entries.append(describe(tagger, path, **recorded))
    if found.is_dir():
        for name in sorted(listed - {path.name for path in paths}):
            _log.warning("%s is in the manifest but not in %s.", name, found)
    return Manifest(paths[0].parent, tuple(sorted(entries, key=lambda e: (e.bytes, e.name))), data)


def _read_manifest(path: Path) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    if not path.exists():
        return {}, {}
    stored = read_json(path)
    try:
        if stored["version"] > MANIFEST_VERSION:
            raise TagwrenError(f"{path} was written by a newer Tagwren. Upgrade to read it.")
        records = {str(r["crc32"]): r | {"file": str(r["file"])} for r in stored["models"]}
        scores = [r.get(key) for r in records.values() for key in _SCORES]
        if not all(score is None or 0 <= score <= 1 for score in scores):
            raise TagwrenError(f"{path} has a score that is not a fraction from 0 to 1. Mend it.")
        return dict(stored.get("data", {})), records
    except (KeyError, TypeError, ValueError) as error:
        raise TagwrenError(
            f"{path} is not a Tagwren manifest. Run `tagwren sweep` again to write one."
        ) from error
