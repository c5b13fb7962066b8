"""Text to be tagged, from any format, a sentence at a time."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tagwren.corpus.formats.columns import split
from tagwren.corpus.formats.table import MAX_SENTENCE_TOKENS
from tagwren.corpus.sentence import Passage
from tagwren.corpus.source import Source
from tagwren.corpus.tokeniser import split_text
from tagwren.files import StrPath
from tagwren.textfile import MAX_LINE_CHARACTERS

_log = logging.getLogger(__name__)


def read_passages(
    path: StrPath,
    *,
    word: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    skip_bad: bool = False,
    contractions: str = "english",
    mend: bool = False,
) -> Iterator[Passage]:
    """Streams a file of any size, ignoring its labels. `mend` reads on through invalid UTF-8."""
    source = Source(
        path,
        format=format,
        encoding=encoding,
        skip_bad=skip_bad,
        asked=[word],
        labelled=False,
        mend=mend,
    )
    if word is not None and source.format in ("text", "tokens"):
        _log.warning(
            f"{source.name} is read as {source.format}, so --word has no column to choose."
        )
    if source.format == "text":
        yield from split_text(source.pieces, contractions)
    elif source.format == "tokens":
        yield from _split_at_spaces(source.pieces)
    else:
        yield from _from_table(source, word, contractions)


def _from_table(source: Source, word: str | None, contractions: str) -> Iterator[Passage]:
    columns, blocks = source.open_table(contractions)
    column = columns.word(word) if columns else 0
    phrases = bool(columns and source.is_sheet and columns.holds_text(column))
    if source.guessed and not (columns and source.format in ("conllu", "jsonl")):
        _log.info(f"{source.reading(columns, word=column)}. If it is raw text, give --format text.")
    for block in blocks:
        if phrases:
            for row in block.rows if source.accepts(block) else []:
                for passage in split_text([row[column]], contractions):
                    yield replace(passage, offset=None)  # It counts from the cell, not the file.
            continue
        words = source.words(block, column, columns.table) if columns else []
        if source.accepts(block) and (words or block.conllu or not block.comments):
            yield Passage(words, continues=block.continues, conllu=block.conllu)
    source.report_dropped()


def _split_at_spaces(pieces: Iterable[str]) -> Iterator[Passage]:
    """A sentence on each line, already split into tokens; the line may have no end."""
    tokens: list[str] = []
    rest, size = "", 0
    for piece in pieces:
        *ended, rest = (rest + piece).split("\n")
        for line in ended:
            if tokens := tokens + split(line, None):
                yield Passage(tokens)
            tokens, size = [], 0
        cut = max(rest.rfind(" "), rest.rfind("\t")) + 1
        cut = len(rest) if len(rest) - cut > MAX_LINE_CHARACTERS else cut
        tokens, rest, size = tokens + split(rest[:cut], None), rest[cut:], size + cut
        if len(tokens) > MAX_SENTENCE_TOKENS or (size > MAX_LINE_CHARACTERS and len(tokens) > 1):
            yield Passage(tokens[:-1], continues=True)
            tokens, size = tokens[-1:], 0
    if tokens := tokens + split(rest, None):
        yield Passage(tokens)
