"""brat's standoff files: the spans in `a.ann` count the characters of `a.txt` beside it."""

import itertools
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tagwren.corpus.document import Document
from tagwren.corpus.example import Example, Mark, Notes
from tagwren.corpus.formats.format import DocumentFormat, Match
from tagwren.corpus.marks.labelling import UNKNOWN
from tagwren.corpus.marks.offsets import find_quoted, require_quoted
from tagwren.corpus.marks.sentences import OVERLAPS, sentence_bounds, sentences, without_overlaps
from tagwren.corpus.parts import part_named
from tagwren.io import TagwrenError

MAX_DOCUMENTS = 100_000

_SPAN = re.compile(r"T\S*\t(\S+) (\d{1,10} \d{1,10}(?:;\d{1,10} \d{1,10})*)(?:\t(.*)|\s*$)")
_OTHER = re.compile(r"([REAMN#]\d+|\*)\t")
_OFFSETS = re.compile(r"\s(\d{1,10})\s+\d+")
_KINDS = {
    **{"R": "relations", "*": "relations", "E": "events", "N": "links", "#": "notes"},
    **dict.fromkeys("AM", "attributes"),
}
_USUAL_PLACES = ("*.ann", "*/*.ann", "*/*/*.ann", "*.ann.gz")


class _Span(NamedTuple):
    kind: str
    fragments: list[tuple[int, int]]
    quoted: str | None


def _beside(path: Path, suffix: str) -> Path | None:
    name = Path(path.name.removesuffix(".gz")).stem + suffix
    paths = (path.parent / name, path.parent / f"{name}.gz")
    return next((path for path in paths if path.is_file()), None)


def _is_text(file: Document) -> bool:
    return ".txt" in file.path.suffixes[-2:] and _beside(file.path, ".ann") is not None


def _match(file: Document) -> Match:
    if file.is_folder:
        found = any(next(file.path.glob(pattern), None) for pattern in _USUAL_PLACES)
    elif _is_text(file):
        found = file.head.labelled
    else:
        is_named = file.path.suffix == ".ann" and _beside(file.path, ".txt") is not None
        spans, others = file.head.share(_SPAN.match), file.head.share(_OTHER.match)
        found = is_named or (spans > 0 and spans + others > 0.5)
    return Match.CERTAIN if found else Match.NONE


def _read(files: Sequence[Document], notes: Notes) -> Iterator[Example]:
    named = {file.path for file in files}
    for file in files:
        if not file.is_folder:
            path = _beside(file.path, ".ann") if _is_text(file) else None
            if path in named:  # As by `brat/*`.
                continue
            yield from _document(file.sibling(path, str(path)) if path else file, notes)
            continue
        found = (p for p in file.path.rglob("*.ann*") if p.name.endswith((".ann", ".ann.gz")))
        paths = sorted(itertools.islice(found, MAX_DOCUMENTS + 1))
        if len(paths) > MAX_DOCUMENTS:
            raise TagwrenError(f"{file.name} is over the limit of {MAX_DOCUMENTS:,} documents.")
        for path in (path for path in paths if not path.name.startswith(".")):
            document = file.sibling(path, str(path))
            document.part = part_named(str(path.parent.relative_to(file.path)))
            yield from _document(document, notes)
        texts = (path for path in file.path.rglob("*.txt") if not _beside(path, ".ann"))
        notes.left_out["texts with no .ann file"] += sum(1 for _ in texts)


def _document(file: Document, notes: Notes) -> Iterator[Example]:
    if not (path := _beside(file.path, ".txt")) or path == file.path:
        raise TagwrenError(
            f"{file.name} holds brat's annotations, whose text is missing. Put it beside them, as "
            f"{Path(file.path.name.removesuffix('.gz')).stem}.txt."
        )
    written = file.sibling(path, str(path))
    text, spans = written.text(), {}
    written.require_valid_bytes()
    file.require_valid_bytes()
    spoiled: list[int] = []
    for number, line in enumerate(file.lines(), 1):
        if found := _SPAN.match(line):
            pairs = (pair.split() for pair in found[2].split(";"))
            quoted = (found[3] or "").strip() or None
            spans[number] = _Span(found[1], [(int(a), int(b)) for a, b in pairs], quoted)
        elif line[:1] in _KINDS and "\t" in line.strip():
            notes.left_out[_KINDS[line[0]]] += 1
        elif line.strip() and file.head.labelled:
            fault = "this should be a span, like T1⇥LOC 3 7⇥Oslo, or another of brat's lines"
            spoiled += map(int, _OFFSETS.findall(line)[:1])
            yield Example(part=file.part, place=f"{file.name}, line {number}", fault=fault)
    text = _as_annotated(text, list(spans.values()))
    marks = []
    for number, span in spans.items():
        one = file.example(f"line {number}", _marked, text, span, notes)
        marks += one.marks
        if one.fault and file.head.labelled:
            spoiled.append(span.fragments[0][0])
            yield one
    notes.remarks["documents with no span are taken to have none"] += not spans
    marks, dropped = without_overlaps(marks)
    notes.left_out[OVERLAPS] += dropped
    whole = Example(text, marks, part=file.part, place=file.name, by_offsets=True)
    bounds = sentence_bounds(text, whole.marks)
    # A sentence that lost a span would teach that its words are outside.
    lost = {bisect_right(bounds, start, key=lambda bound: bound[1]) for start in spoiled}
    yield from sentences(whole, (bound for n, bound in enumerate(bounds) if n not in lost))


def _as_annotated(text: str, spans: list[_Span]) -> str:
    """The text as the offsets count it.

    They count a byte-order mark and both characters of a Windows line end, which reading drops,
    but not the spaces or empty lines that an editor added later.
    """
    trimmed = re.sub(r"(?<![ \t])[ \t]+$", "", text, flags=re.MULTILINE)
    tidied = [text, trimmed, re.sub(r"\n\n+", "\n", trimmed).lstrip("\n")]
    texts = [t for one in tidied for t in (one, one.replace("\n", "\r\n"))]
    whole = [(*span.fragments[0], span.quoted) for span in spans if len(span.fragments) == 1]
    best, most = text, -1
    for one in (*texts, *(f" {one}" for one in texts)):
        if (fitting := sum(find_quoted(one, *span) is not None for span in whole)) > most:
            best, most = one, fitting
        if most == len(whole):
            break
    return best


def _marked(text: str, span: _Span, notes: Notes) -> Example:
    """brat writes a span that crosses a line break in fragments, so those are joined."""
    fragments = sorted(span.fragments)
    if any(text[end:start].strip() for (_, end), (start, _) in itertools.pairwise(fragments)):
        notes.left_out["spans with gaps"] += 1
        return Example(marks=[Mark(*require_quoted(text, *f, None), UNKNOWN) for f in fragments])
    start, end = require_quoted(text, fragments[0][0], fragments[-1][1], span.quoted)
    return Example(marks=[Mark(start, end, span.kind)])


BRAT = DocumentFormat(_match, _read, joins=True)
