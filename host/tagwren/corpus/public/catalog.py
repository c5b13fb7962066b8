"""The public corpora, by name: from `TAGWREN_DATA`, from the cache, or downloaded."""

import gzip
import hashlib
import logging
import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tagwren.corpus.public.datasets import CHECKSUMS, DATASETS
from tagwren.io import Progress, StrPath, TagwrenError, cache_dir, silent, write_bytes

UPSTREAM = "https://raw.githubusercontent.com/"
"""`TAGWREN_MIRROR` names another server with the same paths."""

_log = logging.getLogger(__name__)


class UnavailableError(TagwrenError):
    """A corpus is not on this machine, and cannot be downloaded now."""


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


class Location(NamedTuple):
    path: Path
    part: str = ""
    """The part that a name asks for, if other parts share its file or folder."""
    published: bool = False


# Written and labelled by a language model, to try commands with no download.
_SAMPLES = {
    "pos": Path(__file__).parent / "samples/pos.conllu",
    "slots": Path(__file__).parent / "samples/slots.txt",
}


def resolve(path: StrPath, progress: Progress = silent) -> Path:
    """The file that a name like `ewt:train` stands for. Any other path is returned as it is."""
    return locate(path, progress).path


def locate(path: StrPath, progress: Progress = silent, *, intents: bool = False) -> Location:
    """As `resolve`. With `intents`, Snips comes as its publishers wrote it, and not as columns."""
    short = re.fullmatch(r"([\w-]+):(\w*)", os.fspath(path))
    name, part = short.groups() if short else (os.fspath(path), "")
    name, part = name.lower(), part.lower()
    if name not in (*DATASETS, "sample") or Path(path).exists():
        return Location(Path(path))
    parts = _SAMPLES if name == "sample" else DATASETS[name].parts
    if part not in parts:
        choices = ", ".join(f"{name}:{known}" for known in parts)
        raise TagwrenError(f"There is no file {path}. For that corpus, use one of {choices}.")
    if name == "sample":
        return Location(_SAMPLES[part])
    name = "snips-json" if name == "snips" and intents else name
    # One folder may need another, as templates need the names in their tests' fixtures.
    found = get(name, progress)[part] if DATASETS[name].files else _obtain(name, part, progress)
    is_shared = len(set(DATASETS[name].parts.values())) < len(DATASETS[name].parts)
    return Location(found, part if is_shared else "", published=True)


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
    dataset = DATASETS[name]
    return Path(dataset.folder, dataset.saved_as.get(part, Path(dataset.parts[part]).name))


def _plain_or_packed(path: Path) -> Path | None:
    return next((file for file in (path, Path(f"{path}.gz")) if file.is_file()), None)


def _files(name: str, part: str, folder: Path) -> dict[str, Path | None]:
    """The files of a part that is a folder."""
    names = (Path(file).name for file in DATASETS[name].files[part])
    return {file: _plain_or_packed(folder / file) for file in names}


def _find(name: str, part: str) -> Path | None:
    file, is_folder = _relative_path(name, part), part in DATASETS[name].files
    if root := os.environ.get("TAGWREN_DATA"):
        top = Path(root).expanduser()
        if is_folder and any(_files(name, part, top / file).values()):
            return top / file
        if not is_folder and (
            path := _plain_or_packed(top / file) or _plain_or_packed(top / file.name)
        ):
            return path
    path = cache_dir("corpora") / file
    is_cached = all(_files(name, part, path).values()) if is_folder else path.is_file()
    return path if is_cached else None


def _checksum(name: str, part: str, path: Path) -> str:
    if part not in DATASETS[name].files:
        return _sha256(path)
    files = _files(name, part, path)
    return _sum_of_sums({file: _sha256(found) for file, found in files.items() if found})


def _sum_of_sums(sums: dict[str, str]) -> str:
    listing = "".join(f"{sums[file]}  {file}\n" for file in sorted(sums))
    return hashlib.sha256(listing.encode()).hexdigest()


def _sha256(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return ""


def _obtain(name: str, part: str, progress: Progress) -> Path:
    checksum, path = CHECKSUMS[f"{name}:{part}"], _find(name, part)
    if path and _checksum(name, part, path) == checksum:
        return path
    file = _relative_path(name, part)
    cached = cache_dir("corpora") / file
    if path and path != cached:
        raise TagwrenError(
            f"{path} is not the published {name}:{part}: its checksum differs. Replace it, or "
            "give its path in place of the name to use it as it is."
        )

    from tagwren.corpus.public import download

    url = os.environ.get("TAGWREN_MIRROR", UPSTREAM).rstrip("/") + "/" + DATASETS[name].parts[part]
    fetch = download.fetch_snips if name == "snips" else download.fetch
    _log.info(f"Downloading {name}:{part} to {cached}.")
    try:
        if part in DATASETS[name].files:
            files = download.fetch_all(url, DATASETS[name].files[part], progress)
            arrived = _sum_of_sums({f: hashlib.sha256(d).hexdigest() for f, d in files.items()})
        else:
            files = {".": fetch(url, progress)}
            arrived = hashlib.sha256(files["."]).hexdigest()
        if arrived != checksum:
            raise download.DownloadError("what arrived does not have the published checksum")
    except download.DownloadError as error:
        raise UnavailableError(
            f"Cannot download {name}:{part}: {error}. Try again later, or put {file} in the "
            "folder that TAGWREN_DATA names."
        ) from error
    for inner, data in files.items():
        write_bytes(cached / inner, data)
    return cached
