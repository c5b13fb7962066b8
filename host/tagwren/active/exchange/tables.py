"""Batches and answers as columns and as CoNLL-U.

The model's labels are never in the label column, so a file that comes back untouched adds
nothing. There, `?` marks a token that is asked and `_` one that is not. An intent is asked
and answered in a comment, `# intent = ?`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from tagwren.active.exchange.entries import ASKED, Incoming, Outgoing
from tagwren.active.selection.scheme import Scheme
from tagwren.corpus.formats.batch import HEADER
from tagwren.corpus.formats.conllu import CONLLU, SPAN_KEY, misc_value
from tagwren.corpus.sources.source import Source
from tagwren.corpus.tables.delimited import quoted
from tagwren.corpus.tables.names import BLANK
from tagwren.corpus.writing import conllu_column
from tagwren.io import TagwrenError
from tagwren.text.offsets import bounds_in
from tagwren.text.tokeniser import COMMAND_RULES, Rules
from tagwren.text.tokens import composed

_INTENT_ROW = re.compile(r"#\s*intent\s*=\s*\??")
_BREAKS = re.compile(r"[\0\t-\r\x1c-\x1e\x85\u2028\u2029]")
_LINE_BREAKS = re.compile(r"[\0\n-\r\x1c-\x1e\x85\u2028\u2029]")
_SPACES = str.maketrans({" ": r"\s", "\t": r"\t", "\n": r"\n", "\r": r"\r"})


def _comments(entry: Outgoing, text: str) -> list[str]:
    lines = [f"# sent_id = {entry.sid}", f"# text = {text}"]
    lines += ["# held_out = true"] * entry.sentence.held_out
    lines += [] if entry.revision is None else [f"# revision = {entry.revision}"]
    lines += [] if entry.seconds is None else [f"# seconds = {entry.seconds!r}"]
    lines += [f"# suggested_intent = {entry.suggested_intent}"] if entry.suggested_intent else []
    return lines + ([f"# intent = {entry.intent}"] if entry.intent else [])


def _cells(entry: Outgoing) -> Iterator[tuple[str, str, str | None]]:
    rows = zip(entry.tokens, entry.labels, entry.asked, entry.suggestions, strict=True)
    for token, label, asked, suggestion in rows:
        yield token, label or (ASKED if asked else "_"), suggestion


def sheet_rows(entries: Sequence[Outgoing]) -> Iterator[Sequence[str]]:
    """The header, then each sentence's comments, its tokens and an empty row."""
    yield HEADER
    for entry in entries:
        yield from ([line] for line in _comments(entry, _BREAKS.sub(" ", entry.text)))
        yield from ([token, label, model or "_"] for token, label, model in _cells(entry))
        yield []


def format_columns(entries: Sequence[Outgoing], scheme: Scheme) -> str:
    return "".join("\t".join(map(quoted, row)) + "\n" for row in sheet_rows(entries))


def format_conllu(entries: Sequence[Outgoing], scheme: Scheme) -> str:
    column = conllu_column(scheme.tags)
    lines = []
    for entry in entries:
        text, bounds = _LINE_BREAKS.sub(" ", entry.text), bounds_in(entry.text, entry.tokens)
        gaps = [text[end:start] for (_, end), (start, _) in pairwise(bounds)] + [" "]
        lines += _comments(entry, text)
        for index, (token, label, model) in enumerate(_cells(entry)):
            tags = [label if column == name else "_" for name in ("upos", "xpos")]
            misc = [f"{SPAN_KEY}={misc_value(label)}"] * scheme.spans + _spacing(gaps[index])
            misc += [f"Suggestion={misc_value(model)}"] if model else []
            form = _form(token, text[slice(*bounds[index])])
            lines.append(
                "\t".join([str(index + 1), form, "_", *tags, *"____", "|".join(misc) or "_"])
            )
        lines.append("")
    return "\n".join(lines) + "\n"


def _form(token: str, written: str) -> str:
    """The forms must spell `# text`, so a token merged across a space is written with it."""
    same = "".join(composed(written).split()) == "".join(token.split())
    return _BREAKS.sub(" ", written) if same else token


def _spacing(gap: str) -> list[str]:
    if gap == " ":
        return []
    return [f"SpacesAfter={gap.translate(_SPACES)}" if gap else "SpaceAfter=No"]


def read_table(
    source: Source, scheme: Scheme, word: str | None, label: str | None
) -> Iterator[Incoming]:
    """The sentences of a batch that came back, or of any labelled file."""
    columns, blocks = source.open_table(COMMAND_RULES if scheme.intents else Rules("none"))
    if columns is None:
        raise TagwrenError(f"{source.name} holds no labelled sentences. Check its --format.")
    words = columns.word(word)
    usual = conllu_column(scheme.tags) if source.format is CONLLU else "label"
    labels = columns.label(label, words, usual, scheme.tags)
    comments: list[str] = []
    for block in blocks:
        comments += block.comments
        tokens = source.words(block, words, columns.table)
        if source.accepts(block) and tokens:
            places = [f"{source.name}, line {line}" for line in block.lines]
            yield incoming(notes_in(comments), tokens, [row[labels] for row in block.rows], places)
        if block.rows:
            comments = []
    source.report_dropped()


def notes_in(comments: Iterable[str]) -> dict[str, str]:
    pairs = (comment.lstrip("# ").partition("=") for comment in comments)
    return {key.strip(): value.strip() for key, _, value in pairs}


def incoming(
    notes: dict[str, str], tokens: Sequence[str], labels: Sequence[str], places: Sequence[str]
) -> Incoming:
    intent, place = notes.get("intent", ""), places[0]
    if len(tokens) > 1 and _INTENT_ROW.fullmatch(tokens[0]):  # It was typed in the next cell.
        intent, tokens, labels, places = labels[0].strip(), tokens[1:], labels[1:], places[1:]
    cells, revision = (composed(label.strip()) for label in labels), notes.get("revision", "")
    return Incoming(
        place,
        notes.get("sent_id"),
        tuple(map(composed, tokens)),
        tuple(None if cell in BLANK else cell for cell in cells),
        tuple(places),
        _seconds(notes.get("seconds"), places[0]),
        revision=int(revision) if re.fullmatch("[0-9]{1,9}", revision) else None,
        intent=None if intent in ("", "_") else composed(intent),
    )


def _seconds(text: str | None, place: str) -> float | None:
    try:
        return float(text.replace(",", ".")) if text else None
    except ValueError:
        raise TagwrenError(f"{place}: the seconds above, {text!r}, are not a number.") from None
