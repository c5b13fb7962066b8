"""The public corpora, by name: from `TAGWREN_DATA`, from the cache, or downloaded."""

import gzip
import hashlib
import logging
import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from tagwren.corpus import sample
from tagwren.io import Progress, StrPath, TagwrenError, cache_dir, silent

UPSTREAM = "https://raw.githubusercontent.com/"
"""`TAGWREN_MIRROR` names another server with the same paths."""

_log = logging.getLogger(__name__)


class UnavailableError(TagwrenError):
    """A corpus is not on this machine, and cannot be downloaded now."""


@dataclass(frozen=True)
class Part:
    file: str
    sha256: str
    """Of the plain file, as it is kept."""
    upstream: str
    """Its folder under `UPSTREAM`."""


@dataclass(frozen=True)
class Dataset:
    folder: str
    about: str
    credit: str
    licence: str
    parts: dict[str, Part]


@dataclass(frozen=True)
class Listing:
    """A corpus, and where this machine holds each part. The files are not verified."""

    name: str
    about: str
    credit: str
    licence: str
    paths: dict[str, Path | None]

    @property
    def present(self) -> bool:
        return all(self.paths.values())

    def to_json(self) -> dict[str, object]:
        paths = {part: path and str(path) for part, path in self.paths.items()}
        return vars(self) | {"present": self.present, "paths": paths}


_EWT = "UniversalDependencies/UD_English-EWT/r2.16/"
_UNER_EWT = "UniversalNER/UNER_English-EWT/8ed072de2fd24022cc62458997fe96a8fe191ea4/"
_UNER_PUD = "UniversalNER/UNER_English-PUD/07ea0553144e3fcf3d6633efe2a075b725a0d262/"
_WNUT = "leondz/emerging_entities_17/e52a2d2a71ac1a051ca2d532eef28653c5c02603/"
_SNIPS = (
    "sonos/nlu-benchmark/b86ac7f1577868c42158d0dec77db50956046696/2017-06-custom-intent-engines/"
)

DATASETS = {
    "ewt": Dataset(
        "ud-english-ewt",
        "Parts of speech in English web text",
        "Universal Dependencies English Web Treebank 2.16, Silveira et al. 2014",
        "CC BY-SA 4.0",
        {
            "train": Part(
                "en_ewt-ud-train.conllu",
                "3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b",
                _EWT,
            ),
            "dev": Part(
                "en_ewt-ud-dev.conllu",
                "531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6",
                _EWT,
            ),
            "test": Part(
                "en_ewt-ud-test.conllu",
                "e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd",
                _EWT,
            ),
        },
    ),
    "uner": Dataset(
        "uner-english",
        "People, places and organisations",
        "Universal NER, Mayhew et al. 2024",
        "CC BY-SA 4.0 (pud: 3.0)",
        {
            "dev": Part(
                "en_ewt-ud-dev.iob2",
                "0cafd881cf31d39897b6d588420fab8fbbe4423d271725c59921ac9dd49c0713",
                _UNER_EWT,
            ),
            "test": Part(
                "en_ewt-ud-test.iob2",
                "821ad826d5f503ac03b4edc3fbc2174f21fbb005ec25863caf2051c434616d6e",
                _UNER_EWT,
            ),
            "pud": Part(
                "en_pud-ud-test.iob2",
                "71fc0e18011e930f9a1a2fb68089d732eb2035a5840677d300626c8a1dedd2fb",
                _UNER_PUD,
            ),
        },
    ),
    "wnut17": Dataset(
        "wnut17",
        "Names in noisy user text",
        "WNUT 2017, Derczynski et al. 2017",
        "CC BY 4.0",
        {
            "train": Part(
                "wnut17train.conll",
                "731820e13f71af324c6b55a1575ec2ce59fbaa2a0806f8f0400b98d56cd6a7a5",
                _WNUT,
            ),
            "dev": Part(
                "emerging.dev.conll",
                "e053b752b8155113ca66e7db08af5f2f5f43ab993694e4774f1ec5bad42312d8",
                _WNUT,
            ),
            "test": Part(
                "emerging.test.annotated",
                "2aa79b764e56ec9264a1b30fdd9b70195bd00ff400b62edd8f399d5f13c178f0",
                _WNUT,
            ),
        },
    ),
    "snips": Dataset(
        "snips-slots",
        "Slots in voice commands",
        "Snips NLU benchmark, Coucke et al. 2018",
        "CC0",
        {
            "train": Part(
                "snips-train.bio",
                "d52f8c510b07b0302d24e143c0c1bde31b261ce6e471b1abd1e157935033453f",
                _SNIPS,
            ),
            "test": Part(
                "snips-test.bio",
                "581caa4e7cdb932039d96ea3dac20e405a3798d4ce36b784180d580d501a17b4",
                _SNIPS,
            ),
        },
    ),
}
_SAMPLES = {"pos": sample.POS, "slots": sample.SLOTS}


def resolve(path: StrPath, progress: Progress = silent) -> Path:
    """The file that a name like `ewt:train` stands for. Any other path is returned as it is."""
    short = re.fullmatch(r"(\w+):(\w*)", os.fspath(path))
    name, part = short.groups() if short else (os.fspath(path), "")
    name, part = name.lower(), part.lower()
    if name not in (*DATASETS, "sample") or Path(path).exists():
        return Path(path)
    parts = _SAMPLES if name == "sample" else DATASETS[name].parts
    if part not in parts:
        choices = ", ".join(f"{name}:{known}" for known in parts)
        raise TagwrenError(f"There is no file {path}. For that corpus, use one of {choices}.")
    return _SAMPLES[part] if name == "sample" else _obtain(name, part, progress, offline=False)


def get(name: str, progress: Progress = silent, offline: bool = False) -> dict[str, Path]:
    """Each part of a corpus, such as `train`, with its checksum verified."""
    if (name := _short_name(name)) == "sample":
        return dict(_SAMPLES)
    return {part: _obtain(name, part, progress, offline) for part in DATASETS[name].parts}


def describe(name: str) -> Listing:
    if (name := _short_name(name)) == "sample":
        about = "A few sentences of parts of speech, and of slots"
        return Listing(name, about, "Bundled, and model-labelled", "MIT", dict(_SAMPLES))
    dataset = DATASETS[name]
    paths = {part: _find(name, part) for part in dataset.parts}
    return Listing(name, dataset.about, dataset.credit, dataset.licence, paths)


def survey() -> list[Listing]:
    return [describe(name) for name in (*DATASETS, "sample")]


def _short_name(name: str) -> str:
    """A corpus also goes by its folder's name, and by that of a part."""
    known = {dataset.folder: short for short, dataset in DATASETS.items()}
    known |= {short: short for short in (*DATASETS, "sample")}
    if (corpus := name.lower().partition(":")[0]) not in known:
        raise TagwrenError(f"There is no corpus {name!r}. Use one of {', '.join(DATASETS)}.")
    return known[corpus]


def _find(name: str, part: str) -> Path | None:
    dataset = DATASETS[name]
    file = dataset.parts[part].file
    if root := os.environ.get("TAGWREN_DATA"):
        for folder in (Path(root).expanduser() / dataset.folder, Path(root).expanduser()):
            for path in (folder / file, folder / f"{file}.gz"):
                if path.is_file():
                    return path
    return path if (path := _cache_path(name, part)).is_file() else None


def _cache_path(name: str, part: str) -> Path:
    return cache_dir("corpora") / DATASETS[name].folder / DATASETS[name].parts[part].file


def _sha256(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return ""


def _obtain(name: str, part: str, progress: Progress, offline: bool) -> Path:
    wanted = DATASETS[name].parts[part]
    path = _find(name, part)
    if path and _sha256(path) == wanted.sha256:
        return path
    if path and path != _cache_path(name, part):
        raise TagwrenError(
            f"{path} is not the published {name}:{part}: its checksum differs. Replace it, or "
            "give its path in place of the name to use it as it is."
        )
    advice = f"put {DATASETS[name].folder}/{wanted.file} in the folder that TAGWREN_DATA names"
    if offline:
        raise UnavailableError(
            f"{name}:{part} is not on this machine. Run `tagwren data get {name}`, or {advice}."
        )

    from tagwren.corpus import download

    target = _cache_path(name, part)
    folder = os.environ.get("TAGWREN_MIRROR", UPSTREAM).rstrip("/") + "/" + wanted.upstream
    _log.info(f"Downloading {name}:{part} to {target}.")
    try:
        if name == "snips":
            download.snips(folder, part, wanted.sha256, target, progress)
        else:
            download.file(folder + wanted.file, wanted.sha256, target, progress)
    except download.DownloadError as error:
        raise UnavailableError(
            f"Cannot download {name}:{part}: {error}. Try again later, or {advice}."
        ) from error
    return target
