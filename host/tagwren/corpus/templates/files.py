"""Which files hold templates, tests and fixtures."""

import re
from contextlib import suppress
from pathlib import Path

from tagwren.io import TagwrenError, textfile

_SUFFIXES = (".yaml", ".yml", ".yaml.gz", ".yml.gz")
_HEAD_CHARACTERS = 1 << 18
_TOP_KEY = re.compile(r"""^["']?(intents|tests|lists|expansion_rules|skip_words)["']? *:""", re.M)
_SENTENCES_KEY = re.compile(r"""\bsentences["']? *:""")


def kind_of(path: Path, encoding: str | None = None) -> str | None:
    """`templates`, `tests` or None, from the start of a file or of a folder's files."""
    if path.is_dir():
        kinds = (kind_of(file, encoding) for file in yaml_files(path) if file.name[0] != "_")
        return next(filter(None, kinds), None)
    head = ""
    with suppress(TagwrenError, OSError):
        if path.is_file():  # A pipe can be read only once.
            for piece in textfile.iter_text(path, encoding=encoding, lenient=True):
                if len(head := head + piece) > _HEAD_CHARACTERS:
                    break
    keys = set(_TOP_KEY.findall(head))
    if not _SENTENCES_KEY.search(head):
        # Rasa's domain has intents too, and a line of prose may start with `lists:`.
        keys = keys - {"intents", "tests"} if path.name.lower().endswith(_SUFFIXES) else set()
    return "tests" if "tests" in keys else "templates" if keys else None


def yaml_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.exists() else []
    try:
        files = [file for file in path.iterdir() if file.name.lower().endswith(_SUFFIXES)]
    except OSError as error:
        raise TagwrenError(f"Cannot list {path}: {error.strerror}. Check its mode.") from error
    return sorted(file for file in files if file.name[0] != "." and file.is_file())


def template_files(path: Path) -> list[Path]:
    """A file on its own still needs the rules and lists that its folder shares."""
    common = None if path.is_dir() else _named(path.parent, "_common")
    files = [file for file in yaml_files(path) if not file.name.startswith("_fixtures.")]
    return [common, *files] if common and common not in files else files


def sibling(path: Path, name: str) -> Path | None:
    """The folder `sentences` or `tests` beside a path's own, with or without a language in it."""
    folder = (path if path.is_dir() else path.parent).resolve()
    places = (folder.parent / name, folder.parent.parent / name / folder.name)
    return next((place for place in places if place.is_dir() and yaml_files(place)), None)


def fixtures_file(path: Path) -> Path | None:
    folders = (path if path.is_dir() else path.parent, sibling(path, "tests"))
    return next(filter(None, (_named(folder, "_fixtures") for folder in folders if folder)), None)


def _named(folder: Path, stem: str) -> Path | None:
    return next(filter(Path.is_file, (folder / (stem + suffix) for suffix in _SUFFIXES)), None)
