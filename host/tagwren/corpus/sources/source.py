"""An open file of text in any format, read a sentence at a time."""

import itertools
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from tagwren.corpus import parts
from tagwren.corpus.document import HEAD_LINES, Document
from tagwren.corpus.example import Example, Notes
from tagwren.corpus.formats import FORMATS
from tagwren.corpus.formats.format import DocumentFormat, Match, PlainFormat, TableFormat
from tagwren.corpus.marks.cuts import SpanCheck
from tagwren.corpus.public import catalog
from tagwren.corpus.sources import detection
from tagwren.corpus.sources.blocks import blocks_of
from tagwren.corpus.sources.misfits import foreign
from tagwren.corpus.tables.choice import Columns
from tagwren.corpus.tables.table import Block, Table
from tagwren.io import StrPath, TagwrenError, textfile
from tagwren.text.tokeniser import Rules

_BLOCKS_TO_JUDGE = 200

_log = logging.getLogger(__name__)


class Source:
    """Detects the format from the content, and refuses or drops broken sentences.

    `asked` holds the columns that the user named. `lenient` reads on through invalid UTF-8.
    `intents` says that the text is for a model with intents. Without a `part`, all are read.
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
        intents: bool = False,
        part: str = "",
        name: str | None = None,
    ) -> None:
        is_plain = format is not None and isinstance(FORMATS[format], PlainFormat)
        self.name = name or textfile.display_name(path)
        self.notes = Notes()
        self.other_parts: Counter[str] = Counter()
        self._skip_bad = skip_bad
        self.dropped = 0
        self._first_fault = ""
        found = catalog.locate(path, intents=intents)
        self.path, self._part = found.path, found.part or part
        self._document = document = Document(
            found.path,
            self.name,
            asked=asked,
            labelled=labelled,
            intents=intents,
            encoding=encoding,
            lenient=lenient,
            published=found.published,
            peek=not is_plain,
        )
        self.head = document.head
        self.guessed = format is None
        self.format_name, self._files = detection.detect(document, format)
        self.format = FORMATS[self.format_name]
        self.format_title = FORMATS.titles[self.format_name]
        self.is_document = isinstance(self.format, DocumentFormat)
        if self.guessed and labelled and (what := foreign(self.head, self.format_name)):
            raise TagwrenError(f"{self.name} {what}.")
        if not self.is_document:
            document.require_valid_bytes()
        self.pieces = document.pieces

    @property
    def is_certain(self) -> bool:
        return (
            self.is_document or detection.match(self.format_name, self._document) == Match.CERTAIN
        )

    @property
    def has_columns(self) -> bool:
        """Whether the user can choose columns, and so is told which were used."""
        if isinstance(self.format, DocumentFormat):
            return bool(self.format.columns)
        return isinstance(self.format, TableFormat) and self.format.has_columns

    def join(self, other: "Source") -> bool:
        """Takes over the next file, if it is of a format whose files are read together."""
        joins = isinstance(self.format, DocumentFormat) and self.format.joins
        if not joins or other.format is not self.format or other._part != self._part:
            return False
        self.name = self.name.removesuffix(" and others") + " and others"
        self._files += other._files
        return True

    def describe(self, columns: Columns | None, **chosen: int) -> str:
        """Says how the file is read, given the columns chosen for `word` and perhaps `label`."""
        summary = f"{self.name}: read as {self.format_title}"
        if columns is None:
            return f"{summary}, with no tokens"
        if not self.has_columns:
            return summary
        uses = (f"{use}s from {columns.describe(column)}" for use, column in chosen.items())
        return f"{summary}, with {' and '.join(uses)}"

    @property
    def is_blank(self) -> bool:
        lines = self.head.lines
        is_short = not self.is_document and len(lines) < HEAD_LINES
        return self.guessed and is_short and not "".join(lines).strip()

    def open_table(self, rules: Rules) -> tuple[Columns | None, Iterator[Block]]:
        """The columns, or None if no sentence shows them, and every block of the file."""
        if self.is_blank or isinstance(self.format, PlainFormat):
            return None, iter(())
        if isinstance(self.format, DocumentFormat):
            return self._open_document(self.format, rules)
        with self._refusing():
            table = self.format.table(self.head, rules)
            valid = [block.rows for block in table.parse(self.head.lines) if not block.fault]
        if table.warning:
            _log.warning(f"{self.name}: {table.warning}")
        blocks = self._counted(table.parse(textfile.split_lines(self.pieces, self.name)))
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

    def _open_document(
        self, format: DocumentFormat, rules: Rules
    ) -> tuple[Columns, Iterator[Block]]:
        examples: Iterable[Example] = format.read(self._files, self.notes)
        if self._part:
            examples = parts.choose(list(examples), self._part, self.name, self.other_parts)
        # Text is to be tagged as a board would split it, with no help from its marks.
        with_marks = self.head.labelled
        width = len(format.columns) or 2
        blocks = self._counted(blocks_of(examples, self.notes, rules, width, with_marks=with_marks))
        seen = list(itertools.islice(blocks, _BLOCKS_TO_JUDGE if format.columns else 0))
        rows = [row for block in seen if not block.fault for row in block.rows]
        table = Table(
            lambda lines: iter(()),
            format.columns,
            labels=range(1, width),
            empty_words=True,
            holds_tokens=True,
            text_of=str,
        )
        cells = list(zip(*rows, strict=True)) or [()] * width
        return Columns(self.name, table, cells, True), itertools.chain(seen, blocks)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise TagwrenError(f"{self.name} {error}") from error

    def _counted(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """Counts what was left out or repaired, and after the last block tells the user."""
        notes, spans = self.notes, SpanCheck(self.name)
        with self._refusing():
            for block in blocks:
                if block.left_out or block.remarks:
                    notes.left_out.update(block.left_out)
                    notes.remarks.update(block.remarks)
                if (block.offset_spans or block.cuts) and not block.fault:
                    spans.add(block, block.place or f"{self.name}, line {block.lines[0]}")
                yield block
        if not self.head.labelled:
            return
        spans.report(may_refuse=self.guessed)
        for remark, count in (+notes.remarks).items():
            _log.info(f"{self.name}: {remark} ({count:,}).")
        if not self._document.published and (others := self._document.passed_over):
            shown = f"{', '.join(others[:5])}{', …' * (len(others) > 5)}"
            notes.left_out[f"other files: {shown}"] = len(others)
        if left_out := [f"{what} ({count:,})" for what, count in (+notes.left_out).items()]:
            _log.info(f"{self.name}: left out {'; '.join(left_out)}.")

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
        place = block.place or f"{self.name}, line {line}"
        if not self._skip_bad:
            guess = f" The file was read as {self.format_title}; --format changes that."
            raise TagwrenError(
                f"{place}: {problem}. Fix it, or drop such sentences with --skip-bad."
                + guess * (self.guessed and not self.is_document)
            )
        self.dropped += 1
        self._first_fault = (
            self._first_fault or f"{place.removeprefix(f'{self.name}, ')}: {problem}"
        )
        return False

    def report_dropped(self) -> int:
        if self.dropped:
            count = f"{self.dropped:,} broken sentence" + "s" * (self.dropped > 1)
            _log.warning(f"{self.name}: dropped {count}; the first is at {self._first_fault}.")
        return self.dropped
