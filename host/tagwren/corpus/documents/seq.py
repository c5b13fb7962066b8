"""A folder with sentences in `seq.in`, their slots in `seq.out` and their intents in `label`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tagwren.corpus.document import Document
from tagwren.corpus.example import Example, Notes, as_name
from tagwren.corpus.formats.format import DocumentFormat, Match
from tagwren.corpus.parts import part_named
from tagwren.corpus.tables.delimited import split
from tagwren.io import TagwrenError
from tagwren.text.spans import OUTSIDE


def _file(folder: Path, name: str) -> Path | None:
    return next((path for path in (folder / name, folder / f"{name}.gz") if path.is_file()), None)


def _folders(top: Path) -> list[Path]:
    if _file(top, "seq.in"):
        return [top]
    return [path for path in sorted(top.iterdir()) if path.is_dir() and _file(path, "seq.in")]


def _match(folder: Document) -> Match:
    return Match.CERTAIN if folder.is_folder and _folders(folder.path) else Match.NONE


def _read(documents: Sequence[Document], notes: Notes) -> Iterator[Example]:
    for top in documents:
        if not _match(top):
            raise TagwrenError(f"{top.name} is not a folder with seq.in, seq.out and label.")
        folders = _folders(top.path)
        has_parts = folders != [top.path] and any(part_named(path.name) for path in folders)
        for folder in folders:
            part = part_named(folder.name) if has_parts else ""
            if has_parts and not part:
                notes.left_out[f"the folder {folder.name}"] += 1
            else:
                yield from _read_folder(top, folder, part)


def _read_folder(top: Document, folder: Path, part: str) -> Iterator[Example]:
    paths = {name: _file(folder, name) for name in ("seq.in", "seq.out", "label")}
    files = {name: top.sibling(path, str(path)) for name, path in paths.items() if path}
    if len(files) == 1 and top.head.labelled:
        raise TagwrenError(f"{folder} has seq.in, but no seq.out or label. Add them beside it.")
    lines = {name: file.text().rstrip().split("\n") for name, file in files.items()}
    count = len(lines["seq.in"])
    for name, file in files.items():
        if name != "seq.in":
            file.require_valid_bytes()
        if len(lines[name]) != count:
            raise TagwrenError(
                f"{file.name}, line {min(count, len(lines[name])) + 1}: this file has "
                f"{len(lines[name]):,} lines and seq.in has {count:,}. Make them match."
            )
    files["seq.in"].part = part
    columns = (lines.get(name, [None] * count) for name in paths)
    for number, cells in enumerate(zip(*columns, strict=True), 1):
        if any(cell and cell.strip() for cell in cells):
            yield files["seq.in"].example(f"line {number}", _example, *cells)


def _example(text: str, slots: str | None, intent: str | None) -> Example:
    tokens = split(text, None)
    labels = [OUTSIDE] * len(tokens) if slots is None else split(slots, None)
    if len(tokens) != len(labels):
        raise ValueError(f"there are {len(tokens)} tokens here, and {len(labels)} tags in seq.out")
    name = None if intent is None else as_name(intent, "the intent in the file label")
    return Example(text, intent=name, rows=list(zip(tokens, labels, strict=True)))


SEQ = DocumentFormat(_match, _read, has_intents=True)
