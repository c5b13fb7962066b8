"""An open file of text in any format, read a sentence at a time in bounded memory."""

import itertools
import logging
from collections.abc import Iterator, Sequence

from tagwren import textfile
from tagwren.corpus import catalog
from tagwren.corpus.formats import detection, jsonl
from tagwren.corpus.formats.choice import Columns
from tagwren.corpus.formats.table import FORMATS, Block, Table
from tagwren.errors import TagwrenError
from tagwren.files import StrPath

_HEAD_CHARACTERS, _HEAD_LINES = 1 << 16, 4000
_DESCRIPTIONS = {"conllu": "CoNLL-U", "csv": "CSV", "jsonl": "JSON Lines", "slashed": "word/TAG"}

_log = logging.getLogger(__name__)


class Source:
    """Finds the format from the first lines, and applies one policy to broken sentences."""

    def __init__(
        self,
        path: StrPath,
        *,
        format: str | None,
        encoding: str | None,
        skip_bad: bool,
        asked: Sequence[str | None],
        labelled: bool,
        mend: bool = False,
    ) -> None:
        if format is not None and format not in FORMATS:
            raise TagwrenError(f"There is no format {format!r}. Use one of {', '.join(FORMATS)}.")
        self.name = textfile.display_name(path)
        self._asked = [name for name in asked if name]
        self._skip_bad = skip_bad
        self._dropped = 0
        self._first_fault = ""
        limit = textfile.MAX_FILE_BYTES if labelled else None
        pieces = textfile.iter_text(
            catalog.resolve(path), encoding=encoding, limit=limit, mend=mend
        )
        start, self._head = ("", []) if format in ("text", "tokens") else _read_head(pieces)
        self.pieces: Iterator[str] = itertools.chain([start], pieces)
        self.format = format or detection.detect(self._head, self._asked, labelled)
        self.guessed = format is None

    @property
    def _description(self) -> str:
        return _DESCRIPTIONS.get(self.format, self.format)

    def reading(self, columns: Columns | None, **chosen: int) -> str:
        """Says how the file is read, given the columns chosen for `word` and perhaps `label`."""
        told = f"{self.name}: read as {self._description}"
        if columns is None:
            return f"{told}, with no tokens"
        if self.format in ("markup", "slashed"):
            return told
        uses = (f"{use}s from {columns.describe(column)}" for use, column in chosen.items())
        return f"{told}, with {' and '.join(uses)}"

    @property
    def is_sheet(self) -> bool:
        """Whether a cell might hold anything, where other formats say what a token is."""
        return self.format in ("columns", "csv")

    @property
    def is_blank(self) -> bool:
        return self.guessed and len(self._head) < _HEAD_LINES and not "".join(self._head).strip()

    def open_table(self, contractions: str) -> tuple[Columns | None, Iterator[Block]]:
        """The columns, or None if no sentence shows them, and every block of the file."""
        if self.format == "jsonl" and jsonl.is_document(self._head):
            raise TagwrenError(
                f"{self.name} is one JSON document. Write it as JSON Lines, with an object like "
                '{"tokens": ["Hi"], "tags": ["UH"]} on each line, or give --format text.'
            )
        table = detection.open_table(self.format, self._head, self._asked, contractions)
        if table.doubt:
            _log.warning(f"{self.name}: {table.doubt}")
        blocks = table.parse(textfile.split_lines(self.pieces, self.name))
        sound = [block.rows for block in table.parse(self._head) if not block.fault]
        rows = list(itertools.chain.from_iterable(sound))
        seen: list[Block] = []
        while not rows and (block := next(blocks, None)):
            if self.accepts(block):
                rows = block.rows
                seen.append(block)
        row_each = bool(table.names) and len(sound) == len(rows)
        parted = not self.is_sheet or (len(sound) > 1 and not row_each)
        columns = Columns(self.name, table, list(zip(*rows, strict=True)), parted)
        return columns if rows else None, itertools.chain(seen, blocks)

    def words(self, block: Block, column: int, table: Table) -> list[str]:
        if table.empty_words:
            return [row[column] for row in block.rows]
        words = [row[column].strip(" ") or row[column] for row in block.rows]
        if "" in words:
            block.refuse(block.lines[words.index("")], "the word is missing")
        return words

    def accepts(self, block: Block) -> bool:
        """Whether the block is sound. One that is not is refused, or counted and dropped."""
        if block.fault is None:
            return True
        line, problem = block.fault
        if not self._skip_bad:
            guess = f" The file was read as {self._description}; --format changes that."
            raise TagwrenError(
                f"{self.name}, line {line}: {problem}. Mend it, or drop such sentences with "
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
            if end > 0 and detection.content_lines(start[:end].split("\n")):
                break
    else:
        end = len(start)
    return start, (start[:end] if end > 0 else start).split("\n")[:_HEAD_LINES]
