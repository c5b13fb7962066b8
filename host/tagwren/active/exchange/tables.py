"""Batches and answers as columns and as CoNLL-U.

The model's labels are never in the label column, so a file that comes back untouched adds
nothing. There, `?` marks a token that is asked and `_` one that is not.
"""

from collections.abc import Iterator, Sequence

from tagwren.active.exchange.entries import Incoming, Outgoing
from tagwren.active.selection.scheme import Scheme
from tagwren.corpus.formats.conllu import CONLLU, SPAN_KEY
from tagwren.corpus.source import Source
from tagwren.corpus.tables.delimited import quoted
from tagwren.corpus.tables.names import BLANK
from tagwren.corpus.writing import conllu_column
from tagwren.io import TagwrenError
from tagwren.text.tokens import composed

ASKED = "?"


def _comments(entry: Outgoing) -> list[str]:
    lines = [f"# sent_id = {entry.sid}", f"# text = {' '.join(entry.tokens)}"]
    lines += ["# held_out = true"] * entry.held_out
    return lines + ([] if entry.seconds is None else [f"# seconds = {entry.seconds!r}"])


def _cells(entry: Outgoing) -> Iterator[tuple[str, str, str | None]]:
    rows = zip(entry.tokens, entry.labels, entry.asked, entry.suggestions, strict=True)
    for token, label, asked, suggestion in rows:
        yield token, label or (ASKED if asked else "_"), suggestion


def format_columns(entries: Sequence[Outgoing], scheme: Scheme) -> str:
    lines = ["word\tlabel\tsuggestion"]
    for entry in entries:
        rows = ("\t".join(map(quoted, (t, label, m or "_"))) for t, label, m in _cells(entry))
        lines += [*_comments(entry), *rows, ""]
    return "\n".join(lines) + "\n"


def format_conllu(entries: Sequence[Outgoing], scheme: Scheme) -> str:
    column = conllu_column(scheme.tags)
    lines = []
    for entry in entries:
        lines += _comments(entry)
        for number, (token, label, model) in enumerate(_cells(entry), 1):
            tags = [label if column == name else "_" for name in ("upos", "xpos")]
            misc = [f"{SPAN_KEY}={label}"] * scheme.spans + [f"Suggestion={model}"] * bool(model)
            lines.append(
                "\t".join([str(number), token, "_", *tags, *"____", "|".join(misc) or "_"])
            )
        lines.append("")
    return "\n".join(lines) + "\n"


def read_table(
    source: Source, scheme: Scheme, word: str | None, label: str | None
) -> Iterator[Incoming]:
    """The sentences of a batch that came back, or of any labelled file."""
    columns, blocks = source.open_table("none")
    if columns is None:
        raise TagwrenError(f"{source.name} holds no labelled sentences. Check its --format.")
    words = columns.word(word)
    usual = conllu_column(scheme.tags) if source.format is CONLLU else "label"
    labels = columns.label(label, words, usual, scheme.tags)
    notes: dict[str, str] = {}
    for block in blocks:
        for comment in block.comments:
            key, _, value = comment.lstrip("# ").partition("=")
            notes[key.strip()] = value.strip()
        tokens = source.words(block, words, columns.table)
        if source.accepts(block) and tokens:
            places = tuple(f"{source.name}, line {line}" for line in block.lines)
            cells = (composed(row[labels].strip()) for row in block.rows)
            yield Incoming(
                places[0],
                notes.get("sent_id"),
                tuple(map(composed, tokens)),
                tuple(None if cell in BLANK else cell for cell in cells),
                places,
                _seconds(notes.get("seconds"), places[0]),
            )
        if block.rows:
            notes = {}
    source.report_dropped()


def _seconds(text: str | None, place: str) -> float | None:
    try:
        return float(text.replace(",", ".")) if text else None
    except ValueError:
        raise TagwrenError(f"{place}: the seconds above, {text!r}, are not a number.") from None
