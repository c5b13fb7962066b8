"""Text to be tagged, from any format, a sentence at a time."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tagwren.corpus.formats.format import PlainFormat, TableFormat
from tagwren.corpus.formats.text import RAW_TEXT
from tagwren.corpus.sources.source import Source
from tagwren.corpus.written import text_comments, written_text
from tagwren.io import StrPath
from tagwren.text.passage import Passage
from tagwren.text.tokeniser import Rules, split_text
from tagwren.text.tokens import composed

_log = logging.getLogger(__name__)


def read_passages(
    path: StrPath,
    *,
    word: str | None = None,
    contractions: str = "english",
    format_version: int = 1,
    with_written: bool = False,
    **reading: Any,
) -> Iterator[Passage]:
    """Streams a file of any size, ignoring its labels. `reading` holds the options of `Source`."""
    source = Source(
        path, asked=[word], labelled=False, intents=contractions == "commands", **reading
    )
    yield from passages_of(source, word, Rules(contractions, format_version), with_written)


def read_raw_text(
    path: StrPath,
    *,
    word: str | None = None,
    contractions: str = "english",
    format_version: int = 1,
    **reading: Any,
) -> Iterator[str]:
    """Streams a raw text as it was typed. Any other format gives a line for each sentence: the text
    that the file states for it, or else its tokens with spaces between."""
    source = Source(
        path, asked=[word], labelled=False, intents=contractions == "commands", **reading
    )
    if source.format is RAW_TEXT:
        _warn_of_column(source, word)
        yield from source.pieces
        return
    for passage in passages_of(source, word, Rules(contractions, format_version), True):
        if passage.tokens:
            stated = [*text_comments(passage.conllu or []), passage.text, passage.written]
            yield next(filter(None, stated), " ".join(passage.tokens))
            yield " " if passage.continues else "\n"


def _warn_of_column(source: Source, word: str | None) -> None:
    if word is not None:
        _log.warning(f"{source.name} is read as {source.format_title}: --word has no column.")


def passages_of(
    source: Source, word: str | None, rules: Rules, with_written: bool
) -> Iterator[Passage]:
    if isinstance(source.format, PlainFormat):
        _warn_of_column(source, word)
        yield from source.format.passages(source.pieces, rules)
        return
    columns, blocks = source.open_table(rules)
    column = columns.word(word) if columns else 0
    is_sheet = isinstance(source.format, TableFormat) and source.format.is_sheet
    phrases = bool(columns and is_sheet and columns.holds_text(column))
    if source.guessed and not (columns and source.is_certain):
        _log.info(
            f"{source.describe(columns, word=column)}. If it is raw text, give --format text."
        )
    for block in blocks:
        if phrases:
            for row in block.rows if source.accepts(block) else []:
                for passage in split_text([_cell_text(row[column], rules)], *rules):
                    yield replace(passage, offset=None)  # It counted from the cell's start.
            continue
        words = source.words(block, column, columns.table) if columns else []
        if source.accepts(block) and (words or block.conllu or not block.comments):
            if source.is_document:
                yield _utterance(block.source, words)
                continue
            written = None
            if with_written and columns and words:
                written = written_text(columns.table, block, words)
            yield Passage(words, continues=block.continues, conllu=block.conllu, written=written)
    source.report_dropped()


def _cell_text(cell: str, rules: Rules) -> str:
    """A command is one utterance, even if its cell has several lines."""
    return cell.replace("\n", " ") if rules.contractions == "commands" else cell


def _utterance(text: str, tokens: list[str]) -> Passage:
    starts, end = [], 0
    for token in tokens:
        starts.append(text.index(token, end))
        end = starts[-1] + len(token)
    text = text[starts[0] : end]
    return Passage(tokens, text=text, starts=[start - starts[0] for start in starts], written=text)


def read_sentences(path: StrPath, **reading: Any) -> Iterator[Passage]:
    """Streams each sentence's tokens, in NFC, with its `written` text if the file gives that."""
    for passage in read_passages(path, with_written=True, **reading):
        if passage.tokens:
            tokens = list(map(composed, passage.tokens))
            yield Passage(tokens, written=passage.text or passage.written)


def read_tokens(path: StrPath, **reading: Any) -> Iterator[list[str]]:
    """Streams each sentence's tokens, in NFC. `reading` holds the options of `read_passages`."""
    for passage in read_passages(path, **reading):
        if passage.tokens:
            yield list(map(composed, passage.tokens))
