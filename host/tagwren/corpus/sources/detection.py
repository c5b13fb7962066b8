"""Which format a file or folder is in."""

import os
from collections.abc import Iterator
from pathlib import Path

from tagwren.corpus.document import Document
from tagwren.corpus.formats import FORMATS
from tagwren.corpus.formats.format import DocumentFormat, Match
from tagwren.corpus.parts import part_named
from tagwren.io import TagwrenError

_MAX_FILES_IN_FOLDER = 500
_NOT_SOUGHT = ("hassil", "yaml", "brat")
_DOCUMENT_SUFFIXES = {".json", ".jsonl", ".yml", ".yaml", ".md", ".csv", ".tsv"}


def match(name: str, document: Document) -> Match:
    format = FORMATS[name]
    if isinstance(format, DocumentFormat):
        return format.match(document)
    return Match.NONE if document.is_folder else format.match(document.head)


def detect(document: Document, asked: str | None) -> tuple[str, list[Document]]:
    """The format's name, and what it is to read: the document itself, or a folder's files."""
    if document.is_folder:
        whole = _best(document, [asked] if asked else list(FORMATS.names))
        return (whole, [document]) if whole else _search(document, asked)
    if asked is None:
        return _best(document, list(FORMATS.names)) or "text", [document]
    finer = [name for name in _documents() if _refines(name, asked, document)]
    return _best(document, finer) or asked, [document]


def _refines(name: str, asked: str, document: Document) -> bool:
    format = FORMATS[name]
    if not isinstance(format, DocumentFormat) or asked not in format.refines:
        return False
    return document.head.intents or not format.has_intents


def _documents() -> list[str]:
    return [name for name in FORMATS.names if isinstance(FORMATS[name], DocumentFormat)]


def _best(document: Document, names: list[str]) -> str | None:
    best, strongest = None, Match.NONE
    for name in names:
        if (strength := match(name, document)) > strongest:
            best, strongest = name, strength
        if strongest == Match.CERTAIN:
            break
    return best


def _search(folder: Document, asked: str | None) -> tuple[str, list[Document]]:
    """The documents in a folder. A name like `train.json` says which part one is."""
    names = [name for name in _documents() if asked in (None, name) and name not in _NOT_SOUGHT]
    found: dict[str, list[Document]] = {}
    for path in list(_files(folder)):
        try:
            file = folder.sibling(path, str(path))
            name = _best(file, names)
        except TagwrenError:
            if _DOCUMENT_SUFFIXES.intersection(path.suffixes):
                raise
            name = None
        if name is None:
            folder.passed_over.append(str(path.relative_to(folder.path)))
        else:
            file.part = part_named(str(path.relative_to(folder.path)))
            found.setdefault(name, []).append(file)
    if not found:
        raise TagwrenError(f"Cannot read {folder.name}: it is a folder. Name a file in it.")
    if len(found) > 1:
        raise TagwrenError(
            f"{folder.name} holds files of several formats: {', '.join(found)}. Choose one with "
            "--format, or name the files."
        )
    return found.popitem()


def _files(folder: Document) -> Iterator[Path]:
    count = 0
    for place, folders, names in os.walk(folder.path):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if (count := count + len(names) + len(folders)) > _MAX_FILES_IN_FOLDER:
            raise TagwrenError(
                f"Cannot read {folder.name}: it is a folder of over {_MAX_FILES_IN_FOLDER} files. "
                "Name a file or a folder in it."
            )
        paths = (Path(place, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, paths)
