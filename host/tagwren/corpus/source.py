"""An open file of text in any format, read a sentence at a time in bounded memory."""

import itertools
import logging
from collections.abc import Iterator, Sequence

from tagwren.corpus import catalog
from tagwren.corpus.formats import FORMATS
from tagwren.corpus.formats.format import Match, PlainFormat, TableFormat
from tagwren.corpus.tables.choice import Columns
from tagwren.corpus.tables.head import Head
from tagwren.corpus.tables.table import Block, Table
from tagwren.io import StrPath, TagwrenError, textfile
from tagwren.text.tokeniser import Rules

_HEAD_CHARACTERS, _HEAD_LINES = 1 << 16, 4000

_log = logging.getLogger(__name__)


class Source:
    """Detects the format from the first lines, and refuses or drops broken sentences.

    `asked` holds the columns that the user named. `lenient` reads on through invalid UTF-8.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        asked: Sequence[str | None],
        labelled: bool,
        format: str | None = None,
        encoding: str | None = None,
        skip_bad: bool = False,
        lenient: bool = False,
    ) -> None:
        is_plain = format is not None and isinstance(FORMATS[format], PlainFormat)
        self.name = textfile.display_name(path)
        self._skip_bad = skip_bad
        self._dropped = 0
        self._first_fault = ""
        limit = textfile.MAX_FILE_BYTES if labelled else None
        pieces = textfile.iter_text(
            catalog.resolve(path), encoding=encoding, limit=limit, lenient=lenient
        )
        start, lines = ("", []) if is_plain else _read_head(pieces)
        self._head = head = Head(lines, [name for name in asked if name], labelled)
        self.pieces: Iterator[str] = itertools.chain([start], pieces)
        self.guessed = format is None
        format = format or max(FORMATS.names, key=lambda name: FORMATS[name].match(head))
        self.format, self.format_title = FORMATS[format], FORMATS.titles[format]

    @property
    def is_certain(self) -> bool:
        return self.format.match(self._head) == Match.CERTAIN

    def describe(self, columns: Columns | None, **chosen: int) -> str:
        """Says how the file is read, given the columns chosen for `word` and perhaps `label`."""
        summary = f"{self.name}: read as {self.format_title}"
        if columns is None:
            return f"{summary}, with no tokens"
        if isinstance(self.format, TableFormat) and not self.format.has_columns:
            return summary
        uses = (f"{use}s from {columns.describe(column)}" for use, column in chosen.items())
        return f"{summary}, with {' and '.join(uses)}"

    @property
    def is_blank(self) -> bool:
        lines = self._head.lines
        return self.guessed and len(lines) < _HEAD_LINES and not "".join(lines).strip()

    def open_table(self, rules: Rules) -> tuple[Columns | None, Iterator[Block]]:
        """The columns, or None if no sentence shows them, and every block of the file."""
        if self.is_blank or isinstance(self.format, PlainFormat):
            return None, iter(())
        try:
            table = self.format.table(self._head, rules)
        except ValueError as error:
            raise TagwrenError(f"{self.name} {error}") from error
        if table.warning:
            _log.warning(f"{self.name}: {table.warning}")
        blocks = table.parse(textfile.split_lines(self.pieces, self.name))
        valid = [block.rows for block in table.parse(self._head.lines) if not block.fault]
        rows = list(itertools.chain.from_iterable(valid))
        seen: list[Block] = []
        while not rows and (block := next(blocks, None)):
            if self.accepts(block):
                rows = block.rows
                seen.append(block)
        one_row_each = bool(table.names) and len(valid) == len(rows)
        has_sentences = not self.format.is_sheet or (len(valid) > 1 and not one_row_each)
        columns = Columns(self.name, table, list(zip(*rows, strict=True)), has_sentences)
        return columns if rows else None, itertools.chain(seen, blocks)

    def words(self, block: Block, column: int, table: Table) -> list[str]:
        if table.empty_words:
            return [row[column] for row in block.rows]
        words = [row[column].strip(" ") or row[column] for row in block.rows]
        if "" in words:
            block.refuse(block.lines[words.index("")], "the word is missing")
        if "\n" in "".join(words):
            line = next(n for n, word in zip(block.lines, words, strict=True) if "\n" in word)
            block.refuse(line, "the word holds a line break (is its quotation mark closed?)")
        return words

    def accepts(self, block: Block) -> bool:
        """Whether the block is valid. A broken one raises, or with `skip_bad` is counted."""
        if block.fault is None:
            return True
        line, problem = block.fault
        if not self._skip_bad:
            guess = f" The file was read as {self.format_title}; --format changes that."
            raise TagwrenError(
                f"{self.name}, line {line}: {problem}. Fix it, or drop such sentences with "
                f"--skip-bad.{guess * self.guessed}"
            )
        self._dropped += 1
        self._first_fault = self._first_fault or f"line {line}: {problem}"
        return False

    def report_dropped(self) -> int:
        if self._dropped:
            count = f"{self._dropped:,} broken sentence" + "s" * (self._dropped > 1)
            _log.warning(f"{self.name}: dropped {count}; the first is at {self._first_fault}.")
        return self._dropped


def _read_head(pieces: Iterator[str]) -> tuple[str, list[str]]:
    """The text read so far, and its first lines. A live pipe is judged on what has come."""
    start, end = "", -1
    for piece in pieces:
        start += piece
        if len(start) >= _HEAD_CHARACTERS or not piece:
            end = start.rfind("\n")
            if len(start) >= textfile.MAX_LINE_CHARACTERS or start.count("\n") > _HEAD_LINES:
                break
            if end > 0 and Head(start[:end].split("\n")).content:
                break
    else:
        end = len(start)
    return start, (start[:end] if end > 0 else start).split("\n")[:_HEAD_LINES]
