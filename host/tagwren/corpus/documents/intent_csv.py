"""A sheet with an utterance and its intent in each row. The text may hold marks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tagwren.corpus.document import Document
from tagwren.corpus.documents import massive, rasa
from tagwren.corpus.example import Example, Notes, as_name
from tagwren.corpus.formats.csv import records
from tagwren.corpus.formats.format import DocumentFormat, Match
from tagwren.corpus.parts import part_named
from tagwren.corpus.tables import names
from tagwren.corpus.tables.delimited import CSV_SEPARATORS, Dialect
from tagwren.corpus.tables.sentence_rows import listing_columns
from tagwren.io import TagwrenError
from tagwren.text.spans import is_span_labels

_TEXT = (
    *("text", "utterance", "sentence", "query", "command", "phrase", "example", "question"),
    *("message", "input", "transcription", "transcript", "utterances", "sentences", "texts"),
)
_LINES_TO_JUDGE = 200


class _Layout(NamedTuple):
    dialect: Dialect
    text: int
    intent: int
    part: int | None = None


def _column(header: Sequence[str], asked: str | None, usual: Sequence[str]) -> int | None:
    if asked and asked.isdecimal() and len(asked) < 10:
        return int(asked) - 1 if 0 < int(asked) <= len(header) else None
    return names.find(header, [asked] if asked else usual)


def _layout(file: Document) -> _Layout | None:
    lines = [line[:2000] for line in file.head.lines[:_LINES_TO_JUDGE]]
    for separator in ("\t", *CSV_SEPARATORS):
        dialect = Dialect(separator, quoted=separator == "\t")
        rows = [[cell.strip() for cell in dialect.cells(line)] for line in lines]
        for index, header in enumerate(rows[:12]):
            text = _column(header, file.word, _TEXT)
            intent = _column(header, file.label, names.INTENT)
            if text is None or intent is None or text == intent:
                continue
            body = [row for row in rows[index + 1 :] if len(row) == len(header)]
            if index > 1 and _without_header(dialect, rows[:index], True):
                continue  # An utterance that looks like a header.
            if _holds_tokens(header, body, text, intent):
                return None
            by_number = all((name or "").isdecimal() for name in (file.word, file.label))
            is_header = not by_number or names.find(header, (*_TEXT, *names.INTENT)) is not None
            dialect = Dialect(
                separator,
                len(header),
                index + is_header,
                tuple(header) if is_header else (),
                quoted=dialect.quoted,
            )
            return _Layout(dialect, text, intent, names.find(header, ("partition", "split")))
        if file.head.intents and (layout := _without_header(dialect, rows, file.head.labelled)):
            return layout
    return None


def _holds_tokens(header: list[str], rows: list[list[str]], text: int, intent: int) -> bool:
    """Whether each token has a row or a tag, as in the sheets that `csv` reads."""
    others = [name for column, name in enumerate(header) if column not in (text, intent)]
    return (
        names.find(others, ("word", "token", "form")) is not None
        or any(is_span_labels(filter(None, cells)) for cells in zip(*rows, strict=True))
        or bool(listing_columns(rows))
    )


def _without_header(dialect: Dialect, rows: list[list[str]], labelled: bool) -> _Layout | None:
    """Two columns: one mostly of phrases, and one of single words."""
    rows = [row for row in rows if any(row)]
    pairs = [row for row in rows if len(row) == 2]
    if not pairs or len(pairs) < 0.8 * len(rows) or not (labelled or dialect.separator == "\t"):
        return None
    spaced = [sum(" " in row[column] for row in pairs) for column in (0, 1)]
    text = spaced.index(max(spaced))
    if min(spaced) or 2 * max(spaced) <= len(pairs) or _holds_tokens([], pairs, text, 1 - text):
        return None
    if names.plain(pairs[0][text]) in _TEXT and names.plain(pairs[0][1 - text]) not in names.INTENT:
        return None  # A header like `id,text`, with no column of intents.
    # A header may have words of its own for the text, but `intent` is no intent's name.
    is_header = names.plain(pairs[0][1 - text]) in names.INTENT and rows[0] == pairs[0]
    header = tuple(pairs[0]) if is_header else ()
    return _Layout(Dialect(dialect.separator, 2, 0, header, quoted=dialect.quoted), text, 1 - text)


def _match(file: Document) -> Match:
    head = file.head
    marked = any(rasa.MARK.search(line) or massive.MARK.search(line) for line in head.content)
    if not (head.intents or marked) or "".join(head.content[:1]).lstrip().startswith(("{", "[{")):
        return Match.NONE
    if any(map(names.INTENT_COMMENT.match, head.lines)):
        return Match.NONE
    return Match.CERTAIN if _layout(file) else Match.NONE


def _read(files: Sequence[Document], notes: Notes) -> Iterator[Example]:
    for file in files:
        if not (layout := _layout(file)):
            raise TagwrenError(
                f"{file.name} needs a header like text,intent. Add one, or name its columns with "
                "--word and --label."
            )
        dialect, data, number = layout.dialect, rasa.Data(notes, file.head.intents), 1
        for column, name in enumerate(dialect.header):
            notes.left_out[f"the column {name[:40]}"] += bool(name) and column not in layout[1:]
        for record in records(file.lines(), str(dialect.separator), None):
            cells = [cell.strip() for cell in dialect.cells(record)]
            if number > dialect.skip and any(cells) and tuple(cells) != dialect.header:
                yield file.example(f"line {number}", _example, data, layout, cells)
            number += 1 + record.count("\n")


def _example(data: rasa.Data, layout: _Layout, cells: list[str]) -> Example:
    width = layout.dialect.width
    if len(cells) <= max(layout.text, layout.intent) or any(cells[width:]):
        raise ValueError(
            f"this row needs {width} cells, not {len(cells)} (put quotation marks round text that "
            "holds the separator)"
        )
    text, cell = cells[layout.text], cells[layout.intent]
    intent = as_name(cell, "the intent") if cell else None
    is_massive = " : " in text and massive.MARK.search(text) and not rasa.MARK.search(text)
    example = massive.parse(text, intent) if is_massive else data.parse(text, intent)
    if layout.part is not None and layout.part < len(cells):
        example.part = part_named(cells[layout.part])
    return example


INTENT_CSV = DocumentFormat(_match, _read, refines=("csv", "columns"), has_intents=True)
