"""The public corpora, by name: from `TAGWREN_DATA`, from the cache, or downloaded."""

import gzip
import hashlib
import logging
import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from tagwren.io import Progress, StrPath, TagwrenError, cache_dir, silent, write_bytes

UPSTREAM = "https://raw.githubusercontent.com/"
"""`TAGWREN_MIRROR` names another server with the same paths."""

_log = logging.getLogger(__name__)


class UnavailableError(TagwrenError):
    """A corpus is not on this machine, and cannot be downloaded now."""


@dataclass(frozen=True)
class Dataset:
    folder: str
    about: str
    credit: str
    licence: str
    parts: dict[str, str]
    """Each part's path under `UPSTREAM`."""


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
        {part: f"{_EWT}en_ewt-ud-{part}.conllu" for part in ("train", "dev", "test")},
    ),
    "uner": Dataset(
        "uner-english",
        "People, places and organisations",
        "Universal NER, Mayhew et al. 2024",
        "CC BY-SA 4.0 (pud: 3.0)",
        {
            "dev": f"{_UNER_EWT}en_ewt-ud-dev.iob2",
            "test": f"{_UNER_EWT}en_ewt-ud-test.iob2",
            "pud": f"{_UNER_PUD}en_pud-ud-test.iob2",
        },
    ),
    "wnut17": Dataset(
        "wnut17",
        "Names in noisy user text",
        "WNUT 2017, Derczynski et al. 2017",
        "CC BY 4.0",
        {
            "train": f"{_WNUT}wnut17train.conll",
            "dev": f"{_WNUT}emerging.dev.conll",
            "test": f"{_WNUT}emerging.test.annotated",
        },
    ),
    "snips": Dataset(
        "snips-slots",
        "Slots in voice commands",
        "Snips NLU benchmark, Coucke et al. 2018",
        "CC0",
        # Upstream has no such files: they are converted from the JSON in that folder.
        {part: f"{_SNIPS}snips-{part}.bio" for part in ("train", "test")},
    ),
}
# The SHA-256 of each file, unpacked.
CHECKSUMS = {
    "ewt:train": "3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b",
    "ewt:dev": "531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6",
    "ewt:test": "e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd",
    "uner:dev": "0cafd881cf31d39897b6d588420fab8fbbe4423d271725c59921ac9dd49c0713",
    "uner:test": "821ad826d5f503ac03b4edc3fbc2174f21fbb005ec25863caf2051c434616d6e",
    "uner:pud": "71fc0e18011e930f9a1a2fb68089d732eb2035a5840677d300626c8a1dedd2fb",
    "wnut17:train": "731820e13f71af324c6b55a1575ec2ce59fbaa2a0806f8f0400b98d56cd6a7a5",
    "wnut17:dev": "e053b752b8155113ca66e7db08af5f2f5f43ab993694e4774f1ec5bad42312d8",
    "wnut17:test": "2aa79b764e56ec9264a1b30fdd9b70195bd00ff400b62edd8f399d5f13c178f0",
    "snips:train": "d52f8c510b07b0302d24e143c0c1bde31b261ce6e471b1abd1e157935033453f",
    "snips:test": "581caa4e7cdb932039d96ea3dac20e405a3798d4ce36b784180d580d501a17b4",
}
# Written and labelled by a language model, to try commands with no download.
_SAMPLES = {
    "pos": Path(__file__).parent / "samples/pos.conllu",
    "slots": Path(__file__).parent / "samples/slots.txt",
}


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
    return _SAMPLES[part] if name == "sample" else _obtain(name, part, progress)


def get(name: str, progress: Progress = silent) -> dict[str, Path]:
    """Each part of a corpus, such as `train`, with its checksum verified."""
    if (name := _short_name(name)) == "sample":
        return dict(_SAMPLES)
    return {part: _obtain(name, part, progress) for part in DATASETS[name].parts}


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
    """A corpus also goes by its folder's name, and by a part's, such as `ewt:dev`."""
    known = {dataset.folder: short for short, dataset in DATASETS.items()}
    known |= {short: short for short in (*DATASETS, "sample")}
    if (corpus := name.lower().partition(":")[0]) not in known:
        raise TagwrenError(f"There is no corpus {name!r}. Use one of {', '.join(DATASETS)}.")
    return known[corpus]


def _relative_path(name: str, part: str) -> Path:
    return Path(DATASETS[name].folder, Path(DATASETS[name].parts[part]).name)


def _find(name: str, part: str) -> Path | None:
    file = _relative_path(name, part)
    if root := os.environ.get("TAGWREN_DATA"):
        for place in (file, f"{file}.gz", file.name, f"{file.name}.gz"):
            if (path := Path(root).expanduser() / place).is_file():
                return path
    return path if (path := cache_dir("corpora") / file).is_file() else None


def _sha256(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return ""


def _obtain(name: str, part: str, progress: Progress) -> Path:
    checksum, path = CHECKSUMS[f"{name}:{part}"], _find(name, part)
    if path and _sha256(path) == checksum:
        return path
    file = _relative_path(name, part)
    cached = cache_dir("corpora") / file
    if path and path != cached:
        raise TagwrenError(
            f"{path} is not the published {name}:{part}: its checksum differs. Replace it, or "
            "give its path in place of the name to use it as it is."
        )

    from tagwren.corpus import download

    url = os.environ.get("TAGWREN_MIRROR", UPSTREAM).rstrip("/") + "/" + DATASETS[name].parts[part]
    fetch = download.fetch_snips if name == "snips" else download.fetch
    _log.info(f"Downloading {name}:{part} to {cached}.")
    try:
        data = fetch(url, progress)
        if hashlib.sha256(data).hexdigest() != checksum:
            raise download.DownloadError("what arrived does not have the published checksum")
    except download.DownloadError as error:
        raise UnavailableError(
            f"Cannot download {name}:{part}: {error}. Try again later, or put {file} in the "
            "folder that TAGWREN_DATA names."
        ) from error
    write_bytes(cached, data)
    return cached
