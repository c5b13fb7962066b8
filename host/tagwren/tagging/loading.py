"""Finding a model, by its path or by a ready model's name, and opening it."""

from pathlib import Path

from tagwren.io import FileKind, StrPath, bundled
from tagwren.modelfile.header import MAX_MODEL_BYTES
from tagwren.tagging.tagger import ModelError, Tagger

SUFFIX = ".twm"
MODEL_FILE = FileKind("a model", rb"\A\x89TWM")
_READY = "firmware_models"


def ready_names() -> list[str]:
    """Such as `penn/maxent-64KB`."""
    paths = sorted(bundled(_READY).glob(f"*/*{SUFFIX}"), key=lambda p: (p.parent, p.stat().st_size))
    return [f"{path.parent.name}/{path.stem}" for path in paths]


def locate(name: StrPath) -> Path:
    """The path itself if it exists, else the ready model or folder of that name if there is one."""
    path = Path(name)
    if path.exists():
        return path
    wanted = path.as_posix().removeprefix(f"{_READY}/").removesuffix(SUFFIX).casefold()
    for ready in ready_names():
        folder, model = ready.split("/")
        if wanted == ready.casefold():
            return bundled(_READY, folder, model + SUFFIX)
        if wanted == folder.casefold():
            return bundled(_READY, folder)
    return path


def is_ready_folder(name: StrPath) -> bool:
    return locate(name).parent == bundled(_READY)


def load(path: StrPath) -> Tagger:
    """Opens a .twm file, or a ready model such as `penn/maxent-64KB`."""
    found = locate(path)
    if found.is_dir():
        example = next(iter(sorted(found.glob(f"*{SUFFIX}"))), None)
        hint = f", such as {Path(path) / example.name}" if example else ""
        raise ModelError(f"{path} is a folder. Name one model{hint}.")
    try:
        with found.open("rb") as file:
            data = file.read(MAX_MODEL_BYTES)
    except FileNotFoundError:
        ready = ", ".join(ready_names())
        raise ModelError(f"There is no model {path}. The ready ones are: {ready}.") from None
    except OSError as error:
        raise ModelError(f"Cannot read the model {path}: {error.strerror}.") from error
    return Tagger(data, str(path))
